package vision

import (
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
)

// binMeans lists the taps of RoIAlign, a box to a group.
//
// A bin's samples form a grid, so its weights are a product of weights along each
// axis. Merging each axis first leaves one tap for each pixel that the bin covers,
// however many samples it has.
type binMeans[I, T simd.Float] struct{ uprightBoxes[I, T] }

func (b *binMeans[I, T]) MaxTaps(box int) int {
	r := &b.regions[box]
	return r.y.maxPixels(b.binRows, b.height) * r.x.maxPixels(b.binCols, b.width)
}

func (b *binMeans[I, T]) List(box int, to taps.List[T]) taps.List[T] {
	frame := work.Frame(b.cx)
	defer frame.Close()
	r := &b.regions[box]
	ys, xs := r.y.means(&frame, b.binRows, b.height), r.x.means(&frame, b.binCols, b.width)
	b.rowStarts(ys.Rows, r.image)
	for _, height := range ys.Counts {
		xRows, xWeights := xs.Rows, xs.Weights
		for _, width := range xs.Counts {
			rows, weights := to.Row(int(height * width))
			outer(rows, weights, ys.Rows[:height], ys.Weights, xRows[:width], xWeights)
			xRows, xWeights = xRows[width:], xWeights[width:]
		}
		ys.Rows, ys.Weights = ys.Rows[height:], ys.Weights[height:]
	}
	return to
}

// rowStarts replaces rows of an image by the numbers of their first pixels.
func (g *grid) rowStarts(rows []int32, image int) {
	for i, row := range rows {
		rows[i] = (int32(image*g.height) + row) * int32(g.width)
	}
}

// outer writes the tap of each pair of a y tap and an x tap.
func outer[T simd.Float](rows []int32, weights []T, yRows []int32, yWeights []T, xRows []int32, xWeights []T) {
	weights, yWeights, xWeights = weights[:len(rows)], yWeights[:len(yRows)], xWeights[:len(xRows)]
	at := 0
	for i, y := range yRows {
		weight := yWeights[i]
		for j, x := range xRows {
			rows[at], weights[at] = y+x, weight*xWeights[j]
			at++
		}
	}
}
