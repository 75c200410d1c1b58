package vision_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
)

// movedIndices returns int32 values from lo to hi, both included.
func movedIndices(r tensortest.Rand, lo, hi int, shape ...int) (*tensor.Tensor, []int) {
	values := tensortest.Values(r.Blank(tensor.Int32, shape...))
	indices := make([]int, len(values))
	for i := range values {
		indices[i] = lo + r.IntN(hi-lo+1)
		values[i] = float64(indices[i])
	}
	return r.Holding(tensor.Int32, values, shape...), indices
}

// movedPair returns a source with its values, and a dirty destination with as many zeros.
func movedPair(r tensortest.Rand, from, to []int) (src *tensor.Tensor, values []float64, dst *tensor.Tensor, want []float64) {
	dtype := tensortest.Pick(r, tensortest.Floats...)
	src, dst = r.Uniform(dtype, -1, 1, from...), r.Uniform(dtype, 2, 3, to...)
	return src, tensortest.Values(src), dst, make([]float64, dst.Len())
}

func TestPSAMaskFollowsTheDefinition(t *testing.T) {
	check := func(t *testing.T, r tensortest.Rand, n, h, w int, p vision.PSAMaskParams) {
		cells := p.MaskHeight * p.MaskWidth
		x, xs, y, wantY := movedPair(r, []int{n, h, w, cells}, []int{n, h, w, h * w})
		grad, grads, dx, wantX := movedPair(r, y.Shape(), x.Shape())
		for i := range xs {
			image, own := i/cells/(h*w), i/cells%(h*w)
			row, col := own/w+i%cells/p.MaskWidth-(p.MaskHeight-1)/2, own%w+i%p.MaskWidth-(p.MaskWidth-1)/2
			if other := row*w + col; row >= 0 && row < h && col >= 0 && col < w {
				if p.Distribute {
					own, other = other, own
				}
				at := (image*h*w+own)*h*w + other
				wantY[at], wantX[i] = xs[i], grads[at]
			}
		}
		tensortest.Close(t, tensor.Must(vision.PSAMask(r.Context(), y, x, p)), wantY, 0)
		tensortest.Close(t, tensor.Must(vision.PSAMaskBackward(r.Context(), dx, grad, p)), wantX, 0)
	}
	tensortest.Seeds(t, 80, func(t *testing.T, r tensortest.Rand) {
		check(t, r, r.IntN(3), r.IntN(6), r.IntN(6), vision.PSAMaskParams{MaskHeight: 1 + r.IntN(12), MaskWidth: 1 + r.IntN(12), Distribute: r.Coin()})
	})
	check(t, tensortest.NewRand(0), 1, 34, 31, vision.PSAMaskParams{MaskHeight: 70, MaskWidth: 2, Distribute: true}) // several tiles each way
}

func TestMaskedColumnsFollowTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 50, func(t *testing.T, r tensortest.Rand) {
		p := vision.MaskedIm2ColParams{KernelHeight: 1 + r.IntN(3), KernelWidth: 1 + r.IntN(3), PadHeight: r.IntN(3), PadWidth: r.IntN(3)}
		c, h, w, m, taps := tensortest.Pick(r, 0, 1, 3, 35), r.IntN(6), 1+r.IntN(6), tensortest.Pick(r, 0, 1, 9, 20, 520), p.KernelHeight*p.KernelWidth
		rows, ys := movedIndices(r, -2, h+1, m)
		cols, xs := movedIndices(r, tensortest.Pick(r, -2, -2, math.MinInt32), w+1, m)
		x, values, dst, want := movedPair(r, []int{1, c, h, w}, []int{c * taps, m})
		for i := range want {
			if row, col := ys[i%m]-p.PadHeight+i/m%taps/p.KernelWidth, xs[i%m]-p.PadWidth+i/m%p.KernelWidth; row >= 0 && row < h && col >= 0 && col < w {
				want[i] = values[(i/m/taps*h+row)*w+col]
			}
		}
		tensortest.Close(t, tensor.Must(vision.MaskedIm2Col(r.Context(), dst, x, rows, cols, p)), want, 0)

		rows, ys = movedIndices(r, 0, h, m)
		cols, xs = movedIndices(r, 0, w-1, m)
		x, values, dst, want = movedPair(r, []int{c, m}, []int{1, c, h + 1, w})
		for i, v := range values {
			want[(i/m*(h+1)+ys[i%m])*w+xs[i%m]] = v
		}
		tensortest.Close(t, tensor.Must(vision.MaskedCol2Im(r.Context(), dst, x, rows, cols, h+1, w)), want, 0)
	})
}

func TestActiveRotatedFilterFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 50, func(t *testing.T, r tensortest.Rand) {
		a, b, o, k, copies := r.IntN(4), tensortest.Pick(r, 0, 1, 3, 70), r.IntN(5), 1+r.IntN(3), r.IntN(5)
		e := o * k * k
		indices, places := movedIndices(r, 1, max(e, 1), o, k, k, copies)
		x, values, dst, want := movedPair(r, []int{a, b, o, k, k}, []int{a * copies, b * o, k, k})
		for i, v := range values {
			for turn, place := range places[i%e*copies:][:copies] {
				want[((i/e/b*copies+turn)*b+i/e%b)*e+place-1] = v
			}
		}
		tensortest.Close(t, tensor.Must(vision.ActiveRotatedFilter(r.Context(), dst, x, indices)), want, 0)
	})
}

func TestTINShiftFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 50, func(t *testing.T, r tensortest.Rand) {
		n, frames, groups, share, s := r.IntN(3), r.IntN(6), 1+r.IntN(3), r.IntN(4), tensortest.Pick(r, 1, 7, 1001)
		shifts, delays := movedIndices(r, tensortest.Pick(r, -3, -3, math.MinInt32), 3, n, groups)
		shape, frame := []int{n, frames, groups * share, s}, groups*share*s
		x, values, dst, want := movedPair(r, shape, shape)
		for i := range want {
			if delay := delays[i/frame/frames*groups+i%frame/(share*s)]; i/frame%frames-delay >= 0 && i/frame%frames-delay < frames {
				want[i] = values[i-delay*frame]
			}
		}
		tensortest.Close(t, tensor.Must(vision.TINShift(r.Context(), tensortest.Pick(r, dst, x), x, shifts)), want, 0)
	})
}

func movedOf[T tensor.Element](shape []int, values ...T) *tensor.Tensor {
	return tensor.Must(tensor.Of(values, shape...))
}

func TestBadMovingArguments(t *testing.T) {
	r, two := tensortest.NewRand(0), movedOf[int32]([]int{1}, 2)
	x, column, window := noise(r, 1, 2, 2, 3), noise(r, 4, 1), vision.MaskedIm2ColParams{KernelHeight: 1, KernelWidth: 1}
	errOf := func(_ *tensor.Tensor, err error) error { return err }
	for words, err := range map[string]error{
		"PSAMask: MaskWidth":           errOf(vision.PSAMask(nil, nil, x, vision.PSAMaskParams{MaskHeight: 3})),
		"PSAMask: x":                   errOf(vision.PSAMask(nil, nil, x, vision.PSAMaskParams{MaskHeight: 2, MaskWidth: 2})),
		"PSAMaskBackward: grad":        errOf(vision.PSAMaskBackward(nil, nil, x, vision.PSAMaskParams{MaskHeight: 3, MaskWidth: 1})),
		"PSAMaskBackward: dst":         errOf(vision.PSAMaskBackward(nil, nil, noise(r, 1, 1, 1, 1), vision.PSAMaskParams{MaskHeight: 1 << 30, MaskWidth: 1 << 30})),
		"MaskedIm2Col: KernelHeight":   errOf(vision.MaskedIm2Col(nil, nil, x, two, two, vision.MaskedIm2ColParams{})),
		"MaskedIm2Col: cols":           errOf(vision.MaskedIm2Col(nil, nil, x, two, movedOf[int32]([]int{0}), window)),
		"MaskedIm2Col: x":              errOf(vision.MaskedIm2Col(nil, nil, noise(r, 2, 1, 1, 1), two, two, window)),
		"MaskedCol2Im: rows":           errOf(vision.MaskedCol2Im(nil, nil, column, two, two, 2, 3)),
		"MaskedCol2Im: cols":           errOf(vision.MaskedCol2Im(nil, nil, column, two, two, 3, 2)),
		"MaskedCol2Im: dst":            errOf(vision.MaskedCol2Im(nil, nil, column, two, two, math.MaxInt, math.MaxInt)),
		"TINShift: shifts":             errOf(vision.TINShift(nil, nil, x, movedOf[int32]([]int{1, 3}, 0, 0, 0))),
		"ActiveRotatedFilter: indices": errOf(vision.ActiveRotatedFilter(nil, nil, noise(r, 1, 1, 1, 1, 1), movedOf[int32]([]int{1, 1, 1, 1}, 2))),
	} {
		tensortest.Refused(t, err, words)
	}
}

func ExamplePSAMask() {
	x := movedOf[float32]([]int{1, 1, 2, 3}, 1, 2, 3, 4, 5, 6) // two pixels, with masks three wide
	y, err := vision.PSAMask(nil, nil, x, vision.PSAMaskParams{MaskHeight: 1, MaskWidth: 3})
	fmt.Println(y, tensor.Data[float32](y), err)
	// Output: float32[1 1 2 2] [2 3 4 5] <nil>
}

func ExamplePSAMaskBackward() {
	grad := movedOf[float32]([]int{1, 1, 2, 2}, 2, 3, 4, 5)
	dx, err := vision.PSAMaskBackward(nil, nil, grad, vision.PSAMaskParams{MaskHeight: 1, MaskWidth: 3})
	fmt.Println(tensor.Data[float32](dx), err)
	// Output: [0 2 3 4 5 0] <nil>
}

