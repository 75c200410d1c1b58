package mlir_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend/internal/specimen"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/mlir"
	"github.com/opkiln/opkiln/ascend/samples"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
)

func read(text string) (*ir.Kernel, *mlir.Module, error) {
	m, err := mlir.Parse("k.mlir", strings.NewReader(text))
	if err != nil {
		return nil, nil, err
	}
	k, err := m.Kernel(mlir.Options{})
	return k, m, err
}

func mustRead(t *testing.T, text string) (*ir.Kernel, *mlir.Module) {
	t.Helper()
	k, m, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return k, m
}

func readBack(t *testing.T, k *ir.Kernel, chip *ir.Chip) *ir.Kernel {
	t.Helper()
	text, err := mlir.Print(k, chip)
	if err != nil {
		t.Fatal(err)
	}
	k, _ = mustRead(t, text)
	return k
}

func contents(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestSamplesReadBackGiveTheSameBytes(t *testing.T) {
	for _, s := range samples.All() {
		for _, dtype := range s.DTypes {
			t.Run(s.Name+"/"+dtype.String(), func(t *testing.T) {
				var results [2][]byte
				for side := range results {
					trial, err := s.Trial(dtype, 45, 3)
					if err != nil {
						t.Fatal(err)
					}
					if side == 1 {
						for i, param := range trial.Kernel.Params { // MLIR has no arrays in structs
							if words, err := sim.Words(param.Type, trial.Args[i]); param.Type.Kind == ir.StructKind && err == nil {
								trial.Args[i] = sim.Packed(words)
							}
						}
						trial.Kernel = readBack(t, trial.Kernel, ir.A2)
					}
					if _, err := trial.Run(nil); err != nil {
						t.Fatal(err)
					}
					for _, r := range trial.Results {
						results[side] = append(results[side], r.Got.Bytes()...)
					}
				}
				if len(results[0]) == 0 || !bytes.Equal(results[0], results[1]) {
					t.Error("the results differ")
				}
			})
		}
	}
}

func TestEveryCallReadsBack(t *testing.T) {
	for _, call := range ir.Calls() {
		t.Run(call.Name, func(t *testing.T) {
			if call.Name == "Matmul" || slices.ContainsFunc(call.Operands, func(o ir.Operand) bool { return o.Of != nil && o.Of.Name == "Matmul" }) {
				t.Skip("few random arguments make a Matmul; the samples have one")
			}
			if strings.Contains(call.Cpp, "$result[") {
				t.Skip("it only declares an array, which is printed as a memref")
			}
			k, chip, err := specimen.Call("k", call, 1)
			if err != nil {
				t.Fatal(err)
			}
			for op := range readBack(t, k, chip).Body.All() {
				if op.Name() == call.Name {
					return
				}
			}
			t.Errorf("%s is lost", call.Signature())
		})
	}
}

func TestScalarProgramsReadBack(t *testing.T) {
	compared := 0
	for seed := range uint64(60) {
		k, err := specimen.Program("k", seed)
		if err != nil {
			t.Fatal(err)
		}
		want, got := make([]int64, specimen.Slots), make([]int64, specimen.Slots)
		if _, err := sim.Run(nil, k, sim.Config{}, sim.Input(want), 5); err != nil {
			continue // it overflows
		}
		_, err = sim.Run(nil, readBack(t, k, ir.A2), sim.Config{}, sim.Input(got), 5)
		if compared++; err != nil || !slices.Equal(got, want) {
			t.Errorf("seed %d gives %v and %v, expected %v", seed, got, err, want)
		}
	}
	if compared < 15 {
		t.Errorf("only %d programs ran", compared)
	}
}

func TestAutomaticTensorsCallsAndResults(t *testing.T) {
	text := contents(t, "testdata/automatic.mlir")
	for _, variant := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n"), strings.ReplaceAll(text, "\n", "\r")} {
		k, _ := mustRead(t, variant)
		if got := fmt.Sprint(k.Params); got != "[%x.1 %y.2 %plan.3]" {
			t.Errorf("the parameters are %s", got)
		}
		x, y, want := make([]float32, 40), make([]float32, 40), make([]float32, 40)
		for i := range x {
			if x[i], want[i] = float32(i), float32(i); i >= 8 {
				want[i] *= x[i]
			}
		}
		simtest.Run(t, k, sim.Config{ManualSync: true}, sim.Input(x), sim.Output(y), struct{ Tiles, Width int }{5, 8})
		if !slices.Equal(y, want) {
			t.Errorf("got %v, expected %v", y, want)
		}
	}
}

func TestAnElementOfAFieldIsSetOnlyIfItsBranchRuns(t *testing.T) {
	k, _ := mustRead(t, `func.func @k(%y: memref<?xui32, 22>, %taken: i1) {
		%0 = arith.constant 0 : index
		%7 = arith.constant 7 : i32
		%p = ascendc.construct !ascendc.shape_info()
		scf.if %taken {
			emitasc.set_member %p "shape[1]", %7
		}
		%x = emitasc.member %p "shape[1]"
		memref.store %x, %y[%0]
	}`)
	for taken, want := range map[bool]uint32{false: 0, true: 7} {
		y := []uint32{1}
		if simtest.Run(t, k, sim.Config{}, sim.Output(y), taken); y[0] != want {
			t.Errorf("with %t, got %d", taken, y[0])
		}
	}
}

