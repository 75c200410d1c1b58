package catalog

import (
	"math"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// A drawnRouting has the sizes of a case of dispatch.
type drawnRouting struct{ samples, capacity, hidden, experts int32 }

func chooseRouting(g *draft.Case) (r drawnRouting, samples, dispatch []int) {
	g.Budget(1 << 15)
	hidden := g.Size("hidden", draft.Long)
	count := g.Count("samples", 300)
	g.Budget(1 << 15 / hidden)
	capacity, experts := g.Size("capacity", 100), g.Size("num_experts", 8)
	return drawnRouting{int32(count), int32(capacity), int32(hidden), int32(experts)}, []int{count, hidden}, []int{experts * capacity, hidden}
}

// add draws rows that samples may share, and in half the cases some that are out of range on either side.
func (r drawnRouting) add(g *draft.Case) {
	beyond := g.Int("drops", 0, 1)
	place := func(n int32) draft.Values {
		return draft.Each(func(rand *draft.Rand) float64 {
			if beyond == 1 && rand.Chance(0.15) {
				return []float64{-1, float64(n), math.MaxInt32, math.MinInt32}[rand.Int(0, 3)]
			}
			return float64(rand.Int(0, int(n)-1))
		})
	}
	g.Input("indices", tensor.Int32, []int{int(r.samples)}, place(r.experts))
	g.Input("locations", tensor.Int32, []int{int(r.samples)}, place(r.capacity))
}

func generateDispatch(g *draft.Case) {
	r, samples, dispatch := chooseRouting(g)
	g.Node.MoeDispatchForwardParam = &schema.MoeDispatchForwardParam{Samples: &r.samples, Capacity: &r.capacity, Hidden: &r.hidden, NumExperts: &r.experts}
	g.Input("gates", g.DType(), samples[:1], draft.Uniform(0.1, 1))
	r.add(g)
	g.Input("input", g.DType(), samples, draft.Any(g.DType()))
	g.Input("dispatch", g.DType(), dispatch, draft.Uniform(-1, 1))
	g.Output("dispatch", g.DType(), dispatch)
}

func generateDispatchBackwardData(g *draft.Case) {
	r, samples, dispatch := chooseRouting(g)
	g.Node.MoeDispatchBackwardDataParam = &schema.MoeDispatchBackwardDataParam{Samples: &r.samples, Capacity: &r.capacity, Hidden: &r.hidden, NumExperts: &r.experts}
	g.Input("gates", g.DType(), samples[:1], draft.Uniform(0.1, 1))
	r.add(g)
	g.Input("dispatch", g.DType(), dispatch, draft.Any(g.DType()))
	g.Output("grad_input", g.DType(), samples)
}

func generateDispatchBackwardGate(g *draft.Case) {
	r, samples, dispatch := chooseRouting(g)
	g.Node.MoeDispatchBackwardGateParam = &schema.MoeDispatchBackwardGateParam{Samples: &r.samples, Capacity: &r.capacity, Hidden: &r.hidden, NumExperts: &r.experts}
	r.add(g)
	g.Input("input", g.DType(), samples, draft.Uniform(-1, 2).OrAFew(draft.Specials...))
	g.Input("dispatch", g.DType(), dispatch, draft.Uniform(-1, 2))
	g.Output("grad_gates", g.DType(), samples[:1])
}
