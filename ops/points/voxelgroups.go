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

// A voxelChunk is some consecutive voxels, as the kernels take them.
type voxelChunk struct {
	frame        *scratch.Frame
	first        int
	counts, rows []int32
}

// each visits chunks of about equal work, for rows of the given width, on all threads.
func (g voxelGroups) each(cx *compute.Context, width int, visit func(voxelChunk)) error {
	const chunkValues = 1 << 16
	voxels := len(g.starts) - 1
	rowsBefore := func(v int) int { return v + int(g.starts[v]-g.starts[0]) }
	return work.Ranges(cx, rowsBefore(voxels), work.Chunks(chunkValues, max(width, 16)), func(lo, hi int) {
		frame := work.Frame(cx)
		defer frame.Close()
		first := sort.Search(voxels, func(v int) bool { return rowsBefore(v) >= lo })
		end := sort.Search(voxels, func(v int) bool { return rowsBefore(v) >= hi })
		counts := scratch.Take[int32](&frame, end-first)
		for i := range counts {
			counts[i] = g.starts[first+i+1] - g.starts[first+i]
		}
		visit(voxelChunk{&frame, first, counts, g.order[g.starts[first]:g.starts[end]]})
	})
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

// reduceVoxels sets each row of dst to the reduction of its voxel's rows of src.
func reduceVoxels[T simd.Float](cx *compute.Context, dst, src []T, width int, g voxelGroups, how VoxelReduction) error {
	k := simd.For[T]()
	return g.each(cx, width, func(v voxelChunk) {
		if out := dst[v.first*width:]; how == VoxelMax {
			k.GroupMax(out, src, width, v.counts, v.rows)
		} else {
			k.GroupSum(out, src, width, v.counts, v.rows, voxelDivisors[T](v.frame, v.counts, how))
		}
	})
}
