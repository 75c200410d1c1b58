package cuda

import (
	"slices"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// sweep plans a pass over dst and inputs that broadcast to it, or are nil. If threads could
// disturb each other through memory that the tensors share, it writes to a stand-in.
func (r *run) sweep(dst *tensor.Tensor, inputs ...*tensor.Tensor) kernels.Sweep {
	entangled := func(t *tensor.Tensor) bool { return overlapsAny(dst, t) && !isSameView(dst, t) }
	if dst.Len() > 0 && (repeats(dst) || slices.ContainsFunc(inputs, entangled)) {
		dst = r.standIn(dst, dst.DType(), nil)
	}
	return planSweep(dst, inputs...)
}

// repeats reports whether t may hold an element twice.
func repeats(t *tensor.Tensor) bool { return strided.MayOverlap(t.Shape(), t.Strides()) }

func planSweep(dst *tensor.Tensor, inputs ...*tensor.Tensor) (s kernels.Sweep) {
	if dst.Len() == 0 {
		return s
	}
	var viewSpace [1 + kernels.MaxInputs]strided.View
	var operandSpace [1 + kernels.MaxInputs]*kernels.Operand
	views, operands := viewSpace[:0], operandSpace[:0]
	add := func(o *kernels.Operand, t *tensor.Tensor) {
		if t != nil {
			o.Array, s.Lanes = array(t), min(s.Lanes, gpu.MaxAccess/t.DType().Size())
			views, operands = append(views, strided.Broadcast(nil, 0, t.Shape(), t.Strides(), dst.Rank())), append(operands, o)
		}
	}
	s.Lanes = gpu.MaxLanes
	add(&s.Dst, dst)
	for i, t := range inputs {
		add(&s.In[i], t)
	}
	space := strided.Join(dst.Shape(), views)
	s.Rank, s.Shape, s.Flat = space.Rank, space.Shape, space.Rank == 1
	slices.Reverse(s.Shape[:s.Rank])
	for i, o := range operands {
		o.Strides = views[i].Strides
		strides := o.Strides[:s.Rank]
		slices.Reverse(strides)
		o.Packed = (strides[0] == 1 || s.Shape[0] == 1) && memory.Address(o.Array.Bytes)%uintptr(s.Lanes*o.Array.Type.Size()) == 0 &&
			!slices.ContainsFunc(strides[1:], func(stride int) bool { return stride%s.Lanes != 0 })
		s.Flat = s.Flat && o.Packed
	}
	s.RowItems = chunks(s.Shape[0], s.Lanes)
	s.Threads = dst.Len() / s.Shape[0] * s.RowItems
	return s
}
