package sim

import (
	"math"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
)

func init() { simulate(add, ir.Add) }

func add(c *core) {
	dst, src0, src1 := c.tensor(0), c.tensor(1), c.tensor(2)
	bytes := c.within("count", c.int(3), 0, math.MaxInt32) * dst.elem.Size()
	if bytes == 0 {
		return
	}
	all := run(0, bytes)
	x, y, z := c.read(src0, all), c.read(src1, all), c.write(dst, all)[:bytes]
	c.checkDenseOverlap(dst, src0, bytes)
	c.checkDenseOverlap(dst, src1, bytes)
	switch dst.elem {
	case tensor.Float32:
		apply(simd.Best.F32.Map[simd.Add], z, x, y)
	case tensor.Float16:
		addHalves(z, x, y)
	case tensor.Int16:
		addIntegers[int16](z, x, y)
	default:
		addIntegers[int32](z, x, y)
	}
	c.spend(vectorCycles(bytes, repeatBytes))
}

// checkDenseOverlap allows a source that is dst itself, or of which no repeat reads what it or an earlier one writes.
func (c *core) checkDenseOverlap(dst, src view, bytes int) {
	if ahead := dst.addr - src.addr; ahead != 0 && ahead < bytes && -ahead < min(bytes, repeatBytes) {
		c.warn(Overlap, nil, "writes %v over a part of %v; they must be the same or apart", dst, src)
	}
}

// unscaled makes simd.Add a plain sum.
var unscaled = [3]float32{1, 1}

func apply[S any](kernel simd.Map[S, float32], z, x, y []byte) {
	kernel(memory.Cast[S](z), memory.Cast[S](x), memory.Cast[S](y), nil, &unscaled)
}

func addHalves(z, x, y []byte) {
	var a, b [1024]float32
	for at := 0; at < len(z); at += 2 * len(a) {
		n := min(len(a), (len(z)-at)/2)
		simd.Best.F16.Widen(a[:n], memory.Cast[uint16](x[at:]))
		simd.Best.F16.Widen(b[:n], memory.Cast[uint16](y[at:]))
		simd.Best.F32.Map[simd.Add](a[:n], a[:n], b[:n], nil, &unscaled)
		simd.Best.F16.Narrow(memory.Cast[uint16](z[at:])[:n], a[:n])
	}
}

func addIntegers[N int16 | int32](z, x, y []byte) {
	sum, a, b := memory.Cast[N](z), memory.Cast[N](x), memory.Cast[N](y)
	for i := range sum {
		sum[i] = a[i] + b[i]
	}
}
