package mlir

import (
	"slices"
	"strconv"
	"strings"
)

// An operation is what the custom and the generic form have in common. The custom forms differ
// in their punctuation, but all give values and keywords in order, and then types.
type operation struct {
	name       string
	line       int
	generic    bool
	results    []resultGroup
	operands   []string
	words      nodes // the keywords, literals and brackets before the types
	attributes map[string]nodes
	types      nodes // after an arrow, those of the results alone
	regions    []*block
	location   nodes
}

// A resultGroup is %name, or %name:count.
type resultGroup struct {
	name  string
	count int
}

// A block is a region. pyasc's have one block each.
type block struct {
	args []blockArg
	ops  []*operation
}

type blockArg struct {
	name     string
	typ      node
	location nodes
}

// block reads operations, and notes the aliases among them.
func (m *Module) block(list nodes) *block {
	b := &block{}
	if strings.HasPrefix(list.at(0).text, "^") {
		b.args, list = blockArgs(list.at(1).kids), list[max(list.index(':'), 0)+1:]
	}
	for len(list) > 0 {
		end := 1
		for end < len(list) && !startsStatement(list, end) {
			end++
		}
		switch head := list[0]; {
		case head.kind == wordNode && head.text[0] == '^':
			failAt(m.file, head.line, "a region has a second block; only the control flow of scf is read")
		case head.kind == wordNode && list[:end].at(1).kind == '=':
			m.aliases[head.text] = list[2:end]
		default:
			b.ops = append(b.ops, m.operation(list[:end]))
		}
		list = list[end:]
	}
	return b
}

// startsStatement tells the start of an operation or alias from a line that continues one.
func startsStatement(list nodes, i int) bool {
	n := list[i]
	switch {
	case !n.first || strings.IndexByte(",:=-", list[i-1].kind) >= 0:
		return false
	case n.kind != wordNode:
		return n.kind == valueNode || n.kind == stringNode
	case n.text[0] == '!':
		return list.at(i+1).kind == '='
	}
	return strings.ContainsAny(n.text, ".^#") || n.is("return") || n.is("call") || n.is("module")
}

func blockArgs(list nodes) (args []blockArg) {
	for _, item := range list.items() {
		_, location := cutLocation(item)
		args = append(args, blockArg{item.at(0).text, item.at(2), location})
	}
	return args
}

func cutLocation(list nodes) (rest, location nodes) {
	if n := len(list); list.at(n - 2).is("loc") {
		return list[:n-2], list[n-1].kids
	}
	return list, nil
}

func (m *Module) operation(list nodes) *operation {
	op := &operation{line: list[0].line, attributes: map[string]nodes{}}
	if equals := list.index('='); list[0].kind == valueNode && equals > 0 {
		for _, item := range list[:equals].items() {
			count, _ := strconv.Atoi(item.at(2).text)
			op.results = append(op.results, resultGroup{item.at(0).text, max(count, 1)})
		}
		list = list[equals+1:]
	}
	list, op.location = cutLocation(list)
	head := list.at(0)
	if head.kind != wordNode && head.kind != stringNode {
		failAt(m.file, op.line, "expected the name of an operation")
	}
	op.name, op.generic = strings.TrimPrefix(head.text, "builtin."), head.kind == stringNode
	if op.name == "return" || op.name == "call" {
		op.name = "func." + op.name
	}
	list = m.takeBraces(op, list[1:])
	end := list.index(':')
	if arrow := list.index(arrowNode); arrow >= 0 {
		if op.types = (nodes{list.at(arrow + 1)}); op.types[0].kind == '(' {
			op.types = op.types[0].kids.heads()
		}
		if end < 0 || arrow < end {
			end = arrow
		}
	} else if end >= 0 {
		op.types = slices.DeleteFunc(slices.Clone(list[end+1:]), func(n node) bool { return n.kind == ',' || n.is("to") })
	}
	if end >= 0 {
		list = list[:end]
	}
	if op.name == "func.func" && !op.generic && op.regions != nil {
		op.regions[0].args = blockArgs(list.at(list.index('(')).kids)
	}
	op.takeOperands(list)
	return op
}

// takeBraces moves an operation's regions and attributes out of the list.
func (m *Module) takeBraces(op *operation, list nodes) (rest nodes) {
	hasRegions := !op.generic && slices.Contains([]string{"module", "func.func", "scf.for", "scf.if", "scf.while"}, op.name)
	for i, n := range list {
		switch before := list.at(i - 1); {
		case n.kind == '{' && hasRegions && !before.is("attributes") && (before.kind != '{' || op.regions == nil):
			op.regions = append(op.regions, m.block(n.kids))
		case n.kind == '{':
			op.takeAttributes(n.kids)
		case n.kind == '<' && n.kids.at(0).kind == '{':
			op.takeAttributes(n.kids[0].kids)
		case n.kind == '(' && n.kids.at(0).kind == '{':
			for _, region := range n.kids.heads() {
				op.regions = append(op.regions, m.block(region.kids))
			}
		default:
			rest = append(rest, n)
		}
	}
	return rest
}

func (op *operation) takeAttributes(list nodes) {
	for _, item := range list.items() {
		op.attributes[item.at(0).text] = item[min(2, len(item)):]
	}
}

func (op *operation) takeOperands(list nodes) {
	for i := 0; i < len(list); i++ {
		switch n, assigned := list[i], list.at(i+1).kind == '='; {
		case n.kind == valueNode && assigned && op.regions != nil:
			op.regions[0].args = append(op.regions[0].args, blockArg{name: n.text})
		case n.kind == valueNode:
			op.operands = append(op.operands, n.text)
		case assigned:
			op.attributes[n.text], i = nodes{list.at(i + 2)}, i+2
		case n.kind == '(' || n.kind == '[':
			op.takeOperands(n.kids)
		case n.kind != ',' && n.kind != '=':
			op.words = append(op.words, n)
		}
	}
}

// literal returns what the generic form has as an attribute, and the custom form as word i.
func (op *operation) literal(attribute string, i int) node {
	if value := op.attributes[attribute]; len(value) > 0 {
		return value[0]
	}
	return op.words.at(i)
}

func (op *operation) has(attribute string) bool {
	_, ok := op.attributes[attribute]
	return ok
}

func (op *operation) lastType() node { return op.types.at(len(op.types) - 1) }

// symbol returns the name of a function, or of the one that is called.
func (op *operation) symbol() string {
	i := slices.IndexFunc(op.words, func(n node) bool { return strings.HasPrefix(n.text, "@") })
	if op.words.at(i).text == "@" { // the name is quoted
		i++
	}
	if op.name == "func.call" {
		return strings.TrimPrefix(op.literal("callee", i).text, "@")
	}
	return strings.TrimPrefix(op.literal("sym_name", i).text, "@")
}
