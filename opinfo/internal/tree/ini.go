package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// ParseINI reads sections of "group.key=value" lines as objects of objects, and tells which lines are comments.
// Like CANN's own parser, it keeps the spaces before a key and on both sides of "=".
func ParseINI(text string) (sections []*Node, comments []int, _ error) {
	var nodes pool
	var groups map[string]*Node
	number := 0
	for whole := range strings.Lines(text) {
		number++
		switch line := strings.TrimSpace(whole); {
		case line == "":
		case line[0] == '#' || line[0] == ';':
			comments = append(comments, number)
		case line[0] == '[':
			name, closed := strings.CutSuffix(line[1:], "]")
			if !closed || strings.TrimSpace(name) == "" {
				return nil, nil, Errorf(number, "%.60q is not a section, as in [Add]", line)
			}
			sections, groups = append(sections, nodes.new(Node{Kind: Object, Line: number, Key: name, Items: make([]*Node, 0, 8)})), map[string]*Node{}
		default:
			key, value, assigns := strings.Cut(line, "=")
			group, member, dotted := SplitKey(key)
			if !assigns || !dotted {
				return nil, nil, Errorf(number, "got %.60q, expected [Operator] or group.key=value", line)
			}
			if sections == nil {
				return nil, nil, Errorf(number, "%.60q comes before the first section", key)
			}
			indent := len(whole) - len(strings.TrimLeftFunc(whole, unicode.IsSpace))
			group = whole[:indent+len(group)]
			members := groups[group]
			if members == nil {
				members = nodes.new(Node{Kind: Object, Line: number, Key: group, Items: make([]*Node, 0, 4)})
				groups[group] = members
				sections[len(sections)-1].Add(members)
			}
			members.Add(nodes.new(Node{Line: number, Key: member, Text: value}))
		}
	}
	return sections, comments, nil
}

// JoinGroups makes one of the groups of a section that have come to have one name.
func (n *Node) JoinGroups() {
	firsts := map[string]*Node{}
	n.Items = slices.DeleteFunc(n.Items, func(group *Node) bool {
		first := firsts[group.Key]
		if first == nil {
			firsts[group.Key] = group
		} else {
			first.Add(group.Items...)
		}
		return first != nil
	})
	for _, group := range n.Items {
		slices.SortStableFunc(group.Items, func(a, b *Node) int { return cmp.Compare(a.Line, b.Line) })
	}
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