func TestPlantedBugsAreCaughtAtTheirLines(t *testing.T) {
	automatic, scale := contents(t, "testdata/automatic.mlir"), contents(t, "../../examples/scale.mlir")
	for _, c := range []struct {
		text, old, new string
		last           any
		want           string
	}{
		{automatic, "", "", sim.Packed{2, 12}, "k.mlir:34 (k.py:20): rounded down"},
		{automatic, "", "", sim.Packed{2, 1 << 15}, "k.mlir:26: capacity"},
		{automatic, "(%out, %in, %width)", "(%in, %out, %width)", sim.Packed{2, 8}, "k.mlir:7 (k.py:31): uninitialised read"},
		{scale, "", "", 1024, "k.mlir:32: hazard"},
		{scale, "ascendc.global_tensor.set_global_buffer", "//", 1024, "k.mlir:31: out of bounds on AIV 0: DataCopy uses src, which has no memory"},
		{scale, "constant 4096", "constant 1024", 1024, "k.mlir:31: out of bounds"},
		{scale, "%ins[%half]", "%ins[%c1]", 1024, "k.mlir:31: misaligned"},
		{scale, "    return", "ascendc.wait_flag v_mte2, %c0 : i32\nreturn", 0, "k.mlir:35: deadlock"},
	} {
		k, m := mustRead(t, strings.Replace(c.text, c.old, c.new, 1))
		_, err := sim.Run(nil, k, sim.Config{}, sim.Input(make([]float32, 1024)), sim.Output(make([]float32, 1024)), c.last)
		if err == nil || !strings.HasPrefix(m.Annotate(err.Error()), c.want) {
			t.Errorf("expected %q, got %v", c.want, err)
		}
	}
}

func TestBadFilesAreRefusedWithTheirPlace(t *testing.T) {
	kernel := func(body string) string {
		return "func.func @k() attributes {ascendc.global} {\n" + body + "\nreturn\n}\n"
	}
	const conditionalEnumerator = `%never = arith.constant false
		%mode = arith.constant 1 : i32
		%p = ascendc.construct !ascendc.fixpipe_params_v220()
		scf.if %never {
			emitasc.set_member %p "quantPre", %mode
		}`
	bomb := kernel("call @f0() : () -> ()") + "func.func @f40() {\nreturn\n}\n"
	for i := range 40 {
		bomb += fmt.Sprintf("func.func @f%d() {\ncall @f%d() : () -> ()\ncall @f%[2]d() : () -> ()\nreturn\n}\n", i, i+1)
	}
	for text, want := range map[string]string{
		"": "there is no function",
		"func.func @k(%t: !ascendc.local_tensor<*xf32>) {return}": "cannot take t, a tensor",
		"// old\rfunc.func @k() {\rascendc.levitate\r}":           "k.mlir:3: the operation",
		"ML\xefR\x00":                          "k.mlir:1: unexpected",
		kernel("ascendc.levitate"):             `k.mlir:2: the operation "ascendc.levitate" is not supported`,
		kernel("ascendc.add_l2"):               "k.mlir:2: ascendc.add_l2 is not supported with these operands",
		kernel("ascendc.pipe_barrier pipe_q"):  `k.mlir:2: PipeT has no enumerator "pipe_q"`,
		kernel("ascendc.set_mask_norm {odd}"):  `with the attribute "odd"`,
		kernel("%0 = arith.negf %1 : f32"):     "k.mlir:2: %1 is not defined",
		kernel("%0 = arith.constant 300 : i8"): "is not a number of type int8",
		kernel(`emitasc.verbatim "goto end;"`): `the C++ "goto end;" is not supported`,
		kernel("call @k() : () -> ()"):         "or one contains itself",
		kernel(conditionalEnumerator):          "k.mlir:6: the field quantPre is a QuantModes, and so can be set only in",
		"func.func @k(%m: memref<?x?xf32, 22>, %i: index) {\n%0 = memref.load %m[%i, %i]\n}":                               "memref.load needs 1 index, and has 2",
		kernel("%0 = arith.constant 99 : i64\n%1 = ascendc.local_mem_allocator %0 : i64, !ascendc.local_mem_allocator<1>"): "Hardware has no enumerator 99",
		kernel("scf.if %0 {"):                              "is never closed",
		kernel("") + "func.func @k() {\nreturn\n}":         "defined twice",
		"func.func @a() {return}\nfunc.func @b() {return}": "choose one of the kernels a, b",
		strings.Repeat("(", mlir.MaxDepth+1):               "nest more than",
		strings.Repeat(" ", mlir.MaxBytes+1):               "larger than the limit",
		bomb:                                               "with its calls inlined",
	} {
		if _, _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("expected %q, got %v", want, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(contents(f, "testdata/automatic.mlir"))
	f.Add(contents(f, "../../examples/scale.mlir"))
	for seed := range uint64(4) {
		k, _ := specimen.Program("k", seed)
		text, _ := mlir.Print(k, ir.A2)
		f.Add(text)
	}
	f.Fuzz(func(_ *testing.T, text string) {
		if k, m, err := read(text); err != nil && m != nil {
			m.Annotate(err.Error())
		} else if err == nil {
			_, _ = mlir.Print(k, ir.A2)
		}
	})
}
