// Package taps runs the operators whose result rows are weighted sums of source
// rows. Such an operator only lists its taps; this package applies them, forward
// or transposed, on all threads and in a fixed order.
package taps

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// A List holds the taps of some consecutive result rows.
type List[T simd.Float] struct {
	Counts  []int32 // of taps, for each result row
	Rows    []int32 // of the source, for each tap
	Weights []T
}

// NewList returns an empty list with room for so many result rows and taps.
func NewList[T simd.Float](frame *scratch.Frame, rows, taps int) List[T] {
	return List[T]{scratch.Take[int32](frame, rows)[:0], scratch.Take[int32](frame, taps)[:0], scratch.Take[T](frame, taps)[:0]}
}

// Row adds a result row with n taps, and returns them for the caller to fill.
func (l *List[T]) Row(n int) (rows []int32, weights []T) {
	at := len(l.Rows)
	l.Counts, l.Rows, l.Weights = append(l.Counts, int32(n)), l.Rows[:at+n], l.Weights[:at+n]
	return l.Rows[at:], l.Weights[at:]
}

// PaddedRow adds a result row with the taps of a simd.PaddedKernel. A row r of theirs is
// first + r·step here, and padding is left out.
func (l *List[T]) PaddedRow(rows []int32, weights []T, first, step int) {
	before := len(l.Rows)
	for i, row := range rows {
		if row >= 0 {
			l.Rows, l.Weights = append(l.Rows, int32(first+int(row)*step)), append(l.Weights, weights[i])
		}
	}
	l.Counts = append(l.Counts, int32(len(l.Rows)-before))
}

// AddSamples adds taps as simd.Corners lists them, without the samples that are off the plane, and returns
// how many it kept. It does not end a row.
func (l *List[T]) AddSamples(rows []int32, weights []T) (kept int32) {
	first := len(l.Rows)
	toRows, toWeights, n := l.Rows[first:first+len(rows)], l.Weights[first:first+len(rows)], 0
	for i := 0; i+4 <= len(rows); i += 4 {
		*(*[4]int32)(toRows[n : n+4]), *(*[4]T)(toWeights[n : n+4]) = [4]int32(rows[i:i+4]), [4]T(weights[i:i+4])
		n += 4 &^ int(rows[i]>>31) // no branch to mispredict
	}
	l.Rows, l.Weights = l.Rows[:first+n], l.Weights[:first+n]
	return int32(n)
}

// callWork bounds the multiply-adds of one call into assembly.
const callWork = 1 << 19

// Apply computes the list's result rows of the given width as the rows of dst from first on, or adds them
// to those. A dst to which it adds holds no halves.
func (l *List[T]) Apply(frame *scratch.Frame, dst simd.Stream[T], first int, src simd.Rows[T], width int, add bool) {
	const bufferValues = 1 << 12 // which stay in L1 until they are narrowed
	counts, tap, flag, most := l.Counts, 0, 0, len(l.Counts)
	if add {
		flag = 1
	}
	if dst.Half != nil {
		most = min(most, work.Chunks(bufferValues, width))
	}
	dst = dst.Buffered(frame, most*width)
	for len(counts) > 0 {
		n, end := 0, tap
		for ; n < min(len(counts), most) && (end-tap+n)*width < callWork; n++ {
			end += int(counts[n])
		}
		sums := dst.Room(first*width, n*width)
		src.Gather(sums, src.Bytes, width, counts[:n], l.Rows[tap:end], l.Weights[tap:end], flag)
		dst.Commit(first*width, sums)
		first, counts, tap = first+n, counts[n:], end
	}
}

// A Lister is an operator. Its result rows come in groups of equal size.
type Lister[T simd.Float] interface {
	// MaxTaps bounds the number of taps of a group.
	MaxTaps(group int) int
	// List appends the rows of a group to a list that has room for them.
	List(group int, to List[T]) List[T]
}

// A Map is the linear map from source rows to result rows that a Lister describes.
// Both numbers of rows are below 2^31.
type Map[T simd.Float] struct {
	Lister[T]
	Groups, GroupRows int
	SourceRows, Width int

	// Order, if not nil, lists the groups so that neighbours read the same rows.
	Order []radix.Item
}

// chunkWork is about how many multiply-adds one thread takes at a time.
const chunkWork = 1 << 19

// groupsPerChunk assumes a few taps for each row. Neighbouring groups read the same rows, so
// a thread takes long runs of them. No sum depends on that.
func (m *Map[T]) groupsPerChunk(cx *compute.Context) int {
	const chunksPerThread = 16
	return max(work.Chunks(chunkWork, 8*m.GroupRows*max(m.Width, 32)), m.Groups/(chunksPerThread*work.Threads(cx)))
}

// Forward sets dst to the map of src.
func (m *Map[T]) Forward(cx *compute.Context, dst simd.Stream[T], src Source[T]) error {
	return work.RunRanges(cx, m.Groups, m.groupsPerChunk(cx), forwardPass[T]{*m, cx, dst, src})
}

type forwardPass[T simd.Float] struct {
	Map[T]
	cx  *compute.Context
	dst simd.Stream[T]
	src Source[T]
}

func (p forwardPass[T]) Range(lo, hi int) {
	frame := work.Frame(p.cx)
	for i := lo; i < hi && p.cx.Err() == nil; i++ {
		group := i
		if p.Order != nil {
			group = p.Order[i].Value()
		}
		list := p.List(group, NewList[T](&frame, p.GroupRows, p.MaxTaps(group)))
		list.Apply(&frame, p.dst, group*p.GroupRows, p.src.Holding(&frame, list.Rows), p.Width, false)
		frame.Close()
	}
}
