package catalog

import (
	"cmp"
	"errors"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

var (
	batchNormStats    = []Operand{required("mean", "[C]"), required("invstd", "[C]")}
	batchNormInputs   = append([]Operand{required("x", "[..., C]")}, batchNormStats...)
	batchNormGradient = slices.Concat([]Operand{required("dy", "as x")}, batchNormInputs, []Operand{optional("weight", "[C]")})
)

func batchNormFields(more ...string) map[string]string {
	fields := map[string]string{"InvStd": "invstd", "dst.Mean": "output mean", "dst.InvStd": "output invstd"}
	for pair := range slices.Chunk(more, 2) {
		fields[pair[0]] = pair[1]
	}
	return fields
}

var batchNormOps = []*Op{{
	Name:    "sync_batchnorm_stats",
	Summary: "Mean and inverse deviation of each channel",
	Contract: `Channels are last, and there is at least one row. invstd = 1/sqrt(var + eps), for the biased
variance. Here and in the other steps, statistics and sums are float32 or float64.`,
	Inputs:   batchNormInputs[:1],
	Outputs:  batchNormStats,
	DTypes:   floats(),
	Params:   "sync_batchnorm_stats_param",
	Fields:   batchNormFields(),
	FLOPs:    perInput(0, 4),
	Generate: generateBatchNormStats,
	Bind: func(c *Call) (Kernel, error) {
		dst, eps := statsOf(c.Out), float64(c.Node.GetSyncBatchnormStatsParam().GetEps())
		return func(cx *compute.Context) error { return errOf(train.BatchNormStats(cx, dst, c.In[0], eps)) }, nil
	},
}, {
	Name:    "sync_batchnorm_gather_stats_with_counts",
	Summary: "Merge the statistics of several devices",
	Contract: `mean and invstd are those of all n rows, where n sums count_all. x is not read. The moving
statistics become momentum*new + (1 - momentum)*old, for the mean and for var*n/(n - 1). They
are updated in place even if the case does not list them as outputs; a backend always gets them as such.`,
	Inputs: []Operand{
		optional("x", "any"), required("mean_all", "[D, C]"), required("invstd_all", "[D, C]"),
		optional("moving_mean", "[C]"), optional("moving_var", "[C]"), required("count_all", "[D]"),
	},
	InputForms:  [][]int{{1, 2, 5}, {0, 1, 2, 5}, {1, 2, 3, 4, 5}, {0, 1, 2, 3, 4, 5}},
	Outputs:     append([]Operand{optional("moving_mean", "the input, updated"), optional("moving_var", "the input, updated")}, batchNormStats...),
	OutputForms: [][]int{{2, 3}, {0, 1, 2, 3}},
	DTypes:      fullFloats,
	Params:      "sync_batchnorm_gather_stats_with_counts_param",
	Fields:      batchNormFields("each.Mean", "mean_all", "each.InvStd", "invstd_all", "counts", "count_all"),
	FLOPs:       perInput(1, 10),
	Traits:      mergeTraits,
	Generate:    generateBatchNormMerge,
	Bind:        bindBatchNormMerge,
}, {
	Name:       "sync_batchnorm_elemt",
	Summary:    "Normalise each channel",
	Contract:   `y = (x - mean)*invstd*weight + bias. A case has both of weight and bias, or neither.`,
	Inputs:     append(slices.Clip(batchNormInputs), optional("weight", "[C]"), optional("bias", "[C]")),
	InputForms: [][]int{{0, 1, 2}, {0, 1, 2, 3, 4}},
	Outputs:    []Operand{required("y", "as x")},
	DTypes:     floats(),
	Fields:     batchNormFields(),
	FLOPs:      perOutput(3),
	Generate:   generateBatchNorm,
	Bind: func(c *Call) (Kernel, error) {
		in, _ := c.byOperand()
		return func(cx *compute.Context) error {
			return errOf(train.BatchNorm(cx, c.Out[0], in[0], statsOf(in[1:]), in[3], in[4]))
		}, nil
	},
}, {
	Name:    "sync_batchnorm_backward_reduce",
	Summary: "Sums for the backward pass of batch normalisation",
	Contract: `Over the rows, sum_dy and dbias sum dy, and sum_dy_xmu sums dy*(x - mean); dweight is invstd
times that. needs_input_grad0 selects the first two outputs, 1 dweight and 2 dbias; a case
lists only those. weight is not read.`,
	Inputs:   batchNormGradient,
	Outputs:  []Operand{optional("sum_dy", "[C]"), optional("sum_dy_xmu", "[C]"), optional("dweight", "[C]"), optional("dbias", "[C]")},
	DTypes:   floats(),
	Params:   "sync_batchnorm_backward_reduce_param",
	Fields:   batchNormFields("dst.DY", "output sum_dy or dbias", "dst.DYXM", "output sum_dy_xmu", "dstWeight", "output dweight"),
	FLOPs:    perInput(0, 4),
	Traits:   func(*schema.Node) Traits { return Traits{Unread: []int{4}} },
	Generate: generateBatchNormSums,
	Bind:     bindBatchNormSums,
}, {
	Name:       "sync_batch_norm_backward_elemt",
	Summary:    "Gradient of batch normalisation, from means",
	Contract:   `dx = (dy - mean_dy - (x - mean)*invstd^2*mean_dy_xmu)*invstd*weight.`,
	Inputs:     append(slices.Clip(batchNormGradient), required("mean_dy", "[C]"), required("mean_dy_xmu", "[C]")),
	InputForms: [][]int{{0, 1, 2, 3, 5, 6}, {0, 1, 2, 3, 4, 5, 6}},
	Outputs:    []Operand{required("dx", "as x")},
	DTypes:     floats(),
	Fields:     batchNormFields("sums.DY", "mean_dy", "sums.DYXM", "mean_dy_xmu"),
	FLOPs:      perOutput(5),
	Generate:   generateBatchNormBackward(false),
	Bind:       bindBatchNormBackward,
}, {
	Name:       "sync_batchnorm_backward_elemt_v2",
	Summary:    "Gradient of batch normalisation, from sums",
	Contract:   `As sync_batch_norm_backward_elemt, where the means are the sums over the total of count.`,
	Inputs:     append(slices.Clip(batchNormGradient), required("sum_dy", "[C]"), required("sum_dy_xmu", "[C]"), required("count", "[D], int32")),
	InputForms: [][]int{{0, 1, 2, 3, 5, 6, 7}, {0, 1, 2, 3, 4, 5, 6, 7}},
	Outputs:    []Operand{required("dx", "as x")},
	DTypes:     floats(),
	Fields:     batchNormFields("sums.DY", "sum_dy", "sums.DYXM", "sum_dy_xmu", "counts", "count"),
	FLOPs:      perOutput(5),
	Generate:   generateBatchNormBackward(true),
	Bind:       bindBatchNormBackward,
}}

func statsOf(tensors []*tensor.Tensor) train.Stats {
	return train.Stats{Mean: tensors[0], InvStd: tensors[1]}
}

func mergeTraits(n *schema.Node) (t Traits) {
	inputs := len(n.GetInput())
	if inputs%2 == 0 {
		t.Unread = []int{0}
	}
	switch {
	case inputs < 5:
	case len(n.GetOutput()) == 2:
		t.Unlisted = []int{inputs - 3, inputs - 2}
	default:
		t.InPlace = map[int]int{0: inputs - 3, 1: inputs - 2}
	}
	return t
}

func bindBatchNormMerge(c *Call) (Kernel, error) {
	in, out := c.byOperand()
	if len(c.In) < 5 && cmp.Or(out[0], out[1]) != nil {
		return nil, errors.New("the moving statistics are outputs, but not inputs")
	}
	m := c.Node.GetSyncBatchnormGatherStatsWithCountsParam()
	p := train.MergeParams{
		Epsilon: float64(m.GetEps()), Momentum: float64(m.GetMomentum()), MovingMean: cmp.Or(out[0], in[3]), MovingVar: cmp.Or(out[1], in[4]),
	}
	return inPlace(c, func(cx *compute.Context) error {
		return errOf(train.BatchNormMerge(cx, statsOf(out[2:]), statsOf(in[1:]), in[5], p))
	})
}

func bindBatchNormSums(c *Call) (Kernel, error) {
	m := c.Node.GetSyncBatchnormBackwardReduceParam()
	out, err := flagged(c.Out, "needs_input_grad0, 1 and 2", m.GetNeedsInputGrad0(), m.GetNeedsInputGrad0(), m.GetNeedsInputGrad1(), m.GetNeedsInputGrad2())
	sums, weight, bias := train.Sums{DY: cmp.Or(out[0], out[3]), DYXM: out[1]}, out[2], out[3]
	if err == nil && bias != nil && !slices.Equal(bias.Shape(), sums.DY.Shape()) {
		err = errors.New("the outputs sum_dy and dbias differ in shape")
	}
	return func(cx *compute.Context) (err error) { // what the first run allocates serves the later ones
		if sums, weight, err = train.BatchNormSums(cx, sums, weight, c.In[0], c.In[1], statsOf(c.In[2:])); err != nil || bias == nil || bias == sums.DY {
			return err
		}
		return tensor.Convert(cx, bias, sums.DY)
	}, err
}

func bindBatchNormBackward(c *Call) (Kernel, error) {
	in, _ := c.byOperand()
	return func(cx *compute.Context) error {
		return errOf(train.BatchNormBackward(cx, c.Out[0], in[0], in[1], statsOf(in[2:]), in[4], train.Sums{DY: in[5], DYXM: in[6]}, at(in, 7)))
	}, nil
}
