package draft

import (
	"maps"
	"slices"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
)

// A Drawn case stores its inputs, and has no thresholds yet.
type Drawn struct {
	Case    *cases.Case
	Choices []Choice // in the order in which they were made
	Exact   []bool   // by output
}

// Finish lays the tensors out, and makes the case. inPlace leads from an output to the input that it
// overwrites, and shared from an input to the earlier one whose storage it is.
func (g *Case) Finish(inPlace, shared map[int]int) (*Drawn, error) {
	if g.err != nil {
		return nil, g.err
	}
	if g.recipe.Timed != nil && g.recipe.Timed.Turned {
		g.turnLargestInput()
	}
	overwritten := slices.Collect(maps.Values(inPlace))
	data := make([]*tensor.Tensor, len(g.inputs))
	for i, t := range g.inputs {
		if owner, ok := shared[i]; ok {
			t.setStrides(g.inputs[owner].strides)
			data[i] = data[owner]
		} else if t.dtype != tensor.Invalid {
			if slices.Contains(overwritten, i) {
				t.repeats = -1
			}
			g.layOut(t)
			data[i] = g.store(t)
		}
	}
	d := &Drawn{}
	for i, t := range g.outputs {
		if k, ok := inPlace[i]; ok && k < len(g.inputs) && slices.Equal(g.inputs[k].shape, t.shape) {
			t.model = g.inputs[k]
		}
		if t.model != nil {
			t.setStrides(t.model.strides)
		} else {
			g.layOut(t)
		}
		d.Exact = append(d.Exact, t.exact)
	}
	bare, err := cases.New(g.Node.GetOpName()+".pb", g.Node, cases.Options{})
	if !g.Check(err) {
		return nil, g.err
	}
	d.Case, err = bare.WithInputs(data)
	d.Choices = g.choices
	return d, err
}

// layOut chooses strides: with gaps, with the axes in another order, or both.
func (g *Case) layOut(t *Tensor) {
	name, rank := t.Message.GetId(), len(t.shape)
	if !g.strided || t.contiguous || rank == 0 {
		return
	}
	gaps, permuted := g.Flag(name+" has gaps"), rank > 1 && g.Flag(name+" is permuted")
	if !gaps && !permuted && t.repeats < 0 {
		return
	}
	r := NewRand(g.recipe.Seed, g.unique(name+" strides"))
	order, gapAt := r.Perm(rank), r.Int(0, rank-1)
	if !permuted {
		slices.Sort(order)
	}
	strides, step := make([]int, rank), 1
	for i, axis := range slices.Backward(order) {
		if gaps && i == gapAt {
			step += r.Int(1, 2)
		}
		if axis != t.repeats {
			strides[axis], step = step, step*max(t.shape[axis], 1)
		}
	}
	t.setStrides(strides)
}

func (t *Tensor) setStrides(strides []int) {
	t.strides, t.Message.Shape = strides, cases.ShapeOf(t.shape, strides)
}

// store puts an input's values in place. The gaps hold NaN, or -1, to spoil the result of a kernel that reads them.
func (g *Case) store(t *Tensor) *tensor.Tensor {
	dense := Dense(t.dtype, t.shape, t.Values)
	if t.strides == nil {
		return dense
	}
	_, span, err := tensor.Extent(t.dtype, t.shape, t.strides)
	g.Check(err)
	buffer := tensor.Must(tensor.New(t.dtype, span)).Bytes()
	for i := range buffer {
		buffer[i] = 0xff
	}
	strided := tensor.Must(tensor.FromBytes(t.dtype, buffer, t.shape, t.strides))
	g.Check(tensor.Copy(nil, strided, dense))
	return strided
}
