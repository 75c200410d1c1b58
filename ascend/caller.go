package ascend

import (
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/opkiln/opkiln/ascend/ir"
)

// caller returns the user's line that led here. Walking the stack is most of the time of a trace, so it takes few frames at once.
func caller() (pos ir.Pos) {
	var stack [8]uintptr
	for skip := 2; ; skip += len(stack) {
		n := runtime.Callers(skip, stack[:])
		for _, pc := range stack[:n] {
			s := siteAt(pc)
			if pos = s.pos; s.isUsers {
				return pos
			}
		}
		if n < len(stack) {
			return pos
		}
	}
}

// A site is the place of a call.
type site struct {
	pos     ir.Pos
	isUsers bool
}

var sites sync.Map // by program counter

// siteAt goes by files, because inlining gives this package's closures the names of the user's functions.
func siteAt(pc uintptr) site {
	if known, ok := sites.Load(pc); ok {
		return known.(site)
	}
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	s := site{ir.Pos{File: frame.File, Line: frame.Line}, !slices.Contains(ownFolders(), path.Dir(frame.File)) || strings.HasSuffix(frame.File, "_test.go")}
	sites.Store(pc, s)
	return s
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
