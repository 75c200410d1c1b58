package cuda

import (
	"runtime"
	"slices"

	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/tensor"
)

// Convert is for tensor.Convert and tensor.Copy.
func (d *Device) Convert(dst, src *tensor.Tensor) error {
	defer runtime.KeepAlive([]*tensor.Tensor{dst, src})
	return d.enter(func(r *run) {
		switch {
		case dst.Device() == nil:
			r.download(dst, src)
		case src.Device() != nil:
			r.convert(dst, src)
		case src.Len() == 1:
			r.fill(dst, src)
		case areAlike(dst, src):
			check(r.machine.upload(addresses(dst), src.Bytes()))
		default:
			copied := r.temporary(src.DType(), src.Shape(), src.Strides())
			check(r.machine.upload(addresses(copied), src.Bytes()))
			r.convert(dst, copied)
		}
	})
}

// areAlike reports whether a copy is one of bytes.
func areAlike(a, b *tensor.Tensor) bool {
	return a.DType() == b.DType() && a.Len() == b.Len() && a.IsContiguous() && b.IsContiguous()
}

func (r *run) download(dst, src *tensor.Tensor) {
	if !src.IsContiguous() {
		src = r.copyOf(src, src.DType(), src.Shape(), nil)
	}
	r.wait()
	if areAlike(dst, src) {
		check(r.machine.download(dst.Bytes(), addresses(src)))
	} else {
		check(tensor.Convert(nil, dst, r.hostCopy(src)))
	}
}

// hostCopy returns t's whole span in host memory.
func (r *run) hostCopy(t *tensor.Tensor) *tensor.Tensor {
	span := must(tensor.New(t.DType(), t.Span())).Bytes()
	check(r.machine.download(span, addresses(t)))
	return must(tensor.FromBytes(t.DType(), span, t.Shape(), t.Strides()))
}

// words views any elements as integers, which move without a change to their bits.
func (r *run) words(t *tensor.Tensor) *tensor.Tensor {
	t = r.parts(t)
	return r.view(addresses(t), wordOf(t.DType()), t.Shape(), t.Strides())
}

func wordOf(dtype tensor.DType) tensor.DType {
	return [...]tensor.DType{1: tensor.Uint8, 2: tensor.Uint16, 4: tensor.Int32, 8: tensor.Int64}[dtype.Part().Size()]
}

// fill passes one value from the host as a kernel's argument, which waits for nothing.
func (r *run) fill(dst, value *tensor.Tensor) {
	element := must(tensor.New(dst.DType()))
	check(tensor.Convert(nil, element, must(value.Reshape())))
	var bits [2]int64
	tensor.Decode(bits[:], wordOf(dst.DType()), element.Bytes())
	targets := []*tensor.Tensor{dst}
	if dst.DType().IsComplex() {
		targets = []*tensor.Tensor{r.part(dst, 0), r.part(dst, 1)}
	}
	for i, target := range targets {
		k := &kernels.Convert[int64]{Sweep: planSweep(r.words(target)), Value: bits[i]}
		r.spread(k, k.Sweep.Threads)
	}
}

// convert is tensor.Convert within the device.
func (r *run) convert(dst, src *tensor.Tensor) {
	to, from := dst.DType().Part(), src.DType().Part()
	switch {
	case dst.Len() == 0:
	case repeats(dst): // the later index wins, which takes one writer
		host := r.hostCopy(dst)
		check(tensor.Convert(nil, host, r.hostCopy(src)))
		check(r.machine.upload(addresses(dst), host.Bytes()))
	case overlapsAny(dst, src):
		r.convert(dst, r.copyOf(src, src.DType(), src.Shape(), nil))
	case to == from && to.Size() <= 4:
		convertVia[int32](r, r.words(dst), r.words(src))
	case to == from:
		convertVia[int64](r, r.words(dst), r.words(src))
	case !to.IsFloat() && !from.IsFloat():
		convertVia[int64](r, dst, src)
	case to == tensor.Float32 || from == tensor.Float32:
		convertVia[float32](r, r.parts(dst), r.parts(src))
	default:
		convertVia[float64](r, r.parts(dst), r.parts(src))
	}
}

func convertVia[T tensor.Working](r *run, dst, src *tensor.Tensor) {
	const leastSide = kernels.TileSide / 4 // with less, most of a tile would be idle
	s := planSweep(dst, src)
	to, from := s.Dst.Strides, s.In[0].Strides
	fast := slices.Index(from[:s.Rank], 1)
	if s.Rank > 3 || fast < 1 || to[0] != 1 || min(s.Shape[0], s.Shape[fast]) < leastSide {
		r.spread(&kernels.Convert[T]{Sweep: s}, s.Threads)
		return
	}
	k := &kernels.Transpose[T]{
		Dst: s.Dst.Array, Src: s.In[0].Array, Rows: s.Shape[0], Cols: s.Shape[fast],
		DstStride: to[fast], SrcStride: from[0], DstStep: to[3-fast], SrcStep: from[3-fast],
	}
	r.launch(k, dst.Len()/(k.Rows*k.Cols)*chunks(k.Rows, kernels.TileSide)*chunks(k.Cols, kernels.TileSide), kernels.TransposeThreads)
}
