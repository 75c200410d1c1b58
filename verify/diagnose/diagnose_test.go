package diagnose

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
)

func TestMessagesGiveTheEvidence(t *testing.T) {
	fresh := func(shape ...int) *specimen {
		return draw(tensortest.NewRand(1), 1, 1, 1, tensor.Float32).resized(shape...)
	}
	check := func(s *specimen, want ...string) {
		t.Helper()
		var got []string
		for _, p := range s.examine(t).Patterns() {
			got = append(got, p.Message)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	s := fresh(4, 19)
	for i := range s.r {
		if i%19 >= 16 {
			s.r[i] *= 2
		}
	}
	check(s, "only the last 3 of 19 along axis 1 are wrong: 12 of 76 elements", "each wrong element (12 of 76) is the baseline times 2")

	s = fresh(5)
	s.r[4] = math.NaN()
	check(s, "only the last 1 of 5 along axis 0 is wrong: 1 of 5 elements, which in so small a tensor may be chance")

	s = fresh(100_000)
	s.spoil(func(i int) bool { return i/1000%3 == 2 })
	check(s, "only 1000 in every 3000 along axis 0 are wrong, from index 2000 on: 33000 of 100000 elements")

	s = fresh(9, 30)
	s.spoil(func(i int) bool { return i/30 == 1 || i/30 == 6 })
	check(s, "60 of 270 elements are wrong, in no pattern")

	s = fresh(2, 3, 4, 5)
	s.r = rearranged(s.b, s.shape, 0, 3, 1, 2)
	check(s, "the result is transposed: its memory holds the baseline's axes in the order [0 3 1 2], as with NCHW for NHWC")

	s = fresh(1, 32, 2, 3)
	s.r = rearranged(s.b, []int{2, 16, 6}, 0, 2, 1)
	check(s, "the result is in a blocked layout: NC1HWC0 with C0 = 16, where C is axis 1")

	s = fresh(3, 4)
	s.r = append([]float64{0}, s.b[:11]...)
	check(s, "the result is shifted in row-major order: values come 1 later than in the baseline")
}

func TestComplexResults(t *testing.T) {
	b, r := []complex64{1 + 2i, 3 - 1i, -2 + 5i, 4i}, make([]complex64, 4)
	for i := range b {
		r[i] = b[i] * 1i
	}
	f, err := Examine(nil, Evidence{Baseline: tensor.Must(tensor.Of(b)), Result: tensor.Must(tensor.Of(r)), Criteria: judge.Within(1e-5, judge.Diff1)})
	if err != nil || f.Patterns()[0].Kind != Scaled {
		t.Errorf("got %v, %v", f.Patterns(), err)
	}
}

// TestAnyBitsAreDiagnosed feeds every dtype with NaNs, infinities and extremes, in shapes from scalar and empty up.
func TestAnyBitsAreDiagnosed(t *testing.T) {
	tensortest.Seeds(t, 300, func(t *testing.T, r tensortest.Rand) {
		dtype, shape := tensor.Bool+tensor.DType(r.IntN(int(tensor.Complex128))), make([]int, r.IntN(7))
		for i := range shape {
			shape[i] = tensortest.Pick(r, 0, 1, 1, 1, 2, 2, 2, 3, 3, 5)
		}
		e := Evidence{Baseline: r.Blank(dtype, shape...), Result: r.Blank(dtype, shape...), Terms: r.IntN(100)}
		for _, raw := range [][]byte{e.Baseline.Bytes(), e.Result.Bytes()} {
			for i := range raw {
				raw[i] = tensortest.Pick(r, 0, 0, 0x7f, 0xff, 0xf0, 0x80, byte(r.Uint32()))
			}
		}
		f, err := Examine(nil, e)
		if err != nil {
			t.Fatal(err)
		}
		p := f.Picture()
		if len(f.Patterns()) == 0 || len(p.Wrong) != p.Rows*p.Columns || slices.ContainsFunc(p.Wrong, func(b byte) bool { return b > 0 }) != (f.wrongs > 0) {
			t.Errorf("got %v and %+v for %d wrong elements", f.Patterns(), p, f.wrongs)
		}
	})
}

func TestUnlikeTensorsAreRefused(t *testing.T) {
	_, err := Examine(nil, Evidence{Baseline: tensor.Must(tensor.New(tensor.Float32, 2)), Result: tensor.Must(tensor.New(tensor.Float32, 3))})
	tensortest.Refused(t, err, "float32[2]", "float32[3]")
}

func TestPicture(t *testing.T) {
	s := draw(tensortest.NewRand(1), 1, 1, 1, tensor.Float32).resized(2, 128)
	s.spoil(func(i int) bool { return i >= 253 })
	s.r[0] = float64(math.Nextafter32(float32(s.b[0]), 0))
	s.r[1] = float64(math.Float32frombits(math.Float32bits(float32(s.b[1])) + 5))
	got := s.examine(t).Picture()
	want := &Picture{Rows: 2, Columns: 64, Wrong: append(make([]byte, 126), 127, 255), RowAxes: "axis 0 (2)", ColumnAxes: "axis 1 (128)", ULPs: []int{251, 1, 0, 1}}
	got.ULPs = got.ULPs[:4]
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkPatterns(b *testing.B) {
	r := tensortest.NewRand(1)
	e := Evidence{Baseline: r.Uniform(tensor.Float32, -1, 1, 16, 256, 256), Result: r.Uniform(tensor.Float32, -1, 1, 16, 256, 256)}
	b.SetBytes(int64(4 * e.Result.Len()))
	for b.Loop() {
		f, err := Examine(nil, e)
		if err != nil {
			b.Fatal(err)
		}
		f.Patterns()
	}
}

// The chunks of a long result must add up to what one thread finds.
func TestThreadsDoNotChangeTheDiagnosis(t *testing.T) {
	const rows, columns = 3*chunkLen/1000 + 1, 1000
	baseline := tensortest.NewRand(1).Uniform(tensor.Float32, 1, 2, rows, columns)
	result := tensor.Must(baseline.To(nil))
	for i, x := range tensor.Data[float32](result) {
		if i%columns >= columns-3 {
			tensor.Data[float32](result)[i] = 2 * x
		}
	}
	want := []Pattern{
		{Tail, fmt.Sprintf("only the last 3 of 1000 along axis 1 are wrong: %d of %d elements", 3*rows, rows*columns)},
		{Scaled, fmt.Sprintf("each wrong element (%d of %d) is the baseline times 2", 3*rows, rows*columns)},
	}
	for _, threads := range []int{1, 3} {
		f, err := Examine(&compute.Context{Threads: threads}, Evidence{Baseline: baseline, Result: result})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, f.Patterns()); diff != "" {
			t.Errorf("on %d threads: %s", threads, diff)
		}
	}
}
