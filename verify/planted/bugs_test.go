package planted

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/diagnose"
	"github.com/opkiln/opkiln/verify/draft"
	"github.com/opkiln/opkiln/verify/runner"
)

var bugs = slices.Concat(pointwiseBugs, denseBugs, visionBugs, boxBugs)

var pointwiseBugs = []bug{{
	name: "no loop for the remainder", op: "sqrt", kind: diagnose.Unwritten,
	when: func(r *run) bool { return r.out.DType() == tensor.Float16 && r.out.Len() > 8 },
	act:  func(r *run) { r.skip(func(i int) bool { return i >= r.out.Len()/8*8 }) },
}, {
	name: "in place, every other row is passed over", op: "op_tensor", kind: diagnose.Unwritten,
	when: func(r *run) bool { return slices.Contains(r.In, r.out) && r.out.DType().IsFloat() },
	act:  func(r *run) { r.skip(func(i int) bool { return r.index(i, 1)%2 == 1 }) },
}, {
	name: "the last vector is stored whole", op: "fill", kind: backend.OutOfBounds,
	when: func(r *run) bool { return r.out.DType().Size() == 2 && r.out.IsContiguous() },
	act:  func(r *run) { r.overrun(-r.out.Len() & 15) },
}, {
	name: "output strides are ignored when clearing", op: "add_n", kind: "gap_written",
	when: func(r *run) bool { return len(r.In) > 2 },
	act: func(r *run) {
		sum := denseCopy(r.out)
		clear(r.out.Bytes())
		must(tensor.Copy(nil, r.out, sum))
	},
}, {
	name: "an input serves as scratch", op: "sqrt_backward", kind: backend.InputChanged,
	when: outputIs(tensor.BFloat16),
	act:  func(r *run) { must(tensor.Copy(nil, r.In[1], r.out)) },
}, {
	name: "the remainder divides by the first divisor", op: "div", kind: diagnose.Tail,
	when: func(r *run) bool { return r.size(0) > 4 },
	act: func(r *run) {
		r.replace(r.with(1, func(_ int, y []float64) float64 { return y[0] }), func(i int) bool { return r.inTail(i, 0, 4) })
	},
}, {
	name: "the second of two buffers is never refilled", op: "lgamma", kind: diagnose.Periodic,
	when: func(r *run) bool { return !r.Node.GetLgammaParam().GetInplace() && r.out.DType().Size() >= 4 },
	act: func(r *run) {
		r.replace(r.with(0, func(i int, _ []float64) float64 { return 0.5 + float64(i%2) }), func(i int) bool { return i/2%2 == 1 })
	},
}, {
	name: "base 10 gives the natural logarithm", op: "log", kind: diagnose.Scaled,
	when: func(r *run) bool { return r.Node.GetLogParam().GetLogBase() == schema.MluOpLogBase_MLUOP_LOG_10 },
	act:  func(r *run) { r.apply(func(y float64) float64 { return y * math.Ln10 }) },
}, {
	name: "beta is added twice", op: "transform", kind: diagnose.Offset,
	when: outputIs(tensor.Float32, tensor.Float64),
	act: func(r *run) {
		r.apply(func(y float64) float64 { return y + float64(r.Node.GetTransformParam().GetBeta()) })
	},
}, {
	name: "steps count from 1", op: "logspace", kind: diagnose.Shifted,
	when: func(r *run) bool {
		return r.out.DType().IsFloat() && int(r.Node.GetLogspaceParam().GetSteps()) == r.out.Len()
	},
	act: func(r *run) { r.rewrite(func(i int, y []float64) float64 { return y[min(i+1, len(y)-1)] }) },
}, {
	name: "float64 goes through float32", op: "activation", kind: diagnose.LowPrecision,
	when: outputIs(tensor.Float64),
	act:  func(r *run) { r.apply(func(y float64) float64 { return float64(float32(y)) }) },
}, {
	name: "an iteration that truncates stops short of the root", op: "sqrt", kind: diagnose.BiasedRounding,
	longest: 16, // a bias shows in no fewer than 12 values
	when:    outputIs(tensor.Float16),
	act: func(r *run) {
		r.apply(func(y float64) float64 { return diagnose.KeepBits(y*(1-2.0/1024), 11, math.Trunc) })
	},
}, {
	name: "bfloat16 is the upper half of a float32", op: "div", kind: diagnose.BiasedRounding,
	longest: 48, // within the thresholds a bias takes 22 errors, and truncation leaves every other value right
	when:    outputIs(tensor.BFloat16),
	act: func(r *run) {
		call := *r.Call
		call.In, call.Out = nil, []*tensor.Tensor{tensor.Must(tensor.New(tensor.Float32, r.out.Shape()...))}
		for _, in := range r.In {
			call.In = append(call.In, draft.Dense(tensor.Float32, in.Shape(), tensortest.Values(in)))
		}
		r.launch(&call)
		wide := tensortest.Values(call.Out[0])
		r.rewrite(func(i int, _ []float64) float64 { return diagnose.KeepBits(wide[i], 8, math.Trunc) })
	},
}}

