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

// drawBoxes returns boxes among the points of clouds. Half have whole numbers, which put points on
// faces, and some have a number that is negative, huge or not finite.
func drawBoxes(r tensortest.Rand, dtype tensor.DType, batch, n int) *tensor.Tensor {
	var rows []float64
	for range batch * n {
		box := append(cube(r), 3*r.Float64(), 3*r.Float64(), 3*r.Float64(), 9*r.NormFloat64())
		if r.Coin() {
			box = []float64{math.Round(box[0]), math.Round(box[1]), math.Round(box[2]), 2, 4, 2, 0}
		}
		if r.IntN(8) == 0 {
			box[r.IntN(7)] = tensortest.Pick(r, -1, 0, 4096, math.NaN(), math.Inf(1))
		}
		rows = append(rows, box...)
	}
	return r.Holding(dtype, rows, batch, n, 7)
}

// placeInBox is the definition. It returns where a point lies, as a share of each side.
func placeInBox(p, box []float64, onFloor bool) (shares [3]float64, inside bool) {
	margin, above := 1e-5, p[2]-box[2]+box[5]/2
	level := p[2] - box[2]
	if onFloor {
		margin, above, level = 0, p[2]-box[2], p[2]-(box[2]+box[5]/2)
	}
	x, y := p[0]-box[0], p[1]-box[1]
	u, v := x*math.Cos(box[6])+y*math.Sin(box[6]), y*math.Cos(box[6])-x*math.Sin(box[6])
	shares = [3]float64{(u + box[3]/2) / box[3], (v + box[4]/2) / box[4], above / box[5]}
	return shares, math.Abs(u) < box[3]/2+margin && math.Abs(v) < box[4]/2+margin && math.Abs(level) <= box[5]/2
}

// boxScene returns clouds and boxes whose differences are exact enough in float32 for the definition to hold in float64.
func boxScene(r tensortest.Rand, batch, n, k int) (cloud, boxes *tensor.Tensor) {
	dtype, values := tensortest.Pick(r, tensortest.Floats...), tensortest.Values(clouds(r, tensor.Float16, batch, n))
	return r.Holding(dtype, values, batch, n, 3), r.Holding(dtype, tensortest.Values(drawBoxes(r, tensor.Float16, batch, k)), batch, k, 7)
}

func TestInBoxesFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 30, func(t *testing.T, r tensortest.Rand) {
		batch, n, k := r.IntN(3), r.IntN(tensortest.Pick(r, 40, 1500)), r.IntN(tensortest.Pick(r, 8, 8, 600))
		cloud, boxes := boxScene(r, batch, n, k)
		places, rows := tensortest.Values(cloud), slices.Collect(slices.Chunk(tensortest.Values(boxes), 7))
		want := make([]float64, batch*n)
		for i := range want {
			want[i] = float64(slices.IndexFunc(rows[i/n*k:][:k], func(box []float64) bool {
				_, inside := placeInBox(places[3*i:], box, false)
				return inside
			}))
		}
		tensortest.Close(t, tensor.Must(points.InBoxes(r.Context(), r.Blank(tensor.Int32, batch, n), cloud, boxes)), want, 0)
	})
}

func TestRoIPointPoolFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 30, func(t *testing.T, r tensortest.Rand) {
		batch, n, m, channels, samples := 1+r.IntN(2), r.IntN(tensortest.Pick(r, 40, 200, 5000)), r.IntN(6), r.IntN(6), 1+r.IntN(tensortest.Pick(r, 9, 900))
		cloud, boxes := boxScene(r, batch, n, m)
		features := r.Uniform(cloud.DType(), -9, 9, batch, n, channels)
		places, rows, values := tensortest.Values(cloud), tensortest.Values(boxes), tensortest.Values(features)
		want, empty := make([]float64, batch*m*samples*(3+channels)), make([]float64, batch*m)
		for box := range empty {
			var held []int
			for i := box / m * n; i < (box/m+1)*n; i++ {
				if _, inside := placeInBox(places[3*i:], rows[7*box:], true); inside {
					held = append(held, i)
				}
			}
			if held == nil {
				empty[box] = 1
				continue
			}
			for s := range samples {
				i := held[s%len(held)]
				copy(want[(box*samples+s)*(3+channels):], slices.Concat(places[3*i:][:3], values[i*channels:][:channels]))
			}
		}
		dst := points.RoIPoints{Pooled: r.Uniform(cloud.DType(), 1, 2, batch, m, samples, 3+channels), Empty: r.Uniform(tensor.Int32, 2, 9, batch, m)}
		got, err := points.RoIPointPool(r.Context(), dst, cloud, features, boxes, points.RoIPointParams{Samples: samples})
		tensortest.Close(t, tensor.Must(got.Pooled, err), want, 0)
		tensortest.Close(t, got.Empty, empty, 0)
	})
}

