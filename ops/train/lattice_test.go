package train_test

import (
	"math"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
)

// A small lattice can be walked path by path.
type small struct {
	train.Lattice
	batch, symbols, frames int
	windows                []float64
}

func newSmall(r tensortest.Rand, dtype tensor.DType) (l small) {
	l.batch, l.symbols, l.frames = 1+r.IntN(4), r.IntN(5), r.IntN(6)
	steps := func(shape ...int) *tensor.Tensor {
		weights := values(r.Uniform(dtype, -2, 1, shape...))
		for i := range weights {
			if r.IntN(12) == 0 {
				weights[i] = math.Inf(-1)
			}
		}
		return r.Holding(dtype, weights, shape...)
	}
	l.PX, l.PY = steps(l.batch, l.symbols, l.frames+1), steps(l.batch, l.symbols+1, l.frames)
	bounded := r.Coin()
	for range l.batch {
		window := []float64{0, 0, float64(l.symbols), float64(l.frames)}
		for i := 0; bounded && i < 2; i++ {
			last := int(window[2+i])
			window[i], window[2+i] = float64(r.IntN(last/2+1)), float64(last-r.IntN(2*last/3+1))
		}
		l.windows = append(l.windows, window...)
	}
	if bounded {
		l.Boundary = r.Holding(tensor.Int64, l.windows, l.batch, 4)
	}
	return l
}

// walk follows every path of sequence b from a cell. It adds their weights to the cells that they reach, and of
// those that get to the end, to the steps that they take; it returns the total of the latter.
func (l small) walk(b, s, t int, weight float64, steps, through [2][]float64, cells []float64) (total float64) {
	cell, end := (b*(l.symbols+1)+s)*(l.frames+1)+t, [2]int{int(l.windows[4*b+2]), int(l.windows[4*b+3])}
	if cells[cell] += weight; end == [2]int{s, t} {
		return weight
	}
	for axis, at := range [2]int{(b*l.symbols+s)*(l.frames+1) + t, (b*(l.symbols+1)+s)*l.frames + t} {
		if next := [2]int{s + 1 - axis, t + axis}; next[axis] <= end[axis] {
			part := l.walk(b, next[0], next[1], weight*math.Exp(steps[axis][at]), steps, through, cells)
			through[axis][at] += part
			total += part
		}
	}
	return total
}

func TestLatticeSumsEveryPath(t *testing.T) {
	tensortest.Seeds(t, 200, func(t *testing.T, r tensortest.Rand) {
		dtype, cx := tensortest.Pick(r, tensor.Float32, tensor.Float64), r.Context()
		l := newSmall(r, dtype)
		p := r.Uniform(dtype, 5, 6, l.batch, l.symbols+1, l.frames+1)
		steps, shares := [2][]float64{values(l.PX), values(l.PY)}, [2][]float64{make([]float64, l.PX.Len()), make([]float64, l.PY.Len())}
		wantP, cells, totals, seeds := values(p), make([]float64, p.Len()), make([]float64, l.batch), make([]float64, l.batch)
		for b := range l.batch {
			w := l.windows[4*b:]
			if seeds[b] = 1; w[0] > w[2] || w[1] > w[3] {
				continue
			}
			// With its total as the seed, a step's gradient is the weight of the paths through it.
			seeds[b] = l.walk(b, int(w[0]), int(w[1]), 1, steps, shares, cells)
			totals[b] = math.Log(seeds[b])
			for s := int(w[0]); s <= int(w[2]); s++ {
				for f := int(w[1]); f <= int(w[3]); f++ {
					at := (b*(l.symbols+1)+s)*(l.frames+1) + f
					wantP[at] = math.Log(cells[at])
				}
			}
		}
		got, err := train.MutualInformation(cx, nil, p, l.Lattice)
		must(t, err)
		slack := 100 * tensortest.Epsilon(dtype)
		tensortest.Close(t, got, totals, slack)
		tensortest.Close(t, p, wantP, slack)

		grad := r.Holding(dtype, seeds, l.batch)
		grads, err := train.MutualInformationBackward(cx, train.LatticeGrads{PX: r.Uniform(dtype, 1, 2, l.PX.Shape()...), Start: grad}, grad, p, l.Lattice)
		must(t, err)
		slack *= math.Sqrt(dot(grad, grad))
		tensortest.Close(t, grads.PX, shares[0], slack)
		tensortest.Close(t, grads.PY, shares[1], slack)
		tensortest.Close(t, grads.Start, seeds, slack)
	})
}

func TestLatticeGradientsOverflowAtTheirDType(t *testing.T) {
	// From the end, the shares are e^80, e^80, e^-80 and e^89, which is not finite.
	l := train.Lattice{PX: zeros(tensor.Float32, 1, 0, 5), PY: of([]float32{89, -80, 80, 80}, 1, 1, 4)}
	for _, cx := range []*compute.Context{nil, {Reference: true}} {
		grads, err := train.MutualInformationBackward(cx, train.LatticeGrads{}, of([]float32{-1}, 1), zeros(tensor.Float32, 1, 1, 5), l)
		must(t, err)
		near(t, grads.PY, []float64{math.NaN(), math.Inf(-1), math.Inf(-1), -math.Exp(80)})
	}
}

func TestLatticeRefuses(t *testing.T) {
	floats := func(shape ...int) *tensor.Tensor { return zeros(tensor.Float32, shape...) }
	refused := func(p *tensor.Tensor, boundary []int64, words ...string) {
		t.Helper()
		l := train.Lattice{PX: floats(1, 2, 4), PY: floats(1, 3, 3), Boundary: of(boundary, 1, len(boundary))}
		tensortest.Refused(t, errOf(train.MutualInformation(nil, nil, p, l)), words...)
		tensortest.Refused(t, errOf(train.MutualInformationBackward(nil, train.LatticeGrads{}, floats(1), p, l)), words...)
	}
	refused(nil, []int64{0, 0, 2, 3}, "p", "nil")
	refused(floats(1, 3, 3), []int64{0, 0, 2, 3}, "p", "[1 3 4]")
	refused(floats(1, 3, 4), []int64{0, 0, 3, 3}, "Boundary", "0 to 2 in column 2")
	refused(floats(1, 3, 4), []int64{0, math.MinInt64, 2, 3}, "Boundary", "column 1")
	refused(floats(1, 3, 4), []int64{0, 0, 2}, "Boundary", "shape")
	must(t, errOf(train.MutualInformation(nil, nil, floats(0, 1<<20+1, 1<<20), train.Lattice{PX: floats(0, 1<<20, 1<<20), PY: floats(0, 1<<20+1, 1<<20-1)})))
}
