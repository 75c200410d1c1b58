package catalog

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateNMS(g *draft.Case) {
	p := &schema.NmsParam{RunMode: new(int32(0)), IouThreshold: iouThreshold(g), InputLayout: new(draft.Enum[schema.NmsInputLayout](g, "input_layout"))}
	g.Node.NmsParam = p
	if g.Chance("3D", 0.12) {
		generateNMS3D(g, p)
		return
	}
	p.Mode, p.BoxMode = new(draft.Enum[schema.NmsOutputMode](g, "mode")), new(draft.Enum[schema.NmsBoxMode](g, "box_mode"))
	p.Algo, p.Offset = new(draft.Enum[schema.NmsAlgo](g, "algo")), new(float32(g.Int("offset", 0, 1)))
	p.ConfidenceThreshold, p.PadToMaxOutputSize = new(draft.Pick[float32](g, "confidence_threshold", 0, 0, 0.1, 0.3)), new(g.Flag("pad_to_max_output_size"))
	p.MethodMode = new(draft.Pick[schema.NmsMethodMode](g, "method_mode", 0, 0, 0, 1, 2))
	soft, longest := p.GetMethodMode() != schema.NmsMethodMode_NMS_HARD_NMS, 1100
	if soft { // every pair of decayed scores is a chance of a near tie
		p.SoftNmsSigma, longest = new(g.Scalar("soft_nms_sigma", 0.2, 1, 0.5)), 70
	}
	n := g.Count("N", longest)
	limit := draft.Pick(g, "max_output_boxes", n, n+2, n/3+1)
	p.MaxOutputBoxes = new(int32(limit))

	dtype, images, classes := g.DType(), 1, 1
	boxShape, scoreShape := swappedIf(attributesFirst(p), n, 4), []int{n}
	triples := p.GetMode() == schema.NmsOutputMode_NMS_BATCH_AND_CLASS
	if triples {
		images, classes = g.Size("B", 3), g.Size("C", 4)
		boxShape, scoreShape = slices.Concat([]int{images}, boxShape), []int{images, classes, n}
	}
	var boxes, scores []float64
	for range images {
		rows, placed := uprightBoxes(g, p, n, triples)
		boxes = append(boxes, laidOut(p, rows, 4)...)
		for range classes {
			list := drawScores(g, n, !soft)
			g.Require(!soft || decayIsClear(p, placed, slices.Clone(list)))
			scores = append(scores, list...)
		}
	}
	g.Data("boxes", dtype, boxShape, boxes)
	g.Data("scores", dtype, scoreShape, scores)
	switch index := indexType(g); p.GetMode() {
	case schema.NmsOutputMode_NMS_INDICES:
		g.Output("result", index, []int{limit})
	case schema.NmsOutputMode_NMS_BATCH_AND_CLASS:
		g.Output("result", index, []int{images * classes * limit, 3})
	default:
		g.Output("result", dtype, swappedIf(p.GetMode() == schema.NmsOutputMode_NMS_CONFIDENCE_AND_POS_2, limit, 5)).ExactIf(!soft)
	}
	g.Output("count", tensor.Int32, []int{1})
}

func generateNMS3D(g *draft.Case, p *schema.NmsParam) {
	n, r := g.Count("N", 300), g.Rand("heights")
	var rows []float64
	for box := range slices.Chunk(rotatedBoxes(g, n, p.GetIouThreshold(), 2e-2), 5) {
		rows = append(rows, box[0], box[1], r.Uniform(-2, 2), box[2], box[3], r.Uniform(1, 4), box[4])
	}
	g.Data("boxes", g.DType(), swappedIf(attributesFirst(p), n, 7), laidOut(p, rows, 7))
	g.Input("scores", g.DType(), []int{n}, draft.Uniform(0, 1))
	g.Output("result", indexType(g), []int{n})
	g.Output("count", tensor.Int32, []int{1})
}

func generateRotatedNMS(g *draft.Case) {
	threshold := iouThreshold(g)
	g.Node.NmsRotatedParam = &schema.NmsRotatedParam{IouThreshold: threshold}
	n, width, r := g.Count("N", 300), g.Int("columns", 5, 6), g.Rand("labels")
	var rows []float64
	for box := range slices.Chunk(rotatedBoxes(g, n, *threshold, 5e-3), 5) {
		rows = append(rows, append(box, float64(r.Int(0, 3)))[:width]...)
	}
	g.Data("boxes", g.DType(), []int{n, width}, rows)
	scores := drawScores(g, n, true)
	if g.Chance("negative scores", 0.2) {
		for i := range scores {
			scores[i] = -scores[i]
		}
	}
	g.Data("scores", g.DType(), []int{n}, scores)
	g.Output("indices", tensor.Int32, []int{n})
	g.Output("count", tensor.Int32, []int{1})
}

