package array_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
)

// anyWidth returns a dtype of each size in turn.
func anyWidth(r tensortest.Rand) tensor.DType {
	return tensortest.Pick(r, tensor.Float8E5M2, tensor.Float16, tensor.Float32, tensor.Complex64, tensor.Complex128)
}

// anyShape has mostly short dimensions, and sometimes two that span several blocks and threads.
func anyShape(r tensortest.Rand, least int) []int {
	shape := make([]int, 1+r.IntN(4))
	for axis := range shape {
		shape[axis] = max(r.IntN(6), least)
	}
	if len(shape) <= 3 && r.IntN(5) == 0 {
		shape[0], shape[len(shape)-1] = 60+r.IntN(30), 60+r.IntN(80)
	}
	return shape
}

// noise returns random bits, gaps included, in a random layout.
func noise(r tensortest.Rand, dtype tensor.DType, shape ...int) *tensor.Tensor {
	t := r.Blank(dtype, shape...)
	for i := range t.Bytes() {
		t.Bytes()[i] = byte(r.Uint32())
	}
	return t
}

func element(t *tensor.Tensor, index []int) []byte {
	offset, width := 0, t.DType().Size()
	for axis, i := range index {
		offset += i * t.Strides()[axis]
	}
	return t.Bytes()[offset*width:][:width]
}

// eachIndex visits a shape in row-major order. The visitor may change its argument.
func eachIndex(shape []int, visit func(index []int)) {
	index, own := make([]int, len(shape)), make([]int, len(shape))
	for more := strided.Count(shape) > 0; more; more = strided.Next(index, shape) {
		copy(own, index)
		visit(own)
	}
}

// expectMoved requires run to give each element of a destination the bytes that want names, and to leave its gaps.
func expectMoved(t *testing.T, dst *tensor.Tensor, want func(index []int) []byte, run func(dst *tensor.Tensor) (*tensor.Tensor, error)) {
	t.Helper()
	expected := tensor.Must(tensor.FromBytes(dst.DType(), slices.Clone(dst.Bytes()), dst.Shape(), dst.Strides()))
	eachIndex(dst.Shape(), func(index []int) {
		place := element(expected, index)
		copy(place, want(index))
	})
	if _, err := run(dst); err != nil || !bytes.Equal(dst.Bytes(), expected.Bytes()) {
		t.Fatalf("%v with strides %v is wrong; error %v", dst, dst.Strides(), err)
	}
}

func TestTranspose(t *testing.T) {
	tensortest.Seeds(t, 200, func(t *testing.T, r tensortest.Rand) {
		x := noise(r, anyWidth(r), anyShape(r, 0)...)
		axes, shape, from := r.Perm(x.Rank()), make([]int, x.Rank()), make([]int, x.Rank())
		for i, axis := range axes {
			shape[i] = x.Shape()[axis]
		}
		expectMoved(t, noise(r, x.DType(), shape...), func(index []int) []byte {
			for i, axis := range axes {
				from[axis] = index[i]
			}
			return element(x, from)
		}, func(dst *tensor.Tensor) (*tensor.Tensor, error) { return array.Transpose(r.Context(), dst, x, axes) })
	})
}

func testExpand(t *testing.T, x, dst *tensor.Tensor) {
	expectMoved(t, dst, func(index []int) []byte {
		index = index[dst.Rank()-x.Rank():]
		for axis, size := range x.Shape() {
			index[axis] %= size
		}
		return element(x, index)
	}, func(dst *tensor.Tensor) (*tensor.Tensor, error) { return array.Expand(nil, dst, x, dst.Shape()) })
}

func TestExpand(t *testing.T) {
	tensortest.Seeds(t, 60, func(t *testing.T, r tensortest.Rand) {
		shape := anyShape(r, 0)
		x := noise(r, anyWidth(r), shape[r.IntN(len(shape)):]...)
		for range 2 {
			shape[r.IntN(len(shape))] *= 1 + r.IntN(2)
		}
		testExpand(t, x, noise(r, x.DType(), shape...))
	})
	t.Run("more loops than dimensions", func(t *testing.T) {
		r := tensortest.NewRand(0)
		testExpand(t, noise(r, tensor.Int16, slices.Repeat([]int{2}, 7)...), noise(r, tensor.Int16, slices.Repeat([]int{4}, 7)...))
	})
}

func TestConcat(t *testing.T) {
	tensortest.Seeds(t, 60, func(t *testing.T, r tensortest.Rand) {
		dtype, shape := anyWidth(r), anyShape(r, 0)
		axis, total, xs := r.IntN(len(shape)), 0, make([]*tensor.Tensor, 1+r.IntN(4))
		for i := range xs {
			shape[axis] = r.IntN(9)
			xs[i], total = noise(r, dtype, shape...), total+shape[axis]
		}
		shape[axis] = total
		expectMoved(t, noise(r, dtype, shape...), func(index []int) []byte {
			i := 0
			for ; index[axis] >= xs[i].Shape()[axis]; i++ {
				index[axis] -= xs[i].Shape()[axis]
			}
			return element(xs[i], index)
		}, func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			return array.Concat(nil, dst, xs, axis-len(shape)*r.IntN(2))
		})
	})
}

