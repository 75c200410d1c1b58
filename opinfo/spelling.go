package opinfo

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// cannWords maps the names of CANN's groups and keys from lower case to their own spelling.
var cannWords = func() map[string]string {
	words := strings.Fields(`attr list dtype format unknownshape_format
		opInfo engine kernelSo opKernelLib functionName computeCost flagAsync flagPartial formatAgnostic`)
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

var tensorGroup = regexp.MustCompile(`^(dynamic_|optional_)?(in|out)put\d+$`)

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

// trimKeys removes and notes stray spaces. In "key = value", the value's space goes with the key's.
func (r *Registry) trimKeys(n, entry *tree.Node) {
	if key := strings.TrimSpace(n.Key); key != n.Key {
		finding := Finding{Path: r.Path, Line: n.Line, Rule: StraySpace, Message: fmt.Sprintf("the key %.60q has a stray space", n.Key)}
		if n.Key = key; r.Dialect.isCANN() {
			n.Text, finding.Op = strings.TrimSpace(n.Text), entry.Key
		}
		r.flaws = append(r.flaws, finding)
	}
	for _, item := range n.Items {
		r.trimKeys(item, entry)
	}
}

// tidyCANN corrects and notes what other INI files allow and CANN's parser does not: keys in another letter case,
// and in an .ini file, quotes around a value or a comment after it.
func (r *Registry) tidyCANN(section *tree.Node) {
	note := func(n *tree.Node, rule Rule, message string) {
		r.flaws = append(r.flaws, Finding{r.Path, n.Line, section.Key, rule, message, rule == Comment})
	}
	rename := func(n *tree.Node, key string) {
		if key != n.Key {
			note(n, Spelling, "CANN reads the key "+n.Key+" only as "+key)
			n.Key = key
		}
	}
	for _, group := range section.Items {
		rename(group, respell(group.Key))
		for _, member := range group.Items {
			rename(member, respell(member.Key))
		}
		if r.Dialect == CANNINI {
			unwrapValues(group, note)
		}
	}
	listed := listedAttrGroups(section)
	for _, group := range section.Items {
		if strings.HasPrefix(group.Key, "attr_") {
			rename(group, cmp.Or(listed[group.Key], listed[strings.ToLower(group.Key)], group.Key))
		}
	}
}

// listedAttrGroups maps the groups that attr.list calls for, in lower case too, to their spelling there.
func listedAttrGroups(section *tree.Node) map[string]string {
	list := section.Get("attr").Get("list")
	if list == nil {
		return nil
	}
	return spellings(mapped(splitList(list.Text), func(name string) string { return "attr_" + name }))
}

// unwrapValues removes quotes around a value and a comment after it, but not from a default that may be any text.
func unwrapValues(group *tree.Node, note func(*tree.Node, Rule, string)) {
	kind := memberOf(group, "type").Text
	for _, member := range group.Items {
		if !strings.ContainsAny(member.Text, `#;"`) || member.Key == "defaultValue" && !numericType.MatchString(kind) {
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

var numericType = regexp.MustCompile(`^\W*(?i:(list)*(int|float|bool))\b`)

const noComments = "CANN's parser knows no comments"
