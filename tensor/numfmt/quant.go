package numfmt

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
)

// blockBytes is the unit in which the vector unit addresses memory.
const blockBytes = 32

// CastDequant is Ascend C's call of that name for int16, with one word or Lanes of them. The
// results of each 16 values fill one half of a 32-byte block of dst, and the other half stays.
// A Requant from S16 gives the same results side by side, and Deq is the form for int32.
func CastDequant(dst []byte, src []int16, upperHalf bool, words ...ScaleWord) error {
	if len(words) != 1 && len(words) != Lanes {
		return fmt.Errorf("numfmt: CastDequant takes 1 or %d scale words, got %d", Lanes, len(words))
	}
	start := 0
	if upperHalf {
		start = Lanes
	}
	if last := len(src) - 1; last >= 0 && len(dst) <= start+last/Lanes*blockBytes+last%Lanes {
		return fmt.Errorf("numfmt: CastDequant: %d bytes are too few for %d results in half blocks", len(dst), len(src))
	}
	frame := scratch.Open(nil)
	defer frame.Close()
	results, q := scratch.Take[byte](&frame, len(src)), Requant{To: S8, From: S16, Words: words}
	if err := q.Apply(results, memory.Cast[byte](src)); err != nil {
		return err
	}
	for at := 0; at < len(src); at += Lanes {
		copy(dst[start+2*at:], results[at:min(at+Lanes, len(src))])
	}
	return nil
}

// AscendQuant sets dst to rint(x·scale + offset), saturated, for as many F16 or F32 values as both
// slices hold. As on the chip, the arguments, the product and the sum are each rounded to float16.
// scale and offset each hold one value, or one for each column.
func AscendQuant(dst []int8, src []byte, from Format, scale, offset []float32) error {
	if from != F16 && from != F32 {
		return fmt.Errorf("numfmt: AscendQuant takes float16 or float32, got %v", from)
	}
	if len(scale) == 0 || len(offset) == 0 {
		return fmt.Errorf("numfmt: AscendQuant needs a scale and an offset, got %d and %d", len(scale), len(offset))
	}
	frame := scratch.Open(nil)
	defer frame.Close()
	halves := scratch.Take[Float16](&frame, max(relay, len(scale), len(offset)))
	throughHalf := func(dst, src []float32) []float32 {
		Narrow(halves, src)
		Widen(dst, halves)
		return dst
	}
	scales := cycleFrom(throughHalf(scratch.Take[float32](&frame, len(scale)), scale), 0)
	offsets := cycleFrom(throughHalf(scratch.Take[float32](&frame, len(offset)), offset), 0)
	buffer := scratch.Take[float32](&frame, relay)
	for at, n := 0, min(len(dst), from.Count(len(src))); at < n; at += relay {
		x := buffer[:min(relay, n-at)]
		cast(memory.Cast[byte](x), F32, src[from.Size(at):], from, Rounding{})
		// float32 has bits enough that rounding through it equals float16 arithmetic.
		for i := range throughHalf(x, x) {
			x[i] *= scales.take()
		}
		for i := range throughHalf(x, x) {
			x[i] += offsets.take()
		}
		cast(memory.Cast[byte](dst[at:]), S8, memory.Cast[byte](throughHalf(x, x)), F32, Rounding{})
	}
	return nil
}

// DequantParams is the shape that AscendDequant works on: the first CalCount values of each of M rows of N.
type DequantParams struct{ M, N, CalCount int }

// Rows returns the shape that the mode makes of p, and the distance in values between rows of the
// result, which are padded to 32 bytes.
func (m DeQuantMode) Rows(p DequantParams, to Format) (shape DequantParams, stride int) {
	perBlock := to.Count(blockBytes)
	if m == DequantWithSingleRow && p.M == 1 && p.CalCount > 0 && p.N%p.CalCount == 0 && p.CalCount%perBlock == 0 {
		p = DequantParams{p.N / p.CalCount, p.CalCount, p.CalCount}
	}
	return p, (p.N + perBlock - 1) / perBlock * perBlock
}

// AscendDequant sets F16, BF16 or F32 results to float32(x)·scale, ties to even, in the rows that
// mode.Rows gives. It leaves the rest of each row as it is. scale holds one value, or one for each column.
func AscendDequant(dst []byte, to Format, src []int32, scale []float32, p DequantParams, mode DeQuantMode) error {
	switch {
	case to != F16 && to != BF16 && to != F32:
		return fmt.Errorf("numfmt: AscendDequant gives float16, bfloat16 or float32, not %v", to)
	case mode > DequantWithMultiRow:
		return fmt.Errorf("numfmt: AscendDequant has no mode %d", mode)
	case p.M < 1 || p.CalCount < 1 || p.CalCount > p.N || p.N%S32.Count(blockBytes) != 0:
		return fmt.Errorf("numfmt: AscendDequant needs M ≥ 1, 1 ≤ CalCount ≤ N, and N a multiple of 8; got %+v", p)
	case len(src)/p.N < p.M:
		return fmt.Errorf("numfmt: AscendDequant: the source has %d values, too few for %+v", len(src), p)
	case len(scale) != 1 && len(scale) < p.CalCount:
		return fmt.Errorf("numfmt: AscendDequant needs 1 or %d scales, got %d", p.CalCount, len(scale))
	}
	p, stride := mode.Rows(p, to)
	if need := to.Size((p.M-1)*stride + p.CalCount); len(dst) < need {
		return fmt.Errorf("numfmt: AscendDequant: the result takes %d bytes, got %d", need, len(dst))
	}
	frame := scratch.Open(nil)
	defer frame.Close()
	x := scratch.Take[float32](&frame, p.CalCount)
	for row := range p.M {
		cast(memory.Cast[byte](x), F32, memory.Cast[byte](src[row*p.N:]), S32, Rounding{})
		scales := cycleFrom(scale, 0)
		for i := range x {
			x[i] *= scales.take()
		}
		cast(dst[to.Size(row*stride):], to, memory.Cast[byte](x), F32, Rounding{})
	}
	return nil
}
