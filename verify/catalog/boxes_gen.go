package catalog

import (
	"math"

	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// A scene is a few objects, as cx, cy, w, h and angle. Boxes are drawn around them, as a detector's are,
// so that some overlap and some do not.
type scene [][5]float64

func newScene(g *draft.Case, objects int) scene {
	r, s := g.Rand("scene"), make(scene, objects)
	reach := 12 * math.Sqrt(float64(objects))
	for i := range s {
		s[i] = [5]float64{r.Uniform(-reach, reach), r.Uniform(-reach, reach), r.Uniform(8, 32), r.Uniform(8, 32), r.Uniform(-4, 4)}
	}
	return s
}

// near draws a rotated box around an object, or around any if that is negative.
func (s scene) near(r *draft.Rand, object int) []float64 {
	const jitter = 0.2
	if object < 0 {
		object = r.Int(0, len(s)-1)
	}
	box := s[object%len(s)]
	for i, scale := range [5]float64{box[2], box[3], box[2], box[3], 1} {
		box[i] += float64(scale * r.Uniform(-jitter, jitter))
	}
	return box[:]
}

// corners turns cx, cy, w, h into x1, y1, x2, y2.
func corners(box []float64) []float64 {
	return []float64{box[0] - box[2]/2, box[1] - box[3]/2, box[0] + box[2]/2, box[1] + box[3]/2}
}

// drawPairs adds two lists of boxes and their overlaps. draw makes a box near an object of the scene.
func drawPairs(g *draft.Case, aligned bool, width int, draw func(s scene, r *draft.Rand, object int) []float64) {
	n := g.Count("N", 1100)
	m, result := n, []int{n}
	if !aligned {
		g.Budget(1 << 16 / max(n, 1))
		m = g.Count("M", 1100)
		result = []int{m, n}
	}
	s := newScene(g, 3)
	for i, count := range []int{m, n} {
		name, next := []string{"a", "b"}[i], -1
		g.Data(name, g.DType(), []int{count, width}, g.Rows(name, g.DType(), count, func(r *draft.Rand) []float64 {
			next++
			return draw(s, r, next)
		}, nil))
	}
	g.Output("overlaps", g.DType(), result)
}

func generateOverlaps(g *draft.Case) {
	p := &schema.BboxOverlapsParam{Mode: new(int32(g.Int("mode", 0, 1))), Aligned: new(g.Chance("aligned", 0.3)), Offset: new(int32(g.Int("offset", 0, 1)))}
	g.Node.BboxOverlapsParam = p
	drawPairs(g, p.GetAligned(), 4, func(s scene, r *draft.Rand, object int) []float64 { return corners(s.near(r, object)) })
}

func generateRotatedOverlaps(g *draft.Case) {
	p := &schema.BoxIouRotatedParam{Mode: new(int32(g.Int("mode", 0, 1))), Aligned: new(g.Chance("aligned", 0.3))}
	g.Node.BoxIouRotatedParam = p
	sharedEdges := g.Chance("shared edges", 0.2)
	drawPairs(g, p.GetAligned(), 5, func(s scene, r *draft.Rand, object int) []float64 {
		box := s.near(r, object)
		if sharedEdges && r.Chance(0.5) { // the object itself, or only its width changed
			width := box[2]
			copy(box, s[object%len(s)][:])
			if r.Chance(0.5) {
				box[2] = width
			}
		}
		return box
	})
}
