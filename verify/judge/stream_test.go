package judge

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func sourceOf(t *tensor.Tensor) Source {
	return Source{t.DType(), func(cx *compute.Context, dst []byte, origin, size []int) error {
		box := t
		for axis, first := range origin {
			box = tensor.Must(box.Slice(axis, first, first+size[axis]))
		}
		return tensor.Copy(cx, tensor.Must(tensor.FromBytes(t.DType(), dst, size, nil)), box)
	}}
}

func TestPiecesGiveTheVerdictOfTheWhole(t *testing.T) {
	const rows, columns = 1100, 2000
	b, r := make([]float32, rows*columns), make([]float32, rows*columns)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range b {
		b[i] = random.Float32() - 0.3
		r[i] = b[i] * (1 + 1e-3*(random.Float32()-0.5))
	}
	r[1050*columns+1700] += 5
	b[7], r[7] = float32(math.NaN()), float32(math.NaN())
	baseline, result := tensor.Must(tensor.Of(b, rows, columns)), tensor.Must(tensor.Of(r, rows, columns))
	strips := func(int) iter.Seq2[[]int, []int] {
		return func(yield func(_, _ []int) bool) {
			for column := 0; column < columns && yield([]int{0, column}, []int{rows, 500}); column += 500 { //nolint:revive // yield does the work
			}
		}
	}
	list, options := Within(1e-3, Diff1, Diff2, Diff3, Diff3Abs, Diff4, DiffKL, SMAPE, SMAXAPE, NRMSE), Options{Similarity: true}
	for _, boxes := range []func(int) iter.Seq2[[]int, []int]{nil, strips} {
		want, _ := Compare(nil, baseline, result, list, options)
		got, err := CompareStream(nil, &Stream{Baseline: sourceOf(baseline), Result: sourceOf(result), Shape: baseline.Shape(), Boxes: boxes}, list, options)
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-3, 0)); err != nil || diff != "" || got.Passed() {
			t.Error(err, diff)
		}
		r[1099*columns+1999] = float32(math.Inf(1)) // for the second round
	}
}

func TestSimilarity(t *testing.T) {
	half := tensor.Must(tensor.New(tensor.Float16, 3))
	tensor.Encode(half.Bytes(), tensor.Float16, []float64{3, 4 + 3.0/256, 12})
	s := &Stream{Baseline: sourceOf(tensor.Must(tensor.Of([]float64{3.0001, 4, 12}))), Result: sourceOf(half), Shape: []int{3}}
	v, err := CompareStream(nil, s, Within(0, Diff3Abs), Options{Similarity: true})
	if err != nil {
		t.Fatal(err)
	}
	x := 4 + 3.0/256
	cosine := (3*3.0001 + 4*x + 144) / math.Sqrt(3.0001*3.0001+160) / math.Sqrt(153+x*x)
	if like := v.Similarity; math.Abs(like.Cosine-cosine) > 1e-15 || like.Unit != tensor.Float16 || like.ULPs.Max != 3 || like.ULPs.Mean != 1 {
		t.Errorf("got %+v, want a cosine of %v", like, cosine)
	}
}

// The distance between two values is how far apart they lie in the sorted list of all.
func TestULPsCountSteps(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float8E4M3FN, tensor.HiFloat8, tensor.Float4E2M1x2, tensor.Int8, tensor.Uint8} {
		f := dtype.Format()
		var all []float64
		for code := range uint64(1) << f.Bits() {
			all = append(all, f.Value(code))
		}
		all = slices.Compact(slices.Sorted(slices.Values(all)))
		const n = 20001
		b, r, want := make([]byte, f.Size(n)), make([]byte, f.Size(n)), ULPs{}
		for i := range n {
			code, mask := random.Uint64(), uint64(1)<<f.Bits()-1
			other := code + random.Uint64N(7) - 3
			if i%23 == 0 {
				other = random.Uint64()
			}
			f.Store(b, i, code&mask)
			f.Store(r, i, other&mask)
			if x, y := f.Value(code&mask), f.Value(other&mask); math.IsNaN(x) == math.IsNaN(y) {
				from, _ := slices.BinarySearch(all, x)
				to, _ := slices.BinarySearch(all, y)
				want.add(uint64(max(from-to, to-from)), 1)
			}
		}
		if want.Mean /= float64(want.total()); CountULPs(dtype, b, r, n) != want {
			t.Errorf("%v: got %v, want %v", dtype, CountULPs(dtype, b, r, n), want)
		}
	}
	ends := func(x float64) []byte { return tensor.Must(tensor.Of([]float64{x})).Bytes() }
	if got, want := CountULPs(tensor.Float64, ends(-1), ends(1), 1).Max, 2*numfmt.F64.Code(1, numfmt.Rounding{}); got != want {
		t.Errorf("from -1 to 1: got %d, want %d", got, want)
	}
}
