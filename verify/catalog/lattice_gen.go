package catalog

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateLattice(g *draft.Case) {
	_, cells := addLattice(g)
	g.Input("p", g.DType(), cells, draft.Uniform(-4, 4))
	g.Output("p", g.DType(), cells)
	g.Output("ans", g.DType(), cells[:1])
}

func generateLatticeBackward(g *draft.Case) {
	g.Node.MutualInformationBackwardParam = &schema.MutualInformationBackwardParam{OverwriteAnsGrad: new(g.Flag("overwrite_ans_grad"))}
	l, cells := addLattice(g)
	p := tensor.Must(tensor.New(g.DType(), cells...))
	g.Check(errOf(train.MutualInformation(&compute.Context{Reference: true}, nil, p, l)))
	g.Data("p", g.DType(), cells, draft.Round(tensor.Float32, valuesOf(p))) // the last bits of a float64 depend on the processor
	g.Input("ans_grad", g.DType(), cells[:1], draft.Uniform(0.5, 2))
	g.Output("ans_grad", g.DType(), cells[:1])
	g.Output("px_grad", g.DType(), l.PX.Shape())
	g.Output("py_grad", g.DType(), l.PY.Shape())
}

// addLattice draws steps whose paths keep a total near 1 for long, as a large logarithm has few digits
// left for the gradients. Some steps are forbidden, and some windows empty.
func addLattice(g *draft.Case) (l train.Lattice, cells []int) {
	g.Budget(1 << 12)
	frames, symbols, batch := g.Size("T+1", 70)-1, g.Size("S+1", 70)-1, g.Count("B", 9)
	steps := func(name string, shape ...int) *tensor.Tensor {
		return draft.Dense(g.DType(), shape, g.Input(name, g.DType(), shape, draft.Uniform(-1.5, 0).OrAFew(math.Inf(-1))).Values)
	}
	l = train.Lattice{PX: steps("px", batch, symbols, frames+1), PY: steps("py", batch, symbols+1, frames)}
	if g.Flag("boundary") {
		windows := g.Rows("opt_boundary", tensor.Int64, batch, func(r *draft.Rand) []float64 {
			return []float64{float64(r.Int(0, symbols/2)), float64(r.Int(0, frames/2)), float64(r.Int(symbols/3, symbols)), float64(r.Int(frames/3, frames))}
		}, nil)
		l.Boundary = draft.Dense(tensor.Int64, []int{batch, 4}, g.Data("opt_boundary", tensor.Int64, []int{batch, 4}, windows).Values)
	}
	return l, []int{batch, symbols + 1, frames + 1}
}
