package boxes_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/boxes"
	"github.com/opkiln/opkiln/tensor"
)

// detections returns clustered boxes (cx, cy, w, h, θ) and scores with ties. Some
// boxes are huge, far away, coincident, empty or NaN.
func detections(r tensortest.Rand, n int) (attributes, scores []float64) {
	spread := tensortest.Pick(r, 0.0, 100, 2000)
	seeds := tensortest.Values(r.Uniform(tensor.Float64, 0, 1, n/10+1, 5))
	for range n {
		s := seeds[5*r.IntN(len(seeds)/5):]
		box := []float64{
			math.Round(s[0]*spread + 4*r.NormFloat64()), math.Round(s[1]*spread + 4*r.NormFloat64()),
			2 * math.Round(3+20*s[2]+3*r.Float64()), 2 * math.Round(3+20*s[3]), 3 * s[4],
		}
		if r.IntN(40) == 0 {
			box[r.IntN(4)] = tensortest.Pick(r, 0, 1e5, math.NaN(), math.Inf(1))
		}
		attributes, scores = append(attributes, box...), append(scores, float64(r.IntN(200))/256)
	}
	return attributes, scores
}

// plainNMS is the definition, in float32, on centred boxes. It returns rows of
// (score, index).
func plainNMS(attributes, given []float64, p boxes.NMSParams) (kept [][2]float64) {
	o, threshold := float32(p.Offset), float32(p.IoUThreshold)
	box := func(i int) geom.Box[float32] {
		v := attributes[5*i:]
		return geom.NewBox(float32(v[0]-v[2]/2), float32(v[1]-v[3]/2), float32(v[0]+v[2]/2), float32(v[1]+v[3]/2), o)
	}
	scores := make([]float32, len(given))
	tensor.Decode(scores, tensor.Float64, memory.Cast[byte](given))
	for len(kept) < min(*p.MaxOutput, len(scores)) && slices.Max(scores) > float32(p.ScoreThreshold) {
		best := slices.Index(scores, slices.Max(scores))
		kept, scores[best] = append(kept, [2]float64{float64(scores[best]), float64(best)}), 0
		for i := range scores {
			switch u := box(best).IoU(box(i), o); {
			case p.Method == boxes.Gaussian && u > 0:
				scores[i] *= float32(math.Exp(float64(-u * u / (2 * float32(p.Sigma)))))
			case p.Method == boxes.Linear && u > threshold:
				scores[i] *= 1 - u
			case p.Method == boxes.Hard && u > threshold:
				scores[i] = 0
			}
		}
	}
	return kept
}

func TestNMSEqualsBruteForce(t *testing.T) {
	tensortest.Seeds(t, 200, func(t *testing.T, r tensortest.Rand) {
		n := tensortest.Pick(r, 0, 1, 17, 129, 400, 400, 2300)
		attributes, scores := detections(r, n)
		p := boxes.NMSParams{
			IoUThreshold: tensortest.Pick(r, 0, 0.25, 0.5, 0.5, 1, -0.5), ScoreThreshold: tensortest.Pick(r, 0, 0.125), MaxOutput: new(tensortest.Pick(r, 3, 25, 500)),
			Method: boxes.Method(r.IntN(5) % 3), Sigma: 0.3, Centered: true, AttributesFirst: r.Coin(), Offset: float64(r.IntN(2)), Result: boxes.Result(r.IntN(3)),
		}
		list := tensor.Must(r.Holding(tensor.Float32, attributes, n, 5).Slice(1, 0, 4))
		if p.AttributesFirst {
			list = tensor.Must(list.Permute(1, 0))
		}
		kept := plainNMS(attributes, scores, p)
		got, count, err := boxes.NMS(r.Context(), nil, list, r.Holding(tensor.Float32, scores, n), p)
		if err != nil || count != len(kept) {
			t.Fatalf("kept %d, want %d; error %v", count, len(kept), err)
		}
		want := make([]float64, got.Len())
		for i, k := range kept {
			if p.Result == boxes.Indices {
				want[i] = k[1]
			} else {
				copy(want[5*i:], append(k[:1:1], attributes[5*int(k[1]):][:4]...))
			}
		}
		if p.Result == boxes.Planes {
			got = tensor.Must(got.Permute(1, 0))
		}
		tensortest.Close(t, got, want, 0)
	})
}

