package catalog

import (
	"math"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// A drawnMap is the shape of a case's activations, and the dtype of its statistics.
type drawnMap struct {
	*draft.Case
	shape, channels []int
	layout          schema.TensorLayout
	precise         tensor.DType
}

func chooseMap(g *draft.Case) drawnMap {
	g.Budget(1 << 16)
	rank, m := g.Int("rank", 2, 5), drawnMap{Case: g, precise: tensor.Float32}
	m.channels = []int{g.Size("C", draft.Long)}
	m.shape = append(g.Sizes("x", rank-1, 600), m.channels...)
	m.layout = []schema.TensorLayout{
		schema.TensorLayout_LAYOUT_NC, schema.TensorLayout_LAYOUT_NLC, schema.TensorLayout_LAYOUT_NHWC, schema.TensorLayout_LAYOUT_NDHWC,
	}[rank-2]
	if g.DType() == tensor.Float64 {
		m.precise = tensor.Float64
	}
	return m
}

func (m drawnMap) activations(name string, v draft.Values) {
	m.Input(name, m.DType(), m.shape, v).As(m.layout)
}

func (m drawnMap) perChannel(name string, lo, hi float64) {
	m.Input(name, m.precise, m.channels, draft.Uniform(lo, hi))
}

func (m drawnMap) results(names ...string) {
	for _, name := range names {
		m.Output(name, m.precise, m.channels)
	}
}

// normalised adds x and statistics for it.
func (m drawnMap) normalised(x draft.Values) {
	m.activations("x", x)
	m.perChannel("mean", -1, 1)
	m.perChannel("invstd", 0.5, 2)
}

func chooseEps(g *draft.Case) *float32 { return new(g.Scalar("eps", 1e-3, 0.1, 1e-5, 1e-3)) }

// generateBatchNormStats often puts the mean far from 0, where the mean square less the squared mean cancels.
func generateBatchNormStats(g *draft.Case) {
	m, centre := chooseMap(g), draft.Pick(g, "centre", 0.5, 0.5, 3, -12)
	g.Node.SyncBatchnormStatsParam = &schema.SyncBatchNormParam{Eps: chooseEps(g)}
	if rows := strided.Count(m.shape) / m.channels[0]; rows < 8 {
		g.Node.SyncBatchnormStatsParam.Eps = new(float32(0.1)) // a few rows may lie so close that the variance is all rounding
	}
	m.activations("x", draft.Uniform(centre-2, centre+2).OrAFew(math.NaN()))
	m.results("mean", "invstd")
}

func generateBatchNormMerge(g *draft.Case) {
	m := chooseMap(g)
	devices, moving := []int{g.Int("D", 1, 9)}, draft.Pick(g, "moving statistics", "none", "unlisted", "listed", "listed")
	g.Node.SyncBatchnormGatherStatsWithCountsParam = &schema.SyncBatchNormParam{Eps: chooseEps(g), Momentum: new(g.Scalar("momentum", 0, 1, 0.1, 1))}
	if g.Flag("has x") {
		g.Input("x", m.precise, []int{1, m.channels[0]}, draft.Uniform(-1, 1)).As(schema.TensorLayout_LAYOUT_NC)
	}
	g.Input("mean_all", m.precise, append(devices, m.channels...), draft.Uniform(-1, 2)).As(schema.TensorLayout_LAYOUT_NC)
	g.Input("invstd_all", m.precise, append(devices, m.channels...), draft.Uniform(0.5, 2)).As(schema.TensorLayout_LAYOUT_NC)
	dtype := draft.Pick(g, "dtype of the counts", m.precise, m.precise, tensor.Float16)
	for _, name := range []string{"moving_mean", "moving_var"} {
		if moving != "none" {
			g.Data(name, dtype, m.channels, g.Draw(name, dtype, m.channels[0], draft.Uniform(0.25, 2)))
		}
		if moving == "listed" {
			g.Output(name, dtype, m.channels)
		}
	}
	g.Input("count_all", dtype, devices, draft.Integers(2, draft.Pick(g, "most rows", 4, 2000)))
	m.results("mean", "invstd")
}

func generateBatchNorm(g *draft.Case) {
	m := chooseMap(g)
	m.normalised(draft.Any(g.DType()))
	if g.Flag("affine") {
		m.perChannel("weight", -2, 2)
		m.perChannel("bias", -1, 1)
	}
	g.Output("y", g.DType(), m.shape).As(m.layout)
}

func generateBatchNormSums(g *draft.Case) {
	m, wanted := chooseMap(g), draft.Pick(g, "needs_input_grad", 7, 7, 1, 2, 3, 4, 5, 6)
	g.Node.SyncBatchnormBackwardReduceParam = &schema.SyncBatchNormBackwardParam{
		NeedsInputGrad0: new(wanted&1 != 0), NeedsInputGrad1: new(wanted&2 != 0), NeedsInputGrad2: new(wanted&4 != 0),
	}
	m.activations("dy", draft.Uniform(-1, 2).OrAFew(math.NaN()))
	m.normalised(draft.Uniform(-1, 4))
	m.perChannel("weight", -2, 2)
	for bit, names := range [][]string{{"sum_dy", "sum_dy_xmu"}, {"dweight"}, {"dbias"}} {
		if wanted>>bit&1 != 0 {
			m.results(names...)
		}
	}
}

func generateBatchNormBackward(fromSums bool) func(*draft.Case) {
	return func(g *draft.Case) {
		m := chooseMap(g)
		m.activations("dy", draft.Any(g.DType()))
		m.normalised(draft.Uniform(-4, 4))
		if g.Flag("weighted") {
			m.perChannel("weight", -2, 2)
		}
		if fromSums {
			devices := g.Int("D", 1, 9)
			m.perChannel("sum_dy", -20*float64(devices), 20*float64(devices))
			m.perChannel("sum_dy_xmu", -20*float64(devices), 20*float64(devices))
			g.Input("count", tensor.Int32, []int{devices}, draft.Integers(10, 50))
		} else {
			m.perChannel("mean_dy", -1, 1)
			m.perChannel("mean_dy_xmu", -1, 1)
		}
		g.Output("dx", g.DType(), m.shape).As(m.layout)
	}
}
