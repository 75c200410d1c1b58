package catalog

import (
	"github.com/opkiln/opkiln/verify/draft"
)

func generateDiv(g *draft.Case) {
	dtype, shape := g.DType(), g.Shape("z")
	g.Input("x", dtype, g.Broadcast("x", shape), draft.Any(dtype))
	g.Input("y", dtype, g.Broadcast("y", shape), draft.Magnitudes(-3, 3).Signed().Or(draft.Specials...))
	g.Output("z", dtype, shape)
}
