package diagnose

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
)

func TestStreamsTooLargeToHold(t *testing.T) {
	const side = 200
	random, b := rand.New(rand.NewPCG(3, 3)), make([]float32, side*side)
	for i := range b {
		b[i] = 1 + float32(random.IntN(512))/512 // so that no two differ by about the tolerance
	}
	source := func(values []float32) judge.Source {
		return judge.Source{DType: tensor.Float32, Read: func(cx *compute.Context, dst []byte, origin, size []int) error {
			box := tensor.Must(tensor.Strided(values[origin[0]*side+origin[1]:], size, []int{side, 1}))
			return tensor.Copy(cx, tensor.Must(tensor.FromBytes(tensor.Float32, dst, size, nil)), box)
		}}
	}
	spoil := func(wrong bool, i int) float32 {
		return b[i] * map[bool]float32{false: 1, true: -random.Float32()}[wrong]
	}
	for want, fault := range map[string]func(i, row, column int) float32{
		"only the last 3 of 200 along axis 1 are wrong: 600 of 40000": func(i, _, column int) float32 { return spoil(column >= 197, i) },
		"only indices 16 to 31 of 200 along axis 0 are wrong":         func(i, row, _ int) float32 { return spoil(row/16 == 1, i) },
		"[0:200, 0:200], only 1 in every 8":                           func(i, _, column int) float32 { return spoil(column%8 == 5, i) },
		"the result is the baseline times 2, judging by":              func(i, _, _ int) float32 { return 2 * b[i] },
		"the result is transposed":                                    func(_, row, column int) float32 { return b[column*side+row] },
		"40000 of 40000 elements are wrong, in no pattern":            func(i, _, _ int) float32 { return spoil(true, i) },
	} {
		r := make([]float32, len(b))
		for i := range r {
			r[i] = fault(i, i/side, i%side)
		}
		stray := strings.Contains(want, "the last 3")
		if stray { // one rounding just over the tolerance, far from the fault
			r[0] *= 1.0003
		}
		q := inquiry{stream: &judge.Stream{Baseline: source(b), Result: source(r), Shape: []int{side, side}}, criteria: judge.Within(1e-4, judge.Diff1)}
		q.verdict, _ = judge.CompareStream(nil, q.stream, q.criteria, judge.Options{Similarity: true})
		found, picture, err := q.run(0)
		if err != nil || !strings.Contains(found[0].Message, want) {
			t.Fatalf("got %v, %v; want %q", found, err, want)
		}
		if _, whole, _ := q.run(wholeBytes); !stray && !slices.Equal(picture.Wrong, whole.Wrong) || !slices.Equal(picture.ULPs, whole.ULPs) {
			t.Errorf("%s: the picture is not that of the whole", want)
		}
	}
}
