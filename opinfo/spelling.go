package opinfo

import (
	"regexp"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// cannWords maps the names of CANN's groups and keys from lower case to their own spelling.
var cannWords = func() map[string]string {
	words := strings.Fields("opInfo attr list dtype format unknownshape_format")
	for _, k := range entryKeys {
		words = append(words, strings.Split(k.cann, ".")...)
	}
	for _, k := range paramKeys {
		words = append(words, k.cann)
	}
	for _, k := range attrKeys {
		words = append(words, k.cann)
	}
	return spellings(slices.DeleteFunc(words, func(word string) bool { return word == "" }))
}()

var tensorGroup = regexp.MustCompile(`^(dynamic_)?(in|out)put\d+$`)

// respell returns a key as CANN spells it, if it differs only in letter case.
func respell(key string) string {
	if cannWords[key] == key {
		return key
	}
	switch lower := strings.ToLower(key); {
	case cannWords[lower] != "":
		return cannWords[lower]
	case lower == key:
	case tensorGroup.MatchString(lower):
		return lower
	case strings.HasPrefix(lower, "attr_") && strings.EqualFold(key[:len("attr_")], "attr_"):
		return "attr_" + key[len("attr_"):]
	}
	return key
}

// tidyCANN corrects and notes what other INI files allow and CANN's parser does not: keys in another letter case,
// and in an .ini file, quotes around a value or a comment after it.
func (r *Registry) tidyCANN(section *tree.Node) {
	note := func(n *tree.Node, rule Rule, message string) {
		r.flaws = append(r.flaws, Finding{r.Path, n.Line, section.Key, rule, message, rule == Comment})
	}
	fix := func(n *tree.Node) {
		if key := respell(n.Key); key != n.Key {
			note(n, Spelling, "CANN reads the key "+n.Key+" only as "+key)
			n.Key = key
		}
	}
	for _, group := range section.Items {
		fix(group)
		for _, member := range group.Items {
			if fix(member); r.Dialect != CANNINI || member.Key == "defaultValue" { // a default may be any text
				continue
			}
			for _, mark := range []string{" #", "\t#", " ;", "\t;"} {
				if value, _, found := strings.Cut(member.Text, mark); found {
					note(member, Comment, noComments)
					member.Text = strings.TrimSpace(value)
				}
			}
			if text := strings.TrimSpace(member.Text); len(text) > 2 && strings.Count(text, `"`) == 2 && text[0] == '"' && text[len(text)-1] == '"' {
				note(member, Spelling, "CANN takes the quotes for a part of the value")
				member.Text = strings.TrimSpace(text[1 : len(text)-1])
			}
		}
	}
}

const noComments = "CANN's parser knows no comments"
