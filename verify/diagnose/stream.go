package diagnose

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/judge"
)

const (
	// wholeBytes is the most that each side may take for a stream to be examined in memory. Garbage can double it.
	wholeBytes = 32 << 20
	excerptLen = 1 << 20 // elements around the worst
	sampleLen  = 2000    // elements on which a theory about a larger stream is checked
)

// Stream diagnoses a failure in bounded memory, given the verdict of judge.CompareStream with its Similarity.
//
// Sides of up to 32 MiB are examined whole. Of larger ones every element is counted and placed, but
// theories are checked on a sample, and finer patterns are sought only around the worst element.
func Stream(cx *compute.Context, s *judge.Stream, criteria []judge.Criterion, v *judge.Verdict) ([]Pattern, *Picture, error) {
	return (&inquiry{cx: cx, stream: s, criteria: criteria, verdict: v}).run(wholeBytes)
}

// An inquiry is the diagnosis of a stream.
type inquiry struct {
	cx       *compute.Context
	stream   *judge.Stream
	criteria []judge.Criterion
	verdict  *judge.Verdict
	dtype    tensor.DType // in which both sides are examined
	err      error        // the first in reading single elements
}

func (q *inquiry) run(wholeBytes int) (found []Pattern, picture *Picture, err error) {
	b, r, like := q.stream.Baseline.DType, q.stream.Result.DType, q.verdict.Similarity
	switch q.dtype = q.stream.Precision(); {
	case !q.dtype.IsNumeric():
		q.dtype = tensor.Float32
	case b != r && like.Unit == tensor.Invalid: // the coarser integer type may not hold the other's values
		q.dtype = tensor.Float64
	}
	n := strided.Count(q.stream.Shape)
	if b != r && like.Unit != tensor.Invalid && like.ULPs.Counts[0] == n*q.dtype.Size()/q.dtype.Part().Size() {
		return appendFound(nil, patternf(Rounded, "the sides are equal once rounded to %v, whose range or precision is too small for the criteria", like.Unit)), nil, nil
	}
	if n*q.dtype.Size() > wholeBytes {
		found, picture, err = q.large()
	} else {
		found, picture, err = q.whole()
	}
	if picture != nil && like.Unit != tensor.Invalid {
		picture.ULPs = like.ULPs.Histogram()
	}
	if n*q.dtype.Size() > wholeBytes/8 { // or the collector would wait for the next failure to take as much again
		debug.FreeOSMemory()
	}
	return found, picture, err
}

func (q *inquiry) whole() ([]Pattern, *Picture, error) {
	e, err := q.evidence(q.stream.Shape)
	if err != nil {
		return nil, nil, err
	}
	if err := q.stream.Each(q.cx, func(p *judge.Piece) error { return q.place(e, p.Origin, p) }); err != nil {
		return nil, nil, err
	}
	f, err := Examine(q.cx, e)
	if err != nil {
		return nil, nil, err
	}
	return f.Patterns(), f.Picture(), nil
}

// evidence allocates both sides.
func (q *inquiry) evidence(shape []int) (e Evidence, err error) {
	if e.Baseline, err = tensor.New(q.dtype, shape...); err == nil {
		e.Result, err = tensor.New(q.dtype, shape...)
	}
	e.Criteria = q.criteria
	return e, err
}

// place copies a piece into the evidence, from origin on.
func (q *inquiry) place(e Evidence, origin []int, p *judge.Piece) error {
	b, r := e.Baseline, e.Result
	for axis, first := range origin {
		end := first + p.Baseline.Shape()[axis]
		b, r = tensor.Must(b.Slice(axis, first, end)), tensor.Must(r.Slice(axis, first, end))
	}
	return cmp.Or(q.round(b, p.Baseline), q.round(r, p.Result))
}

// round gives dst the values of src, rounded to the coarser side's type: what that rounding alone does is no fault.
func (q *inquiry) round(dst, src *tensor.Tensor) error {
	if unit := q.verdict.Similarity.Unit; unit != tensor.Invalid && !unit.IsNumeric() {
		codes, f := make([]byte, unit.Format().Size(src.Len())), src.DType().Format()
		coarse := tensor.Must(tensor.New(src.DType(), src.Shape()...))
		err := cmp.Or(numfmt.Cast(codes, unit.Format(), src.Bytes(), f, numfmt.Rounding{}),
			numfmt.Cast(coarse.Bytes(), f, codes, unit.Format(), numfmt.Rounding{}))
		return cmp.Or(err, tensor.Convert(q.cx, dst, coarse))
	}
	return tensor.Convert(q.cx, dst, src)
}

