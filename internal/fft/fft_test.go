package fft

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
)

var kinds = []Kind{Forward, Inverse, RealToComplex, ComplexToReal}

// An oracle is an independent forward transform.
type oracle func(x []complex128) []complex128

var knownRoots = map[int][]complex128{}

func rootsOfUnity(n int) []complex128 {
	for j := len(knownRoots[n]); j < n; j++ {
		knownRoots[n] = append(knownRoots[n], cmplx.Rect(1, -2*math.Pi*float64(j)/float64(n)))
	}
	return knownRoots[n]
}

func byDefinition(x []complex128) []complex128 {
	n := len(x)
	roots, y := rootsOfUnity(n), make([]complex128, n)
	for k := range y {
		sum, angle := complex128(0), 0
		for _, v := range x {
			sum += v * roots[angle]
			if angle += k; angle >= n {
				angle -= n
			}
		}
		y[k] = sum
	}
	return y
}

var gonumPlan = fourier.NewCmplxFFT(1)

func byGonum(x []complex128) []complex128 {
	if gonumPlan.Len() != len(x) {
		gonumPlan.Reset(len(x))
	}
	return gonumPlan.Coefficients(nil, x)
}

// along replaces each line of a row-major array, of n numbers that lie stride apart, by its transform.
func (o oracle) along(x []complex128, n, stride int, inverse bool) {
	line := make([]complex128, n)
	for i := range len(x) / n {
		first := i/stride*n*stride + i%stride
		for j := range line {
			line[j] = x[first+j*stride]
		}
		if inverse {
			slices.Reverse(line[1:])
		}
		for k, v := range o(line) {
			x[first+k*stride] = v
		}
	}
}

// solve returns what a plan should make of src.
func (o oracle) solve(p Problem, src []float64) (dst []float64) {
	n := p.Lengths[p.Rank-1]
	in, out := p.RowLengths()
	x := slices.Clone(memory.Cast[complex128](src))
	if p.Kind == RealToComplex {
		x = x[:0]
		for _, v := range src {
			x = append(x, complex(v, 0))
		}
	}
	for axis, stride := p.Rank-2, in; axis >= 0; axis-- {
		o.along(x, p.Lengths[axis], stride, p.Kind.IsInverse())
		stride *= p.Lengths[axis]
	}
	for row := range slices.Chunk(x, in) {
		for k := in; k < n; k++ {
			row = append(row, cmplx.Conj(row[n-k]))
		}
		o.along(row, n, 1, p.Kind.IsInverse())
		for _, v := range row[:out] {
			if dst = append(dst, real(v)); p.Kind != ComplexToReal {
				dst = append(dst, imag(v))
			}
		}
	}
	floats.Scale(p.Scale, dst)
	return dst
}

// run applies a new plan to src, and returns the result in float64.
func run[T simd.Float](t *testing.T, p Problem, src []float64) []float64 {
	t.Helper()
	plan, err := NewPlan[T](p)
	if err != nil {
		t.Fatal(err)
	}
	size := plan.rows.size()
	in, out := make([]T, len(src)), make([]T, len(src)/size.src*size.dst)
	simd.Convert(in, src)
	before := slices.Clone(in)
	if err := plan.Run(nil, out, in); err != nil || !slices.Equal(memory.Cast[byte](in), memory.Cast[byte](before)) {
		t.Fatalf("%+v: the source changed, or the error is %v", p, err)
	}
	dst := make([]float64, len(out))
	simd.Convert(dst, out)
	return dst
}

// rowValues counts the values in a row of the source.
func rowValues(p Problem) int {
	n, _ := p.RowLengths()
	if p.Kind == RealToComplex {
		return n
	}
	return 2 * n
}

func noise(n int) []float64 {
	r, values := rand.New(rand.NewPCG(uint64(n), 1)), make([]float64, n)
	for i := range values {
		values[i] = float64(2*r.Float32() - 1)
	}
	return values
}

func expectNear(t *testing.T, what any, got, want []float64, tolerance float64) {
	t.Helper()
	if e := floats.Distance(got, want, 2) / floats.Norm(want, 2); e > tolerance || math.IsNaN(e) {
		t.Fatalf("%+v: the relative error is %.2g, want at most %.2g", what, e, tolerance)
	}
}

// The relative errors allowed. That for float64 is mostly the oracles'.
const narrowError, wideError = 5e-7, 1e-13

