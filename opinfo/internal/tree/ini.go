package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// ParseINI reads sections of "group.key=value" lines as objects of objects, and tells which lines are comments.
// Like CANN's own parser, it keeps the spaces on both sides of "=".
func ParseINI(text string) (sections []*Node, comments []int, _ error) {
	var groups map[string]*Node
	number := 0
	for line := range strings.Lines(text) {
		number++
		switch line = strings.TrimSpace(line); {
		case line == "":
		case line[0] == '#' || line[0] == ';':
			comments = append(comments, number)
		case line[0] == '[':
			name, closed := strings.CutSuffix(line[1:], "]")
			if !closed || strings.TrimSpace(name) == "" {
				return nil, nil, Errorf(number, "%.60q is not a section, as in [Add]", line)
			}
			sections, groups = append(sections, &Node{Kind: Object, Line: number, Key: name}), map[string]*Node{}
		default:
			key, value, assigns := strings.Cut(line, "=")
			group, member, dotted := SplitKey(key)
			if !assigns || !dotted {
				return nil, nil, Errorf(number, "got %.60q, expected [Operator] or group.key=value", line)
			}
			if sections == nil {
				return nil, nil, Errorf(number, "%.60q comes before the first section", key)
			}
			if groups[group] == nil {
				groups[group] = &Node{Kind: Object, Line: number, Key: group}
				sections[len(sections)-1].Add(groups[group])
			}
			groups[group].Add(&Node{Line: number, Key: member, Text: value})
		}
	}
	return sections, comments, nil
}

// SplitKey takes "group.key" apart.
func SplitKey(dotted string) (group, key string, ok bool) {
	dot := strings.LastIndexByte(dotted, '.')
	if dot <= 0 || strings.TrimSpace(dotted[dot+1:]) == "" {
		return "", "", false
	}
	return dotted[:dot], dotted[dot+1:], true
}

// AppendINI appends an object of objects as a section. It refuses text that would read back as something else.
func (n *Node) AppendINI(out []byte) ([]byte, error) {
	if strings.ContainsAny(n.Key, "\r\n\x00") {
		return nil, fmt.Errorf("an .ini file cannot hold the name %.60q", n.Key)
	}
	var lines []Node
	for _, group := range n.Items {
		for _, member := range group.Items {
			line := Node{Line: member.Line, Key: group.Key + "." + member.Key, Text: member.Text}
			if member.Kind >= Array {
				line.Text = member.Compact()
			}
			_, key, _ := SplitKey(line.Key)
			if key == "" || key != member.Key || strings.ContainsAny(line.Key[:1], "[#;") ||
				strings.Contains(line.Key, "=") || strings.ContainsAny(line.Key+line.Text, "\r\n\x00") {
				return nil, fmt.Errorf("an .ini file cannot hold the key %.60q with the value %.60q", line.Key, line.Text)
			}
			lines = append(lines, line)
		}
	}
	slices.SortStableFunc(lines, func(a, b Node) int { return cmp.Compare(a.Line, b.Line) })
	out = fmt.Appendf(out, "[%s]\n", n.Key)
	for _, line := range lines {
		out = fmt.Appendf(out, "%s=%s\n", line.Key, line.Text)
	}
	return out, nil
}
