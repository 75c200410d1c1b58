package train

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Stats are the mean of each channel, and 1/√(variance + epsilon). Both are float32 or float64.
type Stats struct{ Mean, InvStd *tensor.Tensor }

func (s Stats) output(c *call.Call, source *tensor.Tensor, channels int) Stats {
	return Stats{statisticOutput(c, "dst.Mean", s.Mean, source, channels), statisticOutput(c, "dst.InvStd", s.InvStd, source, channels)}
}

// store finishes a call. It overwrites variance.
func (s Stats) store(c *call.Call, mean, variance []float64, epsilon float64) (Stats, error) {
	for i, v := range variance {
		variance[i] = 1 / math.Sqrt(v+epsilon)
	}
	call.Flush(c, s.Mean, mean)
	call.Flush(c, s.InvStd, variance)
	return call.Results(c, s)
}

// BatchNormStats returns the statistics [C] of the floats x [..., C], which has at least one
// row. The variance is the biased one, and stays accurate however large the mean is.
// Tensors of dst that are nil are allocated.
func BatchNormStats(cx *compute.Context, dst Stats, x *tensor.Tensor, epsilon float64) (Stats, error) {
	c := call.Begin(cx, "train.BatchNormStats")
	defer c.Close()
	channels := checkMap(&c, x)
	requireRows(&c, x, channels)
	if dst = dst.output(&c, x, channels); c.Failed() {
		return Stats{}, c.Err()
	}
	if channels == 0 {
		return dst, nil
	}
	// Around the first row, float64 sums have digits to spare for narrower data. float64 data
	// takes a second pass, around the mean.
	mean := scratch.Take[float64](&c.Frame, channels)
	tensor.Read(mean, x, 0)
	variance := recentre(&c, x, mean)
	if x.DType() == tensor.Float64 {
		variance = recentre(&c, x, mean)
	}
	return dst.store(&c, mean, variance, call.Scalar(epsilon, x.DType()))
}

func requireRows(c *call.Call, x *tensor.Tensor, channels int) {
	if channels > 0 {
		call.Require(c, x.Len() > 0, "x", "at least one row", x)
	}
}

// recentre turns a guess into the mean, and returns the variance.
func recentre(c *call.Call, x *tensor.Tensor, guess []float64) (variance []float64) {
	for i, v := range guess {
		if math.IsInf(v, 0) {
			guess[i] = 0
		}
	}
	rows := float64(x.Len() / len(guess))
	sums, variance := moments(c, x, nil, guess)
	for i, sum := range sums {
		shift := sum / rows
		guess[i], variance[i] = guess[i]+shift, max(variance[i]/rows-shift*shift, 0)
	}
	return variance
}

// MergeParams are the parameters of BatchNormMerge.
type MergeParams struct {
	Epsilon float64 // that of the inputs, and of the result
	// MovingMean and MovingVar are floats [C], or both nil. They are updated in place, each to
	// Momentum·new + (1 − Momentum)·old. The new variance is the unbiased one.
	MovingMean, MovingVar *tensor.Tensor
	Momentum              float64
}