func iouThreshold(g *draft.Case) *float32 { return new(g.Scalar("iou_threshold", 0.1, 0.8, 0.5)) }

func indexType(g *draft.Case) tensor.DType {
	return draft.Pick(g, "index dtype", tensor.Int32, tensor.Int32, tensor.Uint32)
}

// laidOut puts rows of so many attributes in the case's input_layout.
func laidOut(p *schema.NmsParam, rows []float64, width int) []float64 {
	if !attributesFirst(p) {
		return rows
	}
	return valuesOf(tensor.Must(tensor.Strided(rows, []int{width, len(rows) / width}, []int{1, width})))
}

// drawScores draws scores below 1 that are exact in every dtype. They are distinct, unless ties are
// allowed and the case chooses them.
func drawScores(g *draft.Case, n int, mayTie bool) []float64 {
	const perOctave = 128 // as in bfloat16
	r, scores := g.Rand("scores"), make([]float64, n)
	tied := mayTie && g.Chance("tied scores", 0.12)
	for i, rank := range r.Perm(max(n, 4*perOctave))[:n] {
		if tied {
			rank = r.Int(0, n/3)
		}
		scores[i] = math.Ldexp(2-float64(rank%perOctave+1)/perOctave, -1-rank/perOctave)
	}
	return scores
}

// A placedBox has the offset with which its area was measured.
type placedBox struct {
	geom.Box[float64]
	offset float64
}

func (a placedBox) iou(b placedBox) float64 { return a.IoU(b.Box, a.offset) }

// uprightBoxes draws rows of four numbers, no two of them with an IoU near the threshold or near 1.
func uprightBoxes(g *draft.Case, p *schema.NmsParam, n int, batched bool) (rows []float64, placed []placedBox) {
	s, centred := newScene(g, n/4+1), p.GetBoxMode() == schema.NmsBoxMode_NMS_BOX_CENTER
	flipped := !centred && g.Chance("flipped corners", 0.1)
	offset := nmsOffset(p, batched)
	rows = g.Rows("boxes", g.DType(), n, func(r *draft.Rand) []float64 {
		box := s.near(r, -1)
		if centred {
			return box[:4]
		}
		if flipped && r.Chance(0.5) {
			box[2] = -box[2]
		}
		return corners(box)
	}, func(c []float64) bool {
		if centred {
			c = corners(c)
		}
		box := placedBox{geom.NewBox(min(c[0], c[2]), c[1], max(c[0], c[2]), c[3], offset), offset}
		return admit(&placed, box, func(other placedBox) bool { return draft.Clear(box.iou(other), float64(p.GetIouThreshold()), 1) })
	})
	return rows, placed
}

// rotatedBoxes draws rows of five numbers, no two of them with an IoU within margin of the threshold.
func rotatedBoxes(g *draft.Case, n int, threshold float32, margin float64) []float64 {
	var placed []geom.Rotated[float64]
	s := newScene(g, n/4+1)
	return g.Rows("boxes", g.DType(), n, func(r *draft.Rand) []float64 { return s.near(r, -1) }, func(row []float64) bool {
		box := geom.NewRotated(row[0], row[1], row[2], row[3], row[4])
		return admit(&placed, box, func(other geom.Rotated[float64]) bool {
			common := box.Intersection(other)
			return math.Abs(common/(box.Area+other.Area-common)-float64(threshold)) > margin
		})
	})
}

// admit adds an item to a list if it goes with all that are there.
func admit[T any](list *[]T, item T, goesWith func(T) bool) bool {
	if slices.ContainsFunc(*list, func(other T) bool { return !goesWith(other) }) {
		return false
	}
	*list = append(*list, item)
	return true
}

// decayIsClear follows soft suppression, and reports whether each winner leads by more than rounding.
// It overwrites the scores.
func decayIsClear(p *schema.NmsParam, boxes []placedBox, scores []float64) bool {
	const lead, least = 1e-4, 1e-20
	floor := float64(p.GetConfidenceThreshold())
	for range min(int(p.GetMaxOutputBoxes()), len(boxes)) {
		best := slices.Max(scores)
		winner := slices.Index(scores, best)
		scores[winner] = 0
		if best < floor*(1-lead) {
			break
		}
		if best*(1-lead) < max(slices.Max(scores), floor, least) {
			return false
		}
		for i, box := range boxes {
			switch u := box.iou(boxes[winner]); {
			case p.GetMethodMode() == schema.NmsMethodMode_NMS_SOFT_NMS_GAUSSIAN:
				scores[i] *= math.Exp(-u * u / float64(2*p.GetSoftNmsSigma()))
			case u > float64(p.GetIouThreshold()):
				scores[i] *= 1 - u
			}
		}
	}
	return true
}
