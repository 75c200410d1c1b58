package gen

import (
	"context"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/draft"
	"github.com/opkiln/opkiln/verify/judge"
)

// A study finds how far rounding can move the outputs of a case.
type study struct {
	op       *catalog.Op
	file     *cases.Case
	exact    []bool // by output; may be nil
	formulas []judge.Formula
	// watchesHalves tells that DIFF4 is among the formulas only for the outputs of half types.
	watchesHalves bool

	sizes []magnitude // of each output
	// sensitivity is what a change in the last bit of the inputs does to the reference,
	// and observed what working precision does.
	sensitivity, observed deviations
}

// deviations are the largest errors seen.
type deviations map[measure]float64

type measure struct {
	output    int
	formula   judge.Formula
	imaginary bool
}

// measure runs the reference, and if asked to observe, the library at working precision too.
func (s *study) measure(ctx context.Context, observe bool) error {
	inputs, expected, err := reference.Evaluate(ctx, s.file)
	if err != nil {
		return err
	}
	s.sensitivity, s.observed = deviations{}, deviations{}
	for _, t := range expected {
		s.sizes = append(s.sizes, magnitudeOf(t))
	}
	if err := s.shake(ctx, inputs); err != nil || !observe {
		return err
	}
	_, results, err := working.Evaluate(ctx, s.file)
	if err != nil {
		return err
	}
	return s.note(s.observed, expected, results)
}

// note adds the errors of results to those seen.
func (s *study) note(seen deviations, expected, results []*tensor.Tensor) error {
	// Each of these is cheap, and decides whether the case is fair.
	criteria := judge.Within(0, judge.Diff1, judge.Diff2, judge.Diff3Abs)
	if slices.Contains(s.formulas, judge.Diff3) {
		criteria = append(criteria, judge.Criterion{Formula: judge.Diff3})
	}
	for i, baseline := range expected {
		if baseline == nil {
			continue
		}
		verdict, err := judge.Compare(nil, baseline, results[i], criteria, judge.Options{})
		if err != nil {
			return err
		}
		for _, m := range verdict.Measures {
			key := measure{i, m.Formula, m.Imaginary}
			seen[key] = max(seen[key], m.Error)
		}
	}
	return nil
}

// shake runs the reference on inputs that are off by one place of the working precision. A kernel's own
// roundings act much like that, so this shows cancellation and near decisions without knowing the operator.
func (s *study) shake(ctx context.Context, inputs []*tensor.Tensor) error {
	const shakes = 3
	node := proto.CloneOf(s.file.Node)
	for _, m := range slices.Concat(node.Input, node.Output) {
		m.Dtype = cases.DataType(workingType(cases.DType(m.GetDtype()))).Enum()
	}
	wide, err := cases.New(s.file.Path, node, cases.Options{})
	if err != nil {
		return err
	}
	var still []*tensor.Tensor
	for round := range shakes + 1 {
		shaken := make([]*tensor.Tensor, len(inputs))
		for i, t := range inputs {
			if shaken[i], err = nudged(t, round); err != nil {
				return err
			}
		}
		c, err := wide.WithInputs(shaken)
		if err != nil {
			return err
		}
		_, outputs, err := reference.Evaluate(ctx, c)
		if err != nil {
			return err
		}
		if round == 0 {
			still = outputs
		} else if err := s.note(s.sensitivity, still, outputs); err != nil {
			return err
		}
	}
	return nil
}

// workingType returns the dtype in which kernels compute with data.
func workingType(d tensor.DType) tensor.DType {
	switch d {
	case tensor.Float16, tensor.BFloat16:
		return tensor.Float32
	case tensor.Complex32:
		return tensor.Complex64
	}
	return d
}

// nudged returns t in its working type. After round 0, its floats are moved up or down by one place.
func nudged(t *tensor.Tensor, round int) (*tensor.Tensor, error) {
	if t == nil || !t.DType().Part().IsFloat() {
		return t, nil
	}
	dtype := workingType(t.DType())
	flat, err := tensor.New(dtype.Part(), len(t.Bytes())/t.DType().Part().Size())
	if err != nil {
		return nil, err
	}
	if values := tensor.Data[float32](flat); dtype.Part() == tensor.Float32 {
		tensor.Decode(values, t.DType(), t.Bytes())
		nudge[uint32](values, round)
	} else {
		copy(flat.Bytes(), t.Bytes())
		nudge[uint64](tensor.Data[float64](flat), round)
	}
	return tensor.FromBytes(dtype, flat.Bytes(), t.Shape(), t.Strides())
}

// nudge leaves alone what generators mean exactly: round numbers, such as indices and poles, and ties,
// since equal values move alike. Bits is as wide as T.
func nudge[Bits uint32 | uint64, T float32 | float64](values []T, round int) {
	if round == 0 {
		return
	}
	multiplier, codes := draft.NewRand(uint64(round), "nudge").Uint64()|1, memory.Cast[Bits](values)
	for i, v := range values {
		if x := float64(v); math.Abs(16*x-math.Trunc(16*x)) > 0 {
			bits := math.Float64bits(x)
			down := (bits ^ bits>>32) * multiplier >> 63
			codes[i] += 1 - 2*Bits(down^bits>>63) // the next code lies further from zero
		}
	}
}

// A magnitude describes the finite values of a tensor that are not zero.
type magnitude struct{ largest, mean float64 }

func magnitudeOf(t *tensor.Tensor) (m magnitude) {
	if t == nil {
		return m
	}
	const block = 1024
	var sum, count float64
	values := make([]float64, block*t.DType().Size()/t.DType().Part().Size())
	for at := 0; at < t.Len(); at += block {
		for _, v := range values[:tensor.Read(values, t, at)] {
			if v = math.Abs(v); v > 0 && v <= math.MaxFloat64 {
				m.largest, sum, count = max(m.largest, v), sum+v, count+1
			}
		}
	}
	m.mean = sum / max(count, 1)
	return m
}
