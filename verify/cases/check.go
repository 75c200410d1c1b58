package cases

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// checkFields gives missing required fields their defaults and warns of unknown ones, in m and all
// below it. prefix is the way to m, as in "input[0].".
func (c *Case) checkFields(m protoreflect.Message, prefix string) error {
	if t, ok := m.Interface().(*schema.Tensor); ok && isNull(t) {
		return nil
	}
	c.warnOfUnknownFields(m, prefix)
	required := m.Descriptor().RequiredNumbers()
	for i := range required.Len() {
		f := m.Descriptor().Fields().ByNumber(required.Get(i))
		if m.Has(f) {
			continue
		}
		if !f.HasDefault() {
			return fmt.Errorf("%s%s is required", prefix, f.Name())
		}
		m.Set(f, f.Default())
		c.warnf("%s%s is missing; using %s", prefix, f.Name(), appendScalar(nil, f, f.Default()))
	}
	for _, f := range populated(m) {
		if f.Message() == nil {
			continue
		}
		for i, v := range elements(m, f) {
			name := prefix + f.TextName()
			if f.IsList() {
				name = fmt.Sprintf("%s[%d]", name, i)
			}
			if err := c.checkFields(v.Message(), name+"."); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Case) warnOfUnknownFields(m protoreflect.Message, prefix string) {
	for rest := m.GetUnknown(); len(rest) > 0; {
		number, wireType, n := protowire.ConsumeField(rest)
		if n < 0 {
			return
		}
		rest = rest[n:]
		if f := m.Descriptor().Fields().ByNumber(number); f != nil && f.Name() == "lower_bound_double" && wireType == protowire.Fixed32Type {
			c.warnf("%s%s has 4 bytes: this file is in the schema of 2022, whose enums differ; convert it to text with the tools that wrote it", prefix, f.Name())
		} else {
			c.warnf("field %s%d is not in the schema: .pb output keeps it, text has it only as a comment", prefix, number)
		}
	}
}