var denseBugs = []bug{{
	name: "edge tiles miss the last step of K", op: "matmul", kind: diagnose.Tail,
	when: func(r *run) bool {
		return r.size(0) > 4 && r.In[0].DType().IsFloat() && !r.Node.GetMatmulParam().GetIsTransA()
	},
	act: func(r *run) {
		k := r.In[0].Shape()[1]
		short := r.with(0, func(i int, a []float64) float64 { return a[i] * float64(min(k-1-i%k, 1)) })
		r.replace(short, func(i int) bool { return r.inTail(i, 0, 4) })
	},
}, {
	name: "two transposed operands give a transposed product", op: "matmul", kind: diagnose.Transposed,
	when: func(r *run) bool {
		return r.Node.GetMatmulParam().GetIsTransA() && r.Node.GetMatmulParam().GetIsTransB()
	},
	act: func(r *run) { r.relayout(r.out.Shape(), 1, 0) },
}, {
	name: "the result stays in the matrix unit's strips", op: "matmul", kind: diagnose.Blocked,
	when: func(r *run) bool { return r.out.DType().Size() == 2 && r.size(0)%4 == 0 },
	act:  func(r *run) { r.relayout([]int{r.size(1), r.size(0) / 4, 4}, 1, 0, 2) },
}, {
	name: "float32 operands are cut to TF32", op: "batch_matmul_bcast", kind: diagnose.LowPrecision,
	when: func(r *run) bool {
		return r.In[0].DType() == tensor.Float32 && len(r.In) == 2 && r.Formats[0].Bits == 0
	},
	act: func(r *run) {
		call := *r.Call
		call.In = slices.Clone(r.In)
		for k, in := range r.In[:2] {
			values := tensortest.Values(in)
			for i, v := range values {
				values[i] = diagnose.KeepBits(v, 11, math.Trunc)
			}
			call.In[k] = draft.Dense(in.DType(), in.Shape(), values)
		}
		r.launch(&call)
	},
}, {
	name: "alpha is applied twice", op: "batch_matmul_bcast", kind: diagnose.Scaled,
	when: func(r *run) bool { return r.Node.GetBatchMatmulBcastParam().GetBeta() == 0 },
	act: func(r *run) {
		r.apply(func(d float64) float64 { return d * float64(r.Node.GetBatchMatmulBcastParam().GetAlpha()) })
	},
}, {
	name: "the core with the odd rows reads b backwards", op: "batch_matmul_bcast", kind: diagnose.Periodic,
	when: func(r *run) bool { return r.In[1].DType().IsFloat() },
	act: func(r *run) {
		mirrored := r.with(1, func(i int, b []float64) float64 { return b[len(b)-1-i] })
		r.replace(mirrored, func(i int) bool { return r.index(i, 1)%2 == 1 })
	},
}}

