package boxes

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// YOLOParams are the parameters of DecodeYOLO.
type YOLOParams struct {
	Classes       int      // C, at least 1
	Stride        int      // pixels of the network's input to a cell, at least 1
	MinConfidence float64  // a box below it is all 0, as are its scores
	Clip          bool     // x1 and y1 are 0 at least; x2 and y2 the last pixel at most
	ScaleXY       *float64 // k, how many cells a centre can range over; default 1

	IoUAware bool    // x starts with a channel for each anchor, which predicts the IoU
	IoUShare float64 // f, from 0 to 1: the confidence is σ(objectness)^(1−f)·σ(IoU)^f
}

// Detections are the results of DecodeYOLO.
type Detections struct {
	Boxes  *tensor.Tensor // [N, S, 4, H·W]: x1, y1, x2, y2 in pixels of each image
	Scores *tensor.Tensor // [N, S, C, H·W]: the confidence times σ of each class's logit
}

// DecodeYOLO turns the output x [N, S·(5+C), H, W] of a YOLOv3 head into boxes and scores. The channels of
// each of the S anchors are tx, ty, tw, th, objectness and the classes. imageSizes [N, 2] holds heights and
// widths, and anchors [2S] widths and heights in pixels of the network's input; both are int32.
//
// In column j, a box's centre is j + k·σ(tx) − (k−1)/2 cells from the left, and its width is e^tw times the
// anchor's. Tensors of dst that are nil are allocated.
func DecodeYOLO(cx *compute.Context, dst Detections, x, imageSizes, anchors *tensor.Tensor, p YOLOParams) (Detections, error) {
	c := call.Begin(cx, "boxes.DecodeYOLO")
	defer c.Close()
	if checkYOLO(&c, x, imageSizes, anchors, p); c.Failed() {
		return Detections{}, c.Err()
	}
	n, s, cells := x.Shape()[0], anchors.Len()/2, x.Shape()[2]*x.Shape()[3]
	dst.Boxes = c.Output("dst.Boxes", dst.Boxes, x.DType(), n, s, 4, cells)
	switch dst.Scores = c.Output("dst.Scores", dst.Scores, x.DType(), n, s, p.Classes, cells); {
	case c.Failed() || x.Len() == 0:
	case c.Wide(x.DType()):
		decodeHead[float64](&c, dst, x, imageSizes, anchors, p)
	default:
		decodeHead[float32](&c, dst, x, imageSizes, anchors, p)
	}
	return call.Results(&c, dst)
}

func checkYOLO(c *call.Call, x, imageSizes, anchors *tensor.Tensor, p YOLOParams) {
	call.Require(c, p.Classes >= 1 && p.Classes <= math.MaxInt32, "Classes", "1 to 2^31−1", p.Classes)
	call.Require(c, p.Stride >= 1, "Stride", "at least 1", p.Stride)
	call.Require(c, !math.IsNaN(p.MinConfidence), "MinConfidence", "a number", p.MinConfidence)
	call.Require(c, !p.IoUAware || p.IoUShare >= 0 && p.IoUShare <= 1, "IoUShare", "0 to 1", p.IoUShare)
	c.Input("x", x, call.Floats...)
	c.Input("imageSizes", imageSizes, tensor.Int32)
	c.Input("anchors", anchors, tensor.Int32)
	if c.Shape("anchors", anchors, call.Any); c.Failed() {
		return
	}
	call.Require(c, anchors.Len()%2 == 0 && anchors.Len() <= maxBoxes, "anchors", "pairs of width and height", anchors)
	channels := anchors.Len() / 2 * (boxChannels + p.Classes)
	if p.IoUAware {
		channels += anchors.Len() / 2
	}
	if c.Shape("x", x, call.Any, channels, call.Any, call.Any); !c.Failed() {
		c.Shape("imageSizes", imageSizes, x.Shape()[0], 2)
	}
}

// boxChannels come before an anchor's classes. The last is the objectness.
const boxChannels = 5

// A head is a call of DecodeYOLO in progress. Pairs hold x and then y.
type head[T simd.Float] struct {
	YOLOParams
	cx                  *compute.Context
	kernels             *simd.Kernels[T]
	x, scores           simd.Stream[T]
	boxes               []T
	imageSizes, anchors []int32
	channels            int
	grid                [2]int
	cells               [2][]T // the column and the row of each place
	reach, threshold    T
	unused              [3]T // parameters of a formula
}