// BatchNormMerge joins the statistics [D, C] of D devices into those [C] of all their rows.
// counts [D], floats, int32 or int64, says how many rows each device has.
// Tensors of dst that are nil are allocated.
func BatchNormMerge(cx *compute.Context, dst, each Stats, counts *tensor.Tensor, p MergeParams) (Stats, error) {
	c := call.Begin(cx, "train.BatchNormMerge")
	defer c.Close()
	means := statistic(&c, "each.Mean", each.Mean, call.Any, call.Any)
	if c.Failed() {
		return Stats{}, c.Err()
	}
	devices, channels := each.Mean.Shape()[0], each.Mean.Shape()[1]
	invStds, rows := statistic(&c, "each.InvStd", each.InvStd, devices, channels), rowCounts(&c, counts, devices)
	call.Require(&c, devices > 0, "each.Mean", "at least one device", each.Mean)
	dst = dst.output(&c, each.Mean, channels)
	var movingMean, movingVar []float64
	if p.MovingMean != nil || p.MovingVar != nil {
		c.Input("MovingMean", p.MovingMean, call.Floats...)
		c.Like("MovingVar", p.MovingVar, p.MovingMean)
		movingMean, movingVar = copyOf(&c, "MovingMean", p.MovingMean, channels), copyOf(&c, "MovingVar", p.MovingVar, channels)
		requireApart(&c, "MovingMean", p.MovingMean, dst.Mean, dst.InvStd, p.MovingVar)
		requireApart(&c, "MovingVar", p.MovingVar, dst.Mean, dst.InvStd)
	}
	if c.Failed() {
		return Stats{}, c.Err()
	}

	n, epsilon, momentum := total(rows), call.Scalar(p.Epsilon, each.Mean.DType()), call.Scalar(p.Momentum, each.Mean.DType())
	mean, variance := scratch.Zeros[float64](&c.Frame, channels), scratch.Zeros[float64](&c.Frame, channels)
	for d, count := range rows {
		share := count / n
		for i, v := range means[d*channels:][:channels] {
			mean[i] += share * v
		}
	}
	for d, count := range rows {
		share := count / n
		for i, r := range invStds[d*channels:][:channels] {
			apart := means[d*channels+i] - mean[i]
			variance[i] += share * (1/(r*r) - epsilon + apart*apart)
		}
	}
	if p.MovingMean != nil {
		for i := range movingMean {
			movingMean[i] = momentum*mean[i] + (1-momentum)*movingMean[i]
			movingVar[i] = momentum*variance[i]*n/(n-1) + (1-momentum)*movingVar[i]
		}
		call.Flush(&c, p.MovingMean, movingMean)
		call.Flush(&c, p.MovingVar, movingVar)
	}
	return dst.store(&c, mean, variance, epsilon)
}

var countTypes = call.FloatsAnd(tensor.Int32, tensor.Int64)

func rowCounts(c *call.Call, counts *tensor.Tensor, devices int) []float64 {
	c.Input("counts", counts, countTypes...)
	return copyOf(c, "counts", counts, devices)
}

// Sums are what the backward pass needs of each channel: with d = x − mean, the sums of dy and dy·d
// over the rows. Each is float32 or float64 [C].
type Sums struct {
	DY   *tensor.Tensor // also the gradient of the bias
	DYXM *tensor.Tensor
}

// BatchNormSums returns the sums over the rows of the floats dy and x [..., C], which have at least one row,
// and the gradient of the weight, InvStd·Sums.DYXM. Destinations that are nil are allocated.
func BatchNormSums(cx *compute.Context, dst Sums, dstWeight, dy, x *tensor.Tensor, stats Stats) (sums Sums, weightGrad *tensor.Tensor, err error) {
	c := call.Begin(cx, "train.BatchNormSums")
	defer c.Close()
	channels := checkGradient(&c, dy, x)
	requireRows(&c, x, channels)
	mean, invStd := stats.values(&c, channels)
	dst = Sums{statisticOutput(&c, "dst.DY", dst.DY, x, channels), statisticOutput(&c, "dst.DYXM", dst.DYXM, x, channels)}
	if dstWeight = statisticOutput(&c, "dstWeight", dstWeight, x, channels); !c.Failed() && channels > 0 {
		totals, products := moments(&c, x, dy, mean)
		for i, product := range products {
			invStd[i] *= product
		}
		call.Flush(&c, dst.DY, totals)
		call.Flush(&c, dst.DYXM, products)
		call.Flush(&c, dstWeight, invStd)
	}
	if c.Failed() {
		return Sums{}, nil, c.Err()
	}
	return dst, dstWeight, nil
}

// values checks the statistics, and returns copies.
func (s Stats) values(c *call.Call, channels int) (mean, invStd []float64) {
	return statistic(c, "Mean", s.Mean, channels), statistic(c, "InvStd", s.InvStd, channels)
}
