package ascend

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/opkiln/opkiln/ascend/internal/lazy"
	"github.com/opkiln/opkiln/ascend/ir"
)

// A Builder records one kernel. It is the first parameter of the kernel's function.
type Builder struct{ recorder *ir.Builder }

// at returns the recorder, set to the line that called into this package.
func (k *Builder) at() *ir.Builder {
	if k == nil || k.recorder == nil {
		panic(&ir.Error{Pos: caller(), Err: errors.New("a scalar, tensor, queue or buffer is used that was never set")})
	}
	k.recorder.Pos = caller()
	return k.recorder
}

// fail ends the trace with an error at the user's line.
func fail(format string, args ...any) {
	panic(&ir.Error{Pos: caller(), Err: fmt.Errorf(format, args...)})
}

// ownFolders are those whose code lies between the user's and this package's, or calls back into it.
var ownFolders = sync.OnceValue(func() []string {
	var stack [2]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(0, stack[:])])
	inRuntime, _ := frames.Next()
	here, _ := frames.Next()
	std, own := path.Dir(path.Dir(inRuntime.File)), path.Dir(here.File)
	return []string{own, own + "/ir", own + "/simtest", path.Join(std, "slices"), path.Join(std, "reflect")}
})

// caller goes by files, because inlining gives this package's closures the names of the user's functions.
func caller() ir.Pos {
	var stack [32]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(2, stack[:])])
	for {
		frame, more := frames.Next()
		if !slices.Contains(ownFolders(), path.Dir(frame.File)) || strings.HasSuffix(frame.File, "_test.go") || !more {
			return ir.Pos{File: frame.File, Line: frame.Line}
		}
	}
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
	h.k.at()
	h.v.Name = checkName(name)
}
