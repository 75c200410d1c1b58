package boxes

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// ProposalInputs are what a region proposal network predicts for A anchors at each of H×W
// places in N images, and what it predicts from. All have one dtype.
type ProposalInputs struct {
	Scores     *tensor.Tensor // [N, H, W, A]
	Deltas     *tensor.Tensor // [N, H, W, 4A]: shifts in x and y, and logarithms of the growth in each
	Anchors    *tensor.Tensor // [H, W, A, 4]: x1, y1, x2, y2
	Variances  *tensor.Tensor // [H, W, A, 4]: factors on the deltas
	ImageSizes *tensor.Tensor // [N, 2]: height, width
}

// ProposalParams are the parameters of GenerateProposals.
type ProposalParams struct {
	Candidates   int // how many anchors of an image compete; all if 0 or less
	MaxOutput    int // P, the most proposals for an image; at least 1
	IoUThreshold float64
	MinSize      float64 // the least side of a proposal; 1 if it is less
	PixelOffset  bool    // coordinates are inclusive pixel numbers
}

// Proposals are the results of GenerateProposals. Those of each image follow the ones before
// without a gap, and the spare rows are 0.
type Proposals struct {
	Boxes  *tensor.Tensor // [N·P, 4]
	Scores *tensor.Tensor // [N·P, 1]
	Counts *tensor.Tensor // [N], int32
}

// GenerateProposals takes the anchors with the highest scores in each image, the first among equals
// and NaN last. It applies their deltas, with a growth of 62.5 at most, and clips them to the image.
// It drops those that are too small or have a NaN, and suppresses the rest as NMS does. An image left
// with none gets one proposal of zeros.
//
// It also returns the number of proposals in all. Tensors of dst that are nil are allocated.
func GenerateProposals(cx *compute.Context, dst Proposals, in ProposalInputs, p ProposalParams) (Proposals, int, error) {
	c := call.Begin(cx, "boxes.GenerateProposals")
	defer c.Close()
	if checkProposals(&c, in, p); c.Failed() {
		return Proposals{}, 0, c.Err()
	}
	dtype, images, total := in.Scores.DType(), in.Scores.Shape()[0], 0
	dst.Boxes = c.Output("dst.Boxes", dst.Boxes, dtype, images*p.MaxOutput, 4)
	dst.Scores = c.Output("dst.Scores", dst.Scores, dtype, images*p.MaxOutput, 1)
	switch dst.Counts = c.Output("dst.Counts", dst.Counts, tensor.Int32, images); {
	case c.Failed() || images == 0:
	case dtype == tensor.Float64:
		total = propose[float64](&c, dst, in, p)
	default:
		total = propose[float32](&c, dst, in, p)
	}
	if c.Failed() {
		return Proposals{}, 0, c.Err()
	}
	return dst, total, nil
}

func checkProposals(c *call.Call, in ProposalInputs, p ProposalParams) {
	call.Require(c, !math.IsNaN(p.IoUThreshold), "IoUThreshold", "a number", p.IoUThreshold)
	call.Require(c, !math.IsNaN(p.MinSize), "MinSize", "a number", p.MinSize)
	c.Input("Scores", in.Scores, call.Floats...)
	c.Like("Deltas", in.Deltas, in.Scores)
	c.Like("Anchors", in.Anchors, in.Scores)
	c.Like("Variances", in.Variances, in.Scores)
	c.Like("ImageSizes", in.ImageSizes, in.Scores)
	if c.Shape("Scores", in.Scores, call.Any, call.Any, call.Any, call.Any); c.Failed() {
		return
	}
	n, h, w, a := in.Scores.Shape()[0], in.Scores.Shape()[1], in.Scores.Shape()[2], in.Scores.Shape()[3]
	call.Require(c, p.MaxOutput >= 1 && p.MaxOutput <= maxBoxes/max(n, 1), "MaxOutput", "at least 1, and below 2^31 for all images", p.MaxOutput)
	call.Require(c, in.Scores.Len()/max(n, 1) <= maxBoxes, "Scores", "fewer than 2^31 anchors", in.Scores)
	c.Shape("Deltas", in.Deltas, n, h, w, 4*a)
	c.Shape("Anchors", in.Anchors, h, w, a, 4)
	c.Shape("Variances", in.Variances, h, w, a, 4)
	c.Shape("ImageSizes", in.ImageSizes, n, 2)
}

