package train_test

import (
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
)

const epsilon = 0x1p-10

// channelMeans averages a term over the rows.
func channelMeans(n, channels int, term func(i, channel int) float64) []float64 {
	means := make([]float64, channels)
	for i := range n {
		means[i%channels] += term(i, i%channels) / float64(n/channels)
	}
	return means
}

func plainStats(x []float64, channels int) (mean, variance, invStd []float64) {
	mean = channelMeans(len(x), channels, func(i, _ int) float64 { return x[i] })
	variance = channelMeans(len(x), channels, func(i, c int) float64 { return (x[i] - mean[c]) * (x[i] - mean[c]) })
	for _, v := range variance {
		invStd = append(invStd, 1/math.Sqrt(v+epsilon))
	}
	return mean, variance, invStd
}

func TestBatchNormStepsAreTheirDefinitions(t *testing.T) {
	// Rows that join into lines, a short last line, panels, and more than one band.
	shapes := [][]int{{1, 5}, {700, 1}, {3, 77, 7}, {9, 600}, {5, 2100}, {2, 1100, 65}}
	tensortest.Seeds(t, 2*len(shapes), func(t *testing.T, r tensortest.Rand) {
		shape, dtype, cx := shapes[0], tensortest.Pick(r, tensortest.Floats...), r.Context()
		shapes = append(shapes[1:], shape)
		channels := shape[len(shape)-1]
		x, dy := r.Uniform(dtype, -1, 3, shape...), r.Uniform(dtype, -1, 2, shape...)
		weight, bias := r.Uniform(dtype, 0.5, 2, channels), r.Uniform(dtype, -1, 1, channels)
		xs, dys, weights, biases, rows := values(x), values(dy), values(weight), values(bias), float64(x.Len()/channels)

		stats, err := train.BatchNormStats(cx, train.Stats{}, x, epsilon)
		must(t, err)
		mean, _, invStd := plainStats(xs, channels)
		near(t, stats.Mean, mean)
		near(t, stats.InvStd, invStd)
		mean, invStd = values(stats.Mean), values(stats.InvStd)

		sums, weightGrad, err := train.BatchNormSums(cx, train.Sums{}, nil, dy, x, stats)
		must(t, err)
		near(t, sums.DY, channelMeans(len(xs), channels, func(i, _ int) float64 { return rows * dys[i] }))
		near(t, sums.DYXM, channelMeans(len(xs), channels, func(i, c int) float64 { return rows * dys[i] * (xs[i] - mean[c]) }))
		near(t, weightGrad, channelMeans(len(xs), channels, func(i, c int) float64 { return rows * dys[i] * (xs[i] - mean[c]) * invStd[c] }))

		y, dx, sumDY, sumDYXM := slices.Clone(xs), slices.Clone(xs), values(sums.DY), values(sums.DYXM)
		for i, v := range xs {
			c := i % channels
			y[i] = (v-mean[c])*invStd[c]*weights[c] + biases[c]
			dx[i] = (dys[i] - sumDY[c]/rows - (v-mean[c])*invStd[c]*invStd[c]*sumDYXM[c]/rows) * invStd[c] * weights[c]
		}
		near(t, tensor.Must(train.BatchNorm(cx, r.Blank(dtype, shape...), x, stats, weight, bias)), y)
		near(t, tensor.Must(train.BatchNormBackward(cx, dy, dy, x, stats, weight, sums, of([]int64{int64(rows) - 1, 1}, 2))), dx)
	})
}

func TestBatchNormBackwardIsTheGradient(t *testing.T) {
	r := tensortest.NewRand(1)
	x, dy, weight := dense(r, -2, 2, 7, 3), dense(r, -1, 1, 7, 3), dense(r, 1, 2, 3)
	statsOf := func() train.Stats {
		stats, err := train.BatchNormStats(nil, train.Stats{}, x, epsilon)
		must(t, err)
		return stats
	}
	loss := func() float64 { return dot(dy, tensor.Must(train.BatchNorm(nil, nil, x, statsOf(), weight, nil))) }
	sums, weightGrad, err := train.BatchNormSums(nil, train.Sums{}, nil, dy, x, statsOf())
	must(t, err)
	tensortest.Close(t, weightGrad, slopes(weight, loss), 1e-8)
	tensortest.Close(t, tensor.Must(train.BatchNormBackward(nil, nil, dy, x, statsOf(), weight, sums, of([]int32{7}, 1))), slopes(x, loss), 1e-8)
}

