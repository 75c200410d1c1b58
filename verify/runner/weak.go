package runner

import (
	"slices"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
)

func (t *trial) probesStrength() bool { return t.thorough && t.Judge.Mode == judge.Default }

// warnIfWeak names a wrong answer that would have passed too. It may overwrite the inputs.
func (t *trial) warnIfWeak(l *launch, strengths []judge.Strength) {
	judged := t.result.Outputs
	if len(judged) > 0 && !slices.ContainsFunc(judged, func(o Output) bool { return !strengths[o.Position].Blank }) {
		if t.dependsOnData() {
			t.result.warn("weak", "the baseline is all zeros, so a kernel that only clears its output passes")
		}
		return
	}
	for _, o := range judged {
		strength, source := strengths[o.Position], l.outputs[o.Position].source
		if strength.Accepted != "" {
			t.result.warn("weak", "%v: the criteria also accept %s", source, strength.Accepted)
			return
		}
	}
	if len(judged) == 1 { // or else the other outputs tell a kernel that only copies
		position := judged[0].Position
		if copies := strengths[position].Copies; len(copies) > 0 && t.departsFrom(copies[0], position) {
			t.result.warn("weak", "%v: the baseline equals input %d, so a kernel that only copies it passes", l.outputs[position].source, copies[0])
		}
	}
}

// dependsOnData reports whether other inputs of these shapes could give another result.
// A lone value is a parameter, as in a fill, and a sum over an empty input is always 0.
func (t *trial) dependsOnData() bool {
	has := func(size func(int) bool) bool {
		return slices.ContainsFunc(t.inputs, func(in *buffer) bool { return in != nil && size(in.Len()) })
	}
	return has(func(n int) bool { return n > 1 || !t.op.Exact }) && !has(func(n int) bool { return n == 0 })
}

// departsFrom reports whether an output stops being a copy of an input once that holds other values.
func (t *trial) departsFrom(input, output int) bool {
	in := t.inputs[input]
	if in.Span() > maxExperiment {
		return false
	}
	values := make([]float64, len(in.Bytes())/in.DType().Part().Size())
	for i := range values {
		values[i] = [...]float64{-7, 9, -0.25, 0.25}[i%4]
	}
	tensor.Encode(in.Bytes(), in.DType(), values)
	outputs, err := t.reference()
	if err != nil { // not values that the operator takes
		return false
	}
	verdict, err := judge.Compare(t.cx, in.Tensor, outputs[output], judge.Within(0, judge.Diff3Abs), t.Judge)
	return err == nil && !verdict.Passed()
}
