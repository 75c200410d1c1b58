package points_test

import (
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
)

func sparseParams(r tensortest.Rand) points.IndicePairsParams {
	p, huge := points.IndicePairsParams{Batch: 1 + r.IntN(3), Submanifold: r.Coin()}, r.Coin()
	for i := range 3 {
		p.Filter[i], p.Pad[i], p.Stride[i], p.Dilation[i] = 1+r.IntN(3), r.IntN(3), 1+r.IntN(3), 1+r.IntN(2)
		if p.Input[i], p.Output[i] = 1+r.IntN(6), 1+r.IntN(6); huge {
			p.Input[i], p.Output[i] = 1<<19, 1<<19
		}
		if p.Submanifold {
			p.Stride[i], p.Output[i] = 1, p.Input[i]
		}
	}
	return p
}

// sparseLinked is the definition of a link.
func sparseLinked(p points.IndicePairsParams, tap int, x, y [4]int) bool {
	t, linked := [3]int{tap / p.Filter[2] / p.Filter[1], tap / p.Filter[2] % p.Filter[1], tap % p.Filter[2]}, x[0] == y[0]
	for i := range 3 {
		linked = linked && y[1+i]*p.Stride[i] == x[1+i]+p.Pad[i]-t[i]*p.Dilation[i] && y[1+i] < p.Output[i]
	}
	return linked
}

func sparseValues(sites [][4]int) (values []float64) {
	for _, site := range sites {
		values = append(values, float64(site[0]), float64(site[1]), float64(site[2]), float64(site[3]))
	}
	return values
}

func TestIndicePairsTriesEveryCell(t *testing.T) {
	tensortest.Seeds(t, 60, func(t *testing.T, r tensortest.Rand) {
		p := sparseParams(r)
		var sites [][4]int
		for range tensortest.Pick(r, 0, 1, 10, 50) {
			if site := [4]int{r.IntN(p.Batch), r.IntN(min(4, p.Input[0])), r.IntN(min(4, p.Input[1])), r.IntN(min(4, p.Input[2]))}; !slices.Contains(sites, site) {
				sites = append(sites, site)
			}
		}
		taps, n, outputs := p.Filter[0]*p.Filter[1]*p.Filter[2], len(sites), sites
		if !p.Submanifold {
			outputs = nil
			for cell := range p.Batch * 6 * 6 * 6 {
				y, reached := [4]int{cell / 216, cell / 36 % 6, cell / 6 % 6, cell % 6}, false
				for i := 0; i < taps*n && !reached; i++ {
					reached = sparseLinked(p, i/n, sites[i%n], y)
				}
				if reached {
					outputs = append(outputs, y)
				}
			}
		}
		pairs, counts := slices.Repeat([]float64{-1}, taps*2*n), make([]float64, taps)
		for i := range taps * n {
			if tap := i / n; slices.ContainsFunc(outputs, func(y [4]int) bool { return sparseLinked(p, tap, sites[i%n], y) }) {
				at := tap*2*n + int(counts[tap])
				pairs[at], pairs[at+n] = float64(i%n), float64(slices.IndexFunc(outputs, func(y [4]int) bool { return sparseLinked(p, tap, sites[i%n], y) }))
				counts[tap]++
			}
		}
		var dst points.Rulebook
		if !p.Submanifold && r.Coin() {
			outputs = append(outputs, [4]int{-1, -1, -1, -1})
			dst.Sites, dst.Pairs = voxelDst(r, tensor.Int32, len(outputs), 4), voxelDst(r, tensor.Int32, taps, 2, n)
		}
		got := voxelMust(points.IndicePairs(r.Context(), dst, r.Holding(tensor.Int32, sparseValues(sites), n, 4), p))
		tensortest.Close(t, got.Sites, sparseValues(outputs), 0)
		tensortest.Close(t, got.Pairs, pairs, 0)
		tensortest.Close(t, got.Counts, counts, 0)
		if got.Outputs != len(outputs) {
			t.Errorf("Outputs is %d, want %d", got.Outputs, len(outputs))
		}
	})
}

