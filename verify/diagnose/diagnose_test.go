package diagnose

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
)

// A specimen is a baseline, and a result that a test spoils.
type specimen struct {
	tensortest.Rand
	dtype     tensor.DType
	shape     []int
	threshold float64
	terms     int
	b, r      []float64
}

var floatTypes = []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64}

// draw returns a right result with at least so many axes, each of a size from lo to hi.
func draw(rand tensortest.Rand, rank, lo, hi int, dtypes ...tensor.DType) *specimen {
	s := &specimen{Rand: rand, dtype: tensortest.Pick(rand, dtypes...)}
	n := 1
	for range rank + rand.IntN(2) {
		s.shape = append(s.shape, lo+rand.IntN(hi-lo+1))
		n *= s.shape[len(s.shape)-1]
	}
	s.threshold = tensortest.Epsilon(s.dtype)
	for range n {
		s.b = append(s.b, s.value())
	}
	s.b = tensortest.Values(s.Holding(s.dtype, s.b, n))
	s.r = slices.Clone(s.b)
	return s
}

// value draws one of either sign, clear of zero.
func (s *specimen) value() float64 {
	return tensortest.Pick(s.Rand, -1.0, 1) * (200 + 800*s.Float64())
}

// spoil gives wrong values to the elements that are chosen by their number.
func (s *specimen) spoil(chosen func(i int) bool) {
	for i := range s.r {
		for chosen := chosen(i); chosen && math.Abs(s.r[i]-s.b[i]) < 100; {
			s.r[i] = s.value()
		}
	}
}

func (s *specimen) each(f func(b float64) float64) {
	for i, b := range s.b {
		s.r[i] = f(b)
	}
}

// axis picks one, and returns its size, the step between its indices, and its number.
func (s *specimen) axis() (size, step, number int) {
	number, step = s.IntN(len(s.shape)), 1
	for _, inner := range s.shape[number+1:] {
		step *= inner
	}
	return s.shape[number], step, number
}

