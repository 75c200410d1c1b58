package array

import (
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A ScatterMode says how an update u changes its target y.
type ScatterMode int

// The modes of ScatterND.
const (
	ScatterAdd      ScatterMode = iota // y += u
	ScatterSubtract                    // y −= u
	ScatterMultiply                    // y ·= u
	ScatterReplace                     // y = u, bit for bit
)

// ScatterParams are the parameters of ScatterND.
type ScatterParams struct {
	Mode  ScatterMode
	Shape []int          // of the result
	Start *tensor.Tensor // what the result is before the updates; nil means zeros. It may be dst.
}

var scatterTypes = call.FloatsAnd(tensor.Int32, tensor.Int64)

// ScatterND applies updates[b] to dst[indices[b]], for each b in row-major order. indices has
// shape B + [K] and 32 or 64 bits; updates has shape B + Shape[K:], and is float, int32 or int64.
// A tuple with an index that is negative or too large is skipped. Halves are rounded once, and integers wrap.
func ScatterND(cx *compute.Context, dst, indices, updates *tensor.Tensor, p ScatterParams) (*tensor.Tensor, error) {
	c := call.Begin(cx, "array.ScatterND")
	defer c.Close()
	call.Require(&c, p.Mode >= ScatterAdd && p.Mode <= ScatterReplace, "Mode", "a known mode", p.Mode)
	call.Require(&c, !slices.Contains(p.Shape, call.Any), "Shape", "no negative dimension", p.Shape)
	c.Input("indices", indices, tensor.Int32, tensor.Int64, tensor.Uint32, tensor.Uint64)
	if c.Input("updates", updates, scatterTypes...); c.Failed() {
		return c.Result(nil)
	}
	batch, k := splitTuples(&c, indices.Shape(), len(p.Shape))
	var shape [2 * tensor.MaxRank]int
	c.Shape("updates", updates, append(append(shape[:0], batch...), p.Shape[k:]...)...)
	if p.Start != nil {
		c.Like("Start", p.Start, updates)
		c.Shape("Start", p.Start, p.Shape...)
	}
	if dst = output(&c, "dst", dst, updates.DType(), p.Shape...); c.Failed() || dst.Len() == 0 {
		return c.Result(dst)
	}
	var strides strided.Dims
	strided.RowMajor(strides[:], p.Shape[:k])
	rows, _ := locateTuples(&c, indices, p.Shape[:k], strides, false)
	y := call.StagingBytes(&c, dst, updates)
	if start := p.Start; start != nil && (!start.IsContiguous() || memory.Address(start.Bytes()) != memory.Address(y)) {
		c.Move(p.Shape, strided.Dense(y, dst.DType().Size(), p.Shape), source(&c, start, dst))
	}
	s := &scattering{mode: p.Mode, dtype: dst.DType(), y: y, zeros: p.Start == nil, run: strided.Count(p.Shape[k:]), targets: rows}
	s.apply(&c, updates)
	call.FlushBytes(&c, dst, y)
	return c.Result(dst)
}