// sparseLinks draws links in any order, with repeats and negative rows. Spare places hold rows that do not exist.
func sparseLinks(r tensortest.Rand, taps, inputs, outputs int) (links points.Links, each [][3]int) {
	pairs, counts := slices.Repeat([]float64{math.MaxInt32}, taps*2*inputs), voxelWholes(r, taps, inputs/2, inputs)
	for tap, count := range counts {
		least := -r.IntN(2)
		from, to := voxelWholes(r, int(count), least, inputs-1), voxelWholes(r, int(count), min(least, outputs-1), outputs-1)
		if r.Coin() {
			slices.Sort(from)
			slices.Sort(to)
		}
		copy(pairs[2*tap*inputs:], from)
		copy(pairs[(2*tap+1)*inputs:], to)
		for l := range from {
			if from[l] >= 0 && to[l] >= 0 {
				each = append(each, [3]int{tap, int(from[l]), int(to[l])})
			}
		}
	}
	return points.Links{Pairs: r.Holding(tensor.Int32, pairs, taps, 2, inputs), Counts: r.Holding(tensor.Int32, counts, taps), Outputs: outputs}, each
}

func TestSparseConvAndItsGradientsFollowTheLinks(t *testing.T) {
	tensortest.Seeds(t, 80, func(t *testing.T, r tensortest.Rand) {
		dtype, taps := tensortest.Pick(r, tensortest.Floats...), r.IntN(4)
		ci, co := tensortest.Pick(r, 0, 1, 4, 19, 70, 500), tensortest.Pick(r, 0, 1, 16, 37, 70)
		inputs, outputs := min(tensortest.Pick(r, 0, 1, 30, 2500), 600000/(1+ci*max(co, 16))), tensortest.Pick(r, 0, 1, 30, 1300)
		links, each := sparseLinks(r, taps, inputs, outputs)
		x, w, grad := voxelWholes(r, inputs*ci, -1, 1), voxelWholes(r, taps*ci*co, -1, 1), voxelWholes(r, outputs*co, -1, 1)
		y, dx, dw := make([]float64, len(grad)), make([]float64, len(x)), make([]float64, len(w))
		for _, link := range each {
			for i := range ci {
				for j := range co {
					atW, atX, atY := (link[0]*ci+i)*co+j, link[1]*ci+i, link[2]*co+j
					y[atY], dx[atX], dw[atW] = y[atY]+x[atX]*w[atW], dx[atX]+grad[atY]*w[atW], dw[atW]+x[atX]*grad[atY]
				}
			}
		}
		cx, xs, filter, grads := r.Context(), r.Holding(dtype, x, inputs, ci), r.Holding(dtype, w, 1, taps, ci, co), r.Holding(dtype, grad, outputs, co)
		tensortest.Close(t, tensor.Must(points.SparseConv(cx, voxelDst(r, dtype, outputs, co), xs, filter, links)), y, 0)
		tensortest.Close(t, tensor.Must(points.SparseConvBackwardFilter(cx, tensortest.Pick(r, nil, voxelDst(r, dtype, taps, 1, ci, co)), xs, grads, links)), dw, 0)
		tensortest.Close(t, tensor.Must(points.SparseConvBackwardData(cx, xs, grads, filter, links)), dx, 0)
	})
}

func TestSparseConvIsTheSameOnAnyThreads(t *testing.T) {
	const inputs, outputs = 3000, 2100
	links, each := sparseLinks(tensortest.NewRand(1), 5, inputs, outputs)
	x, filter, grad := voxelNoise(inputs, 64), voxelNoise(5, 64, 9), voxelNoise(outputs, 9)
	tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) { return points.SparseConv(cx, nil, x, filter, links) })
	tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) {
		return points.SparseConvBackwardData(cx, nil, grad, filter, links)
	})
	want := make([]float64, filter.Len()) // there are enough links for the filter's gradient to be summed in parts
	for _, link := range each {
		for i, a := range tensor.Data[float32](x)[link[1]*64:][:64] {
			for j, b := range tensor.Data[float32](grad)[link[2]*9:][:9] {
				want[(link[0]*64+i)*9+j] += float64(a) * float64(b)
			}
		}
	}
	tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) {
		dw := tensor.Must(points.SparseConvBackwardFilter(cx, nil, x, grad, links))
		tensortest.Close(t, dw, want, 1e-3)
		return dw, nil
	})
}

