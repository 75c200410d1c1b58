package conv

import (
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
)

// tinyValues in all three tensors need no slabs, and surely have room for their workspace.
const tinyValues = 1 << 12

// These spare a tiny call its allocations.
var runs, indirects, outers scratch.Objects

// Run computes p. If its Choice cannot, the error matches errors.ErrUnsupported.
func Run(cx *compute.Context, p *Problem) error {
	m := machineFor(cx, p)
	how, err := m.resolve(p)
	if err != nil || p.Result().Len() == 0 {
		return err
	}
	if p.X.Len()+p.W.Len()+p.Y.Len() <= tinyValues {
		m.solve(cx, p, how)
		return cx.Err()
	}
	if size := m.workspace(p, how); !memory.Fits(int(size)) {
		return fmt.Errorf("%s needs %d bytes of workspace, more than this machine has", algorithms[how.algorithm].name, size)
	}
	if rows := m.slabRows(p, how); rows > 0 {
		m.solveInSlabs(cx, *p, how, rows)
	} else {
		m.solve(cx, p, how)
	}
	return cx.Err()
}

func (m *machine) solve(cx *compute.Context, p *Problem, how method) {
	if m.dtype == tensor.Float64 {
		solve[float64](cx, p, m, how)
	} else {
		solve[float32](cx, p, m, how)
	}
}

// A run is a Problem in progress. Its steps can fail only by being cancelled, after which the
// later ones do nothing.
type run[T simd.Float] struct {
	*Problem
	machine
	method
	epilogue[T]
	cx      *compute.Context
	kernels *simd.Kernels[T]
	// frame lasts for the whole run, and passFrame for one pass.
	frame, passFrame scratch.Frame
	plan             *Plan
	weights          []T // W, once it is staged
}

func solve[T simd.Float](cx *compute.Context, p *Problem, m *machine, how method) {
	r := scratch.Borrow[run[T]](&runs)
	defer scratch.Return(&runs, r)
	r.Problem, r.machine, r.method, r.plan = p, *m, how, p.Plan
	r.cx, r.kernels, r.frame, r.passFrame = cx, simd.For[T](), work.Frame(cx), work.Frame(cx)
	defer r.frame.Close()
	defer r.passFrame.Close()
	r.epilogue = r.newEpilogue()
	if how.algorithm == pointwiseGEMM && !p.IsTrivial() {
		r.pointwise()
		return
	}
	result := r.staging()
	if p.Side != nil {
		r.side = r.values(p.Side, nil)
	}
	switch {
	case p.IsTrivial():
		r.withoutProducts(result)
	case p.Kind == Forward:
		r.pass(p.forward(), result, r.operand(0))
	case p.Kind == BackwardInput:
		r.backwardInput(result)
	case how.algorithm == depthwise:
		r.depthwiseFilter(result)
	case how.algorithm == outerProducts:
		r.outer(result)
	default:
		r.patches(result)
	}
	r.flush(result)
}

// IsTrivial reports whether there is nothing to multiply.
func (p *Problem) IsTrivial() bool { return p.X.Len() == 0 || p.W.Len() == 0 || p.Y.Len() == 0 }

// each is work.For.
func (r *run[T]) each(n int, chunk func(i int)) { _ = work.For(r.cx, n, chunk) }

// operand returns one of the Operands as the algorithm reads it.
func (r *run[T]) operand(i int) []T {
	t, second := r.Operands()
	if i == 1 {
		t = second
	} else if copies := r.copies(r.method); copies > 1 {
		t = repeatChannels(t, copies)
	}
	return r.values(t, &r.Formats[i])
}

func (r *run[T]) pass(s pass, y, x []T) {
	defer r.passFrame.Close()
	switch r.algorithm {
	case depthwise:
		r.depthwise([]pass{s}, y, x)
	case winograd2:
		r.winograd(s, y, x, 2)
	case winograd4:
		r.winograd(s, y, x, 4)
	default:
		r.indirect(s, y, x, r.knobs, nil)
	}
}
