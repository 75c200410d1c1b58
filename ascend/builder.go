package ascend

import (
	"fmt"

	"github.com/opkiln/opkiln/ascend/internal/lazy"
	"github.com/opkiln/opkiln/ascend/ir"
)

// A Builder records one kernel. It is the first parameter of the kernel's function.
type Builder struct{ recorder *ir.Builder }

// at returns the recorder, set to the line that called into this package.
func (k *Builder) at() *ir.Builder {
	k.mustExist()
	k.recorder.Pos = caller()
	return k.recorder
}

func (k *Builder) mustExist() {
	if k == nil || k.recorder == nil {
		fail("a scalar, tensor, queue or buffer is used that was never set")
	}
}

// fail ends the trace with an error at the user's line.
func fail(format string, args ...any) {
	panic(&ir.Error{Pos: caller(), Err: fmt.Errorf(format, args...)})
}

// A handle is what each symbolic type holds.
type handle struct {
	k *Builder
	v *ir.Value
}

type symbolic interface{ traced() handle }

func (h handle) traced() handle { return h }

// use returns h's value; for a variable, the present one.
func (h handle) use() *ir.Value {
	if h.v == nil || h.v.IsVariable() {
		return h.k.at().Load(h.v)
	}
	return h.v
}

var identifier = lazy.Regexp(`^[A-Za-z][A-Za-z0-9_]*$`)

func checkName(name string) string {
	if !identifier().MatchString(name) {
		fail("the name %q must be a letter followed by letters, digits and underscores", name)
	}
	return name
}

func (h handle) name(name string) {
	h.k.mustExist()
	h.v.Name = checkName(name)
}
