package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/opkiln/opkiln/verify/cases"
)

// A caseOutline is all of a case but its values.
type caseOutline struct {
	Version  int               `json:"version"`
	Op       string            `json:"op"`
	Baseline string            `json:"baseline"`
	Inputs   []tensorOutline   `json:"inputs"`
	Outputs  []tensorOutline   `json:"outputs"`
	Params   map[string]string `json:"params"`
	Warnings []string          `json:"warnings,omitempty"`
}

type tensorOutline struct {
	ID       string   `json:"id"`
	DType    string   `json:"dtype"`
	Shape    []int    `json:"shape"`
	Strides  []int    `json:"strides,omitempty"`
	OnChip   string   `json:"onchip_dtype,omitempty"`
	Data     string   `json:"data,omitempty"`
	Criteria []string `json:"criteria,omitempty"`
}

func outline(c *cases.Case) *caseOutline {
	o := &caseOutline{Version: 1, Op: c.OpName(), Baseline: "ref", Params: map[string]string{}, Warnings: c.Warnings()}
	if c.StoredBaseline() {
		o.Baseline = "stored"
	}
	for _, t := range c.Inputs {
		o.Inputs = append(o.Inputs, outlineTensor(t))
	}
	for _, t := range c.Outputs {
		o.Outputs = append(o.Outputs, outlineTensor(t))
	}
	thresholds, err := c.Thresholds(false)
	if err != nil {
		o.Warnings = append(o.Warnings, err.Error())
	}
	for i, limits := range thresholds.Outputs {
		for _, limit := range limits {
			text := fmt.Sprintf("%v <= %g", limit.Criterion, limit.Real)
			if limit.Imag != limit.Real {
				text += fmt.Sprintf(" (imag %g)", limit.Imag)
			}
			o.Outputs[i].Criteria = append(o.Outputs[i].Criteria, text)
		}
	}
	for field, value := range c.Node.ProtoReflect().Range {
		if name := string(field.Name()); strings.HasSuffix(name, "_param") && name != "test_param" {
			o.Params[name] = fieldsOf(value.Message())
		}
	}
	return o
}

func outlineTensor(t *cases.Tensor) tensorOutline {
	o := tensorOutline{ID: t.ID, DType: t.DType.String(), Shape: append([]int{}, t.Shape...), Strides: t.Strides}
	if onChip := t.Message.GetOnchipDtype(); t.Message.OnchipDtype != nil && onChip != t.Message.GetDtype() && cases.DType(onChip).Size() > 0 {
		o.OnChip = cases.DType(onChip).String()
	}
	switch {
	case t.Null:
		o.DType = "null"
	case t.Origin == cases.FromValues:
		o.Data = "stored"
	case t.Origin == cases.FromFile:
		o.Data = "file " + t.Message.GetPath()
	case t.Origin == cases.FromRandom:
		o.Data = "random " + fieldsOf(t.Message.GetRandomData().ProtoReflect())
	}
	return o
}

// fieldsOf prints the fields that are set in a flat message on one line, in the order of the schema.
func fieldsOf(m protoreflect.Message) string {
	var words []string
	for i, fields := 0, m.Descriptor().Fields(); i < fields.Len(); i++ {
		if f := fields.Get(i); m.Has(f) {
			words = append(words, fmt.Sprintf("%s=%v", f.Name(), plain(f, m.Get(f))))
		}
	}
	return strings.Join(words, " ")
}

func plain(f protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch v := value.Interface().(type) {
	case protoreflect.List:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(f, v.Get(i))
		}
		return items
	case protoreflect.Message:
		return "{" + fieldsOf(v) + "}"
	case protoreflect.EnumNumber:
		if named := f.Enum().Values().ByNumber(v); named != nil {
			return named.Name()
		}
	}
	return value.Interface()
}

func (o *caseOutline) print(w io.Writer) error {
	rows := [][]string{{"op", o.Op}, {"baseline", o.Baseline}}
	for i, t := range o.Inputs {
		rows = append(rows, []string{fmt.Sprintf("input[%d]", i), t.String()})
	}
	for i, t := range o.Outputs {
		rows = append(rows, []string{fmt.Sprintf("output[%d]", i), t.String()})
	}
	for _, name := range slices.Sorted(maps.Keys(o.Params)) {
		rows = append(rows, []string{name, o.Params[name]})
	}
	for _, warning := range o.Warnings {
		rows = append(rows, []string{"warning", warning})
	}
	_, err := io.WriteString(w, table("", rows))
	return err
}

func (t tensorOutline) String() string {
	facts := []string{fmt.Sprintf("%q %s%v", t.ID, t.DType, t.Shape)}
	if t.Strides != nil {
		facts = append(facts, fmt.Sprint("strides ", t.Strides))
	}
	if t.OnChip != "" {
		facts = append(facts, t.OnChip+" on chip")
	}
	if t.Data != "" {
		facts = append(facts, t.Data)
	}
	return strings.Join(append(facts, t.Criteria...), ", ")
}