// A proposer is a call of GenerateProposals in progress.
type proposer[T simd.Float] struct {
	ProposalParams
	cx                         *compute.Context
	scores, sizes              []T
	deltas, anchors, variances [][4]T
	offset                     T

	room       int // for each image in kept
	kept       []geom.Rect[T]
	keptScores []T
	counts     []int32
}

func propose[T simd.Float](c *call.Call, dst Proposals, in ProposalInputs, p ProposalParams) (total int) {
	fours := func(t *tensor.Tensor) [][4]T { return memory.Cast[[4]T](call.Values[T](c, t)) }
	s := proposer[T]{
		ProposalParams: p, cx: c.Context, scores: call.Values[T](c, in.Scores), sizes: call.Values[T](c, in.ImageSizes),
		deltas: fours(in.Deltas), anchors: fours(in.Anchors), variances: fours(in.Variances),
	}
	if p.PixelOffset {
		s.offset = 1
	}
	if p.Candidates <= 0 || p.Candidates > len(s.anchors) {
		s.Candidates = len(s.anchors)
	}
	counts, room := scratch.Take[int32](&c.Frame, dst.Counts.Len()), min(p.MaxOutput, max(s.Candidates, 1))
	boxes, scores := scratch.Take[geom.Rect[T]](&c.Frame, len(counts)*room), scratch.Take[T](&c.Frame, len(counts)*room)
	s.room, s.counts, s.kept, s.keptScores = room, counts, boxes, scores
	c.Note(work.Run(s.cx, len(counts), s))
	if c.Failed() {
		return 0
	}
	for image, count := range counts {
		copy(boxes[total:], boxes[image*room:][:count])
		total += copy(scores[total:], scores[image*room:][:count])
	}
	deliverAll(c, dst.Boxes, memory.Cast[T](boxes[:total]))
	deliverAll(c, dst.Scores, scores[:total])
	deliverAll(c, dst.Counts, counts)
	return total
}

// Chunk does an image.
func (s proposer[T]) Chunk(image int) {
	s.counts[image] = int32(s.run(image, s.kept[image*s.room:][:s.room], s.keptScores[image*s.room:]))
}

// run writes the proposals of an image, and returns their number.
func (s *proposer[T]) run(image int, boxes []geom.Rect[T], scores []T) (count int) {
	frame := work.Frame(s.cx)
	defer frame.Close()
	all := s.scores[image*len(s.anchors):][:len(s.anchors)]
	candidates, ranked := scratch.Take[geom.Box[T]](&frame, s.Candidates)[:0], scratch.Take[T](&frame, s.Candidates)[:0]
	for _, item := range topScores(&frame, all, s.Candidates) {
		if box, ok := s.decode(image, item.Value()); ok {
			candidates, ranked = append(candidates, box), append(ranked, all[item.Value()])
		}
	}
	if len(candidates) == 0 {
		boxes[0], scores[0] = geom.Rect[T]{}, 0
		return 1
	}
	threshold := T(s.IoUThreshold)
	f := newField(s.cx, &frame, candidates, nil, threshold)
	f.greedy(s.cx, len(boxes), func(box int) {
		boxes[count], scores[count] = candidates[box].Rect, ranked[box]
		count++
		f.tree.RemoveOverlapping(candidates[box], s.offset, threshold)
	})
	return count
}

// decode returns an anchor's box, which is rounded only once, and whether that may compete.
func (s *proposer[T]) decode(image, anchor int) (box geom.Box[T], ok bool) {
	a, d, v := &s.anchors[anchor], &s.deltas[image*len(s.anchors)+anchor], &s.variances[anchor]
	var lo, hi [2]T
	for axis := range 2 {
		extent := s.sizes[2*image+1-axis]
		shift, growth := float64(d[axis])*float64(v[axis]), float64(d[axis+2])*float64(v[axis+2])
		from, to := geom.Regress(float64(a[axis]), float64(a[axis+2]), shift, growth, float64(s.offset), float64(extent))
		lo[axis], hi[axis] = T(from), T(to)
		if side := hi[axis] - lo[axis] + s.offset; !(side >= max(T(s.MinSize), 1)) || s.PixelOffset && lo[axis]+side/2 > extent {
			return box, false
		}
	}
	return geom.NewBox(lo[0], lo[1], hi[0], hi[1], s.offset), true
}
