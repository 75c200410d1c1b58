package opinfo

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// A Dialect is a way to write a registry.
type Dialect string

// The dialects.
const (
	MindSpore Dialect = "mindspore" // JSON objects, usually one a line
	CANNINI   Dialect = "cann-ini"
	CANNJSON  Dialect = "cann-json"
	MSOpGen   Dialect = "msopgen"
)

// Dialects lists them.
var Dialects = []Dialect{MindSpore, CANNINI, CANNJSON, MSOpGen}

// ParseDialect returns the dialect of that name.
func ParseDialect(name string) (Dialect, error) {
	if d := Dialect(strings.ToLower(name)); slices.Contains(Dialects, d) {
		return d, nil
	}
	return "", fmt.Errorf("unknown dialect %.40q; expected mindspore, cann-ini, cann-json or msopgen", name)
}

func (d Dialect) isCANN() bool { return d == CANNINI || d == CANNJSON }

// An Error is a fault at a line of a file. It has the fields Path, Line and Cause.
type Error = tree.Error

// Read reads a file of any dialect, or a patch list. It must be at most 64 MiB.
func Read(path string) (*Registry, error) {
	data, err := tree.Load(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Read for the content of a file. The path only serves messages.
// What leaves the meaning clear is no error, but a finding of Lint.
func Parse(path string, data []byte) (*Registry, error) {
	r := &Registry{Path: path}
	if err := r.parse(data); err != nil {
		return nil, tree.In(path, err)
	}
	return r, nil
}

var startOfJSON = regexp.MustCompile(`^\s*(\{|\[\s*([\[\]{"]|-?[\d.]+\s*[,\]]|$))`)

func (r *Registry) parse(data []byte) error {
	text, err := tree.Decode(data)
	if err != nil {
		return err
	}
	parse := r.parseINI
	if startOfJSON.MatchString(text) {
		parse = r.parseJSON
	}
	nodes, err := parse(text)
	for i := 0; err == nil && i < len(nodes); i++ {
		var e *Entry
		flaws := len(r.flaws)
		if r.trimKeys(nodes[i], nodes[i]); r.Dialect.isCANN() {
			r.tidyCANN(nodes[i])
		}
		if r.Dialect == CANNINI && len(r.flaws) > flaws {
			nodes[i].JoinGroups()
		}
		e, err = readEntry(r.Path, r.Dialect, nodes[i])
		r.Entries = append(r.Entries, e)
	}
	return err
}

func (r *Registry) parseINI(text string) ([]*tree.Node, error) {
	r.Dialect = CANNINI
	sections, comments, err := tree.ParseINI(text)
	if err == nil && sections == nil {
		err = tree.Errorf(1, "the file is empty")
	}
	for _, line := range comments {
		r.flaws = append(r.flaws, Finding{Path: r.Path, Line: line, Rule: Comment, Message: noComments, unread: true})
	}
	return sections, err
}

// parseJSON tells the dialect from the first object, and returns a node for each entry.
func (r *Registry) parseJSON(text string) (objects []*tree.Node, _ error) {
	values, err := tree.ParseJSON(text)
	if err != nil {
		return nil, err
	}
	for _, value := range values {
		if value.Kind == tree.Array {
			objects = append(objects, value.Items...)
		} else {
			objects = append(objects, value)
		}
	}
	for _, object := range objects {
		if err := object.Expect(tree.Object, "an entry"); err != nil {
			return nil, err
		}
	}
	has := func(keys ...string) bool {
		return slices.ContainsFunc(objects[0].Items, func(n *tree.Node) bool { return slices.Contains(keys, strings.TrimSpace(n.Key)) })
	}
	switch {
	case len(objects) == 0 || has("op", "input_desc", "output_desc"):
		r.Dialect = MSOpGen
	case has("op_name", "imply_type", "dtype_format"):
		r.Dialect = MindSpore
	case len(objects) > 1:
		return nil, tree.Errorf(objects[0].Line, `the first of several objects has neither "op_name" nor "op"`)
	case has(patchKeys...):
		r.Dialect = MindSpore
		return nil, r.readPatch(objects[0])
	default:
		r.Dialect = CANNJSON
		return objects[0].Items, nil
	}
	return objects, nil
}

func readEntry(path string, d Dialect, n *tree.Node) (*Entry, error) {
	e := &Entry{Path: path, Line: n.Line, Dialect: d, source: n}
	if d == CANNINI && n.Get("opInfo") != nil { // MindSpore ships such a file with a key twice
		n = e.withoutRepeats(n)
	}
	err := n.CheckKeys()
	switch {
	case err != nil:
	case d == MindSpore:
		err = e.readMindSpore(n)
	case d == MSOpGen:
		err = e.readMSOpGen(n)
	default:
		err = e.readCANN(n)
	}
	if err == nil && e.Name == "" {
		err = tree.Errorf(n.Line, "the operator has no name")
	}
	return e, err
}