// check compares every kind of transform, in both precisions, with the oracle.
func (o oracle) check(t *testing.T, batch int, lengths ...int) {
	t.Helper()
	for _, kind := range kinds {
		p := Problem{Kind: kind, Rank: len(lengths), Scale: []float64{1, -0.75}[slices.Max(lengths)/2%2]}
		copy(p.Lengths[:], lengths)
		size := rowValues(p)
		for _, n := range lengths[:p.Rank-1] {
			size *= n
		}
		src := noise(batch * size)
		want := o.solve(p, src)
		expectNear(t, p, run[float32](t, p, src), want, narrowError)
		expectNear(t, p, run[float64](t, p, src), want, wideError)
	}
}

func TestEveryShortLength(t *testing.T) {
	for n := 1; n <= 270; n++ {
		oracle(byDefinition).check(t, 11, n) // a whole group abreast, and some rows more
	}
}

func TestPrimesAndTheirMultiples(t *testing.T) {
	for _, n := range []int{509, 1021, 2 * 521, 17 * 64, 11 * 11 * 13, 2053} {
		oracle(byDefinition).check(t, 2, n)
	}
}

func TestBatchesOfManyChunks(t *testing.T) {
	for _, n := range []int{1, 2, 7, 19, 64, 125, 250, 320, 400, 600, 1024, 1536} {
		oracle(byGonum).check(t, 40_000/n+1, n)
	}
}

func TestLongRows(t *testing.T) {
	for _, n := range []int{4096, 10_000, 1 << 15, 59049, 5 * 7 * 7 * 7 * 7 * 7, 1<<17 + 1<<12} {
		oracle(byGonum).check(t, 1+(1<<16)/n, n)
	}
}

func TestTwoAndThreeDimensions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		oracle(byDefinition).check(t, 1+r.IntN(4), 1+r.IntN(40), 1+r.IntN(40))
		oracle(byDefinition).check(t, 1+r.IntN(2), 1+r.IntN(18), 1+r.IntN(9), 1+r.IntN(18))
	}
	for _, lengths := range [][]int{{192, 160}, {600, 1}, {4200, 18}, {36_000, 2}, {2, 20_000}, {67, 130}, {24, 30, 32}} {
		oracle(byGonum).check(t, 2, lengths...)
	}
	oracle(byDefinition).check(t, 700, 6, 5)
}

// Tones have known spectra, so they test lengths that are beyond the oracles, and the last places of float64.
func TestTonesOfGreatLength(t *testing.T) {
	for _, n := range []int{1 << 20, 100_003} {
		src, want := make([]float64, 2*n), make([]float64, 2*n)
		for _, k := range []int{1, 12_345, n - 77} {
			want[2*k] = float64(n)
			for j := range n {
				sin, cos := math.Sincos(2 * math.Pi * float64(int64(j)*int64(k)%int64(n)) / float64(n))
				src[2*j], src[2*j+1] = src[2*j]+cos, src[2*j+1]+sin
			}
		}
		p := Problem{Kind: Forward, Rank: 1, Lengths: [MaxRank]int{n}, Scale: 1}
		expectNear(t, p, run[float32](t, p, src), want, narrowError)
		expectNear(t, p, run[float64](t, p, src), want, 3e-15)
	}
}

func TestRealRoundTripOfGreatLength(t *testing.T) {
	const n = 600_000
	src := noise(n)
	p := Problem{Kind: RealToComplex, Rank: 1, Lengths: [MaxRank]int{n}, Scale: 1}
	spectrum := run[float64](t, p, src)
	p.Kind, p.Scale = ComplexToReal, 1.0/n
	expectNear(t, p, run[float64](t, p, spectrum), src, 2e-15)
}

func TestNaNStaysInItsOwnRow(t *testing.T) {
	for _, n := range []int{6, 19, 50, 75} {
		for _, kind := range kinds {
			p := Problem{Kind: kind, Rank: 1, Lengths: [MaxRank]int{n}, Scale: 1}
			src := noise(3 * 3 * rowValues(p)) // a third is three rows
			for i := range len(src) / 3 {
				src[len(src)/3+i] = math.NaN()
			}
			dst := run[float32](t, p, src)
			if row := len(dst) / 3; floats.HasNaN(dst[:row]) || !floats.HasNaN(dst[row:]) || floats.HasNaN(dst[2*row:]) {
				t.Errorf("%+v: got %v, want NaN in the middle rows alone", p, dst)
			}
		}
	}
}

func TestRootsAreExactOnTheAxes(t *testing.T) {
	for quarter, want := range []complex128{1, -1i, -1, 1i, 1} {
		if got := root(quarter*25, 100, false); got != want {
			t.Errorf("root(%d, 100) is %v, want %v", quarter*25, got, want)
		}
	}
}
