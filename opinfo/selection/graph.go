// Package selection explains which kernel MindSpore 2.2 would choose on Ascend for each node of a graph, and which
// conversions it would insert. It can also choose for the whole graph, so that the conversions move the fewest bytes.
package selection

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/tensor"
)

// A Graph has its nodes in the order in which they run.
type Graph struct {
	Path   string // for messages
	Inputs []Tensor
	Nodes  []Node
	// Outputs are delivered plain, in their inferred dtype. If nil, they are the results that no node reads.
	Outputs []string

	outputsLine int
}

// Unknown sizes in a shape. A shape of unknown rank is {UnknownRank}.
const (
	UnknownSize = -1
	UnknownRank = -2
)

// A Tensor has its inferred dtype and shape. The other fields are for a graph's inputs.
type Tensor struct {
	Name  string
	DType string
	Shape []int

	// Format and DeviceDType say how the input lies on the device: by default plain, and as inferred.
	// A weight with neither has no layout yet, and takes that of its first reader.
	Format, DeviceDType string
	Weight              bool // or a constant: anything that does not depend on the graph's data

	line int
}

// A Node is one use of an operator, with the attributes that selection looks at.
type Node struct {
	Name, Op string
	Inputs   []string
	Outputs  []Tensor

	Axes          []int // of a reduction; none means all
	KeepDims      bool
	DynInputSizes []int // the lengths of the dynamic inputs, if there are several

	line int
}

// A value is a tensor of a checked graph.
type value struct {
	Tensor
	tariff     *tariff
	featureMap bool
	delivered  bool
	readers    []port
	// owner decides how the value lies: the port that writes it, or that first reads a weight without a layout.
	// Its node is -1 for other inputs.
	owner port
}

// A port is a position among the inputs and then the outputs of a node.
type port struct{ node, at int }

// A vertex is a node of a checked graph.
type vertex struct {
	*Node
	index   int
	values  []*value // by port
	dynamic bool     // a shape has unknown sizes
}

func (v *vertex) inputs() []*value { return v.values[:len(v.Inputs)] }

// A network is a checked graph.
type network struct {
	path     string
	values   []*value
	vertices []*vertex
	byName   map[string]*value
	tariffs  map[string]*tariff
}

func (n *network) errorf(line int, format string, args ...any) error {
	if line == 0 {
		return fmt.Errorf(format, args...)
	}
	return &opinfo.Error{Path: n.path, Line: line, Cause: fmt.Sprintf(format, args...)}
}

func newNetwork(g *Graph) (*network, error) {
	n := &network{path: g.Path, byName: map[string]*value{}, tariffs: map[string]*tariff{}}
	for _, t := range g.Inputs {
		if _, err := n.define(t, port{-1, 0}, !t.Weight); err != nil {
			return nil, err
		}
	}
	names := map[string]bool{}
	for i, node := range g.Nodes {
		node.Name = cmp.Or(node.Name, fmt.Sprintf("%s#%d", node.Op, i))
		if node.Op == "" || names[node.Name] {
			return nil, n.errorf(node.line, "node %.60q has no operator, or the name of an earlier node", node.Name)
		}
		names[node.Name] = true
		if err := n.add(&vertex{Node: &node, index: i}); err != nil {
			return nil, err
		}
	}
	for _, name := range g.Outputs {
		if n.byName[name] == nil {
			return nil, n.errorf(g.outputsLine, "the graph's output %.60q is not a tensor", name)
		}
		n.byName[name].delivered = true
	}
	for _, v := range n.values[len(g.Inputs):] {
		v.delivered = v.delivered || g.Outputs == nil && v.readers == nil
	}
	return n, nil
}

