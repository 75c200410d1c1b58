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

// callWork bounds the multiply-adds of one call into assembly.
const callWork = 1 << 19

// Apply computes the list's result rows of the given width, or adds them to dst.
func (l *List[T]) Apply(dst, src []T, width int, add bool) {
	gather, counts, tap, flag := simd.For[T]().Gather, l.Counts, 0, 0
	if add {
		flag = 1
	}
	for len(counts) > 0 {
		n, end := 0, tap
		for ; n < len(counts) && (end-tap+n)*width < callWork; n++ {
			end += int(counts[n])
		}
		gather(dst[:n*width], src, width, counts[:n], l.Rows[tap:end], l.Weights[tap:end], flag)
		dst, counts, tap = dst[n*width:], counts[n:], end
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
	// Excerpt, if not nil, takes the place of Forward's source. It returns the source
	// rows that one group needs, and changes that group's row numbers to match.
	Excerpt func(frame *scratch.Frame, rows []int32) []T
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
func (m *Map[T]) Forward(cx *compute.Context, dst, src []T) error {
	return work.Ranges(cx, m.Groups, m.groupsPerChunk(cx), func(lo, hi int) {
		frame := work.Frame(cx)
		for i := lo; i < hi && cx.Err() == nil; i++ {
			group := i
			if m.Order != nil {
				group = m.Order[i].Value()
			}
			list := m.List(group, NewList[T](&frame, m.GroupRows, m.MaxTaps(group)))
			from := src
			if m.Excerpt != nil {
				from = m.Excerpt(&frame, list.Rows)
			}
			list.Apply(dst[group*m.GroupRows*m.Width:], from, m.Width, false)
			frame.Close()
		}
	})
}