func TestPad(t *testing.T) {
	tensortest.Seeds(t, 150, func(t *testing.T, r tensortest.Rand) {
		shape := anyShape(r, 0)
		x := noise(r, anyWidth(r), shape...)
		p := array.PadParams{Value: noise(r, x.DType(), 1)}
		for axis, size := range shape {
			before := max(r.IntN(9)-4, -size)
			after := max(r.IntN(9)-4, -size, -size-before)
			p.Margins, shape[axis] = append(p.Margins, array.Margin{Before: before, After: after}), before+size+after
		}
		expectMoved(t, noise(r, x.DType(), shape...), func(index []int) []byte {
			for axis, m := range p.Margins {
				if index[axis] -= m.Before; index[axis] < 0 || index[axis] >= x.Shape()[axis] {
					return p.Value.Bytes()
				}
			}
			return element(x, index)
		}, func(dst *tensor.Tensor) (*tensor.Tensor, error) { return array.Pad(nil, dst, x, p) })
	})
}

// selected lists the indices of a range by walking it.
func selected(r array.Range, size int) (indices []int) {
	for _, bound := range []*int{&r.Begin, &r.End} {
		if *bound < 0 {
			*bound += size
		}
	}
	for i := max(r.Begin, 0); r.Step > 0 && i < min(r.End, size); i += r.Step {
		indices = append(indices, i)
	}
	for i := min(r.Begin, size-1); r.Step < 0 && i > max(r.End, -1); i += r.Step {
		indices = append(indices, i)
	}
	return indices
}

func TestStridedSlice(t *testing.T) {
	tensortest.Seeds(t, 300, func(t *testing.T, r tensortest.Rand) {
		shape := anyShape(r, 1)
		x := noise(r, anyWidth(r), shape...)
		ranges, indices := make([]array.Range, len(shape)), make([][]int, len(shape))
		for axis, size := range shape {
			ranges[axis] = tensortest.Pick(r, array.Range{End: math.MaxInt, Step: 1}, array.Range{Begin: -1, End: math.MinInt, Step: -1},
				array.Range{Begin: r.IntN(4*size) - 2*size, End: r.IntN(4*size) - 2*size, Step: tensortest.Pick(r, 1, 2, -1, -3, math.MinInt)})
			indices[axis] = selected(ranges[axis], size)
			shape[axis] = len(indices[axis])
		}
		expectMoved(t, noise(r, x.DType(), shape...), func(index []int) []byte {
			for axis, i := range index {
				index[axis] = indices[axis][i]
			}
			return element(x, index)
		}, func(dst *tensor.Tensor) (*tensor.Tensor, error) { return array.StridedSlice(nil, dst, x, ranges) })
	})
}

func TestADestinationMayBeItsInput(t *testing.T) {
	r := tensortest.NewRand(0)
	square := func() *tensor.Tensor { return filled(tensor.Float32, -1, 1, 150, 150) }
	rows := r.Uniform(tensor.Int32, 0, 150, 150, 1)
	for name, run := range map[string]func(dst, x *tensor.Tensor) (*tensor.Tensor, error){
		"transpose": func(dst, x *tensor.Tensor) (*tensor.Tensor, error) { return array.Transpose(nil, dst, x, []int{1, 0}) },
		"flip": func(dst, x *tensor.Tensor) (*tensor.Tensor, error) {
			return array.StridedSlice(nil, dst, x, []array.Range{{-1, -151, -1}, {-1, -151, -1}})
		},
		"shift": func(dst, x *tensor.Tensor) (*tensor.Tensor, error) {
			return array.Pad(nil, dst, x, array.PadParams{Margins: []array.Margin{{2, -2}, {-1, 1}}})
		},
		"roll": func(dst, x *tensor.Tensor) (*tensor.Tensor, error) {
			return array.Concat(nil, dst, []*tensor.Tensor{tensor.Must(x.Slice(1, 9, 150)), tensor.Must(x.Slice(1, 0, 9))}, 1)
		},
		"gather": func(dst, x *tensor.Tensor) (*tensor.Tensor, error) { return array.GatherND(nil, dst, x, rows) },
		"add": func(dst, x *tensor.Tensor) (*tensor.Tensor, error) {
			return array.ScatterND(nil, dst, rows, x, array.ScatterParams{Shape: x.Shape(), Start: x})
		},
		"replace": func(dst, x *tensor.Tensor) (*tensor.Tensor, error) {
			return array.ScatterND(nil, dst, rows, x, array.ScatterParams{Mode: array.ScatterReplace, Shape: x.Shape(), Start: x})
		},
		"scan": func(dst, x *tensor.Tensor) (*tensor.Tensor, error) { return array.LogCumSumExp(nil, dst, x, 1) },
	} {
		x := square()
		if apart := tensor.Must(run(nil, x)); !bytes.Equal(tensor.Must(run(x, x)).Bytes(), apart.Bytes()) {
			t.Errorf("%s differs in place", name)
		}
	}
}

func TestInterleavedStridesAreNoOverlap(t *testing.T) {
	data := make([]int32, 8)
	_, err := array.Copy(nil, tensor.Must(tensor.Strided(data, []int{3, 2}, []int{2, 3})), tensor.Must(tensor.Of([]int32{1, 2, 3, 4, 5, 6}, 3, 2)))
	if want := []int32{1, 0, 3, 2, 5, 4, 0, 6}; err != nil || !slices.Equal(data, want) {
		t.Errorf("got %v, %v, want %v", data, err, want)
	}
}

func TestCopyTakesEveryDTypeButInt31(t *testing.T) {
	for dtype := tensor.Bool; dtype.Size() > 0; dtype++ {
		if _, err := array.Copy(nil, nil, tensor.Must(tensor.New(dtype, 2))); (err != nil) != (dtype == tensor.Int31) {
			t.Errorf("%v: the error is %v", dtype, err)
		}
	}
}