// plainCells returns the points that each cell holds.
func plainCells(places, rows []float64, p points.RoIAwareParams) [][]int {
	cells := make([][]int, len(rows)/7*p.Grid[0]*p.Grid[1]*p.Grid[2])
	for box := range len(rows) / 7 {
		for i := range len(places) / 3 {
			shares, inside := placeInBox(places[3*i:], rows[7*box:], true)
			cell := box
			for axis, share := range shares {
				if cell *= p.Grid[axis]; share > 0 {
					cell += int(min(share*float64(p.Grid[axis]), float64(p.Grid[axis]-1)))
				}
			}
			if inside && len(cells[cell]) < p.ListLen-1 {
				cells[cell] = append(cells[cell], i)
			}
		}
	}
	return cells
}

// cellScene returns the arguments of RoIAwarePool. Powers of two keep the borders of cells exact.
func cellScene(r tensortest.Rand, channels int) (boxes, cloud, features *tensor.Tensor, p points.RoIAwareParams) {
	n, rois := r.IntN(900), r.IntN(6)
	cloud, boxes = boxScene(r, 1, n, rois)
	p = points.RoIAwareParams{Average: r.Coin(), Grid: [3]int{1 << r.IntN(3), 1 << r.IntN(3), 1 << r.IntN(2)}, ListLen: 1 + r.IntN(12)}
	dtype := cloud.DType()
	return r.Holding(dtype, tensortest.Values(boxes), rois, 7), r.Holding(dtype, tensortest.Values(cloud), n, 3), r.Uniform(dtype, -2, 2, n, channels), p
}

func TestRoIAwarePoolFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 40, func(t *testing.T, r tensortest.Rand) {
		channels := r.IntN(20)
		boxes, cloud, features, p := cellScene(r, channels)
		values := tensortest.Values(features)
		for i := range values {
			if values[i] = math.Round(4 * values[i]); !p.Average && r.IntN(4) == 0 {
				values[i] = tensortest.Pick(r, math.NaN(), math.Inf(-1))
			}
		}
		var pooled, argmax, lists []float64
		for _, held := range plainCells(tensortest.Values(cloud), tensortest.Values(boxes), p) {
			list := make([]float64, p.ListLen)
			for slot, i := range held {
				list[0], list[slot+1] = list[0]+1, float64(i)
			}
			lists = append(lists, list...)
			for c := range channels {
				sum, best, winner := 0.0, math.Inf(-1), -1.0
				for _, i := range held {
					if sum += values[i*channels+c]; values[i*channels+c] > best {
						best, winner = values[i*channels+c], float64(i)
					}
				}
				if p.Average {
					best, winner = sum/max(list[0], 1), 0
				} else if winner < 0 {
					best = 0
				}
				pooled, argmax = append(pooled, best), append(argmax, winner)
			}
		}
		dst := points.RoICells{Lists: r.Uniform(tensor.Int32, 1, 9, boxes.Shape()[0], p.Grid[0], p.Grid[1], p.Grid[2], p.ListLen)}
		got, err := points.RoIAwarePool(r.Context(), dst, boxes, cloud, r.Holding(cloud.DType(), values, features.Shape()...), p)
		tensortest.Close(t, tensor.Must(got.Lists, err), lists, 0)
		tensortest.Close(t, got.Argmax, argmax, 0)
		tensortest.Close(t, got.Pooled, pooled, 0)
	})
}

