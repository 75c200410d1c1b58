package ascend_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/simtest"
)

func TestTraceRecordsWhatIsUsed(t *testing.T) {
	type tiling struct{ Rows, Unused ascend.Int }
	kernel := simtest.Trace(t, ascend.Vector, "sum(out, t)", func(k *ascend.Builder, out ascend.GlobalTensor[int32], t tiling) {
		total := ascend.NewVar[int32](k, "total", 0)
		for i := range k.Range(t.Rows) {
			k.If(i.Eq(3), k.Continue)
			total.Set(total.Add(i))
		}
		out.SetValue(0, total)
	})
	const want = `__vector__ sum(%out.1 *int32, %t.3 tiling) {
  %outGm.2 = GlobalTensor() GlobalTensor<int32>
  SetGlobalBuffer(%outGm.2, %out.1)
  %Rows.4 = member(%t.3, 0) int32
  %total.6 = var(0) int32
  %7 = for(0, %Rows.4, 1) int32 {
    %8 = eq(%7, 3) bool
    if(%8) {
      continue()
    }
    %9 = load(%total.6) int32
    %10 = add(%9, %7) int32
    store(%total.6, %10)
  }
  %11 = load(%total.6) int32
  SetValue(%outGm.2, 0, %11)
}
`
	if diff := cmp.Diff(want, kernel.String()); diff != "" {
		t.Error(diff)
	}
}

func TestMisuseIsAnErrorAtItsLine(t *testing.T) {
	type builder = *ascend.Builder
	type floats = ascend.GlobalTensor[float32]
	at := func(k builder, pos ascend.TPosition) ascend.LocalTensor[float32] {
		return ascend.NewLocalTensor[float32](k, pos, 0, 64)
	}
	for want, function := range map[string]func(k builder, x floats){
		"outside its for": func(k builder, x floats) {
			last := k.GetBlockIdx()
			for i := range k.Range(4) {
				last = last.Add(i)
			}
			x.From(last) // here
		},
		"Go's break": func(k builder, _ floats) {
			for i := range k.Range(4) { // here
				i.Named("i")
				break
			}
		},
		"can never run": func(k builder, _ floats) {
			k.Return()
			k.GetBlockIdx() // here
		},
		"there it takes [float16 float32 int16 int32], and bfloat16 only on Ascend 950": func(k builder, _ floats) {
			t := ascend.ReinterpretCast[ascend.BFloat16](at(k, ascend.VecCalc))
			ascend.Add(t, t, t, 8) // here
		},
		"outside the body of a loop": func(k builder, _ floats) { k.Break() },                        // here
		"convert it with ascend.As":  func(k builder, x floats) { k.GetBlockIdx().Add(x.GetSize()) }, // here
		"1.5 does not fit int32":     func(k builder, _ floats) { k.GetBlockIdx().Mul(1.5) },         // here
		"70000 does not fit uint16": func(k builder, x floats) {
			ascend.DataCopy(at(k, ascend.VecIn), x, ascend.DataCopyParams{BlockLen: 70000}) // here
		},
		"must be of float32, not int": func(k builder, x floats) { x.SetValue(0, k.GetBlockIdx()) },                               // here
		"no form of DataCopy takes":   func(k builder, x floats) { ascend.DataCopy(at(k, ascend.VecIn), x, ascend.MmadParams{}) }, // here
		"no path from GM to GM":       func(_ builder, x floats) { ascend.DataCopy(x, x, 8) },                                     // here
		"must lie in [UB], not in L1": func(k builder, _ floats) { at(k, ascend.A1).GetValue(0) },                                 // here
		"never set":                   func(_ builder, x floats) { x.From(ascend.Int{}) },                                         // here
		"While needs a function":      func(k builder, _ floats) { k.While(nil) },                                                 // here
		"pass what it points to":      func(_ builder, x floats) { x.From((*ascend.Int)(nil)) },                                   // here
		"must be a letter":            func(_ builder, x floats) { x.Named("a; b") },                                              // here
		"has no enumerator 99":        func(k builder, _ floats) { k.PipeBarrier(99) },                                            // here
		"needs a cube core":           func(k builder, _ floats) { k.PipeBarrier(ascend.PipeM) },                                  // here
		"need a mixed kind":           func(k builder, _ floats) { k.SyncAll(true) },                                              // here
		"are reserved":                func(k builder, _ floats) { k.SetFlag(ascend.VToS, 7) },                                    // here
		"not on Atlas A2":             func(k builder, _ floats) { k.SetFlag(ascend.MToV, 0) },                                    // here
	} {
		kernel, err := ascend.Trace(ascend.Vector, "misuse(x)", function)
		if err == nil {
			err = kernel.Check(ir.A2)
		}
		fault, ok := errors.AsType[*ir.Error](err)
		if !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("expected an error with %q, got %v", want, err)
			continue
		}
		source, _ := os.ReadFile("trace_test.go")
		if !strings.HasSuffix(strings.TrimSpace(strings.Split(string(source), "\n")[fault.Pos.Line-1]), "// here") {
			t.Errorf("wrong line in %v", err)
		}
	}
}

func TestTraceRefusesOtherFunctions(t *testing.T) {
	for want, function := range map[string]any{
		"not a int":           3,
		"names 1 parameters":  func(*ascend.Builder) {},
		"x cannot be a int":   func(*ascend.Builder, int) {},
		"takes tensors in GM": func(*ascend.Builder, ascend.LocalTensor[int8]) {},
	} {
		if _, err := ascend.Trace(ascend.Vector, "f(x)", function); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("expected an error with %q, got %v", want, err)
		}
	}
}

func TestAChipRefusesWhatItLacks(t *testing.T) {
	err := simtest.Trace(t, ascend.Vector, "add(x, y, z, n)", add[float32]).Check(ir.Inference)
	if err == nil || !strings.Contains(err.Error(), "DataCopyPad: not on Atlas 310P") {
		t.Errorf("got %v", err)
	}
}