func TestMergingPartsGivesTheWhole(t *testing.T) {
	r := tensortest.NewRand(2)
	x, cuts := dense(r, -1, 5, 20, 6), []int{0, 1, 8, 20}
	var means, invStds []float64
	for d := range 3 {
		part, err := train.BatchNormStats(nil, train.Stats{}, tensor.Must(x.Slice(0, cuts[d], cuts[d+1])), epsilon)
		must(t, err)
		means, invStds = append(means, values(part.Mean)...), append(invStds, values(part.InvStd)...)
	}
	p := train.MergeParams{Epsilon: epsilon, Momentum: 0.25, MovingMean: r.Uniform(tensor.Float16, 1, 2, 6), MovingVar: r.Uniform(tensor.Float16, 1, 2, 6)}
	movingMean, movingVar := values(p.MovingMean), values(p.MovingVar)
	whole, err := train.BatchNormMerge(nil, train.Stats{}, train.Stats{Mean: of(means, 3, 6), InvStd: of(invStds, 3, 6)}, of([]float32{1, 7, 12}, 3), p)
	must(t, err)
	mean, variance, invStd := plainStats(values(x), 6)
	for c := range mean {
		movingMean[c], movingVar[c] = 0.75*movingMean[c]+0.25*mean[c], 0.75*movingVar[c]+0.25*variance[c]*20/19
	}
	near(t, whole.Mean, mean)
	near(t, whole.InvStd, invStd)
	near(t, p.MovingMean, movingMean)
	near(t, p.MovingVar, movingVar)
}

func TestStatsOfAwkwardChannels(t *testing.T) {
	const rows = 1 << 16
	for dtype, offset := range map[tensor.DType]float64{tensor.Float32: 1 << 22, tensor.Float64: 1 << 50} {
		// Far from 0; with a first row far from the rest; constant; infinite at first.
		var xs []float64
		for i := range rows {
			xs = append(xs, offset+float64(2*(i%2)-1), 0, offset/3, 1)
		}
		xs[1], xs[3] = offset, math.Inf(1)
		x := zeros(dtype, rows, 4)
		must(t, tensor.Convert(nil, x, of(xs, rows, 4)))
		stats, err := train.BatchNormStats(nil, train.Stats{}, x, 0)
		must(t, err)
		tensortest.Close(t, stats.Mean, []float64{offset, offset / rows, offset / 3, math.Inf(1)}, 0)
		tensortest.Close(t, stats.InvStd, []float64{1, rows / offset / math.Sqrt(rows-1), math.Inf(1), math.NaN()}, 0x1p-80)
	}
}

func TestStatsOnAnyThreads(t *testing.T) {
	x := dense(tensortest.NewRand(3), -1, 1, 300, 1100)
	tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) {
		stats, err := train.BatchNormStats(cx, train.Stats{}, x, epsilon)
		return stats.InvStd, err
	})
}

func TestBatchNormRefuses(t *testing.T) {
	floats := func(shape ...int) *tensor.Tensor { return zeros(tensor.Float32, shape...) }
	x, stats, each := floats(2, 3), train.Stats{Mean: floats(3), InvStd: floats(3)}, train.Stats{Mean: floats(2, 3), InvStd: floats(2, 3)}
	tensortest.Refused(t, errOf(train.BatchNormStats(nil, train.Stats{}, floats(0, 1<<40), 0)), "at least one row")
	tensortest.Refused(t, errOf(train.BatchNormStats(nil, train.Stats{}, floats(3), 0)), "rank")
	tensortest.Refused(t, errOf(train.BatchNormStats(nil, train.Stats{Mean: zeros(tensor.Float16, 3)}, x, 0)), "dst.Mean", "float32")
	tensortest.Refused(t, errOf(train.BatchNorm(nil, nil, floats(0, 1<<40), stats, nil, nil)), "Mean")
	tensortest.Refused(t, errOf(train.BatchNorm(nil, nil, x, stats, nil, floats(2))), "bias")
	tensortest.Refused(t, errOf(train.BatchNormBackward(nil, nil, floats(3, 3), x, stats, nil, train.Sums{}, nil)), "dy")
	tensortest.Refused(t, errOf(train.BatchNormBackward(nil, nil, x, x, stats, nil, train.Sums{DY: floats(3)}, nil)), "sums.DYXM")
	tensortest.Refused(t, errOf(train.BatchNormMerge(nil, train.Stats{}, each, floats(3), train.MergeParams{})), "counts")
	tensortest.Refused(t, errOf(train.BatchNormMerge(nil, train.Stats{}, each, floats(2), train.MergeParams{MovingVar: floats(3)})), "MovingMean")
	must(t, errOf(train.BatchNorm(nil, nil, floats(0, 3), stats, nil, nil)))
}