func decodeHead[T simd.Float](c *call.Call, dst Detections, x, imageSizes, anchors *tensor.Tensor, p YOLOParams) {
	const tileCells = 1 << 13
	dtype, height, width := x.DType(), x.Shape()[2], x.Shape()[3]
	p.IoUShare = call.Scalar(p.IoUShare, dtype)
	h := &head[T]{
		YOLOParams: p, cx: c.Context, kernels: simd.For[T](), x: call.Reading[T](c, x), channels: x.Shape()[1], grid: [2]int{width, height},
		boxes: call.Staging[T](c, dst.Boxes, x, imageSizes, anchors), scores: call.Writing[T](c, dst.Scores, x, imageSizes, anchors, dst.Boxes),
		imageSizes: call.Values[int32](c, imageSizes), anchors: call.Values[int32](c, anchors),
		reach: T(call.Scalar(call.Or(p.ScaleXY, 1), dtype)), threshold: T(call.Scalar(p.MinConfidence, dtype)),
	}
	cells := height * width
	h.cells = [2][]T{scratch.Take[T](&c.Frame, cells), scratch.Take[T](&c.Frame, cells)}
	for row := range height {
		for column := range width {
			h.cells[0][row*width+column], h.cells[1][row*width+column] = T(column), T(row)
		}
	}
	tiles := work.Chunks(cells, tileCells)
	c.Note(work.For(h.cx, x.Shape()[0]*len(h.anchors)/2*tiles, func(i int) {
		h.decode(i/tiles, i%tiles*tileCells, min(cells, (i%tiles+1)*tileCells))
	}))
	call.Flush(c, dst.Boxes, h.boxes)
	call.FlushStream(c, dst.Scores, h.scores)
}

// decode does the cells from lo up to hi, for one anchor of one image.
func (h *head[T]) decode(task, lo, hi int) {
	frame := work.Frame(h.cx)
	defer frame.Close()
	anchors := len(h.anchors) / 2
	image, anchor := task/anchors, task%anchors
	first, n := (image+1)*h.channels-(anchors-anchor)*(boxChannels+h.Classes), hi-lo
	start := func(plane int) int { return plane*len(h.cells[0]) + lo }
	x, second, out := h.x.Buffered(&frame, n), h.x.Buffered(&frame, n), h.scores.Buffered(&frame, n)

	confidences, objectness, iou := scratch.Take[T](&frame, n), start(first+boxChannels-1), start(image*h.channels+anchor)
	switch sigmoid := h.kernels.Map[simd.Sigmoid]; {
	case !h.IoUAware || h.IoUShare == 0:
		sigmoid(confidences, x.Read(objectness, n), nil, nil, &h.unused)
	case h.IoUShare == 1:
		sigmoid(confidences, x.Read(iou, n), nil, nil, &h.unused)
	default:
		h.kernels.BlendSigmoids(confidences, x.Read(objectness, n), second.Read(iou, n), T(h.IoUShare))
	}
	params := &scratch.Take[[6]T](&frame, 1)[0]
	for axis := range 2 {
		*params = h.axis(image, anchor, axis).Array()
		h.kernels.GridSides(h.boxes[start(4*task+axis):][:n], h.boxes[start(4*task+axis+2):], x.Read(start(first+axis), n), second.Read(start(first+axis+2), n),
			h.cells[axis][lo:hi], confidences, params, h.threshold)
	}
	for class := range h.Classes {
		at := start(task*h.Classes + class)
		scores := out.Room(at, n)
		h.kernels.ClassScores(scores, x.Read(start(first+boxChannels+class), n), confidences, h.threshold)
		out.Commit(at, scores)
	}
}

func (h *head[T]) axis(image, anchor, axis int) simd.GridAxis[T] {
	extent := float64(h.imageSizes[2*image+1-axis])
	pitch := extent / float64(h.grid[axis])
	a := simd.GridAxis[T]{
		Reach: h.reach, Back: (h.reach - 1) / 2, Pitch: T(pitch), Half: T(float64(h.anchors[2*anchor+axis]) * pitch / float64(h.Stride) / 2),
		Least: T(math.Inf(-1)), Most: T(math.Inf(1)),
	}
	if h.Clip {
		a.Least, a.Most = 0, T(extent-1)
	}
	return a
}
