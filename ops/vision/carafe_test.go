package vision_test

import (
	"fmt"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
)

func TestCARAFEFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 120, func(t *testing.T, r tensortest.Rand) {
		dtype, p := tensortest.Pick(r, tensortest.Floats...), vision.CARAFEParams{KernelSize: 1 + 2*r.IntN(3), Groups: 1 + r.IntN(3), ScaleFactor: 1 + r.IntN(4)}
		n, h, w, share, k, s := 1+r.IntN(2), r.IntN(6), 1+r.IntN(6), tensortest.Pick(r, 0, 1, 3, 16, 37), p.KernelSize, p.ScaleFactor
		channels := share * p.Groups
		x, mask := r.Uniform(dtype, -1, 1, n, h, w, channels), r.Uniform(dtype, -1, 1, n, s*h, s*w, p.Groups*k*k)
		grad := r.Uniform(dtype, -1, 1, n, s*h, s*w, channels)
		xs, masks, grads := tensortest.Values(x), tensortest.Values(mask), tensortest.Values(grad)
		want, wantX, wantMask := make([]float64, len(grads)), make([]float64, len(xs)), make([]float64, len(masks))
		for i := range want {
			c, fine := i%channels, i/channels
			for cell := range k * k {
				if row, col := fine/(s*w)%(s*h)/s+cell/k-k/2, fine%(s*w)/s+cell%k-k/2; row >= 0 && row < h && col >= 0 && col < w {
					from, by := ((fine/(s*w*s*h)*h+row)*w+col)*channels+c, (fine*p.Groups+c/share)*k*k+cell
					want[i] += xs[from] * masks[by]
					wantX[from] += grads[i] * masks[by]
					wantMask[by] += grads[i] * xs[from]
				}
			}
		}
		dirty := func(like *tensor.Tensor) *tensor.Tensor { return r.Uniform(dtype, 1, 2, like.Shape()...) }
		tensortest.Close(t, tensor.Must(vision.CARAFE(r.Context(), dirty(grad), x, mask, p)), want, 1e-5)
		got, err := vision.CARAFEBackward(r.Context(), vision.CARAFEGrads{X: dirty(x), Mask: dirty(mask)}, grad, x, mask, p)
		tensortest.Close(t, tensor.Must(got.X, err), wantX, 3e-5)
		tensortest.Close(t, got.Mask, wantMask, 1e-5)
	})
}

// CARAFE is linear in each input, so each gradient is an adjoint.
func TestCARAFEAdjointsOnAnyThreads(t *testing.T) {
	r, p := tensortest.NewRand(0), vision.CARAFEParams{KernelSize: 5, Groups: 2, ScaleFactor: 2}
	x, mask, grad := r.Uniform(tensor.Float64, -1, 1, 2, 20, 21, 40), r.Uniform(tensor.Float64, -1, 1, 2, 40, 42, 50), r.Uniform(tensor.Float64, -1, 1, 2, 40, 42, 40)
	forward := func(cx *compute.Context) (*tensor.Tensor, error) { return vision.CARAFE(cx, nil, x, mask, p) }
	tensortest.SameOnManyThreads(t, forward)
	for i, input := range []*tensor.Tensor{x, mask} {
		backward := func(cx *compute.Context) (*tensor.Tensor, error) {
			dst, err := vision.CARAFEBackward(cx, vision.CARAFEGrads{}, grad, x, mask, p)
			return []*tensor.Tensor{dst.X, dst.Mask}[i], err
		}
		expectAdjoint(t, input, tensor.Must(forward(nil)), grad, tensor.Must(backward(nil)))
		tensortest.SameOnManyThreads(t, backward)
	}
}

func TestCARAFEInPlace(t *testing.T) {
	r, p := tensortest.NewRand(0), vision.CARAFEParams{KernelSize: 3, Groups: 1, ScaleFactor: 1}
	x, mask := noise(r, 1, 4, 4, 2), noise(r, 1, 4, 4, 9)
	want := tensortest.Values(tensor.Must(vision.CARAFE(nil, nil, x, mask, p)))
	tensortest.Close(t, tensor.Must(vision.CARAFE(nil, x, x, mask, p)), want, 0)
}

func TestBadCARAFEArguments(t *testing.T) {
	x, mask := tensor.Must(tensor.New(tensor.Float32, 1, 2, 2, 4)), tensor.Must(tensor.New(tensor.Float32, 1, 4, 4, 9))
	for word, sizes := range map[string][][3]int{
		"KernelSize": {{2, 1, 2}, {-1, 1, 2}}, "Groups": {{3, 0, 2}, {3, 3, 2}}, "ScaleFactor": {{3, 1, 0}, {3, 1, 1 << 30}}, "mask": {{3, 2, 2}, {3, 1, 3}},
	} {
		for _, s := range sizes {
			_, err := vision.CARAFE(nil, nil, x, mask, vision.CARAFEParams{KernelSize: s[0], Groups: s[1], ScaleFactor: s[2]})
			tensortest.Refused(t, err, "vision.CARAFE: "+word)
		}
	}
	_, err := vision.CARAFEBackward(nil, vision.CARAFEGrads{}, x, x, mask, vision.CARAFEParams{KernelSize: 3, Groups: 1, ScaleFactor: 2})
	tensortest.Refused(t, err, "grad", "[1 4 4 4]")
}

// One pixel becomes four, each with a kernel of one weight.
var (
	coarsePixel = tensor.Must(tensor.Of([]float32{10}, 1, 1, 1, 1))
	fineMask    = tensor.Must(tensor.Of([]float32{1, 2, 3, 4}, 1, 2, 2, 1))
	doubling    = vision.CARAFEParams{KernelSize: 1, Groups: 1, ScaleFactor: 2}
)

func ExampleCARAFE() {
	y, err := vision.CARAFE(nil, nil, coarsePixel, fineMask, doubling)
	fmt.Println(y, tensor.Data[float32](y), err)
	// Output: float32[1 2 2 1] [10 20 30 40] <nil>
}

func ExampleCARAFEBackward() {
	grad := tensor.Must(tensor.Of([]float32{1, 0, 0, 1}, 1, 2, 2, 1))
	grads, err := vision.CARAFEBackward(nil, vision.CARAFEGrads{}, grad, coarsePixel, fineMask, doubling)
	fmt.Println(tensor.Data[float32](grads.X), tensor.Data[float32](grads.Mask), err)
	// Output: [5] [10 0 0 10] <nil>
}

// One step down a feature pyramid.
func BenchmarkCARAFE(b *testing.B) {
	r, p := tensortest.NewRand(0), vision.CARAFEParams{KernelSize: 5, Groups: 1, ScaleFactor: 2}
	x, mask, y := noise(r, 1, 50, 76, 256), noise(r, 1, 100, 152, 25), noise(r, 1, 100, 152, 256)
	dst := vision.CARAFEGrads{X: noise(r, x.Shape()...), Mask: noise(r, mask.Shape()...)}
	benchmarkPass(b, "forward", func() (*tensor.Tensor, error) { return vision.CARAFE(nil, y, x, mask, p) })
	benchmarkPass(b, "backward", func() (vision.CARAFEGrads, error) { return vision.CARAFEBackward(nil, dst, y, x, mask, p) })
}
