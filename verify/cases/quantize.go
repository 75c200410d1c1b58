package cases

import (
	"fmt"
	"math"
	"sync"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// codeBits returns the width of a type that can hold fixed-point codes, and 0 for any other.
func codeBits(d tensor.DType) int {
	switch d {
	case tensor.Int8, tensor.Int16:
		return 8 * d.Size()
	case tensor.Int31:
		return 31
	default:
		return 0
	}
}

// formatOf returns the fixed-point format that goes with data, which was not drawn as codes.
func (t *Tensor) formatOf(cx *compute.Context, data []byte, mode numfmt.FixedMode) (numfmt.Fixed, error) {
	if bits := codeBits(t.DType); bits > 0 {
		if mode == numfmt.FitNone && t.DType != tensor.Int31 {
			return t.fit(mode, bits, &extremes{}), nil
		}
		return t.statedFormat(bits)
	}
	bits := codeBits(t.OnChip)
	switch {
	case mode == numfmt.FitNone || bits == 0:
		return numfmt.Fixed{}, nil
	case !t.DType.IsFloat() || t.DType == tensor.Float64:
		return numfmt.Fixed{}, fmt.Errorf("onchip_dtype %s needs half, bfloat16 or float data, got %s", t.OnChip, t.DType)
	case t.Message.Position != nil && t.Origin != FromRandom:
		return t.statedFormat(bits)
	}
	var seen extremes
	const chunk = 2048
	err := work.Ranges(cx, t.Span, chunk, func(lo, hi int) {
		frame := work.Frame(cx)
		defer frame.Close()
		values := scratch.Take[float64](&frame, hi-lo)
		tensor.Decode(values, t.DType, data[lo*t.DType.Size():])
		seen.add(values)
	})
	return t.fit(mode, bits, &seen), err
}

// statedFormat returns the parameters in the file. The schema's defaults are never meant.
func (t *Tensor) statedFormat(bits int) (numfmt.Fixed, error) {
	m := t.Message
	f := numfmt.Fixed{Bits: bits, Position: int(valueOr(m.Position, 0)), Scale: valueOr(m.Scale, 1), Offset: int(valueOr(m.Offset, 0)), Tie: t.owner.Tie()}
	if scale := float64(f.Scale); scale == 0 || math.IsNaN(scale) || math.IsInf(scale, 0) {
		return f, fmt.Errorf("scale is %v, expected a finite number other than 0", scale)
	}
	return f, nil
}

func valueOr[T any](p *T, absent T) T {
	if p == nil {
		return absent
	}
	return *p
}

// fit derives a format from data.
func (t *Tensor) fit(mode numfmt.FixedMode, bits int, data *extremes) numfmt.Fixed {
	if bits == 31 { // such codes have a position whatever the mode, and nothing else
		mode = numfmt.FitPosition
	}
	f := numfmt.FitFixed(mode, bits, data.lo, data.hi)
	if f.Tie = t.owner.Tie(); bits == 31 {
		f.Position, f.Tie = max(f.Position, -127), numfmt.TieAwayFromZero
	}
	return f
}

// drawCodes draws real values and quantises them. It draws twice rather than hold them all.
func (t *Tensor) drawCodes(cx *compute.Context, dst []byte, mode numfmt.FixedMode) (numfmt.Fixed, error) {
	isInt31 := t.DType == tensor.Int31
	draw := func(use func(first int, values []float64)) error {
		return t.draw(cx, func(first int, values []float64) {
			if isInt31 || t.Message.GetRandomData().GetConvertDtype() {
				apply(values, math.Floor)
			}
			use(first, values)
		})
	}
	var seen extremes
	if mode != numfmt.FitNone || isInt31 {
		if err := draw(func(_ int, values []float64) { seen.add(values) }); err != nil {
			return numfmt.Fixed{}, err
		}
	}
	f := t.fit(mode, codeBits(t.DType), &seen)
	return f, draw(func(first int, values []float64) {
		for i, v := range values {
			values[i] = f.Quantize(v)
		}
		if !isInt31 {
			tensor.Encode(dst[first*t.DType.Size():], t.DType, values)
			return
		}
		planes := memory.Cast[int16](dst)
		for i, code := range values {
			planes[first+i], planes[t.Span+first+i] = int16(int32(code)%(1<<15)), int16(int32(code)/(1<<15))
		}
	})
}

// extremes gathers the range of some values and zero, from many goroutines. It ignores NaN.
type extremes struct {
	mu     sync.Mutex
	lo, hi float64
}

func (e *extremes) add(values []float64) {
	var lo, hi float64
	for _, v := range values {
		if v < lo {
			lo = v
		}
		if v > hi {
			hi = v
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lo, e.hi = min(e.lo, lo), max(e.hi, hi)
}
