// Detect turns the raw output of a YOLO network into a list of objects, and draws them.
//
//	go run ./examples/detect -o boxes.png
//
// scene.go stands in for the camera and the network: put yours in its place.
package main

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"log"
	"os"
	"slices"

	"github.com/opkiln/opkiln/ops/boxes"
	"github.com/opkiln/opkiln/tensor"
)

// What the network was trained with.
var (
	classes = []string{"car", "person", "sign"}
	colours = []color.RGBA{{255, 190, 0, 255}, {0, 230, 120, 255}, {255, 70, 200, 255}}
	anchors = []int32{32, 32, 40, 100, 140, 70} // widths and heights
)

const stride = 16

type detection struct {
	class int
	score float32
	box   image.Rectangle
}

// detect takes the network's output [1, anchors·(5+classes), H, W] for a picture of some size.
func detect(head *tensor.Tensor, size image.Point) ([]detection, error) {
	imageSize := tensor.Must(tensor.Of([]int32{int32(size.Y), int32(size.X)}, 1, 2))
	decoded, err := boxes.DecodeYOLO(nil, boxes.Detections{}, head, imageSize, tensor.Must(tensor.Of(anchors)),
		boxes.YOLOParams{Classes: len(classes), Stride: stride, MinConfidence: 0.1, Clip: true})
	if err != nil {
		return nil, err
	}
	corners, errCorners := mergeAnchors(decoded.Boxes)
	scores, errScores := mergeAnchors(decoded.Scores)
	if err := cmp.Or(errCorners, errScores); err != nil {
		return nil, err
	}
	kept, count, err := boxes.NMS(nil, nil, corners, scores,
		boxes.NMSParams{IoUThreshold: 0.45, ScoreThreshold: 0.25, MaxOutput: new(100), AttributesFirst: true, Result: boxes.Triples})
	if err != nil {
		return nil, err
	}
	var found []detection
	for triple := range slices.Chunk(tensor.Data[int32](kept)[:3*count], 3) {
		class, box := int(triple[1]), int(triple[2])
		at := func(t *tensor.Tensor, row int) float32 { return tensor.Data[float32](t)[row*t.Shape()[2]+box] }
		pixel := func(row int) int { return int(at(corners, row) + 0.5) }
		found = append(found, detection{class, at(scores, class), image.Rect(pixel(0), pixel(1), pixel(2), pixel(3))})
	}
	return found, nil
}

// mergeAnchors turns [images, anchors, rows, cells] into [images, rows, anchors·cells], so that all anchors' boxes compete.
func mergeAnchors(t *tensor.Tensor) (*tensor.Tensor, error) {
	byRow := tensor.Must(t.Permute(0, 2, 1, 3))
	shape := byRow.Shape()
	merged := tensor.Must(tensor.New(tensor.Float32, shape...))
	if err := tensor.Convert(nil, merged, byRow); err != nil {
		return nil, err
	}
	return merged.Reshape(shape[0], shape[1], shape[2]*shape[3])
}

func fill(picture draw.Image, r image.Rectangle, c color.Color) {
	draw.Draw(picture, r, image.NewUniform(c), image.Point{}, draw.Src)
}

// mark outlines a detection, under a bar that is as long as its score is high.
func mark(picture draw.Image, d detection) {
	const line, bar = 2, 7
	r := d.box
	for _, side := range []image.Rectangle{
		image.Rect(r.Min.X, r.Min.Y, r.Max.X, r.Min.Y+line), image.Rect(r.Min.X, r.Max.Y-line, r.Max.X, r.Max.Y),
		image.Rect(r.Min.X, r.Min.Y, r.Min.X+line, r.Max.Y), image.Rect(r.Max.X-line, r.Min.Y, r.Max.X, r.Max.Y),
		image.Rect(r.Min.X, r.Min.Y-bar, r.Min.X+int(d.score*float32(r.Dx())), r.Min.Y),
	} {
		fill(picture, side, colours[d.class])
	}
}

func run(report io.Writer, path string) error {
	picture := photograph()
	found, err := detect(network(), picture.Bounds().Size())
	if err != nil {
		return err
	}
	for _, d := range found {
		mark(picture, d)
		if _, err := fmt.Fprintf(report, "%-6s %.2f %v\n", classes[d.class], d.score, d.box); err != nil {
			return err
		}
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o644)
}

func main() {
	path := flag.String("o", "boxes.png", "the picture to write")
	flag.Parse()
	if err := run(os.Stdout, *path); err != nil {
		log.Fatal(err)
	}
}
