package catalog

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateFFT(g *draft.Case) {
	g.Budget(1 << 16)
	rank := draft.Pick(g, "rank", 1, 1, 1, 2, 2, 3)
	lengths := g.Sizes("n", rank, draft.Long)
	p := &schema.FFTParam{Rank: new(int32(rank)), ScaleFactor: new(g.Scalar("scale_factor", 0.1, 2, 1, 1, -0.5))}
	for _, n := range lengths {
		p.N = append(p.N, int32(n))
	}
	g.Node.FftParam = p

	in, out, bins := slices.Clone(lengths), slices.Clone(lengths), lengths[rank-1]/2+1
	from := g.DType()
	to := from
	switch {
	case !from.IsComplex():
		to = map[tensor.DType]tensor.DType{tensor.Float16: tensor.Complex32, tensor.Float32: tensor.Complex64, tensor.Float64: tensor.Complex128}[from]
		out[rank-1] = bins
	case g.Chance("to real", 0.4):
		to, in[rank-1] = from.Part(), bins
	default:
		p.Direction = new(int32(g.Int("direction", 0, 1)))
	}
	for i, size := range in {
		if name := fmt.Sprint("x dim ", i); g.Chance(name+" differs", 0.2) {
			in[i] = g.Int(name, min(size, 2), size+size/2+2)
		}
	}
	var batch []int
	if g.Chance("has a batch", 0.7) {
		batch = []int{g.Count("batch", 1100)}
	}
	g.Input("x", from, slices.Concat(batch, in), draft.Uniform(-1, 1))
	g.Output("y", to, slices.Concat(batch, out))
}
