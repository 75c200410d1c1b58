package points

import (
	"sort"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// voxelGroups lists the points of each voxel: those of voxel v are order[starts[v]:starts[v+1]].
type voxelGroups struct{ starts, order []int32 }

// rowsBefore weighs the voxels before one, by their rows and those of their points.
func (g voxelGroups) rowsBefore(voxel int) int { return voxel + int(g.starts[voxel]-g.starts[0]) }

// shareVoxels gives the threads ranges of about equal work, for rows of the given width.
func shareVoxels[Task work.RangeTask](cx *compute.Context, g voxelGroups, width int, task Task) error {
	const chunkValues = 1 << 16
	return work.RunRanges(cx, g.rowsBefore(len(g.starts)-1), work.Chunks(chunkValues, max(width, 16)), task)
}

// within returns the voxels of such a range as the kernels take them, and the first one's number.
func (g voxelGroups) within(frame *scratch.Frame, lo, hi int) (first int, counts, rows []int32) {
	first = sort.Search(len(g.starts)-1, func(v int) bool { return g.rowsBefore(v) >= lo })
	end := sort.Search(len(g.starts)-1, func(v int) bool { return g.rowsBefore(v) >= hi })
	counts = scratch.Take[int32](frame, end-first)
	for i := range counts {
		counts[i] = g.starts[first+i+1] - g.starts[first+i]
	}
	return first, counts, g.order[g.starts[first]:g.starts[end]]
}

// voxelDivisors returns what the sums of some voxels are divided by.
func voxelDivisors[T simd.Float](frame *scratch.Frame, counts []int32, how VoxelReduction) []T {
	divisors := scratch.Take[T](frame, len(counts))
	for i, count := range counts {
		if divisors[i] = 1; how == VoxelMean {
			divisors[i] = T(count)
		}
	}
	return divisors
}

// A voxelReducer sets rows of dst, from the value at on, to the reductions of their voxels' rows of src.
type voxelReducer[T simd.Float] struct {
	voxelGroups
	cx        *compute.Context
	how       VoxelReduction
	src       simd.Rows[T]
	dst       simd.Stream[T]
	at, width int
}

func (r voxelReducer[T]) run() error { return shareVoxels(r.cx, r.voxelGroups, r.width, r) }

func (r voxelReducer[T]) Range(lo, hi int) {
	frame := work.Frame(r.cx)
	defer frame.Close()
	first, counts, rows := r.within(&frame, lo, hi)
	dst, at := r.dst.Buffered(&frame, len(counts)*r.width), r.at+first*r.width
	out := dst.Room(at, len(counts)*r.width)
	if r.how == VoxelMax {
		r.src.GroupMax(out, r.src.Bytes, r.width, counts, rows)
	} else {
		r.src.GroupSum(out, r.src.Bytes, r.width, counts, rows, voxelDivisors[T](&frame, counts, r.how))
	}
	dst.Commit(at, out)
}
