package opinfo

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

var attrTypes = strings.Fields(`int float bool str type tensor listInt listFloat listBool listStr listListInt listListFloat
	listType listTensor Type listInt64 listUInt64`)

// DefaultValue returns the default as JSON of the attribute's type, or nil if there is none.
func (a *Attr) DefaultValue() (json.RawMessage, error) {
	n, err := a.defaultNode()
	if n == nil || err != nil {
		return nil, err
	}
	return json.RawMessage(n.Compact()), nil
}

func (a *Attr) defaultNode() (*tree.Node, error) {
	if a.Default == nil {
		return nil, nil
	}
	if n := parseValue(a.Type, *a.Default); n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("the default %.40q is not of type %s", *a.Default, a.Type)
}

var innerList = regexp.MustCompile(`\[[^\[\]]*\]`)

// parseValue reads text as a value of an attribute type, or returns nil. The outer brackets of a list may be missing.
func parseValue(kind, text string) *tree.Node {
	text = strings.TrimSpace(text)
	if !slices.Contains(attrTypes, kind) {
		return tree.Text("", text)
	}
	element, isList := strings.CutPrefix(kind, "list")
	if !isList {
		return parseScalar(kind, text)
	}
	if len(text) >= 2 && (text[0] == '[' && text[len(text)-1] == ']' || text[0] == '(' && text[len(text)-1] == ')') {
		text = text[1 : len(text)-1]
	}
	items := splitList(text)
	if element = strings.ToLower(element[:1]) + element[1:]; strings.HasPrefix(element, "list") {
		if items = innerList.FindAllString(text, -1); strings.Trim(innerList.ReplaceAllString(text, ""), ", ") != "" {
			return nil
		}
	}
	list := tree.List("")
	for _, text := range items {
		value := parseValue(renamed("int64", "int", "uInt64", "int")(element), strings.Trim(text, `"'`))
		if value == nil {
			return nil
		}
		list.Add(value)
	}
	return list
}

func parseScalar(kind, text string) *tree.Node {
	switch kind {
	case "int":
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			return tree.Value("", number)
		}
	case "float":
		number, err := strconv.ParseFloat(text, 64)
		switch spelled := strconv.FormatFloat(number, 'g', -1, 64); {
		case err != nil:
		case math.IsInf(number, 0) || math.IsNaN(number):
			return tree.Text("", text)
		case strings.ContainsAny(spelled, ".e"):
			return tree.Value("", spelled)
		default:
			return tree.Value("", spelled+".0")
		}
	case "bool":
		if lower := strings.ToLower(text); lower == "true" || lower == "false" {
			return tree.Value("", lower)
		}
	default:
		return tree.Text("", text)
	}
	return nil
}
