package array

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// LogCumSumExp computes dst[i] = ln Σ e^x[j] over j ≤ i along an axis of floats, without overflow.
// A negative axis counts from the end. A NaN makes every later result NaN.
func LogCumSumExp(cx *compute.Context, dst, x *tensor.Tensor, axis int) (*tensor.Tensor, error) {
	c := call.Begin(cx, "array.LogCumSumExp")
	defer c.Close()
	if c.Input("x", x, call.Floats...); c.Failed() {
		return c.Result(nil)
	}
	axis = axisOf(&c, "axis", axis, x)
	switch dst = output(&c, "dst", dst, x.DType(), x.Shape()...); {
	case c.Failed() || dst.Len() == 0:
	case c.Wide(x.DType()):
		logCumSumExp[float64](&c, dst, x, axis)
	default:
		logCumSumExp[float32](&c, dst, x, axis)
	}
	return c.Result(dst)
}

const (
	// scanLanes is how many lines must advance together to hide the latency of a step.
	scanLanes = 64
	// leastPiece is the shortest piece of a line that is worth scanning twice.
	leastPiece = 16
)

func logCumSumExp[T float32 | float64](c *call.Call, dst, x *tensor.Tensor, axis int) {
	shape := x.Shape()
	s := scan[T]{
		dst: call.Staging[T](c, dst, x), src: call.Values[T](c, x),
		outer: strided.Count(shape[:axis]), n: shape[axis], inner: strided.Count(shape[axis+1:]),
	}
	if c.Context.IsReference() || s.outer*s.inner > scanLanes/4 || s.n < leastPiece*scanLanes {
		c.Note(s.run(c.Context))
	} else {
		for plane, size := 0, s.n*s.inner; plane < s.outer; plane++ {
			scanInPieces(c, s.dst[plane*size:][:size], s.src[plane*size:][:size], s.inner)
		}
	}
	call.Flush(c, dst, s.dst)
}

// scanInPieces scans a few long lines as many short ones. A first scan finds the total of each
// piece, and a scan of those gives the value from which each starts.
func scanInPieces[T float32 | float64](c *call.Call, dst, src []T, inner int) {
	const usualPiece = 1000
	n := len(src) / inner
	pieces := scanLanes * work.Chunks(n, scanLanes*usualPiece)
	length := n / pieces
	running := scratch.Take[T](&c.Frame, (pieces+1)*inner)
	strided.Fill(running, T(math.Inf(-1)))
	body := scan[T]{dst: dst, src: src, running: running[inner:], outer: pieces, n: length, inner: inner}
	c.Note(body.run(c.Context))
	totals := scan[T]{dst: running, src: running, outer: 1, n: pieces + 1, inner: inner}
	c.Note(totals.run(c.Context))
	body.running = running
	c.Note(body.run(c.Context))
	done := pieces * length
	rest := scan[T]{dst: dst[done*inner:], src: src[done*inner:], running: running[pieces*inner:], outer: 1, n: n - done, inner: inner}
	c.Note(rest.run(c.Context))
}

// A scan runs along the middle axis of row-major [outer, n, inner] arrays, which may be the same.
type scan[T simd.Float] struct {
	dst, src []T
	// running, if not nil, is [outer, inner]. It holds the value before each line, and then its last.
	running         []T
	outer, n, inner int
}

// run cuts the lines into units of a strip of one plane, or of several narrow planes.
func (s *scan[T]) run(cx *compute.Context) error {
	// A strip is as wide as leaves work for several threads, since long rows stream best.
	width := min(s.inner, scanLanes*min(max(s.outer*s.inner/(4*scanLanes), 1), 16))
	planes, strips := max(scanLanes/s.inner, 1), work.Chunks(s.inner, width)
	units := work.Chunks(s.outer, planes) * strips
	return work.Ranges(cx, units, max(blockLen/max(s.n*planes*width, 1), 1), func(lo, hi int) {
		frame := work.Frame(cx)
		defer frame.Close()
		heads, tails := scratch.Take[T](&frame, planes*width), scratch.Take[T](&frame, planes*width)
		tile := scratch.Take[T](&frame, scanRows*scanLanes)
		for unit := lo; unit < hi; unit++ {
			plane, column := unit/strips*planes, unit%strips*width
			lines := min(planes, s.outer-plane) * min(width, s.inner-column)
			head, first := heads[:lines], plane*s.inner+column
			clear(tails)
			if s.running == nil {
				strided.Fill(head, T(math.Inf(-1)))
			} else {
				copy(head, s.running[first:])
			}
			s.advance(head, tails[:lines], tile, plane*s.n*s.inner+column)
			if s.running != nil {
				copy(s.running[first:], head)
			}
		}
	})
}

// scanRows is how many steps the kernel takes at a time.
const scanRows = 64

// advance scans the lines that start at position at. Those of several planes are first laid side by side in tile.
func (s *scan[T]) advance(head, tail, tile []T, at int) {
	kernel, width := simd.For[T]().LogScan, memory.SizeOf[T]()
	for row := 0; row < s.n; row += scanRows {
		rows, dst, src := min(scanRows, s.n-row), s.dst[at+row*s.inner:], s.src[at+row*s.inner:]
		if len(head) <= s.inner {
			kernel(dst, src, head, tail, s.inner, rows)
			continue
		}
		shape := []int{rows, len(head) / s.inner, s.inner}
		sideBySide := strided.Dense(memory.Cast[byte](tile), width, shape)
		apart := strided.View{Bytes: memory.Cast[byte](src), Width: width, Strides: strided.Dims{s.inner, s.n * s.inner, 1}}
		strided.Copy(shape, sideBySide, apart)
		kernel(tile, tile, head, tail, len(head), rows)
		apart.Bytes = memory.Cast[byte](dst)
		strided.Copy(shape, apart, sideBySide)
	}
}
