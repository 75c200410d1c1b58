package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// TINShift delays each of G groups of channels of a float clip x [N, T, C, S] by its number of
// frames in shifts, which is int32 [N, G]. Frames from outside the clip are 0. The gradient is
// TINShift with the shifts negated.
func TINShift(cx *compute.Context, dst, x, shifts *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.TINShift")
	defer c.Close()
	c.Input("x", x, call.Floats...)
	c.Shape("x", x, call.Any, call.Any, call.Any, call.Any)
	if c.Input("shifts", shifts, tensor.Int32); c.Failed() {
		return nil, c.Err()
	}
	shape := x.Shape()
	if c.Shape("shifts", shifts, shape[0], call.Any); c.Failed() {
		return nil, c.Err()
	}
	frames, groups := shape[1], shifts.Shape()[1]
	call.Require(&c, groups > 0 && shape[2]%groups == 0, "shifts", "a number of groups that divides the channels", shifts)
	dst = c.Output("dst", dst, x.DType(), shape...)
	in, delays := call.Bytes(&c, x), call.Values[int32](&c, shifts)
	moveInto(&c, dst, func(cx *compute.Context, out []byte) error {
		block := shape[2] / groups * shape[3] * x.DType().Size() // one group of one frame
		return work.Ranges(cx, len(out), movedBytes, func(lo, hi int) {
			for i := lo / block; lo < hi; i++ {
				end, delay := min(hi, (i+1)*block), int(delays[i/groups/frames*groups+i%groups])
				if from := i/groups%frames - delay; from >= 0 && from < frames {
					copy(out[lo:end], in[lo-delay*groups*block:])
				} else {
					clear(out[lo:end])
				}
				lo = end
			}
		})
	}, x, shifts)
	return c.Result(dst)
}
