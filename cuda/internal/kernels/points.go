package kernels

import (
	"math/bits"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/geom"
)

func loadPoint[T Float](a gpu.Array, i int) geom.Point[T] {
	return geom.Point[T]{X: gpu.Load[T](a, 3*i), Y: gpu.Load[T](a, 3*i+1), Z: gpu.Load[T](a, 3*i+2)}
}

// BallQuery gives each centre a warp, which walks the cloud in order until it has its samples.
type BallQuery[T Float] struct {
	Dst, Centres, Points                    gpu.Array
	Ball                                    geom.Ball[T]
	Count, CloudCentres, CloudSize, Samples int
}

func (k *BallQuery[T]) Run(t *gpu.Thread) {
	const depth = 4 // points in flight for each thread
	number := t.Global() / gpu.WarpSize
	if number >= k.Count {
		return
	}
	centre, cloud, row := loadPoint[T](k.Centres, number), number/k.CloudCentres*k.CloudSize, number*k.Samples
	found, first := 0, 0
	for start := 0; start < k.CloudSize && found < k.Samples; start += depth * gpu.WarpSize {
		var held [depth]bool
		for d := range held {
			i := start + d*gpu.WarpSize + t.Lane()
			held[d] = k.Ball.Holds(centre.SquaredDistance(loadPoint[T](k.Points, cloud+min(i, k.CloudSize-1)))) && i < k.CloudSize
		}
		for d := range held {
			hits := t.Ballot(held[d])
			if hits == 0 {
				continue
			}
			if found == 0 {
				first = start + d*gpu.WarpSize + bits.TrailingZeros32(hits)
			}
			if slot := found + bits.OnesCount32(hits&lanesBelow(t)); held[d] && slot < k.Samples {
				gpu.Store(k.Dst, row+slot, int32(start+d*gpu.WarpSize+t.Lane()))
			}
			found += bits.OnesCount32(hits)
		}
	}
	for slot := found + t.Lane(); slot < k.Samples; slot += gpu.WarpSize {
		gpu.Store(k.Dst, row+slot, int32(first))
	}
}

func lanesBelow(t *gpu.Thread) uint32 { return uint32(1)<<t.Lane() - 1 }

// NeighbourThreads is the size of a block of ThreeNN.
const NeighbourThreads = 256

// ThreeNN gives each query a team of threads. A block's queries are of one cloud, which passes through shared memory.
type ThreeNN[T Float] struct {
	Squared, Indices, Queries, Known     gpu.Array
	Team                                 int `gpu:"fixed"`
	CloudQueries, CloudSize, CloudBlocks int
}

func (k *ThreeNN[T]) Run(t *gpu.Thread) {
	cloud, query := t.Block/k.CloudBlocks, (t.Block%k.CloudBlocks*NeighbourThreads+t.Index)/k.Team
	number := cloud*k.CloudQueries + min(query, k.CloudQueries-1)
	from, nearest := loadPoint[T](k.Queries, number), geom.NoneNearest[T]()
	tile := gpu.Shared[[NeighbourThreads]geom.Point[T]](t)
	for start := 0; start < k.CloudSize; start += NeighbourThreads {
		count := int32(min(NeighbourThreads, k.CloudSize-start))
		t.Sync()
		if t.Index < int(count) {
			tile[t.Index] = loadPoint[T](k.Known, cloud*k.CloudSize+start+t.Index)
		}
		t.Sync()
		for i := int32(t.Index % k.Team); i < count; i += int32(k.Team) {
			if squared := from.SquaredDistance(tile[i]); squared < nearest.Squared[2] { // indices only rise, so a tie loses
				nearest = nearest.With(squared, int32(start)+i)
			}
		}
	}
	for step := 1; step < k.Team; step *= 2 {
		mine := nearest
		for i := range mine.Index {
			nearest = nearest.With(gpu.Shuffle(t, mine.Squared[i], t.Lane()^step), gpu.Shuffle(t, mine.Index[i], t.Lane()^step))
		}
	}
	if query < k.CloudQueries && t.Index%k.Team == 0 {
		for i := range nearest.Index {
			gpu.Store(k.Squared, 3*number+i, nearest.Squared[i])
			gpu.Store(k.Indices, 3*number+i, nearest.Index[i])
		}
	}
}