func picksOf(cells points.RoICells, average bool) *tensor.Tensor {
	if average {
		return cells.Lists
	}
	return cells.Argmax
}

// expectAdjoint requires ⟨y, gradY⟩ = ⟨x, gradX⟩, within what rounding y and gradX can do.
func expectAdjoint(t *testing.T, x, gradX, y, gradY *tensor.Tensor) {
	t.Helper()
	difference, scale := 0.0, 0.0
	for sign, pair := range map[float64][2]*tensor.Tensor{1: {x, gradX}, -1: {y, gradY}} {
		other := tensortest.Values(pair[1])
		for i, v := range tensortest.Values(pair[0]) {
			difference, scale = difference+sign*v*other[i], math.Hypot(scale, v*other[i])
		}
	}
	if !(math.Abs(difference) <= (4*tensortest.Epsilon(x.DType())+1e-13)*scale) {
		t.Errorf("the inner products differ by %v, at a scale of %v", difference, scale)
	}
}

func TestRoIAwareBackwardIsTheAdjoint(t *testing.T) {
	tensortest.Seeds(t, 30, func(t *testing.T, r tensortest.Rand) {
		boxes, cloud, features, p := cellScene(r, r.IntN(50))
		cells, err := points.RoIAwarePool(nil, points.RoICells{}, boxes, cloud, features, p)
		grad := r.Uniform(features.DType(), -1, 1, tensor.Must(cells.Pooled, err).Shape()...)
		dst := r.Uniform(grad.DType(), 1, 2, features.Shape()...)
		backward := func(cx *compute.Context) (*tensor.Tensor, error) {
			return points.RoIAwarePoolBackward(cx, dst, grad, picksOf(cells, p.Average),
				points.RoIAwareBackwardParams{Average: p.Average, Points: features.Shape()[0]})
		}
		expectAdjoint(t, features, tensor.Must(backward(r.Context())), cells.Pooled, grad)
		dst = nil
		tensortest.SameOnManyThreads(t, backward)
	})
}

func TestBoxOperatorsRefuseBadArguments(t *testing.T) {
	zeros := func(shape ...int) *tensor.Tensor { return tensor.Must(tensor.New(tensor.Float32, shape...)) }
	_, err := points.InBoxes(nil, nil, zeros(1, 5, 3), zeros(2, 1, 7))
	tensortest.Refused(t, err, "boxes", "[1 * 7]")
	_, err = points.RoIPointPool(nil, points.RoIPoints{}, zeros(1, 5, 3), zeros(1, 4, 2), zeros(1, 1, 7), points.RoIPointParams{Samples: 1})
	tensortest.Refused(t, err, "features", "[1 5 *]")
	_, err = points.RoIPointPool(nil, points.RoIPoints{}, zeros(1, 5, 3), zeros(1, 5, 2), zeros(1, 1, 7), points.RoIPointParams{})
	tensortest.Refused(t, err, "Samples")
	for words, p := range map[string]points.RoIAwareParams{
		"Grid": {ListLen: 2}, "ListLen": {Grid: [3]int{1, 1, 1}}, "memory can hold": {Grid: [3]int{1 << 30, 1 << 30, 1 << 30}, ListLen: 2},
	} {
		_, err = points.RoIAwarePool(nil, points.RoICells{}, zeros(1, 7), zeros(5, 3), zeros(5, 2), p)
		tensortest.Refused(t, err, words)
	}
	for _, bad := range []struct {
		average bool
		picks   []int32
	}{{false, []int32{0, 5}}, {false, []int32{-2, 0}}, {true, []int32{2, 0}}, {true, []int32{-1, 0}}, {true, []int32{1, -1}}, {true, []int32{1, 5}}} {
		picks := tensor.Must(tensor.Of(append([]int32{0, 0}, bad.picks...), 2, 1, 1, 1, 2))
		_, err = points.RoIAwarePoolBackward(nil, nil, zeros(2, 1, 1, 1, 2), picks, points.RoIAwareBackwardParams{Average: bad.average, Points: 5})
		tensortest.Refused(t, err, "picks", "5 points", "cell 1")
	}
}
