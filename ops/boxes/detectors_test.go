package boxes_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/boxes"
	"github.com/opkiln/opkiln/tensor"
)

// packed returns a contiguous tensor.
func packed(dtype tensor.DType, values []float64, shape ...int) *tensor.Tensor {
	t := tensor.Must(tensor.New(dtype, shape...))
	tensor.Encode(t.Bytes(), dtype, values)
	return t
}

// plainProposals is the definition for one image. It returns rows of a box and its score.
func plainProposals(scores, deltas, anchors, variances, size []float64, p boxes.ProposalParams) (kept [][5]float64) {
	o := map[bool]float64{true: 1}[p.PixelOffset]
	order := make([]int, len(scores))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })
	if p.Candidates > 0 {
		order = order[:min(p.Candidates, len(order))]
	}
	area := func(x1, y1, x2, y2 float64) float64 { return max(x2-x1+o, 0) * max(y2-y1+o, 0) }
	for _, i := range order {
		a, d, v, b := anchors[4*i:], deltas[4*i:], variances[4*i:], [5]float64{4: scores[i]}
		for k := range 2 {
			w := a[k+2] - a[k] + o
			centre, grown := a[k]+w/2+d[k]*v[k]*w, w*min(math.Exp(d[k+2]*v[k+2]), 62.5)
			b[k], b[k+2] = max(min(centre-grown/2, size[1-k]-o), 0), max(min(centre+grown/2-o, size[1-k]-o), 0)
		}
		if len(kept) < p.MaxOutput && min(b[2]-b[0], b[3]-b[1])+o >= max(p.MinSize, 1) && !slices.ContainsFunc(kept, func(k [5]float64) bool {
			common := area(max(b[0], k[0]), max(b[1], k[1]), min(b[2], k[2]), min(b[3], k[3]))
			return common/(area(b[0], b[1], b[2], b[3])+area(k[0], k[1], k[2], k[3])-common) > p.IoUThreshold
		}) {
			kept = append(kept, b)
		}
	}
	if kept == nil {
		return [][5]float64{{}}
	}
	return kept
}

// gridAnchors returns a anchors at each place of a map with a stride of 4.
func gridAnchors(h, w, a int) (anchors []float64) {
	for i := range h * w * a {
		x, y, stretch := float64(i/a%w*4), float64(i/a/w*4), math.Pow(2, float64(i%a-1)/2)
		anchors = append(anchors, x-16*stretch, y-16/stretch, x+16*stretch, y+16/stretch)
	}
	return anchors
}

func TestProposalsFollowTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 40, func(t *testing.T, r tensortest.Rand) {
		dtype, n, h, w, a := tensortest.Pick(r, tensortest.Floats...), r.IntN(4), r.IntN(20), 1+r.IntN(20), 1+r.IntN(3)
		p := boxes.ProposalParams{
			Candidates: tensortest.Pick(r, 0, 1, 30, 100, 5000), MaxOutput: tensortest.Pick(r, 1, 20, 300), IoUThreshold: 0.3125 + float64(r.IntN(4))/8,
			MinSize: tensortest.Pick(r, 0, 20.25, 1000), PixelOffset: r.Coin(),
		}
		spoiled := func(t *tensor.Tensor) *tensor.Tensor {
			values := tensortest.Values(t)
			for range len(values) / 30 {
				values[r.IntN(len(values))] = tensortest.Pick(r, math.NaN(), math.Inf(1), math.Inf(-1), 9)
			}
			return r.Holding(dtype, values, t.Shape()...)
		}
		in := boxes.ProposalInputs{
			Scores: spoiled(r.Uniform(tensor.BFloat16, -9, tensortest.Pick(r, -8.9, 3), n, h, w, a)), Deltas: spoiled(r.Uniform(dtype, -1, 1, n, h, w, 4*a)),
			Anchors: r.Holding(dtype, gridAnchors(h, w, a), h, w, a, 4), Variances: r.Uniform(dtype, 0.5, 1, h, w, a, 4), ImageSizes: r.Uniform(tensor.BFloat16, 40, 90, n, 2),
		}
		in.ImageSizes = r.Holding(dtype, tensortest.Values(in.ImageSizes), n, 2)
		scores, deltas, sizes := tensortest.Values(in.Scores), tensortest.Values(in.Deltas), tensortest.Values(in.ImageSizes)
		wantBoxes, wantScores, wantCounts, total := make([]float64, 4*n*p.MaxOutput), make([]float64, n*p.MaxOutput), make([]float64, n), 0
		for i := range n {
			for _, row := range plainProposals(scores[i*h*w*a:][:h*w*a], deltas[4*i*h*w*a:], tensortest.Values(in.Anchors), tensortest.Values(in.Variances), sizes[2*i:], p) {
				copy(wantBoxes[4*total:], row[:4])
				wantScores[total], wantCounts[i], total = row[4], wantCounts[i]+1, total+1
			}
		}
		got, count, err := boxes.GenerateProposals(r.Context(), boxes.Proposals{Boxes: r.Uniform(dtype, 1, 2, n*p.MaxOutput, 4)}, in, p)
		if err != nil || count != total {
			t.Fatalf("got %d proposals, want %d: %v", count, total, err)
		}
		tensortest.Close(t, got.Counts, wantCounts, 0)
		tensortest.Close(t, got.Scores, wantScores, 0)
		tensortest.Close(t, got.Boxes, wantBoxes, 1e-11)
	})
}

func TestPriorsFollowTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 24, func(t *testing.T, r tensortest.Rand) {
		dtype := tensortest.Pick(r, tensortest.Floats...)
		p := boxes.PriorParams{Height: r.IntN(50), Width: r.IntN(50), ImageHeight: 300, ImageWidth: 400, StepY: 6.5, StepX: 8, Offset: 0.25, Clip: r.Coin(), SquaresFirst: r.Coin()}
		shapes := boxes.PriorShapes{
			MinSizes: r.Holding(dtype, []float64{4, 16}, 2), AspectRatios: r.Holding(dtype, []float64{4, 1, 0.25}, 3), Variances: r.Uniform(dtype, 0, 1, 4),
		}
		sizes := []float64{8, 2, 4, 4, 2, 8, 6, 6, 32, 8, 16, 16, 8, 32, 20, 20}
		if p.SquaresFirst {
			sizes = []float64{4, 4, 6, 6, 8, 2, 2, 8, 16, 16, 20, 20, 32, 8, 8, 32}
		}
		if r.Coin() {
			shapes.MaxSizes = r.Holding(dtype, []float64{9, 25}, 2)
		} else {
			sizes = slices.DeleteFunc(sizes, func(side float64) bool { return side == 6 || side == 20 })
		}
		var want []float64
		for cell := range p.Height * p.Width {
			x, y := (float64(cell%p.Width)+0.25)*8, (float64(cell/p.Width)+0.25)*6.5
			for s := range slices.Chunk(sizes, 2) {
				want = append(want, (x-s[0]/2)/400, (y-s[1]/2)/300, (x+s[0]/2)/400, (y+s[1]/2)/300)
			}
		}
		for i := 0; p.Clip && i < len(want); i++ {
			want[i] = min(max(want[i], 0), 1)
		}
		got, err := boxes.PriorBoxes(r.Context(), boxes.Priors{Boxes: r.Blank(dtype, p.Height, p.Width, len(sizes)/2, 4)}, shapes, p)
		tensortest.Close(t, tensor.Must(got.Boxes, err), want, 0)
		tensortest.Close(t, got.Variances, slices.Repeat(tensortest.Values(shapes.Variances), len(want)/4), 0)
	})
}

func TestYOLOFollowsTheDefinition(t *testing.T) {
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	tensortest.Seeds(t, 30, func(t *testing.T, r tensortest.Rand) {
		dtype, n, s, h, w := tensortest.Pick(r, tensortest.Floats...), 1+r.IntN(2), 1+r.IntN(3), r.IntN(9), 1+r.IntN(20)
		if r.IntN(12) == 0 {
			n, s, h, w = 1, 1, 97, 89
		}
		k, classes := tensortest.Pick(r, 1, 1.25), 1+r.IntN(4)
		p := boxes.YOLOParams{Classes: classes, Stride: 16, MinConfidence: 0.375, Clip: r.Coin(), ScaleXY: &k, IoUAware: r.Coin(), IoUShare: tensortest.Pick(r, 0, 0.25, 0.25, 1)}
		lead := map[bool]int{true: s}[p.IoUAware]
		input := r.Uniform(dtype, -2, 2, n, lead+s*(5+classes), h, w)
		images, anchors := r.Uniform(tensor.Int32, 20, 90, n, 2), r.Uniform(tensor.Int32, 1, 9, 2*s)
		x, sizes, sides := tensortest.Values(input), tensortest.Values(images), tensortest.Values(anchors)
		wantBoxes, wantScores := make([]float64, n*s*4*h*w), make([]float64, n*s*classes*h*w)
		for i := range n * s * h * w {
			task, cell := i/(h*w), i%(h*w)
			channel := func(c int) float64 { return x[(task/s*input.Shape()[1]+c)*h*w+cell] }
			own := func(c int) float64 { return channel(lead + task%s*(5+classes) + c) }
			confidence := sigmoid(own(4))
			if p.IoUAware {
				confidence = math.Pow(confidence, 1-p.IoUShare) * math.Pow(sigmoid(channel(task%s)), p.IoUShare)
			}
			if confidence < p.MinConfidence {
				continue
			}
			for axis, at := range [2][2]int{{cell % w, w}, {cell / w, h}} {
				extent := sizes[task/s*2+1-axis]
				centre := (float64(at[0]) + k*sigmoid(own(axis)) - (k-1)/2) * extent / float64(at[1])
				side := math.Exp(own(axis+2)) * sides[task%s*2+axis] * extent / float64(16*at[1])
				lo, hi := centre-side/2, centre+side/2
				if p.Clip {
					lo, hi = max(lo, 0), min(hi, extent-1)
				}
				wantBoxes[(4*task+axis)*h*w+cell], wantBoxes[(4*task+axis+2)*h*w+cell] = lo, hi
			}
			for c := range classes {
				wantScores[(task*classes+c)*h*w+cell] = confidence * sigmoid(own(5+c))
			}
		}
		rounding := min(tensortest.Epsilon(dtype), 0x1p-23)
		got, err := boxes.DecodeYOLO(r.Context(), boxes.Detections{Scores: r.Uniform(dtype, 1, 2, n, s, classes, h*w)}, input, images, anchors, p)
		tensortest.Close(t, tensor.Must(got.Boxes, err), wantBoxes, 400*rounding)
		tensortest.Close(t, got.Scores, wantScores, 4*rounding)
	})
}

