package selection

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// ReadGraph reads a graph in the JSON form that the manual describes.
func ReadGraph(path string) (*Graph, error) {
	data, err := tree.Load(path)
	if err != nil {
		return nil, err
	}
	return ParseGraph(path, data)
}

// ParseGraph is ReadGraph for the content of a file. The path only serves messages.
func ParseGraph(path string, data []byte) (*Graph, error) {
	text, err := tree.Decode(data)
	if err != nil {
		return nil, tree.In(path, err)
	}
	values, err := tree.ParseJSON(text)
	if err != nil {
		return nil, tree.In(path, err)
	}
	if len(values) != 1 || values[0].Get("nodes") == nil {
		return nil, tree.In(path, tree.Errorf(1, `a graph is one object with "inputs" and "nodes"`))
	}
	r, g := &graphReader{err: values[0].CheckKeys()}, &Graph{Path: path}
	for _, n := range values[0].Items {
		switch n.Key {
		case "version":
			if r.number(n) != 1 {
				r.fail(tree.Errorf(n.Line, "the graph has version %.20s, but this opkiln reads version 1", n.Text))
			}
		case "inputs":
			g.Inputs = listOf(r, n, r.tensor)
		case "nodes":
			g.Nodes = listOf(r, n, r.node)
		case "outputs":
			g.Outputs, g.outputsLine = listOf(r, n, r.text), n.Line
		default:
			r.unknown(n, "version, inputs, nodes or outputs")
		}
	}
	if r.err != nil {
		return nil, tree.In(path, r.err)
	}
	return g, nil
}

// A graphReader keeps its first error.
type graphReader struct{ err error }

func (r *graphReader) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *graphReader) unknown(n *tree.Node, expected string) {
	r.fail(tree.Errorf(n.Line, "unknown key %.40q; expected %s", n.Key, expected))
}

func (r *graphReader) items(n *tree.Node, kind tree.Kind) []*tree.Node {
	if r.fail(n.Expect(kind, cmp.Or(n.Key, "an item"))); r.err != nil {
		return nil
	}
	return n.Items
}

func listOf[T any](r *graphReader, n *tree.Node, read func(*tree.Node) T) (list []T) {
	for _, item := range r.items(n, tree.Array) {
		list = append(list, read(item))
	}
	return list
}

func (r *graphReader) text(n *tree.Node) string {
	r.fail(n.Expect(tree.String, cmp.Or(n.Key, "a name")))
	return strings.TrimSpace(n.Text)
}

func (r *graphReader) number(n *tree.Node) int {
	number, err := strconv.Atoi(strings.TrimSuffix(n.Text, ".0"))
	if err != nil {
		r.fail(tree.Errorf(n.Line, "got %.40s, expected a whole number", n.Compact()))
	}
	return number
}

func (r *graphReader) flag(n *tree.Node) bool {
	set, err := strconv.ParseBool(n.Text)
	if err != nil {
		r.fail(tree.Errorf(n.Line, "%s is %.40s, expected true or false", n.Key, n.Compact()))
	}
	return set
}

func (r *graphReader) tensor(object *tree.Node) Tensor {
	t := Tensor{line: object.Line}
	for _, n := range r.items(object, tree.Object) {
		switch n.Key {
		case "name":
			t.Name = r.text(n)
		case "dtype":
			t.DType = r.text(n)
		case "shape":
			t.Shape = listOf(r, n, r.number)
		case "format":
			t.Format = r.text(n)
		case "device_dtype":
			t.DeviceDType = r.text(n)
		case "weight":
			t.Weight = r.flag(n)
		default:
			r.unknown(n, "name, dtype, shape, format, device_dtype or weight")
		}
	}
	if object.Get("shape") == nil {
		r.fail(tree.Errorf(object.Line, "tensor %.60q has no shape; that of a scalar is []", t.Name))
	}
	return t
}

func (r *graphReader) node(object *tree.Node) Node {
	node := Node{line: object.Line}
	for _, n := range r.items(object, tree.Object) {
		switch n.Key {
		case "name":
			node.Name = r.text(n)
		case "op":
			node.Op = r.text(n)
		case "inputs":
			node.Inputs = listOf(r, n, r.text)
		case "outputs":
			node.Outputs = listOf(r, n, r.tensor)
		case "attrs":
			r.attrs(&node, n)
		default:
			r.unknown(n, "name, op, inputs, outputs or attrs")
		}
	}
	return node
}

// attrs passes over those that have no say in selection.
func (r *graphReader) attrs(node *Node, object *tree.Node) {
	for _, n := range r.items(object, tree.Object) {
		switch n.Key {
		case "axis", "axes":
			if n.Kind != tree.Array {
				n = tree.List(n.Key, n)
			}
			node.Axes = listOf(r, n, r.number)
		case "keep_dims":
			node.KeepDims = r.flag(n)
		case "dyn_input_sizes":
			node.DynInputSizes = listOf(r, n, r.number)
		}
	}
}
