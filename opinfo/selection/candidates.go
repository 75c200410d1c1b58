package selection

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/opinfo/internal/device"
)

// A Candidate is a row, as it applies to a node.
type Candidate struct {
	Entry *opinfo.Entry
	// Number is the position among the entry's rows, or among those that its pattern makes.
	Number int
	// Operands has the node's inputs and then its outputs; or the entry's, if the two differ in number.
	Operands []Operand
	Inputs   int
	// Score is set if the row passed the filters.
	Score *Score
	// Lost says why the row was not chosen.
	Lost string

	stage  Stage
	worst  int // the port that decides the stage
	misfit int // how far it is from passing the filters
}

// An Operand is how a kernel takes or gives a tensor.
type Operand struct {
	opinfo.Cell
	ReshapeType string `json:"reshape_type,omitempty"`
	Dropped     bool   `json:"dropped,omitempty"` // the kernel does not get this input
}

func (c *Candidate) String() string {
	row := make(opinfo.Row, len(c.Operands))
	for i, o := range c.Operands {
		if row[i] = o.Cell; o.Dropped {
			row[i].DType = "none"
		}
	}
	return row.Text(c.Inputs)
}

// A table is an entry's rows for one of its implementations.
type table struct {
	entry   *opinfo.Entry
	params  []*opinfo.Param
	rows    []opinfo.Row
	pattern opinfo.Pattern // Common if the rows have formats
}

func newTable(e *opinfo.Entry, dynamicNode bool) *table {
	t := &table{entry: e, params: e.Params(), rows: e.Rows()}
	listed := func(rows []opinfo.Row) bool {
		for i := range max(len(e.Inputs), min(len(t.params), 1)) {
			if len(rows) > 0 && !slices.ContainsFunc(rows, func(r opinfo.Row) bool { return r[i].Format == "" }) {
				return true
			}
		}
		return false
	}
	inUse := t.rows
	dynamic := dynamicNode && e.DynamicShapeSupport || !dynamicNode && e.DynamicCompileStatic
	if dynamic && (e.Dialect != opinfo.MindSpore || !e.DynamicShapeSupport || e.DynamicRows() != nil) {
		inUse = e.DynamicRows()
	}
	switch {
	case e.TypeSets:
		t.rows = t.rows[:min(len(t.rows), 1)] // the node's dtypes pick from the sets
	case listed(inUse):
		t.rows = inUse
	case e.Pattern() != opinfo.Common:
		t.pattern = e.Pattern()
	case listed(t.rows):
	case listed(e.DynamicRows()):
		t.rows = e.DynamicRows()
	case e.Imply == opinfo.TBE:
		t.pattern = opinfo.FormatAgnostic // a custom operator that leaves its formats to the producer
	}
	return t
}

// bind returns the parameter of each of a node's ports, or -1 for a dropped input. ok tells whether their numbers fit.
func (t *table) bind(v *vertex) (params []int, ok bool) {
	var order []int // the node's inputs, as the kernel gets them
	for _, at := range t.entry.InputOrder {
		if at >= 0 && at < len(v.Inputs) {
			order = append(order, at)
		}
	}
	reordered := len(order)
	for at := range v.Inputs {
		if !slices.Contains(order[:reordered], at) && !slices.Contains(t.entry.DroppedInputs, at) {
			order = append(order, at)
		}
	}
	inputs, inputsFit := deal(t.entry.Inputs, len(order), v.DynInputSizes)
	outputs, outputsFit := deal(t.entry.Outputs, len(v.Outputs), nil)
	if !inputsFit || !outputsFit {
		return nil, false
	}
	params = slices.Repeat([]int{-1}, len(v.Inputs))
	for k, at := range order {
		params[at] = inputs[k]
	}
	for _, output := range outputs {
		params = append(params, len(t.entry.Inputs)+output)
	}
	return params, true
}

// deal gives each of n tensors a parameter, by position.
func deal(params []opinfo.Param, n int, sizes []int) (dealt []int, ok bool) {
	sizes = slices.DeleteFunc(slices.Clone(sizes), func(size int) bool { return size < 0 }) // -1 marks a single tensor
	for i, p := range params {
		count, left := 1, n-len(dealt)
		switch {
		case p.Type == opinfo.Dynamic && len(sizes) > 0:
			count, sizes = sizes[0], sizes[1:]
		case p.Type == opinfo.Dynamic:
			count = left
			for _, later := range params[i+1:] {
				if later.Type != opinfo.Optional {
					count--
				}
			}
		case p.Type == opinfo.Optional && left == 0:
			count = 0
		}
		if count < 0 || count > left {
			return nil, false
		}
		dealt = append(dealt, slices.Repeat([]int{i}, count)...)
	}
	return dealt, len(dealt) == n
}

