package abi

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/cuda/internal/cublas"
	"github.com/opkiln/opkiln/cuda/internal/cudnn"
	"github.com/opkiln/opkiln/cuda/internal/cufft"
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/cuda/internal/dynlib"
	"github.com/opkiln/opkiln/cuda/internal/nvrtc"
)

var versionSuffix = regexp.MustCompile(`_v\d+$`)

// checkHeaders compiles an assertion of each of l's declarations.
func checkHeaders(t *testing.T, l *dynlib.Library) error {
	t.Helper()
	var source strings.Builder
	for _, header := range append([]string{"signature.h"}, l.Headers...) {
		fmt.Fprintf(&source, "#include <%s>\n", header)
	}
	for _, c := range l.Consts {
		fmt.Fprintf(&source, "static_assert((%s) == %d, \"wrong constant %[1]s\");\n", c.Expression, c.Value)
	}
	for _, f := range l.Funcs {
		// A macro leads from a function's plain name to its current version.
		fmt.Fprintf(&source, "static_assert(std::string_view(SYMBOL(%s)) == \"%s\", \"wrong version %[2]s\");\n",
			versionSuffix.ReplaceAllString(f.Name, ""), f.Name)
		types := strings.NewReplacer("*", "to+", "void", "nothing").Replace(strings.Join(append([]string{f.Result}, f.Params...), ", "))
		fmt.Fprintf(&source, "static_assert(has_signature<%s>(&%s), \"wrong signature %[2]s\");\n", types, f.Name)
	}
	path := filepath.Join(t.TempDir(), "assertions.cc")
	must(t, os.WriteFile(path, []byte(source.String()), 0o600))
	return compile(t, "-fsyntax-only", "-Itestdata", path)
}

func TestDeclarationsMatchTheHeaders(t *testing.T) {
	for _, l := range []*dynlib.Library{driver.Library, nvrtc.Library, cublas.Library, cudnn.Library, cufft.Library} {
		t.Run(l.Sonames[0], func(t *testing.T) {
			must(t, checkHeaders(t, l))
			t.Logf("%d functions and %d constants", len(l.Funcs), len(l.Consts))
		})
	}
}

func TestWrongDeclarationsAreCaught(t *testing.T) {
	l := &dynlib.Library{Headers: []string{"cuda.h"}}
	l.Const("CU_STREAM_NON_BLOCKING", 2)
	l.Const("sizeof(CUdeviceptr)", 4)
	l.Func("cuMemGetInfo", "*i64 *i64")
	want := []string{"wrong constant CU_STREAM_NON_BLOCKING", "wrong constant sizeof(CUdeviceptr)", "wrong version cuMemGetInfo"}
	for symbol, signature := range map[string]string{
		"cuInit":                "i32 i32",           // one too many
		"cuMemPoolTrimTo":       "ptr i32",           // too narrow
		"cuDeviceGetCount":      "*i64",              // points to the wrong width
		"cuMemFreeHost":         "i64",               // not a pointer
		"cuEventElapsedTime_v2": "*i32 ptr ptr",      // not a float
		"cuCtxSetCurrent":       "ptr -> i64",        // the result
		"cuStreamCreate":        "ptr i32",           // a handle, not a place for one
		"cuMemsetD16Async":      "i64 i16 i64 -> i8", // one too few
	} {
		l.Func(symbol, signature)
		want = append(want, "wrong signature "+symbol)
	}
	err := checkHeaders(t, l)
	for _, message := range want {
		if !regexp.MustCompile(`error: .*` + regexp.QuoteMeta(message)).MatchString(fmt.Sprint(err)) {
			t.Errorf("no %q in: %v", message, err)
		}
	}
}