func ExampleMaskedIm2Col() {
	x, row, col := movedOf[float32]([]int{1, 1, 2, 2}, 1, 2, 3, 4), movedOf[int32]([]int{1}, 1), movedOf[int32]([]int{1}, 0)
	columns, err := vision.MaskedIm2Col(nil, nil, x, row, col, vision.MaskedIm2ColParams{KernelHeight: 1, KernelWidth: 3, PadWidth: 1})
	fmt.Println(columns, tensor.Data[float32](columns), err)
	// Output: float32[3 1] [0 3 4] <nil>
}

func ExampleMaskedCol2Im() {
	column, row, col := movedOf[float32]([]int{1, 1}, 7), movedOf[int32]([]int{1}, 1), movedOf[int32]([]int{1}, 0)
	image, err := vision.MaskedCol2Im(nil, nil, column, row, col, 2, 2)
	fmt.Println(tensor.Data[float32](image), err)
	// Output: [0 0 7 0] <nil>
}

func ExampleActiveRotatedFilter() {
	x, swap := movedOf[float32]([]int{1, 1, 2, 1, 1}, 10, 20), movedOf[int32]([]int{2, 1, 1, 2}, 1, 2, 2, 1)
	y, err := vision.ActiveRotatedFilter(nil, nil, x, swap)
	fmt.Println(y, tensor.Data[float32](y), err)
	// Output: float32[2 2 1 1] [10 20 20 10] <nil>
}

func ExampleTINShift() {
	y, err := vision.TINShift(nil, nil, movedOf[float32]([]int{1, 3, 1, 1}, 1, 2, 3), movedOf[int32]([]int{1, 1}, 1))
	fmt.Println(tensor.Data[float32](y), err)
	// Output: [0 1 2] <nil>
}

// benchmarkMove reports the bytes of a source and its result, which is made once.
func benchmarkMove(b *testing.B, name string, src *tensor.Tensor, move func(dst *tensor.Tensor) (*tensor.Tensor, error)) {
	b.Run(name, func(b *testing.B) {
		dst := tensor.Must(move(nil))
		b.SetBytes(int64(len(src.Bytes()) + len(dst.Bytes())))
		for b.Loop() {
			tensor.Must(move(dst))
		}
	})
}

// PSANet on a 473×473 image.
func BenchmarkPSAMask(b *testing.B) {
	r := tensortest.NewRand(0)
	x, grad := noise(r, 2, 30, 30, 59*59), noise(r, 2, 30, 30, 900)
	for i, name := range []string{"collect", "distribute"} {
		p := vision.PSAMaskParams{MaskHeight: 59, MaskWidth: 59, Distribute: i == 1}
		benchmarkMove(b, name, grad, func(dst *tensor.Tensor) (*tensor.Tensor, error) { return vision.PSAMask(nil, dst, x, p) })
		benchmarkMove(b, name+"-backward", grad, func(dst *tensor.Tensor) (*tensor.Tensor, error) { return vision.PSAMaskBackward(nil, dst, grad, p) })
	}
}

// A head of Guided Anchoring, which keeps a tenth of a pyramid's level.
func BenchmarkMaskedColumns(b *testing.B) {
	const height, width = 100, 152
	r, p := tensortest.NewRand(0), vision.MaskedIm2ColParams{KernelHeight: 3, KernelWidth: 3, PadHeight: 1, PadWidth: 1}
	var ys, xs []int32
	for pixel := range int32(height * width) {
		if r.IntN(10) == 0 {
			ys, xs = append(ys, pixel/width), append(xs, pixel%width)
		}
	}
	x, columns, rows, cols := noise(r, 1, 256, height, width), noise(r, 256, len(ys)), movedOf([]int{len(ys)}, ys...), movedOf([]int{len(ys)}, xs...)
	benchmarkMove(b, "im2col", x, func(dst *tensor.Tensor) (*tensor.Tensor, error) {
		return vision.MaskedIm2Col(nil, dst, x, rows, cols, p)
	})
	benchmarkMove(b, "col2im", columns, func(dst *tensor.Tensor) (*tensor.Tensor, error) {
		return vision.MaskedCol2Im(nil, dst, columns, rows, cols, height, width)
	})
}

// The oriented convolution of S2A-Net.
func BenchmarkActiveRotatedFilter(b *testing.B) {
	r := tensortest.NewRand(0)
	x, places := noise(r, 32, 256, 1, 3, 3), make([]int32, 9*8)
	for i := range places {
		places[i] = int32((i/8+i%8)%9 + 1)
	}
	indices := movedOf([]int{1, 3, 3, 8}, places...)
	benchmarkMove(b, "forward", x, func(dst *tensor.Tensor) (*tensor.Tensor, error) {
		return vision.ActiveRotatedFilter(nil, dst, x, indices)
	})
}

// The first stage of TIN on ResNet-50.
func BenchmarkTINShift(b *testing.B) {
	r := tensortest.NewRand(0)
	x := noise(r, 6, 8, 64, 56*56)
	shifts, _ := movedIndices(r, -2, 2, 6, 4)
	benchmarkMove(b, "forward", x, func(dst *tensor.Tensor) (*tensor.Tensor, error) { return vision.TINShift(nil, dst, x, shifts) })
}
