package boxes_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/boxes"
	"github.com/opkiln/opkiln/tensor"
)

func ExampleGenerateProposals() {
	in := boxes.ProposalInputs{
		Scores:     tensor.Must(tensor.Of([]float32{0.2, 0.9}, 1, 1, 1, 2)),
		Deltas:     tensor.Must(tensor.Of([]float32{0, 0, 0, 0, 0.5, 0, 0, 0}, 1, 1, 1, 8)),
		Anchors:    tensor.Must(tensor.Of([]float32{5, 0, 14, 10, 0, 0, 10, 10}, 1, 1, 2, 4)),
		Variances:  tensor.Must(tensor.Of(slices.Repeat([]float32{1}, 8), 1, 1, 2, 4)),
		ImageSizes: tensor.Must(tensor.Of([]float32{8, 100}, 1, 2)),
	}
	found, count, err := boxes.GenerateProposals(nil, boxes.Proposals{}, in, boxes.ProposalParams{MaxOutput: 2, IoUThreshold: 0.7})
	fmt.Println(tensor.Data[float32](found.Boxes)[:4*count], err)
	// Output: [5 0 15 8] <nil>
}

func ExamplePriorBoxes() {
	shapes := boxes.PriorShapes{
		MinSizes: tensor.Must(tensor.Of([]float32{4})), AspectRatios: tensor.Must(tensor.Of([]float32{1, 4})),
		Variances: tensor.Must(tensor.Of([]float32{0.1, 0.1, 0.2, 0.2})),
	}
	priors, err := boxes.PriorBoxes(nil, boxes.Priors{}, shapes,
		boxes.PriorParams{Height: 1, Width: 1, ImageHeight: 10, ImageWidth: 10, StepY: 10, StepX: 10, Offset: 0.5})
	fmt.Println(tensor.Data[float32](priors.Boxes), err)
	// Output: [0.3 0.3 0.7 0.7 0.1 0.4 0.9 0.6] <nil>
}

func ExampleDecodeYOLO() {
	head := tensor.Must(tensor.New(tensor.Float32, 1, 6, 1, 1)) // one anchor, class and cell
	image, anchor := tensor.Must(tensor.Of([]int32{64, 64}, 1, 2)), tensor.Must(tensor.Of([]int32{10, 20}))
	found, err := boxes.DecodeYOLO(nil, boxes.Detections{}, head, image, anchor, boxes.YOLOParams{Classes: 1, Stride: 32})
	fmt.Println(tensor.Data[float32](found.Boxes), tensor.Data[float32](found.Scores), err)
	// Output: [22 12 42 52] [0.25] <nil>
}

func packedUniform(lo, hi float64, shape ...int) *tensor.Tensor {
	return packed(tensor.Float32, tensortest.Values(tensortest.NewRand(1).Uniform(tensor.Float32, lo, hi, shape...)), shape...)
}

// BenchmarkGenerateProposals has the finest level of Faster R-CNN with FPN, for two images.
func BenchmarkGenerateProposals(b *testing.B) {
	const n, h, w, a = 2, 200, 304, 3
	in := boxes.ProposalInputs{
		Scores: packedUniform(-9, 3, n, h, w, a), Deltas: packedUniform(-0.5, 0.5, n, h, w, 4*a), Anchors: packed(tensor.Float32, gridAnchors(h, w, a), h, w, a, 4),
		Variances: packedUniform(1, 1, h, w, a, 4), ImageSizes: packed(tensor.Float32, []float64{800, 1216, 800, 1216}, n, 2),
	}
	var dst boxes.Proposals
	for b.Loop() {
		found, _, err := boxes.GenerateProposals(nil, dst, in, boxes.ProposalParams{Candidates: 2000, MaxOutput: 1000, IoUThreshold: 0.7})
		if dst = found; err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkPriorBoxes has the finest level of SSD512.
func BenchmarkPriorBoxes(b *testing.B) {
	shapes := boxes.PriorShapes{
		MinSizes: packedUniform(20, 20, 1), MaxSizes: packedUniform(51, 51, 1), AspectRatios: tensor.Must(tensor.Of([]float32{1, 2, 0.5})), Variances: packedUniform(0, 1, 4),
	}
	var dst boxes.Priors
	for b.Loop() {
		priors, err := boxes.PriorBoxes(nil, dst, shapes, boxes.PriorParams{Height: 64, Width: 64, ImageHeight: 512, ImageWidth: 512, StepY: 8, StepX: 8, Offset: 0.5, Clip: true})
		if dst = priors; err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkDecodeYOLO has the finest level of PP-YOLO at 608 pixels, for eight images.
func BenchmarkDecodeYOLO(b *testing.B) {
	x, sizes, anchors := packedUniform(-8, 2, 8, 3*86, 76, 76), packed(tensor.Int32, slices.Repeat([]float64{608}, 16), 8, 2), tensor.Must(tensor.Of([]int32{10, 13, 16, 30, 33, 23}))
	var dst boxes.Detections
	for b.Loop() {
		found, err := boxes.DecodeYOLO(nil, dst, x, sizes, anchors, boxes.YOLOParams{Classes: 80, Stride: 8, MinConfidence: 0.01, Clip: true, IoUAware: true, IoUShare: 0.4})
		if dst = found; err != nil {
			b.Fatal(err)
		}
	}
}
