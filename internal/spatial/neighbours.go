package spatial

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// chunkPairs is about how many distances one thread takes at a time.
const chunkPairs = 1 << 16

// ThreeNearest writes the geom.Nearest points of cloud for each query, three values to a query.
func ThreeNearest[T geom.Float](cx *compute.Context, squared []T, indices []int32, queries, cloud []geom.Point[T]) error {
	return work.Ranges(cx, len(queries), work.Chunks(chunkPairs, len(cloud)+1), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			best := geom.NoneNearest[T]()
			for index, p := range cloud {
				if d := queries[i].SquaredDistance(p); d < best.Squared[2] {
					best = best.With(d, int32(index))
				}
			}
			copy(squared[3*i:], best.Squared[:])
			copy(indices[3*i:], best.Index[:])
		}
	})
}

// FirstInBalls writes, for each centre, the first count ≥ 1 points of cloud in its ball.
// Spare places repeat the first, or hold 0.
func FirstInBalls[T geom.Float](cx *compute.Context, indices []int32, count int, centres, cloud []geom.Point[T], ball geom.Ball[T]) error {
	return work.Ranges(cx, len(centres), work.Chunks(chunkPairs, len(cloud)+count), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row, found := indices[i*count:][:count], 0
			for index := 0; index < len(cloud) && found < count; index++ {
				if ball.Holds(centres[i].SquaredDistance(cloud[index])) {
					row[found] = int32(index)
					found++
				}
			}
			padRow(row, found)
		}
	})
}

func padRow(row []int32, found int) {
	if found == 0 {
		row[0] = 0
	}
	strided.Fill(row[found:], row[0])
}
