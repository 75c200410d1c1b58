package arm64

import (
	"regexp"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

func assemble(describe func(k *vec.Kernel)) (string, error) {
	text, err := NEON{}.Assemble([]vec.Function{{Name: "trial", Params: "a, b []float32, n int, narrow int32", Lane: vec.F32, Describe: describe}})
	return string(text), err
}

// holdScalars keeps n scalars alive at once, beside one pointer.
func holdScalars(n int) func(k *vec.Kernel) {
	return func(k *vec.Kernel) {
		a, held := k.Arg("a"), make([]vec.Int, n)
		for i := range held {
			held[i] = k.LoadInt(a.At(8 * i))
		}
		for i, v := range held {
			k.StoreUint16(a.At(2*i), v)
		}
	}
}

func holdVectors(n int) func(k *vec.Kernel) {
	return func(k *vec.Kernel) { k.Whole(n).Store(k.Arg("a").At(0), k.Whole(n).Load(k.Arg("b").At(0))) }
}

func TestWhatCannotBeAssembledIsNamed(t *testing.T) {
	for want, describe := range map[string]func(*vec.Kernel){
		"there is no NEON for vec.Op 99":                 func(k *vec.Kernel) { k.Const(1).Accumulate(99, 2) },
		"there is no NEON for F64 values in F32 lanes":   func(k *vec.Kernel) { k.Whole(1).LoadAs(vec.F64, k.Arg("a").At(0)) },
		"there is no NEON for an argument of type int32": func(k *vec.Kernel) { k.Arg("narrow") },
		"out of vector registers":                        holdVectors(33),
		"out of scalar registers":                        holdScalars(25),
	} {
		if _, err := assemble(describe); err == nil || !strings.HasPrefix(err.Error(), "trial for NEON: "+want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAllRegistersServeButTheReserved(t *testing.T) {
	if text, err := assemble(holdVectors(32)); err != nil || !strings.Contains(text, "F31") {
		t.Errorf("%v:\n%s", err, text)
	}
	text, err := assemble(holdScalars(24))
	if err != nil || regexp.MustCompile(`\bR(17|18|27|28|29|30)\b`).MatchString(text) {
		t.Errorf("%v:\n%s", err, text)
	}
}

func TestALoopHoldsOnlyItsWork(t *testing.T) {
	text, err := assemble(func(k *vec.Kernel) {
		a, b, n, s := k.Arg("a"), k.Arg("b"), k.Arg("n"), k.Whole(2)
		sum := s.Fill(0)
		k.While(n.Is(vec.AtLeast, 1), func() {
			sum.AddProduct(k.Broadcast(a.At(4)), s.Load(b.At(0)).Max(3))
			b.Add(k.Len("a").Mul(4))
			n.Sub(1)
		})
		s.Store(a.At(0), sum)
	})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	loop := regexp.MustCompile(`(?s)loop\d+:\n(.*)BGE loop`).FindString(text)
	for _, line := range regexp.MustCompile(`\t(?:WORD \S+ // )?(\w+)`).FindAllStringSubmatch(loop, -1) {
		names = append(names, line[1])
	}
	if got, want := strings.Join(names, " "), "FMOVS FLDPQ fmax fmax fmla fmla ADD SUB CMP BGE"; got != want {
		t.Errorf("the loop is %s, want %s:\n%s", got, want, loop)
	}
}
