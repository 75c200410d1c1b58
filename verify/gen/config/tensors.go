package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// A source says where an input's values come from, beyond its random_data.
type source struct {
	file              string
	store, nans, infs flag
	random            *draft.Rand
}

func (c *Config) readTensors(e *Entry, index int, inputs, outputs []object) error {
	var shared object
	if err := c.top.get(fields{"tensor_params": &shared}); err != nil {
		return err
	}
	shared = merged(shared, c.top.only("data_type", "random_distribution", "require_value", "contain_nan", "contain_inf"))
	var common []int // the shape to which the inputs broadcast
	elementwise := c.Op.Family == "pointwise"
	for i, own := range inputs {
		o := merged(shared, own)
		s := &source{store: true, random: draft.NewRand(c.seed, fmt.Sprint(index, " ", i))}
		m, shape, err := describeTensor(o, "input", i)
		if err == nil {
			err = s.read(o, m)
		}
		if err != nil {
			return fmt.Errorf("inputs[%d]: %w", i, err)
		}
		e.Node.Input, e.inputs = append(e.Node.Input, m), append(e.inputs, s)
		if elementwise {
			common, elementwise = tensor.BroadcastShape(nil, common, shape)
		}
	}
	for i, own := range outputs {
		o := merged(shared, own)
		if o["shape"] == nil && elementwise {
			o["shape"] = encoded(common)
		}
		m, _, err := describeTensor(o, "output", i)
		if err != nil {
			return fmt.Errorf("outputs[%d]: %w", i, err)
		}
		e.Node.Output = append(e.Node.Output, m)
	}
	return nil
}

func describeTensor(o object, role string, position int) (_ *schema.Tensor, shape []int, _ error) {
	var strides []int
	var lists object
	var dtypes, onChips []string
	if err := cmp.Or(o.get(fields{"data_type": &lists}), lists.get(fields{role + "_dtype": &dtypes, role + "_onchip_dtype": &onChips})); err != nil {
		return nil, nil, err
	}
	name, layout, dtype, onChip := fmt.Sprint(role, position+1), "array", at(dtypes, position), at(onChips, position)
	if err := o.get(fields{"name": &name, "shape": &shape, "strides": &strides, "dtype": &dtype, "onchip_dtype": &onChip, "layout": &layout}); err != nil {
		return nil, nil, err
	}
	if o["shape"] == nil {
		return nil, nil, errors.New("shape is missing")
	}
	if dtype == unset {
		return nil, nil, errors.New("dtype is missing")
	}
	m := &schema.Tensor{Id: &name, Shape: cases.ShapeOf(shape, strides)}
	tag, errLayout := named[schema.TensorLayout]("layout", "LAYOUT_", layout)
	stored, errDType := dataType("dtype", dtype)
	computed, errOnChip := dataType("onchip_dtype", onChip)
	if m.Layout, m.Dtype = &tag, &stored; computed != schema.DataType_DTYPE_UNSET {
		m.OnchipDtype = &computed
	}
	_, _, errShape := tensor.Extent(cases.DType(stored), shape, strides)
	return m, shape, cmp.Or(errLayout, errDType, errOnChip, errShape)
}

const unset = "unset"

func at(names []string, i int) string {
	if i < len(names) {
		return names[i]
	}
	return unset
}

// dataType takes NumPy's names and the schema's.
func dataType(key, name string) (schema.DataType, error) {
	if dtype, err := cases.ParseDType(name); err == nil {
		return cases.DataType(dtype), nil
	}
	return named[schema.DataType](key, "DTYPE_", name)
}

// read notes the source of an input, and gives m its random_data.
func (s *source) read(o object, m *schema.Tensor) error {
	rule := object{"uniform": encoded([]int{-1, 1})}
	err := o.get(fields{"file_name": &s.file, "require_value": &s.store, "contain_nan": &s.nans, "contain_inf": &s.infs, "random_distribution": &rule})
	if err != nil || s.file != "" {
		return err
	}
	const expected = "random_distribution is %s, expected one of uniform, gaussian, sample and binomial, with two numbers"
	var p []float64
	kind := strings.Join(sortedKeys(rule), ",")
	if rule.get(fields{kind: &p}) != nil || len(p) != 2 {
		return fmt.Errorf(expected, excerpt(o["random_distribution"]))
	}
	// The stream of a small seed starts next to the lower bound, so the seed is any.
	m.RandomData = &schema.RandomData{Seed: new(int32(s.random.Int(1, math.MaxInt32-1))), ConvertDtype: new(true)}
	switch r := m.RandomData; kind {
	case "gaussian":
		if cases.DType(m.GetDtype()).IsComplex() {
			p[1] /= math.Sqrt2
		}
		r.MuDouble, r.SigmaDouble = &p[0], &p[1]
	case "uniform", "sample", "binomial":
		r.LowerBoundDouble, r.UpperBoundDouble = &p[0], &p[1]
	default:
		return fmt.Errorf(expected, excerpt(o["random_distribution"]))
	}
	m.RandomData.Distribution = new(schema.RandomDistribution(schema.RandomDistribution_value[strings.ToUpper(kind)]))
	return nil
}