// candidates returns the rows for a node whose first input comes in the given format, after the shape filter.
func (t *table) candidates(v *vertex, first string, o Options) []*Candidate {
	params, fits := t.bind(v)
	if !fits {
		return t.unbound(v)
	}
	sets := t.formatSets(v, first)
	count, ports := len(sets)*len(t.rows), len(params)
	all, store, operands := make([]*Candidate, 0, count), make([]Candidate, count), make([]Operand, count*ports)
	for _, formats := range sets {
		for _, row := range t.rows {
			c := &store[len(all)]
			*c = Candidate{Entry: t.entry, Number: len(all), Operands: operands[len(all)*ports:][:ports:ports], Inputs: len(v.Inputs)}
			for at, param := range params {
				if param < 0 {
					c.Operands[at].Dropped = true
					continue
				}
				cell := row[param]
				if formats != nil {
					cell.Format = formats[at]
				}
				set := opinfo.DTypeSet(cell.DType)
				if t.entry.TypeSets {
					set = t.params[param].DTypes
				}
				if set != nil {
					cell.DType = o.pickFrom(set, t.entry, v, at)
				}
				c.Operands[at] = Operand{Cell: opinfo.Cell{DType: cmp.Or(cell.DType, v.values[at].DType), Format: t.formatName(cell.Format)}, ReshapeType: t.params[param].ReshapeType}
			}
			if t.entry.Imply == opinfo.TBE {
				c.filterShapes(v)
			}
			all = append(all, c)
		}
	}
	return all
}

func (t *table) formatName(format string) string {
	if format == "" || format == "NCHW" && t.entry.Dialect != opinfo.MindSpore && t.pattern == opinfo.Common {
		return opinfo.DefaultFormat
	}
	return format
}

// How much a row's faults weigh in the search for the nearest.
const otherDType, wrongDType, wrongShape, wrongCount = 1, 1 << 8, 1 << 20, 1 << 28

// unbound returns the rows of an entry that has other tensors than the node.
func (t *table) unbound(v *vertex) (all []*Candidate) {
	why := fmt.Sprintf("the node has %d inputs and %d outputs, the entry %d and %d", len(v.Inputs), len(v.Outputs), len(t.entry.Inputs), len(t.entry.Outputs))
	for k, row := range t.rows {
		c := &Candidate{Entry: t.entry, Number: k, Inputs: len(t.entry.Inputs), Lost: why, misfit: wrongCount}
		for at, cell := range row {
			if c.Operands = append(c.Operands, Operand{Cell: cell}); at < min(c.Inputs, len(v.Inputs)) && cell.DType != v.values[at].DType {
				c.misfit += wrongDType
			}
		}
		all = append(all, c)
	}
	return all
}

func (c *Candidate) filterShapes(v *vertex) {
	for at, o := range c.Operands {
		t, why := v.values[at], ""
		_, known := opinfo.FormatName(o.Format)
		switch format := o.Format; {
		case o.Dropped:
		case format == opinfo.DefaultFormat:
			if v.Op == "MatMul" && at >= c.Inputs && o.DType == "float16" {
				why = "MindSpore refuses that for a float16 result of MatMul"
			}
		case !known || slices.Contains([]string{"DHWCN", "NDHWC", "CHWN", "NC1HWC0_C04", "FRACTAL_Z_C04", "NULL"}, format):
			why = "MindSpore never selects that"
		case format == "FRACTAL_NZ" && t.rank() < 2 && (t.rank() == 0 || t.Shape[0] != 1 && t.Shape[0]%16 != 0):
			why = "that needs rank 2, or a length of 1 or a multiple of 16"
		case format == "NDC1HWC0" && t.rank() > 6, format != "NDC1HWC0" && device.Is3D(format) && t.rank() > 5:
			why = "its rank is too high for that"
		}
		if why != "" {
			c.Lost, c.misfit = t.Name+" would be in "+o.Format+", and "+why, wrongShape
			return
		}
	}
}
