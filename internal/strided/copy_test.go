package strided

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// permuted returns a view of shape with its axes in a random order, and now and then gaps between them.
func permuted(rng *rand.Rand, shape []int, width int) View {
	v, step := View{Width: width}, 1+rng.IntN(5)/4
	for _, axis := range rng.Perm(len(shape)) {
		v.Strides[axis], step = step, step*shape[axis]+rng.IntN(4)/3*rng.IntN(9)
	}
	v.Bytes = make([]byte, step*width)
	_, _ = rand.NewChaCha8([32]byte{byte(rng.Int())}).Read(v.Bytes) // never fails
	return v
}

// The sizes lie around the sides of blocks, so that copies take every path.
func TestCopyMovesEachElementAndNothingElse(t *testing.T) {
	rng, sizes := rand.New(rand.NewPCG(1, 2)), []int{1, 2, 3, 5, 7, 9, 16, 25, 32, 33, 70, 130, 300}
	for trial := 0; trial < 600; {
		shape := make([]int, 2+rng.IntN(3))
		for i := range shape {
			shape[i] = sizes[rng.IntN(len(sizes))]
		}
		if Count(shape) > 40000 {
			continue
		}
		trial++
		width := 1 << rng.IntN(5)
		dst, src := permuted(rng, shape, width), permuted(rng, shape, width)
		if axis := rng.IntN(12); axis < len(shape) {
			src.Reverse(axis, shape[axis])
		}
		want, index := bytes.Clone(dst.Bytes), make([]int, len(shape))
		for more := true; more; more = Next(index, shape) {
			copy(want[dst.offset(index)*width:][:width], src.From(index))
		}
		if Copy(shape, dst, src); !bytes.Equal(dst.Bytes, want) {
			t.Fatalf("shape %v of width %d, from strides %v to %v", shape, width, src.Strides, dst.Strides)
		}
	}
}