func (n *network) add(v *vertex) error {
	featureMap := false
	for at, name := range v.Inputs {
		in := n.byName[name]
		if in == nil {
			return n.errorf(v.line, "node %.60q reads %.60q, which is neither an input nor made by an earlier node", v.Name, name)
		}
		if in.readers = append(in.readers, port{v.index, at}); in.lacksLayout() && in.owner.node < 0 {
			in.owner = port{v.index, at}
		}
		v.values, featureMap = append(v.values, in), featureMap || in.featureMap
	}
	for _, t := range v.Outputs {
		if t.Format != "" || t.DeviceDType != "" || t.Weight {
			return n.errorf(t.line, "%.60q is a node's output, so it has only a name, a dtype and a shape", t.Name)
		}
		out, err := n.define(t, port{v.index, len(v.values)}, featureMap)
		if err != nil {
			return err
		}
		v.values = append(v.values, out)
	}
	for _, axis := range v.Axes {
		if len(v.Inputs) > 0 && !v.values[0].unknownRank() && (axis >= v.values[0].rank() || axis < -v.values[0].rank()) {
			return n.errorf(v.line, "node %.60q has the axis %d, but its first input has rank %d", v.Name, axis, v.values[0].rank())
		}
	}
	v.dynamic = slices.ContainsFunc(v.values, (*value).unknownShape)
	n.vertices = append(n.vertices, v)
	return nil
}

const maxElements = 1 << 36

func (n *network) define(t Tensor, owner port, featureMap bool) (*value, error) {
	if t.Name == "" || n.byName[t.Name] != nil {
		return nil, n.errorf(t.line, "tensor %.60q has no name, or that of an earlier one", t.Name)
	}
	for _, name := range []*string{&t.DType, &t.DeviceDType} {
		if name == &t.DType || *name != "" {
			*name, _ = opinfo.DTypeName(*name)
			if _, err := tensor.ParseDType(*name); err != nil {
				return nil, n.errorf(t.line, "tensor %.60q: %v", t.Name, err)
			}
		}
	}
	format, known := opinfo.FormatName(t.Format)
	if t.Format = format; !known && format != "" {
		return nil, n.errorf(t.line, "tensor %.60q has the unknown format %.40q", t.Name, format)
	}
	v, elements := &value{Tensor: t, featureMap: featureMap, owner: owner}, 1
	for _, size := range t.Shape {
		if size < UnknownSize && !v.unknownRank() || size > maxElements/elements || len(t.Shape) > tensor.MaxRank {
			return nil, n.errorf(t.line, "tensor %.60q needs at most %d sizes from -1 up, and 2^36 elements; or [-2] for an unknown rank", t.Name, tensor.MaxRank)
		}
		elements *= max(size, 1)
	}
	through := t.DType
	if t.Weight {
		through = cmp.Or(t.DeviceDType, t.DType)
	}
	key := fmt.Sprint(through, t.Shape)
	if n.tariffs[key] == nil {
		n.tariffs[key] = newTariff(through, t.Shape)
	}
	v.tariff = n.tariffs[key]
	n.byName[t.Name], n.values = v, append(n.values, v)
	return v, nil
}

func (v *value) rank() int          { return len(v.Shape) }
func (v *value) unknownRank() bool  { return v.rank() == 1 && v.Shape[0] == UnknownRank }
func (v *value) unknownShape() bool { return v.rank() > 0 && slices.Min(v.Shape) < 0 }
func (v *value) isScalar() bool     { return v.rank() == 0 || v.rank() == 1 && v.Shape[0] == 1 }
func (v *value) lacksLayout() bool  { return v.Weight && v.Format == "" && v.DeviceDType == "" }

// plain is the value as a program outside the graph has it.
func (v *value) plain() Operand {
	return Operand{Cell: opinfo.Cell{DType: v.DType, Format: opinfo.DefaultFormat}}
}

// made returns how the value lies, given the row of its owner. Without one it is as declared.
func (v *value) made(row *Candidate) Operand {
	if row == nil || row.Operands[v.owner.at].Dropped {
		return Operand{Cell: opinfo.Cell{DType: cmp.Or(v.DeviceDType, v.DType), Format: cmp.Or(v.Format, opinfo.DefaultFormat)}}
	}
	made := row.Operands[v.owner.at]
	if v.Weight {
		made.DType = v.DType
	}
	return made
}
