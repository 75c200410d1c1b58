package geom

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"testing"
)

// Overlaps decide which boxes are suppressed, so arm64 must fuse none of their products.
func TestOverlapsHaveTheSameBitsEverywhere(t *testing.T) {
	r, sum := rand.New(rand.NewPCG(1, 2)), sha256.New()
	size := func() float32 { return 1 + float32(3*r.Float32()) }
	box := func() Rotated[float32] { return NewRotated(size(), size(), size(), size(), size()) }
	quad := func() Quad {
		far := func() float64 { return float64(size()) }
		return NewQuad([4]float64{far(), -far(), -far(), far()}, [4]float64{far(), far(), -far(), -far()})
	}
	for range 2000 {
		a, b, p, q := box(), box(), quad(), quad()
		_, _ = fmt.Fprintln(sum, Overlap(a.Intersection(b), a.Area, b.Area, 0, false), p.IoU(&q))
	}
	if got, want := fmt.Sprintf("%.8x", sum.Sum(nil)), "919c6938bb8ddcc7"; got != want {
		t.Errorf("the overlaps have the digest %s, want %s", got, want)
	}
}
