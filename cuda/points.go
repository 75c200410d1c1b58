package cuda

import (
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/job"
)

func queryBalls[T kernels.Float](r *run, j *job.BallQuery) {
	size := j.Dst.Shape()
	r.spread(&kernels.BallQuery[T]{
		Dst: r.output(j.Dst, j.Centres, j.Points), Centres: r.input(j.Centres), Points: r.input(j.Points),
		Ball:  geom.NewBall(T(j.MinRadius), T(j.MaxRadius)),
		Count: size[0] * size[1], CloudCentres: size[1], CloudSize: j.Points.Shape()[1], Samples: size[2],
	}, size[0]*size[1]*gpu.WarpSize)
}

func findNearest[T kernels.Float](r *run, j *job.ThreeNN) {
	const busy = 1 << 17 // about the threads that keep a large GPU at work
	clouds, queries := j.Queries.Shape()[0], j.Queries.Shape()[1]
	k := &kernels.ThreeNN[T]{
		Squared: r.output(j.SquaredDistances, j.Queries, j.Known), Indices: r.output(j.Indices, j.Queries, j.Known, j.SquaredDistances),
		Queries: r.input(j.Queries), Known: r.input(j.Known), CloudQueries: queries, CloudSize: j.Known.Shape()[1],
		Team: teamFor(busy/max(clouds*queries, 1), gpu.WarpSize),
	}
	k.CloudBlocks = chunks(queries*k.Team, kernels.NeighbourThreads)
	r.launch(k, clouds*k.CloudBlocks, kernels.NeighbourThreads)
}