func (q *inquiry) large() ([]Pattern, *Picture, error) {
	origin, size := q.stream.Around(q.verdict.Worst.Index, excerptLen)
	excerpt, err := q.excerpt(origin, size)
	if err != nil {
		return nil, nil, err
	}
	c, err := q.takeCensus(excerpt.censusTolerance())
	if err != nil {
		return nil, nil, err
	}
	picture, f := c.canvas.finish(&q.verdict.Similarity.ULPs), q.sampled(excerpt.tolerance, c)
	cause, whole := f.explain()
	if cause != nil {
		cause.Message += fmt.Sprintf(", judging by %d elements from all over", len(f.sample))
	}
	if whole || q.err != nil {
		return appendFound(nil, cause), picture, q.err
	}
	found := appendFound(nil, c.place(f.axes, f.n), cause)
	for _, p := range excerpt.Patterns() {
		if slices.Contains([]string{Periodic, Zeros, BiasedRounding, LowPrecision}, p.Kind) {
			found = append(found, Pattern{p.Kind, fmt.Sprintf("in the part %s, %s", boxText(origin, size), p.Message)})
		}
	}
	if found == nil {
		found = appendFound(nil, f.patternless())
	}
	return found, picture, nil
}

func boxText(origin, size []int) string {
	ranges := make([]string, len(origin))
	for axis, first := range origin {
		ranges[axis] = fmt.Sprint(first, ":", first+size[axis])
	}
	return "[" + strings.Join(ranges, ", ") + "]"
}

func (q *inquiry) excerpt(origin, size []int) (*Failure, error) {
	p, err := q.stream.Load(q.cx, origin, size)
	if err != nil {
		return nil, err
	}
	e, err := q.evidence(size)
	if err == nil {
		err = q.place(e, nil, p)
	}
	if err != nil {
		return nil, err
	}
	e.typical = q.verdict.Similarity.Magnitude
	return Examine(q.cx, e)
}

// sampled returns a failure that reads elements as theories ask for them, and has only what explain needs.
func (q *inquiry) sampled(t tolerance, c *census) *Failure {
	shape := q.stream.Shape
	hollow := tensor.Must(tensor.FromBytes(q.dtype, tensor.Must(tensor.New(q.dtype)).Bytes(), shape, make([]int, len(shape))))
	f := &Failure{
		Evidence: Evidence{Baseline: hollow, Result: hollow}, cx: compute.Context{Threads: 1}, format: formatOf(q.dtype),
		expected: q.elements(q.stream.Baseline), got: q.elements(q.stream.Result),
		n: hollow.Len(), axes: axesOf(shape), tolerance: t, wrongs: c.wrongs, probes: c.probes, sample: slices.Clone(c.probes),
	}
	for random := rand.New(rand.NewPCG(1, 1)); len(f.sample) < sampleLen; {
		f.sample = append(f.sample, random.IntN(f.n))
	}
	f.wrong = newBitmap(sampleLen)
	for k, i := range f.sample {
		if b := f.expected(i); distance(b, f.got(i)) > t.at(magnitude(b)) {
			f.wrong.set(k)
		}
	}
	return f
}

// elements reads single elements of a side, each only once.
func (q *inquiry) elements(side judge.Source) values {
	shape, known := q.stream.Shape, map[int]complex128{}
	one := tensor.Must(tensor.New(q.dtype, slices.Repeat([]int{1}, len(shape))...))
	return func(i int) complex128 {
		if _, read := known[i]; !read && q.err == nil {
			origin, _ := strided.Run(shape, i, 1)
			var stored *tensor.Tensor
			if stored, q.err = side.Load(q.cx, origin[:len(shape)], one.Shape()); q.err == nil {
				q.err = q.round(one, stored)
			}
			known[i] = valuesOf(one)(0)
		}
		return known[i]
	}
}
