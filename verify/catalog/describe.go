package catalog

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// A Description is what people and programs are told about an operator.
type Description struct {
	Name     string    `json:"name"`
	Family   string    `json:"family"`
	Summary  string    `json:"summary"`
	Contract string    `json:"contract"`
	Inputs   []Operand `json:"inputs"`
	Outputs  []Operand `json:"outputs"`
	DTypes   []string  `json:"dtypes"`
	Params   string    `json:"params,omitempty"`
	Fields   []Param   `json:"fields,omitempty"`
	Criteria []string  `json:"default_criteria"`
}

// Describe returns the operator's Description.
func (op *Op) Describe() Description {
	d := Description{
		Name: op.Name, Family: op.Family, Summary: op.Summary, Contract: op.Contract,
		Inputs: op.Inputs, Outputs: op.Outputs, Params: op.Params, Fields: op.fields(),
	}
	for _, dtype := range op.DTypes {
		d.DTypes = append(d.DTypes, dtype.String())
	}
	for _, c := range op.defaultCriteria() {
		d.Criteria = append(d.Criteria, fmt.Sprintf("%v <= %g", c.Formula, c.Threshold))
	}
	return d
}

// signature lists operands in one line, as in "a, b, [c]".
func signature(operands []Operand) string {
	names := make([]string, len(operands))
	for i, o := range operands {
		names[i] = o.Label()
	}
	return strings.Join(names, ", ")
}

// Label returns the operand's name, in brackets if it is optional and with dots if it repeats.
func (o Operand) Label() string {
	switch {
	case o.Optional:
		return "[" + o.Name + "]"
	case o.Repeated:
		return o.Name + "..."
	}
	return o.Name
}

// A Param is one field of an operator's parameter message.
type Param struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Default string   `json:"default,omitempty"`
	Values  []string `json:"values,omitempty"` // of an enum
}

// fields describes the operator's parameters, as the schema declares them.
func (op *Op) fields() (params []Param) {
	if op.Params == "" {
		return nil
	}
	fields := op.paramsField().Message().Fields()
	for i := range fields.Len() {
		f := fields.Get(i)
		p := Param{Name: string(f.Name()), Type: f.Kind().String()}
		switch {
		case f.IsList():
			p.Type = "repeated " + p.Type
		case f.HasDefault() && f.Enum() != nil:
			p.Default = string(f.DefaultEnumValue().Name())
		case f.HasDefault():
			p.Default = fmt.Sprint(f.Default().Interface())
		}
		for k := 0; f.Enum() != nil && k < f.Enum().Values().Len(); k++ {
			p.Values = append(p.Values, string(f.Enum().Values().Get(k).Name()))
		}
		params = append(params, p)
	}
	return params
}

// ParamsOf returns the operator's parameter message in n, which it adds if need be, or nil if there is none.
func (op *Op) ParamsOf(n *schema.Node) protoreflect.Message {
	if op.Params == "" {
		return nil
	}
	return n.ProtoReflect().Mutable(op.paramsField()).Message()
}

func (op *Op) paramsField() protoreflect.FieldDescriptor {
	// As in a text case, brackets mark an extension.
	if extension, err := protoregistry.GlobalTypes.FindExtensionByName(protoreflect.FullName(strings.Trim(op.Params, "[]"))); err == nil {
		return extension.TypeDescriptor()
	}
	return new(schema.Node).ProtoReflect().Descriptor().Fields().ByTextName(op.Params)
}
