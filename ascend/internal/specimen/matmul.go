package specimen

import (
	"strings"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// matmul declares a Matmul of halves in GM. Few arbitrary template arguments would be valid together.
func (m *maker) matmul(call *ir.Call) *ir.Value {
	layout := pick(m.Rand, []api.LayoutMode{api.LayoutNone, api.LayoutBSNGD, api.LayoutNormal})
	inCO1 := map[string]*ir.Value{
		"posC": ir.Enumerator(api.CO1), "formatC": ir.Enumerator(api.CubeNZ),
		"elemC": ir.TypeArgument(tensor.Float32), "elemBias": ir.TypeArgument(tensor.Float32),
	}
	args := make([]*ir.Value, len(call.Operands))
	for i, o := range call.Operands {
		t := o.ValueType(tensor.Float16)
		args[i] = &ir.Value{Type: t}
		switch {
		case m.goal == ir.IterateInto && inCO1[o.Name] != nil:
			args[i] = inCO1[o.Name]
		case t.Name == "LayoutMode":
			args[i] = ir.Enumerator(layout)
		case t.Kind == ir.StructKind:
			fields := make([]*ir.Value, len(t.Fields))
			for j, f := range t.Fields {
				switch strings.TrimPrefix(f.Name, "cfg.") {
				case "doNorm", "batchMode":
					fields[j] = &ir.Value{Type: f.Type, Bits: 1}
				case "isNBatch":
					fields[j] = ir.Constant(tensor.Bool, ir.Truth(layout != api.LayoutNone))
				}
			}
			args[i] = m.Construct(t, fields)
		}
	}
	return m.Invoke(call, tensor.Invalid, args...)
}