var visionBugs = []bug{{
	name: "bins are written channels first", op: "roialign_forward", kind: diagnose.Transposed,
	when: func(r *run) bool {
		return r.Node.GetRoialignParam().GetPoolMode() == 1 && r.out.DType() == tensor.Float32
	},
	act: func(r *run) { r.relayout(r.out.Shape(), 0, 3, 1, 2) },
}, {
	name: "the gradient stays in NC1HWC0", op: "roi_align_backward", kind: diagnose.Blocked,
	when: func(r *run) bool { return r.size(0)%4 == 0 },
	act:  func(r *run) { r.relayout([]int{r.size(3), r.size(2), r.size(1), r.size(0) / 4, 4}, 0, 3, 1, 2, 4) },
}, {
	name: "the sum of samples is divided by one side only", op: "roialign_forward", kind: diagnose.Scaled,
	when: func(r *run) bool {
		p := r.Node.GetRoialignParam()
		return p.GetPoolMode() == 1 && p.GetSamplingRatio() > 0
	},
	act: func(r *run) {
		r.apply(func(y float64) float64 { return y * float64(r.Node.GetRoialignParam().GetSamplingRatio()) })
	},
}, {
	name: "boxes race for a pixel", op: "roi_align_backward", kind: runner.Nondeterministic,
	when: func(r *run) bool { return r.In[1].Shape()[0] > 1 && r.out.DType().Size() == 2 },
	act: func(r *run) {
		boxes := r.In[0].Shape()[0]
		r.store(r.with(0, func(i int, grads []float64) float64 {
			if i/(len(grads)/boxes) == r.count%boxes { // the loser
				return 0
			}
			return grads[i]
		}))
	},
}, {
	name: "the gradient is not cleared first", op: "roi_align_backward", kind: diagnose.Unwritten,
	when: func(r *run) bool { return r.Node.GetRoiAlignBackwardParam().GetPoolMode() == 0 },
	act: func(r *run) {
		grads := tensortest.Values(r.out)
		r.skip(func(i int) bool { return grads[i] == 0 })
	},
}}

var boxBugs = []bug{{
	name: "a tie goes to the last box", op: "nms_rotated", kind: runner.Ties,
	act: func(r *run) {
		scores := tensortest.Values(r.In[1])
		ranks := make([]float64, len(scores))
		for i, score := range scores {
			for j, other := range scores {
				if other < score || other == score && j < i {
					ranks[i]++
				}
			}
		}
		call := *r.Call
		call.In = []*tensor.Tensor{draft.Dense(tensor.Float32, r.In[0].Shape(), tensortest.Values(r.In[0])), draft.Dense(tensor.Float32, r.In[1].Shape(), ranks)}
		r.launch(&call)
	},
}, {
	name: "columns start at the second box", op: "bbox_overlaps", kind: diagnose.Shifted,
	when: func(r *run) bool { return !r.Node.GetBboxOverlapsParam().GetAligned() && r.size(0) > 2 },
	act:  func(r *run) { r.store(r.with(1, func(i int, b []float64) float64 { return b[(i+4)%len(b)] })) },
}, {
	name: "a partial block of rows takes angles for degrees", op: "box_iou_rotated", kind: diagnose.Tail,
	when: func(r *run) bool { return r.out.Rank() == 2 && r.size(1) > 2 },
	act: func(r *run) {
		turned := r.with(0, func(i int, a []float64) float64 {
			if i%5 == 4 {
				return a[i] * math.Pi / 180
			}
			return a[i]
		})
		r.replace(turned, func(i int) bool { return r.inTail(i, 1, 2) })
	},
}, {
	name: "the count is stored after the indices too", op: "nms", kind: backend.OutOfBounds,
	when: func(r *run) bool { return r.out.Rank() == 1 && tensortest.Values(r.Out[1])[0] == float64(r.out.Len()) },
	act:  func(r *run) { r.overrun(1) },
}}
