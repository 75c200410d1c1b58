package cuda

import (
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/job"
)

func roiAlign[T kernels.Float](r *run, j *job.RoIAlign) {
	size, bins := j.Map.Shape(), j.Pooled.Shape()
	regions := kernels.Regions[T]{
		Boxes: r.input(j.Boxes), Rotated: j.Rotated, Lanes: 1, Report: r.report(),
		Images: size[0], Height: size[1], Width: size[2], Channels: size[3],
		Tilting: geom.Tilting[T]{Scale: T(j.Scale), BinRows: bins[1], BinCols: bins[2], Ratio: j.SamplingRatio, Aligned: j.Aligned, Clockwise: j.Clockwise},
	}
	launch := func(k gpu.Kernel, g *kernels.Regions[T], arrays ...gpu.Array) {
		g.Lanes = lanesFor(g.Channels, arrays...)
		g.BoxBlocks = max(chunks(bins[1]*bins[2]*g.Channels/g.Lanes, blockSize), 1) // even an empty result has its boxes checked
		r.launch(k, bins[0]*g.BoxBlocks, blockSize)
	}
	switch {
	case j.Backward && j.X != nil:
		r.spread(&kernels.SpreadMaxima[T]{
			Regions: regions, Pooled: r.input(j.Pooled), X: r.input(j.X), Y: r.input(j.Y),
			Sums: sums[T](r, j.Map, j.Pooled, j.Boxes, j.X, j.Y), Count: j.Pooled.Len(),
		}, j.Pooled.Len())
	case j.Backward:
		k := &kernels.BinMeans[T]{Regions: regions, Backward: true, Pooled: r.input(j.Pooled), Sums: sums[T](r, j.Map, j.Pooled, j.Boxes)}
		launch(k, &k.Regions, k.Pooled)
	case j.X != nil:
		k := &kernels.BinMaxima[T]{
			Regions: regions, Map: r.input(j.Map), Pooled: r.output(j.Pooled, j.Map, j.Boxes),
			X: r.output(j.X, j.Map, j.Boxes, j.Pooled), Y: r.output(j.Y, j.Map, j.Boxes, j.Pooled, j.X),
		}
		launch(k, &k.Regions, k.Map, k.Pooled, k.X, k.Y)
	default:
		k := &kernels.BinMeans[T]{Regions: regions, Map: r.input(j.Map), Pooled: r.output(j.Pooled, j.Map, j.Boxes)}
		launch(k, &k.Regions, k.Map, k.Pooled)
	}
}

func attend[T kernels.Float](r *run, j *job.Attention) {
	value, points := j.Value.Shape(), j.Weights.Shape()
	in := kernels.Attention[T]{
		Value: r.input(j.Value), Shapes: r.input(j.Shapes), Starts: r.input(j.Starts), Locations: r.input(j.Locations), Weights: r.input(j.Weights),
		Rows: points[0] * points[1] * points[2], ImageRows: points[1] * points[2], Report: r.report(),
		Pixels: value[1], Heads: value[2], Channels: value[3], Levels: points[3], Points: points[4],
	}
	if j.GradValue == nil {
		dst := r.output(j.Output, j.Value, j.Shapes, j.Starts, j.Locations, j.Weights)
		in.Lanes = lanesFor(in.Channels, in.Value, dst)
		r.spread(&kernels.Attend[T]{In: in, Dst: dst}, j.Output.Len()/in.Lanes)
		return
	}
	k := &kernels.AttendBackward[T]{
		In: in, Grad: r.input(j.Output),
		Sums:          sums[T](r, j.GradValue, j.Output, j.Value, j.Shapes, j.Starts, j.Locations, j.Weights),
		GradLocations: r.output(j.GradLocations, j.Output, j.Value, j.Shapes, j.Starts, j.Locations, j.Weights, j.GradValue),
		GradWeights:   r.output(j.GradWeights, j.Output, j.Value, j.Shapes, j.Starts, j.Locations, j.Weights, j.GradValue, j.GradLocations),
	}
	k.In.Lanes = lanesFor(in.Channels, in.Value, k.Grad)
	k.Team = teamFor(in.Channels/k.In.Lanes, gpu.WarpSize)
	r.spread(k, in.Rows*k.Team)
}

func reassemble[T kernels.Float](r *run, j *job.CARAFE) {
	size, x, mask := j.X.Shape(), r.input(j.X), r.input(j.Mask)
	w := kernels.Windows{Images: size[0], Height: size[1], Width: size[2], Channels: size[3], Side: j.KernelSize, Groups: j.Groups, Scale: j.Scale}
	if j.GradX == nil {
		dst := r.output(j.Output, j.X, j.Mask)
		w.Lanes = lanesFor(w.Channels/w.Groups, x, dst)
		r.spread(&kernels.Reassemble[T]{Windows: w, Dst: dst, X: x, Mask: mask}, j.Output.Len()/w.Lanes)
		return
	}
	const cacheLine = 128 / gpu.MaxAccess // threads that read one
	grad, gradX, gradMask := r.input(j.Output), r.output(j.GradX, j.Output, j.X, j.Mask), r.output(j.GradMask, j.Output, j.X, j.Mask, j.GradX)
	w.Lanes = lanesFor(w.Channels/w.Groups, x, grad, gradX)
	r.spread(&kernels.ReassembleBackward[T]{Windows: w, Dst: gradX, Grad: grad, Mask: mask}, j.X.Len()/w.Lanes)
	team, teams := teamFor(w.Channels/w.Groups/w.Lanes, cacheLine), j.Mask.Len()/(w.Side*w.Side)
	r.spread(&kernels.MaskGradient[T]{Windows: w, Team: team, Teams: teams, Dst: gradMask, Grad: grad, X: x}, teams*team)
}