func (s *specimen) examine(t *testing.T) *Failure {
	t.Helper()
	f, err := Examine(nil, Evidence{
		Baseline: s.Holding(s.dtype, s.b, s.shape...), Result: s.Holding(s.dtype, s.r, s.shape...),
		Criteria: judge.Within(s.threshold, judge.Diff1, judge.Diff2), Terms: s.terms,
	})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// rearranged returns the values, seen in one shape, with the axes in another order.
func rearranged(values []float64, shape []int, order ...int) []float64 {
	return tensortest.Values(tensor.Must(tensor.Must(tensor.Of(values, shape...)).Permute(order...)))
}

// keepBits rounds x to a significand of so many bits.
func keepBits(x float64, bits int, round func(float64) float64) float64 {
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(round(math.Ldexp(fraction, bits)), exponent-bits)
}

// TestPlantedPatternsAreNamed plants each kind at random. A few plantings are too faint, or by chance fit another kind.
func TestPlantedPatternsAreNamed(t *testing.T) {
	anyType := append([]tensor.DType{tensor.Int16, tensor.Int32, tensor.Int64}, floatTypes...)
	wide := []tensor.DType{tensor.Float32, tensor.Float64}
	for _, c := range []struct {
		name, kind string
		plant      func(tensortest.Rand) *specimen
	}{
		{"along an axis", Tail, func(r tensortest.Rand) *specimen {
			s := draw(r, 1, 5, 40, anyType...)
			size, step, _ := s.axis()
			k := 1 + r.IntN(size/2)
			s.spoil(func(i int) bool { return i/step%size >= size-k })
			return s
		}},
		{"of the whole", Tail, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 3, 6, anyType...)
			k := 1 + r.IntN(4)
			s.spoil(func(i int) bool { return i >= len(s.b)-k })
			return s
		}},
		{"half of it wrong", Tail, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 20, 30, anyType...)
			size, step, _ := s.axis()
			s.spoil(func(i int) bool { return i/step%size >= size-3 && r.Coin() })
			return s
		}},
		{"edge tiles", Tail, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 9, 15, anyType...)
			rows, columns := s.shape[len(s.shape)-2], s.shape[len(s.shape)-1]
			s.spoil(func(i int) bool { return i%columns >= 8 || i/columns%rows >= 8 })
			return s
		}},
		{"one slice", Band, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 8, 16, anyType...)
			size, step, _ := s.axis()
			k := r.IntN(size - 1)
			s.spoil(func(i int) bool { return i/step%size == k })
			return s
		}},
		{"blocks", Periodic, func(r tensortest.Rand) *specimen {
			length, every := tensortest.Pick(r, 1, 2, 3, 8), 2+r.IntN(3)
			s := draw(r, 1, 4*length*every, 6*length*every, anyType...)
			size, step, _ := s.axis()
			phase := r.IntN(every)
			s.spoil(func(i int) bool { return i/step%size/length%every == phase })
			return s
		}},
		{"any order", Transposed, func(r tensortest.Rand) *specimen {
			s := draw(r, 2+r.IntN(2), 2, 6, anyType...)
			order := r.Perm(len(s.shape))
			for slices.IsSorted(order) {
				order = r.Perm(len(s.shape))
			}
			s.r = rearranged(s.b, s.shape, order...)
			return s
		}},
		{"NC1HWC0", Blocked, func(r tensortest.Rand) *specimen {
			n, c1, h, w, c0 := 1+r.IntN(2), 2+r.IntN(2), 2+r.IntN(3), 1+r.IntN(3), tensortest.Pick(r, 4, 16)
			s := draw(r, 1, 1, 1, anyType...).resized(n, c1*c0, h, w)
			s.r = rearranged(s.b, []int{n, c1, c0, h, w}, 0, 1, 3, 4, 2)
			return s
		}},
		{"FRACTAL_NZ, padded", Blocked, func(r tensortest.Rand) *specimen {
			m, n := 2+r.IntN(40), 17+r.IntN(40)
			s := draw(r, 1, 1, 1, anyType...).resized(m, n)
			m1, n1 := (m+15)/16, (n+15)/16
			padded := make([]float64, m1*n1*256)
			for i, b := range s.b {
				padded[i/n*n1*16+i%n] = b
			}
			s.r = rearranged(padded, []int{m1, 16, n1, 16}, 2, 0, 1, 3)[:m*n]
			return s
		}},
		{"either way", Shifted, func(r tensortest.Rand) *specimen {
			s := draw(r, 1, 6, 20, anyType...)
			size, step, _ := s.axis()
			by := tensortest.Pick(r, -2, -1, 1, 2)
			for i := range s.r {
				if s.r[i] = s.value(); i/step%size >= by && i/step%size-by < size {
					s.r[i] = s.b[i-by*step]
				}
			}
			return s
		}},
		{"any factor", Scaled, func(r tensortest.Rand) *specimen {
			s, factor := draw(r, 1, 6, 20, anyType...), tensortest.Pick(r, -1, 2, 0.5, 1.5+r.Float64())
			s.each(func(b float64) float64 { return b * factor })
			return s
		}},
		{"one element", Scaled, func(r tensortest.Rand) *specimen {
			s, factor := draw(r, 1, 1, 1, wide...), tensortest.Pick(r, -1, 2, 0.5, math.Ln10)
			s.each(func(b float64) float64 { return b * factor })
			return s
		}},
		{"any addend", Offset, func(r tensortest.Rand) *specimen {
			s := draw(r, 1, 8, 20, anyType...)
			addend := math.Round(s.value())
			s.each(func(b float64) float64 { return b + addend })
			return s
		}},
		{"here and there", Zeros, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 10, 20, anyType...)
			s.each(func(b float64) float64 { return tensortest.Pick(r, b, 0) })
			return s
		}},
		{"directed", BiasedRounding, func(r tensortest.Rand) *specimen {
			s, round := draw(r, 2, 7, 12, tensor.Float16, tensor.BFloat16, tensor.Float32), tensortest.Pick(r, math.Trunc, math.Floor, math.Ceil)
			s.threshold = 0
			for i := range s.b {
				s.b[i] = s.value()
				s.r[i] = keepBits(s.b[i], formats[s.dtype].bits, round)
			}
			return s
		}},
		{"narrow values", LowPrecision, func(r tensortest.Rand) *specimen {
			s, bits := draw(r, 1, 1, 8, wide...), tensortest.Pick(r, 8, 11)
			s.each(func(b float64) float64 { return keepBits(b, bits, math.RoundToEven) })
			return s
		}},
		{"narrow sums", LowPrecision, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 3, 5, tensor.Float16, tensor.Float32)
			s.terms = 200 + r.IntN(200)
			for i := range s.b {
				s.b[i], s.r[i] = 0, 0
				for range s.terms {
					term := r.NormFloat64()
					s.b[i], s.r[i] = s.b[i]+term, keepBits(s.r[i]+term, 11, math.RoundToEven)
				}
				s.b[i], s.r[i] = 0.7*s.b[i], 0.7*s.r[i]
			}
			return s
		}},
	} {
		t.Run(c.kind+"/"+c.name, func(t *testing.T) {
			const plantings, mayMiss = 100, 3
			missed := 0
			for seed := range plantings {
				s := c.plant(tensortest.NewRand(seed))
				if got := s.examine(t).Patterns(); got[0].Kind != c.kind {
					t.Logf("seed %d, %v%v: %v", seed, s.dtype, s.shape, got)
					missed++
				}
			}
			if missed > mayMiss {
				t.Errorf("%d of %d plantings were not named", missed, plantings)
			}
		})
	}
}