func TestDetectorsRefuseBadArguments(t *testing.T) {
	zeros := func(shape ...int) *tensor.Tensor { return tensor.Must(tensor.New(tensor.Float32, shape...)) }
	list := func(values ...float32) *tensor.Tensor { return tensor.Must(tensor.Of(values)) }

	in := boxes.ProposalInputs{Scores: zeros(1, 2, 2, 3), Deltas: zeros(1, 2, 2, 12), Anchors: zeros(2, 2, 3, 4), Variances: zeros(2, 2, 3, 4), ImageSizes: zeros(1, 2)}
	_, _, err := boxes.GenerateProposals(nil, boxes.Proposals{}, in, boxes.ProposalParams{})
	tensortest.Refused(t, err, "MaxOutput", "at least 1")
	in.Deltas = zeros(1, 2, 2, 3)
	_, _, err = boxes.GenerateProposals(nil, boxes.Proposals{}, in, boxes.ProposalParams{MaxOutput: 1})
	tensortest.Refused(t, err, "Deltas", "[1 2 2 12]")
	_, _, err = boxes.GenerateProposals(nil, boxes.Proposals{}, boxes.ProposalInputs{}, boxes.ProposalParams{})
	tensortest.Refused(t, err, "Scores", "nil")

	for words, spoil := range map[string]func(*boxes.PriorShapes, *boxes.PriorParams){
		"exactly one ratio": func(_ *boxes.PriorShapes, p *boxes.PriorParams) { p.SquaresFirst = true },
		"StepX":             func(_ *boxes.PriorShapes, p *boxes.PriorParams) { p.StepX = 0 },
		"memory can hold":   func(_ *boxes.PriorShapes, p *boxes.PriorParams) { p.Height, p.Width = 1<<30, 1<<30 },
		"-2 at position 1":  func(s *boxes.PriorShapes, _ *boxes.PriorParams) { s.AspectRatios = list(1, -2) },
		"MaxSizes":          func(s *boxes.PriorShapes, _ *boxes.PriorParams) { s.MaxSizes = list(5, 6) },
		"MinSizes":          func(s *boxes.PriorShapes, _ *boxes.PriorParams) { s.MinSizes = nil },
	} {
		s, p := boxes.PriorShapes{MinSizes: list(4), AspectRatios: list(2), Variances: zeros(4)}, boxes.PriorParams{ImageHeight: 9, ImageWidth: 9, StepY: 1, StepX: 1}
		spoil(&s, &p)
		_, err = boxes.PriorBoxes(nil, boxes.Priors{}, s, p)
		tensortest.Refused(t, err, words)
	}

	size, anchor := tensor.Must(tensor.Of([]int32{9, 9}, 1, 2)), tensor.Must(tensor.Of([]int32{3, 3}))
	for words, p := range map[string]boxes.YOLOParams{
		"Classes": {Stride: 8}, "Stride": {Classes: 1}, "[* 7 * *]": {Classes: 1, Stride: 8, IoUAware: true}, "IoUShare": {Classes: 1, Stride: 8, IoUAware: true, IoUShare: 2},
	} {
		_, err = boxes.DecodeYOLO(nil, boxes.Detections{}, zeros(1, 6, 2, 2), size, anchor, p)
		tensortest.Refused(t, err, words)
	}
	_, _, err = boxes.PolygonNMS(nil, nil, zeros(3, 8), boxes.PolygonNMSParams{})
	tensortest.Refused(t, err, "boxes", "[* 9]")
}