func TestTriplesListEachImageAndClass(t *testing.T) {
	const images, classes, n = 2, 30, 200
	r := tensortest.NewRand(3)
	p := boxes.NMSParams{IoUThreshold: 0.4, MaxOutput: new(20), Centered: true, Result: boxes.Triples}
	attributes, _ := detections(r, images*n)
	_, scores := detections(r, images*classes*n)
	var want []float64
	for job := range images * classes {
		for _, k := range plainNMS(attributes[job/classes*5*n:], scores[job*n:][:n], p) {
			want = append(want, float64(job/classes), float64(job%classes), k[1])
		}
	}
	list := tensor.Must(r.Holding(tensor.Float32, attributes, images, n, 5).Slice(2, 0, 4))
	got, count, err := boxes.NMS(nil, nil, list, r.Holding(tensor.Float16, scores, images, classes, n), p)
	if err != nil || 3*count != len(want) {
		t.Fatalf("kept %d, want %d; error %v", count, len(want)/3, err)
	}
	tensortest.Close(t, got, append(want, make([]float64, got.Len()-len(want))...), 0)
}

func TestRotatedNMSEqualsGreedyOverAllPairs(t *testing.T) {
	tensortest.Seeds(t, 30, func(t *testing.T, r tensortest.Rand) {
		n, threshold := tensortest.Pick(r, 0, 1, 50, 300, 1200), tensortest.Pick(r, 0, 0.3, 0.7, -1)
		attributes, scores := detections(r, n)
		for i, far := 0, tensortest.Pick(r, 0, 0, 1e8); i < n; i++ { // where corners round to whole boxes
			attributes[5*i] += far
		}
		list := r.Holding(tensor.Float32, attributes, n, 5)
		ious := tensor.Data[float32](tensor.Must(boxes.RotatedOverlaps(nil, nil, list, list, boxes.RotatedOverlapParams{})))
		order := r.Perm(n)
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
		var want []float64
		for _, i := range order {
			if !slices.ContainsFunc(want, func(k float64) bool { return ious[int(k)*n+i] > float32(threshold) }) {
				want = append(want, float64(i))
			}
		}
		got, count, err := boxes.RotatedNMS(r.Context(), nil, list, r.Holding(tensor.Float32, scores, n), boxes.RotatedNMSParams{IoUThreshold: threshold})
		if err != nil || count != len(want) {
			t.Fatalf("kept %d, want %d; error %v", count, len(want), err)
		}
		tensortest.Close(t, got, append(want, make([]float64, n-count)...), 0)
	})
}

func TestBadArguments(t *testing.T) {
	zeros := func(shape ...int) *tensor.Tensor { return tensor.Must(tensor.New(tensor.Float32, shape...)) }
	refused := func(words ...string) func(*tensor.Tensor, int, error) {
		return func(_ *tensor.Tensor, _ int, err error) { tensortest.Refused(t, err, words...) }
	}
	refused("boxes.NMS: boxes: want shape [* 4], got [3 5]")(boxes.NMS(nil, nil, zeros(3, 5), zeros(3), boxes.NMSParams{}))
	refused("scores", "[3]")(boxes.NMS(nil, nil, zeros(3, 4), zeros(2), boxes.NMSParams{}))
	refused("ScoreThreshold")(boxes.NMS(nil, nil, zeros(3, 4), zeros(3), boxes.NMSParams{ScoreThreshold: -1}))
	refused("MaxOutput")(boxes.NMS(nil, nil, zeros(3, 4), zeros(3), boxes.NMSParams{MaxOutput: new(-1)}))
	refused("Triples")(boxes.NMS(nil, nil, zeros(2, 3, 4), zeros(2, 1, 3), boxes.NMSParams{}))
	refused("dst", "int32")(boxes.NMS(nil, zeros(3), zeros(3, 4), zeros(3), boxes.NMSParams{}))
	refused("room for the 3 values")(boxes.RotatedNMS(nil, tensor.Must(tensor.New(tensor.Int32, 2)), zeros(3, 5), zeros(3), boxes.RotatedNMSParams{}))
	refused("boxes", "nil")(boxes.RotatedNMS(nil, nil, nil, nil, boxes.RotatedNMSParams{}))
	refused("[7 *]")(boxes.NMS3D(nil, nil, zeros(3, 7), boxes.NMS3DParams{AttributesFirst: true}))
	_, err := boxes.Overlaps(nil, nil, zeros(3, 4), zeros(2, 4), boxes.OverlapParams{Aligned: true})
	tensortest.Refused(t, err, "b: want shape [3 4]")
	_, err = boxes.Overlaps(nil, nil, zeros(3, 4), zeros(2, 4), boxes.OverlapParams{Offset: 2})
	tensortest.Refused(t, err, "Offset")
}

