package selection

import (
	"slices"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/opinfo/internal/device"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
)

// A tariff knows the conversions of tensors of one dtype and shape, and what they cost.
// Both ways to choose price their rows here.
type tariff struct {
	through string // the dtype in which formats change
	shape   []int
	forms   map[state]*form
	hops    map[[2]*form]*hop
	routes  map[[2]*form][]*hop
}

// A state is how a tensor lies in memory. Operands that lie alike have one state.
type state struct {
	dtype, format string
	lift          device.Lift
}

// A form is a state with its size.
type form struct {
	state
	stored    []int
	bytes     int64
	estimated bool
}

// A hop is one Cast or TransData.
type hop struct{ from, to *form }

// bytes are read plus written.
func (h *hop) bytes() int64 { return h.from.bytes + h.to.bytes }

func newTariff(through string, shape []int) *tariff {
	return &tariff{through: through, shape: shape, forms: map[state]*form{}, hops: map[[2]*form]*hop{}, routes: map[[2]*form][]*hop{}}
}

func (t *tariff) formOf(o Operand) *form {
	rank := len(t.shape)
	if device.IsPlain(o.Format) || rank == 0 || rank == 1 && t.shape[0]%block == 0 {
		return t.form(state{dtype: o.DType, format: opinfo.DefaultFormat})
	}
	return t.form(state{o.DType, o.Format, device.LiftOf(rank, o.Format, o.ReshapeType)})
}

// form counts an unknown size as 1, and a tensor in a format of unknown layout as plain.
func (t *tariff) form(s state) *form {
	if f := t.forms[s]; f != nil {
		return f
	}
	dtype, _ := tensor.ParseDType(s.dtype) // only the graph's dtypes, raised or reduced, come here
	f := &form{state: s, stored: s.lift.Shape(t.shape)}
	sizes := slices.Clone(f.stored)
	for i, size := range sizes {
		if size < 0 {
			sizes[i], f.estimated = 1, true
		}
	}
	if s.format != opinfo.DefaultFormat {
		stored, err := device.StoredShape(dtype, sizes, s.format)
		if f.stored, f.estimated = nil, f.estimated || err != nil; err == nil {
			sizes = stored
		}
		if !f.estimated {
			f.stored = stored
		}
	}
	bits, _ := layout.Numbers(dtype, []int{1})
	f.bytes, t.forms[s] = (int64(strided.Count(sizes))*int64(bits)+7)/8, f
	return f
}

// route returns what stands between a producer and a reader once inverse pairs are gone. A Cast is next to its
// kernel and keeps the format, and a TransData goes from or to the plain format.
func (t *tariff) route(from, to *form) []*hop {
	route, known := t.routes[[2]*form{from, to}]
	if known || from == to {
		return route
	}
	at := from
	reach := func(s state) {
		if next := t.form(s); next != at {
			key := [2]*form{at, next}
			if t.hops[key] == nil {
				t.hops[key] = &hop{from: at, to: next}
			}
			route, at = append(route, t.hops[key]), next
		}
	}
	reach(state{t.through, from.format, from.lift})
	if from.format != to.format || from.lift != to.lift {
		reach(state{dtype: t.through, format: opinfo.DefaultFormat})
		reach(state{t.through, to.format, to.lift})
	}
	reach(to.state)
	t.routes[[2]*form{from, to}] = route
	return route
}
