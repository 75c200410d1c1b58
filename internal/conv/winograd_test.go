package conv

import (
	"math"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
)

// recomputes reports whether Winograd's algorithm turns to the direct one, which leaves its filter in the plan.
func recomputes(t *testing.T, algorithm int64, x, w *tensor.Tensor) bool {
	p := &Problem{
		X: x, W: w, Y: tensor.Must(tensor.New(tensor.Float32, x.Shape()...)), Groups: 1, Scale: 1, Choice: &Choice{Algorithm: algorithm}, Plan: new(Plan),
		Before: [MaxRank]int{1, 1}, After: [MaxRank]int{1, 1}, Stride: [MaxRank]int{1, 1}, Dilation: [MaxRank]int{1, 1},
	}
	if err := Run(nil, p); err != nil {
		t.Fatal(err)
	}
	return len(p.Plan.derived) > 1
}

func TestWinogradDoubtsNoOrdinaryTile(t *testing.T) {
	r := tensortest.NewRand(1)
	for _, algorithm := range []int64{winograd2, winograd4} {
		for _, least := range [][2]float64{{-1, -1}, {0, -1}, {0, 0}, {0.99, -1}} {
			x, w := r.Uniform(tensor.Float32, least[0], 1, 2, 29, 29, 64), r.Uniform(tensor.Float32, least[1], 1, 64, 3, 3, 64)
			if recomputes(t, algorithm, x, w) {
				t.Errorf("eng%d recomputes values from %v up", algorithm, least)
			}
			if tensor.Data[float32](x)[0] = float32(math.NaN()); !recomputes(t, algorithm, x, w) {
				t.Errorf("eng%d keeps a tile with a NaN", algorithm)
			}
		}
	}
}