// resized returns a right result of another shape.
func (s *specimen) resized(shape ...int) *specimen {
	s.shape, s.b = shape, tensortest.Values(s.Uniform(s.dtype, -1000, 1000, shape...))
	s.r = slices.Clone(s.b)
	return s
}

// TestNoiseHasNoPattern allows what the chances of the claims add up to. A claim that owns up to being luck does not count.
func TestNoiseHasNoPattern(t *testing.T) {
	dtypes := append([]tensor.DType{tensor.Int16, tensor.Int32}, floatTypes...)
	for name, spoil := range map[string]func(s *specimen){
		"everywhere": func(s *specimen) { s.spoil(func(int) bool { return true }) },
		"scattered": func(s *specimen) {
			share, one := s.Float64(), s.IntN(len(s.b))
			s.spoil(func(i int) bool { return i == one || s.Float64() < share })
		},
		"slight": func(s *specimen) {
			size := max(s.threshold, 1e-3) * (3 + 20*s.Float64())
			s.each(func(b float64) float64 { return b * (1 + size*s.NormFloat64()) })
		},
		"among zeros": func(s *specimen) {
			clear(s.b[:len(s.b)*2/3])
			s.each(func(b float64) float64 { return b * s.value() / 150 })
		},
	} {
		for size, hi := range map[string]int{"tiny": 3, "small": 8, "large": 24} {
			t.Run(name+"/"+size, func(t *testing.T) {
				const draws, mayInvent = 400, 4
				invented := 0
				for seed := range draws {
					rand := tensortest.NewRand(seed)
					s := draw(rand, 1+rand.IntN(2), hi/3, hi, dtypes...)
					spoil(s)
					if got := s.examine(t).Patterns()[0]; got.Kind != NoPattern && !strings.HasSuffix(got.Message, "may be chance") {
						t.Logf("seed %d, %v%v: %v", seed, s.dtype, s.shape, got)
						invented++
					}
				}
				if invented > mayInvent {
					t.Errorf("found a pattern in %d of %d draws", invented, draws)
				}
			})
		}
	}
}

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
	check(s, "only the last 3 of 19 along axis 1 are wrong: 12 of 76 elements", "the 12 wrong of 76 elements are the baseline times 2")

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
	check(s, "the result is shifted in row-major order: each value comes 1 later than in the baseline")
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
