package emit_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/emit"
	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/internal/specimen"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/mlir"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// The tests here serve both emitters, which take the same kernels.
var emitters = map[string]func(*ir.Kernel, *ir.Chip) (string, error){".asc": emit.Kernel, ".mlir": mlir.Print}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func TestGolden(t *testing.T) {
	for _, k := range []*ir.Kernel{doubleKernel, searchKernel, lackingKernel, cornersKernel} {
		for extension, spell := range emitters {
			got, path := must(spell(k, ir.A2)), filepath.Join("testdata", k.Name+extension)
			if *update {
				must(0, os.WriteFile(path, []byte(got), 0o666))
			}
			if want := strings.ReplaceAll(string(must(os.ReadFile(path))), "\r\n", "\n"); got != want {
				t.Errorf("%s differs; got:\n%s", path, got)
			}
		}
	}
}

func TestRefusesWhatTheChipLacks(t *testing.T) {
	for extension, spell := range emitters {
		if text, err := spell(doubleKernel, ir.Inference); text != "" || err == nil || !strings.Contains(err.Error(), "kernels_test.go:18: DataCopyPad: not on Atlas 310P") {
			t.Errorf("%s: got %q, %v", extension, text, err)
		}
	}
}

// wellFormed fails if brackets do not pair, or a placeholder or a failed format is left.
func wellFormed(t *testing.T, text string) {
	t.Helper()
	for _, pair := range []string{"()", "[]", "{}"} {
		if strings.Count(text, pair[:1]) != strings.Count(text, pair[1:]) {
			t.Errorf("%s do not pair in:\n%s", pair, text)
		}
	}
	if leftover.MatchString(text) {
		t.Errorf("%q is left in:\n%s", leftover.FindString(text), text)
	}
}

var (
	leftover    = regexp.MustCompile(`\$[A-Za-z]|%!|attr-dict|invalid_t|\( ?,|, \)`)
	placeholder = regexp.MustCompile(`\$\w+`)
	cppWord     = regexp.MustCompile(`\w+`)
)

func containsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func TestEveryCall(t *testing.T) {
	for i, call := range ir.Calls() {
		k, chip, err := specimen.Call("every", call, uint64(i))
		if err != nil {
			t.Error(err)
			continue
		}
		source, module := must(emit.Kernel(k, chip)), must(mlir.Print(k, chip))
		wellFormed(t, source)
		wellFormed(t, module)
		words := cppWord.FindAllString(placeholder.ReplaceAllString(cpp.Pattern(call), ""), -1)
		operation, _, _ := strings.Cut(call.MLIR, " ")
		inDialect := operation != "" && strings.Contains(module, "ascendc."+operation) || strings.Contains(module, "memref.alloca")
		if !containsAll(source, words) || !inDialect && !containsAll(module, words) {
			t.Errorf("%s is missing from one of:\n%s\n%s", call.Signature(), source, module)
		}
	}
}

func TestAStaticTilingKeepsItsWholeConfig(t *testing.T) {
	var static ascend.MatmulApiStaticTiling
	static.Cfg.IsNBatch = true
	kernel := must(ascend.Trace(ascend.Cube, "fixed()", func(k *ascend.Builder) {
		ascend.NewMatmul[float32, float32, float32](k, "mm", ascend.MatmulTypes{}, static)
	}))
	for extension, spell := range emitters {
		if text := must(spell(kernel, ir.A2)); !strings.Contains(text, "BatchMode::BATCH_LESS_THAN_L1") {
			t.Errorf("%s lacks the batchMode of CFG_NORM:\n%s", extension, text)
		}
	}
}

func TestEveryType(t *testing.T) {
	for _, record := range table.All() {
		if record.Kind == table.Class { // TestEveryCall has the calls that make these
			continue
		}
		for seed := range uint64(4) {
			k := must(specimen.Type("every", record, seed))
			source := must(emit.Kernel(k, specimen.ChipOf(record)))
			wellFormed(t, source)
			wellFormed(t, must(mlir.Print(k, specimen.ChipOf(record))))
			named := strings.Contains(source, record.Cpp) || record.Kind == table.Enum && record.Scope == "" ||
				slices.ContainsFunc(record.Presets, func(p table.Preset) bool { return strings.Contains(source, p.Cpp) })
			if !named {
				t.Errorf("%s is missing from:\n%s", record.Cpp, source)
			}
		}
	}
}
