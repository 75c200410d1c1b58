package conv

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/work"
)

// Costs are in multiply-adds, of which a core does 16 to 32 in a cycle.
const (
	// filterCost is that of fetching a packed weight from beyond L2. Other work can hide all but a fifth of it.
	filterCost = 20
	// transformCost is that of one value of a transformed tile, with its trip through the caches.
	transformCost = 20
	// tileCost is that of locating a Winograd tile and calling its kernels.
	tileCost = 16000
	// chunkWork is the least that is worth giving to another thread.
	chunkWork = 1 << 18

	// repackedPixels is the size of an image from which packing the filter again for it costs little.
	repackedPixels = 256
	// heavyFilter is the weights at one tap from which fetching a transformed filter for each
	// task costs more than letting a larger task's tiles spill from L2.
	heavyFilter = 1 << 16
	// manyPixels make enough of the largest tasks for the threads to even out.
	manyPixels = 1 << 13
	// manyPieces of a filter cost a task more to locate than its share of them costs to multiply.
	manyPieces = 128
	// manyChannels make a patch cheap to gather, beside its products.
	manyChannels = 256
)

// choose picks a method by the shapes and dtypes alone, so that threads and plans change no bit.
func (m *machine) choose(p *Problem) method {
	accepts := func(id int) bool { return algorithms[id].declines(p, withDefaults(id).knobs) == "" }
	s := p.forward()
	switch {
	// With many outputs to each channel, the lanes of a matrix product are full too.
	case s.ci == 1 && (s.co < m.lanes || p.Kind == BackwardInput) && accepts(depthwise):
		return withDefaults(depthwise)
	case p.Kind == BackwardFilter && m.prefersPatches(&s):
		return withDefaults(patchGEMM)
	case p.Kind == BackwardFilter:
		return withDefaults(outerProducts)
	case m.reference || p.IsTrivial() || m.unfolds(p, withDefaults(indirectGEMM)):
		return sized(withDefaults(indirectGEMM), &s)
	case s.isPointwise() && s.pixels() >= repackedPixels*s.batch && m.sparesCopy(p) && accepts(pointwiseGEMM):
		how := withDefaults(pointwiseGEMM)
		if p.Result().Strides()[p.Rank()] == 1 && declinesPointwise(p, knobs{1}) == "" {
			how.knobs[0] = 1
		}
		return how
	case p.Result().Len() > filterCost*p.resultChannels() && accepts(winograd2): // fewer pixels only wait for the filter
		return sized(withDefaults(m.cheapest(p)), &s)
	}
	return sized(withDefaults(indirectGEMM), &s)
}

// sparesCopy reports whether package gemm would save a pointwise problem a trip through memory. It converts the
// result block by block, and reads an operand with its channels first where it lies, if those meet only one panel.
func (m *machine) sparesCopy(p *Problem) bool {
	x, _ := p.Operands()
	return !m.holds(p.Result(), nil) || (x.Strides()[p.Rank()] == 1 && !x.IsContiguous() && p.resultChannels() <= m.panel)
}

// prefersPatches reports whether outer products would leave their vectors, which run along the output channels, mostly
// empty; or have too few pixels to repay transposing their sums; or spend their time on locating pieces.
func (m *machine) prefersPatches(s *pass) bool {
	return (4*s.co <= m.lanes && s.ci >= m.lanes) || s.ci >= max(manyChannels, s.pixels()/2) || s.taps()/s.joined() > manyPieces
}

// sized gives a method its largest tasks where they pay.
func sized(how method, s *pass) method {
	switch {
	case how.algorithm == indirectGEMM && s.taps()*s.ci <= shallow && s.pixels() >= manyPixels:
		how.knobs[1] = slices.Max(indirectKnobs[1].values)
	case how.algorithm != indirectGEMM && s.ci*s.co >= heavyFilter:
		how.knobs[0] = slices.Max(winogradKnobs[0].values)
	}
	return how
}

// cheapest returns the algorithm with the least estimated cost for a 3x3 filter.
func (m *machine) cheapest(p *Problem) int {
	var costs [len(algorithms)]float64
	var room [usualPasses]pass
	for _, s := range p.passes(room[:0], false, false) {
		depth, cols := float64(s.axes[0].taps.count*s.ci), float64(m.padded(s.co))
		busy := max(cols, float64(2*m.lanes)) // a tile of one vector waits for its loads
		product := func(rows int) float64 { return depth * busy * (max(float64(rows), filterCost) + filterCost/5) }
		costs[indirectGEMM] += 0.9 * 9 * product(s.pixels()) // a close call goes to the plain sum
		for id, size := range [...]tileSize{2, 4} {
			tiles := size.tiles(&s).pixels()
			transforms := transformCost * (float64(s.axes[0].taps.count*m.padded(s.ci)) + cols)
			costs[winograd2+id] += float64(size.positions())*(product(tiles)+float64(tiles)*transforms) + float64(tiles)*tileCost
		}
	}
	// A bounded activation hides large sums, but not the errors that come with them.
	if a := p.Activation; a != None && a != Relu && a != Elu && a != LeakyRelu {
		costs[winograd4] = math.Inf(1)
	}
	best := indirectGEMM
	for _, id := range [...]int{winograd2, winograd4} {
		if costs[id] < costs[best] {
			best = id
		}
	}
	return best
}

// A grid cuts a result into tasks.
type grid struct{ rows, cols int }

// cut returns a grid of so many units, with no more than most in a task. It cuts further, by
// columns first if they are wide, until the threads that the work is worth get equal shares.
func (m *machine) cut(units, most grid, wide bool, cost float64) grid {
	g := grid{work.Chunks(units.rows, most.rows), work.Chunks(units.cols, most.cols)}
	threads := int(min(float64(m.threads), max(1, cost/chunkWork)))
	for g.tasks()%threads != 0 && g.tasks() < 32*threads && g != units {
		if g.rows == units.rows || (wide && g.cols < units.cols) {
			g.cols++
		} else {
			g.rows++
		}
	}
	return g
}

func (g grid) tasks() int { return g.rows * g.cols }
