// Package claims joins registries to opkiln's own operators: it makes a test case of each row that a registry
// claims, and a registry of what the catalog claims.
package claims

import (
	"strings"

	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/verify/catalog"
)

// Catalog describes opkiln's operators as entries for the CPU. Their rows are the dtypes and layouts that their
// generators draw, so each is one that tests cover.
func Catalog() (*opinfo.Registry, error) {
	r := &opinfo.Registry{Path: "catalog"}
	ops := catalog.All()
	rows := make([][]opinfo.Row, len(ops))
	_ = work.For(nil, len(ops), func(i int) { // fails only on cancellation
		for _, dtype := range ops[i].DTypes {
			rows[i] = append(rows[i], rowsOf(ops[i], dtype)...)
		}
	})
	for i, op := range ops {
		b := opinfo.New(op.Name, opinfo.CPU)
		for _, o := range op.Inputs {
			b.Input(o.Name, paramType(o))
		}
		for _, o := range op.Outputs {
			b.Output(o.Name, paramType(o))
		}
		b.With(func(e *opinfo.Entry) { e.Attrs = attrsOf(op) })
		for _, row := range rows[i] {
			b.Row(row...)
		}
		if err := r.Register(b); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func paramType(o catalog.Operand) opinfo.ParamType {
	switch {
	case o.Repeated:
		return opinfo.Dynamic
	case o.Optional:
		return opinfo.Optional
	}
	return opinfo.Required
}

func attrsOf(op *catalog.Op) (attrs []opinfo.Attr) {
	for _, field := range op.Describe().Fields {
		kind, repeated := strings.CutPrefix(field.Type, "repeated ")
		switch {
		case kind == "message":
			continue
		case strings.Contains(kind, "int"):
			kind = "int"
		case kind == "double":
			kind = "float"
		case kind != "float" && kind != "bool":
			kind = "str"
		}
		if repeated {
			kind = "list" + strings.ToUpper(kind[:1]) + kind[1:]
		}
		a := opinfo.Attr{Name: field.Name, Type: kind, ParamType: opinfo.Optional, Value: strings.Join(field.Values, ",")}
		if field.Default != "" {
			a.Default = &field.Default
		}
		attrs = append(attrs, a)
	}
	return attrs
}
