package runner

import (
	"bytes"
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/diagnose"
	"github.com/opkiln/opkiln/verify/judge"
)

// A narrowing is what a matrix unit does to its operands.
type narrowing struct {
	words string
	bits  int
	round func(float64) float64
}

var narrowings = []narrowing{
	{"rounded to the 11 bits of TF32 or float16", 11, math.RoundToEven},
	{"cut to the 11 bits of TF32", 11, math.Trunc},
	{"rounded to the 8 bits of bfloat16", 8, math.RoundToEven},
	{"rounded to the 24 bits of float32", 24, math.RoundToEven},
}

const (
	maxNarrowError = 0.05    // no narrowing explains a larger DIFF1
	maxNarrowFLOPs = 1 << 32 // the reference runs several times
	narrowGain     = 256     // how many times nearer the result must come
)

// narrowInputs tells if the first output is what the reference gives once the inputs have lost their last bits.
func (t *trial) narrowInputs(l *launch, results []*tensor.Tensor) *Finding {
	first := t.result.Outputs[0]
	wide := slices.DeleteFunc(slices.Clone(t.inputs), func(in *buffer) bool {
		return in == nil || !in.DType().Part().IsFloat() || in.DType().Part().Size() < 4
	})
	if first.Reason != judge.OverThreshold || len(wide) == 0 || t.op.FLOPs(l.call) > maxNarrowFLOPs ||
		slices.ContainsFunc(wide, func(in *buffer) bool { return in.Span() > maxExperiment }) {
		return nil
	}
	distance := func() float64 {
		expected, err := t.reference()
		if err != nil {
			return math.NaN()
		}
		v, err := judge.Compare(t.cx, expected[first.Position], results[first.Position], judge.Within(0, judge.Diff1), judge.Options{})
		if err != nil || len(v.Measures) == 0 {
			return math.NaN()
		}
		return v.Measures[0].Error
	}
	before := distance()
	if !(before <= maxNarrowError) {
		return nil
	}
	// A product's operands are narrowed, and not what is added to it.
	for _, count := range slices.Compact([]int{len(wide), min(len(wide), 2)}) {
		for _, n := range narrowings {
			changed, restore := t.narrow(wide[:count], n)
			after := before
			if changed {
				after = distance()
			}
			restore()
			if after*narrowGain < before {
				return findingf(diagnose.LowPrecision, "%v: it was computed in lower precision: with inputs %s, the reference is off by %.2g in DIFF1, and not %.2g",
					l.outputs[first.Position].source, n.words, after, before)
			}
		}
	}
	return nil
}

// narrow rounds the values of buffers, until restore is called.
func (t *trial) narrow(buffers []*buffer, n narrowing) (changed bool, restore func()) {
	const chunk = 4096
	originals := make([][]byte, len(buffers))
	for i, b := range buffers {
		data, size := b.Bytes(), b.DType().Part().Size()
		originals[i] = bytes.Clone(data)
		_ = work.Ranges(t.cx, len(data)/size, chunk, func(lo, hi int) { // once cancelled, the reference fails too
			frame := work.Frame(t.cx)
			defer frame.Close()
			values := scratch.Take[float64](&frame, hi-lo)
			tensor.Decode(values, b.DType(), data[lo*size:])
			for k, v := range values {
				values[k] = diagnose.KeepBits(v, n.bits, n.round)
			}
			tensor.Encode(data[lo*size:], b.DType(), values)
		})
		changed = changed || !bytes.Equal(data, originals[i])
	}
	return changed, func() {
		for i, b := range slices.Backward(buffers) { // two inputs may be one buffer
			copy(b.Bytes(), originals[i])
		}
	}
}
