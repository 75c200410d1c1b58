package job

import "github.com/opkiln/opkiln/tensor"

// Overlaps compares each box of A with each of B, or only with its partner if Aligned.
type Overlaps struct {
	Dst, A, B        *tensor.Tensor
	Rotated, Aligned bool
	ByFirst          bool // divide by the area of A's box, and not by the union
	Offset           float64
}

// A Suppression is non-maximum suppression, for each of Images·Classes lists of scores.
// The device waits for the result, to set Kept, and writes Dst only if it has the room.
type Suppression struct {
	Dst, Boxes, Scores            *tensor.Tensor // without Scores, the boxes are ranked already
	Images, Classes, Count, Limit int

	Attributes      int
	AttributesFirst bool
	Columns         [5]int // the attributes that make a box; the fifth only if Rotated
	Rotated         bool
	Centered        bool

	Offset, LeastUnion           float64
	IoUThreshold, ScoreThreshold float64 // the latter only for upright boxes
	Soft                         bool
	Sigma                        float64 // of a Soft one: 0 for linear decay, or else Gaussian

	Result Result
	Kept   int
}

// A Result is the form in which a Suppression is written.
type Result uint8

// The forms, as in package boxes.
const (
	Indices Result = iota
	Rows
	Planes
	Triples
)

// Length returns the number of values up to the last one that stands for a kept box.
func (r Result) Length(kept, limit int) int {
	return [...]int{Indices: kept, Rows: 5 * kept, Planes: 4*limit + kept, Triples: 3 * kept}[r]
}