func TestSparseConvMayOverwriteItsCounts(t *testing.T) {
	counts, x := tensor.Must(tensor.Of([]int32{1})), tensor.Must(tensor.Of([]float32{3}, 1, 1))
	dst := tensor.Must(tensor.FromBytes(tensor.Float32, counts.Bytes(), []int{1, 1}, nil))
	links := points.Links{Pairs: tensor.Must(tensor.New(tensor.Int32, 1, 2, 1)), Counts: counts, Outputs: 1}
	tensortest.Close(t, tensor.Must(points.SparseConv(nil, dst, x, tensor.Must(tensor.Of([]float32{2}, 1, 1, 1)), links)), []float64{6}, 0)
}

func TestSparseOperatorsRefuse(t *testing.T) {
	ints := func(values []int32, shape ...int) *tensor.Tensor { return tensor.Must(tensor.Of(values, shape...)) }
	for word, change := range map[string]func(p *points.IndicePairsParams, sites []int32){
		"rows 0 and 1": func(_ *points.IndicePairsParams, sites []int32) { sites[7] = 0 },
		"in row 1":     func(_ *points.IndicePairsParams, sites []int32) { sites[4] = 1 },
		"in row 0":     func(_ *points.IndicePairsParams, sites []int32) { sites[2] = -1 },
		"4096 taps":    func(p *points.IndicePairsParams, _ []int32) { p.Filter = [3]int{1 << 30, 1 << 30, 16} },
		"Output":       func(p *points.IndicePairsParams, _ []int32) { p.Filter[0] = 5 },
		"2^60":         func(p *points.IndicePairsParams, _ []int32) { p.Batch = math.MaxInt },
		"Dilation":     func(p *points.IndicePairsParams, _ []int32) { p.Dilation = [3]int{1, 0, 1} },
		"submanifold":  func(p *points.IndicePairsParams, _ []int32) { p.Submanifold, p.Stride = true, [3]int{1, 2, 1} },
		"at least 2":   func(*points.IndicePairsParams, []int32) {},
	} {
		p, sites := points.IndicePairsParams{Batch: 1, Input: [3]int{2, 2, 2}, Filter: [3]int{1, 1, 1}}, []int32{0, 0, 0, 0, 0, 0, 0, 1}
		change(&p, sites)
		_, err := points.IndicePairs(nil, points.Rulebook{Sites: ints(make([]int32, 4), 1, 4)}, ints(sites, 2, 4), p)
		tensortest.Refused(t, err, "points.IndicePairs", word)
	}
	for word, links := range map[string]points.Links{
		"links.Pairs":         {},
		"input rows below 1":  {Pairs: ints([]int32{1, 0}, 1, 2, 1), Counts: ints([]int32{1}, 1), Outputs: 1},
		"output rows below 1": {Pairs: ints([]int32{0, 1}, 1, 2, 1), Counts: ints([]int32{1}, 1), Outputs: 1},
		"links.Counts":        {Pairs: ints([]int32{0, 0}, 1, 2, 1), Counts: ints([]int32{2}, 1), Outputs: 1},
		"2 taps":              {Pairs: ints(make([]int32, 4), 2, 2, 1), Counts: ints([]int32{1, 1}, 2), Outputs: 1},
	} {
		row, filter := voxelNoise(1, 2), voxelNoise(1, 2, 2)
		_, err := points.SparseConv(nil, nil, row, filter, links)
		tensortest.Refused(t, err, word)
		_, err = points.SparseConvBackwardData(nil, nil, row, filter, links)
		tensortest.Refused(t, err, word)
		_, err = points.SparseConvBackwardFilter(nil, filter, row, row, links)
		tensortest.Refused(t, err, word)
	}
}