// Rows of zeros are common padding. To compare each pair of these would take many minutes.
func TestBoxesWithoutAreaAreAllKept(t *testing.T) {
	const n = 500_000
	scores := tensor.Must(tensor.Of(slices.Repeat([]float32{1}, n)))
	_, upright, err := boxes.NMS(nil, nil, tensor.Must(tensor.New(tensor.Float32, n, 4)), scores, boxes.NMSParams{})
	_, rotated, errRotated := boxes.RotatedNMS(nil, nil, tensor.Must(tensor.New(tensor.Float32, n, 5)), scores, boxes.RotatedNMSParams{})
	if upright != n || rotated != n {
		t.Errorf("%d upright (%v) and %d rotated (%v) are kept, want %d", upright, err, rotated, errRotated, n)
	}
}

func BenchmarkNMS(b *testing.B) {
	for _, n := range []int{10, 1000, 20000, 500000} {
		r := tensortest.NewRand(0)
		var attributes []float32
		side := 8 * math.Sqrt(float64(max(n, 20000)))
		seeds := tensortest.Values(r.Uniform(tensor.Float64, 0, 1, n/20+1, 4))
		scores := make([]float32, n)
		for i := range n {
			s := seeds[4*r.IntN(len(seeds)/4):]
			w, h := 16+112*s[2], 16+112*s[3]
			jitter := func(v, by float64) float32 { return float32(v + by*r.NormFloat64()) }
			attributes, scores[i] = append(attributes, jitter(side*s[0], w/10), jitter(side*s[1], h/10), jitter(w, w/7), jitter(h, h/7)), r.Float32()
		}
		list, ranks, dst := tensor.Must(tensor.Of(attributes, n, 4)), tensor.Must(tensor.Of(scores)), tensor.Must(tensor.New(tensor.Int32, n))
		for name, method := range map[string]boxes.Method{"hard": boxes.Hard, "linear": boxes.Linear} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					_, _, _ = boxes.NMS(nil, dst, list, ranks, boxes.NMSParams{IoUThreshold: 0.5, Centered: true, Method: method})
				}
			})
		}
	}
}

// The first stage of PV-RCNN in training: 9,000 cars, twenty to an object.
func BenchmarkNMS3D(b *testing.B) {
	const n = 9000
	r := tensortest.NewRand(0)
	objects := tensortest.Values(r.Uniform(tensor.Float64, 0, 1, n/20, 3))
	var rows []float32
	for range n {
		s := objects[3*r.IntN(n/20):]
		for _, v := range []float64{70 * s[0], 80 * s[1], 0, 3.9, 1.6, 1.5, 3 * s[2]} {
			rows = append(rows, float32(v+0.1*r.NormFloat64()))
		}
	}
	list, dst := tensor.Must(tensor.Of(rows, n, 7)), tensor.Must(tensor.New(tensor.Int32, n))
	for b.Loop() {
		_, _, _ = boxes.NMS3D(nil, dst, list, boxes.NMS3DParams{IoUThreshold: 0.8})
	}
}
