package mlir

import (
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/lazy"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// lastInDialect is the last member of MatmulConfig that the dialect has, there as batch_out_mode.
const lastInDialect = "bmmOutMode"

var wordStart = lazy.Regexp(`([a-z])([A-Z])|([A-Z0-9])([A-Z][a-z])`)

// matmulType returns the type of a Matmul, or "" if the dialect cannot express its config.
func (p *printer) matmulType(t ir.Type) string {
	config := t.Params[len(t.Params)-1]
	if config.Type.Name != "MatmulConfig" || p.hasMatmul { // pyasc gives each one's config the same name
		return ""
	}
	var params, members []string
	for _, param := range t.Params[:len(t.Params)-1] {
		if param.Type.Name == "TPosition" {
			params = append(params, p.keyword(param))
		} else {
			params = append(params, p.attribute(param))
		}
	}
	last := config.Type.FieldIndex(lastInDialect)
	for i, f := range config.Type.Fields {
		v := &ir.Value{Type: f.Type, Bits: f.Default}
		if given := config.Def.Args[i]; given != nil {
			v.Bits = given.Bits
		}
		if v.Type.IsInteger() {
			v.Type = ir.ScalarOf(tensor.Int32)
		}
		switch {
		case i < last:
			members = append(members, snakeCase(f.Name)+" = "+p.attribute(v))
		case i == last:
			members = append(members, "batch_out_mode = "+p.attribute(v))
		case v.Bits != f.Default:
			return ""
		}
	}
	p.hasMatmul = true
	return "!ascendc.matmul<" + strings.Join(params, ", ") + ", <" + strings.Join(members, ", ") + ">>"
}

// snakeCase goes over the name twice, because a word of one letter is part of two matches.
func snakeCase(name string) string {
	for range 2 {
		name = wordStart().ReplaceAllString(name, "${1}${3}_${2}${4}")
	}
	return strings.ToLower(name)
}
