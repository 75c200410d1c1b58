package train_test

import (
	"math/rand/v2"
	"testing"

	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
)

func noise(lo, hi float32, shape ...int) *tensor.Tensor {
	t, r := zeros(tensor.Float32, shape...), rand.New(rand.NewPCG(1, 2))
	data := tensor.Data[float32](t)
	for i := range data {
		data[i] = lo + (hi-lo)*r.Float32()
	}
	return t
}

func converted(t *tensor.Tensor, dtype tensor.DType) *tensor.Tensor {
	result := zeros(dtype, t.Shape()...)
	tensor.Encode(result.Bytes(), dtype, tensor.Data[float32](t))
	return result
}

// measure reports the traffic of the given tensors too.
func measure(b *testing.B, name string, run func() error, traffic ...*tensor.Tensor) {
	b.Run(name, func(b *testing.B) {
		bytes := 0
		for _, t := range traffic {
			bytes += len(t.Bytes())
		}
		b.SetBytes(int64(bytes))
		b.ReportAllocs()
		for b.Loop() {
			must(b, run())
		}
	})
}

// One feed-forward matrix of BERT-large.
func BenchmarkAdamW(b *testing.B) {
	s := train.AdamState{Param: noise(-1, 1, 1024, 4096), Momentum: noise(-1, 1, 1024, 4096), Velocity: noise(0, 1, 1024, 4096), Copy: zeros(tensor.BFloat16, 1024, 4096)}
	grad := converted(noise(-1, 1, 1024, 4096), tensor.BFloat16)
	measure(b, "step", func() error { return train.AdamW(nil, s, grad, adam) }, s.Param, s.Param, s.Momentum, s.Momentum, s.Velocity, s.Velocity, s.Copy, grad)
}

// RetinaNet's anchors for one image, over COCO's classes.
func BenchmarkFocalLoss(b *testing.B) {
	x, target, dst := noise(-8, 2, 100000, 80), converted(noise(0, 80, 100000), tensor.Int32), zeros(tensor.Float32, 100000, 80)
	p := train.FocalParams{Alpha: 0.25, Gamma: 2}
	measure(b, "forward", func() error { return errOf(train.FocalLoss(nil, dst, x, target, p)) }, x, dst)
	measure(b, "backward", func() error { return errOf(train.FocalLossBackward(nil, dst, x, target, p)) }, x, dst)
}

// The first stage of ResNet-50, at batch 8.
func BenchmarkBatchNorm(b *testing.B) {
	x, dy, dst := noise(-1, 2, 8, 56, 56, 256), noise(-1, 1, 8, 56, 56, 256), zeros(tensor.Float32, 8, 56, 56, 256)
	stats, sums := train.Stats{Mean: noise(0, 1, 256), InvStd: noise(1, 2, 256)}, train.Sums{DY: noise(0, 1, 256), DYXM: noise(0, 1, 256)}
	weight, weightGrad := noise(1, 2, 256), noise(1, 2, 256)
	measure(b, "stats", func() error { return errOf(train.BatchNormStats(nil, stats, x, 1e-5)) }, x)
	measure(b, "forward", func() error { return errOf(train.BatchNorm(nil, dst, x, stats, weight, weight)) }, x, dst)
	measure(b, "sums", func() error { _, _, err := train.BatchNormSums(nil, sums, weightGrad, dy, x, stats); return err }, x, dy)
	measure(b, "backward", func() error { return errOf(train.BatchNormBackward(nil, dst, dy, x, stats, weight, sums, nil)) }, x, dy, dst)
}

// A Switch-Base layer with 8 experts.
func BenchmarkDispatch(b *testing.B) {
	const samples, hidden, experts = 8192, 768, 8
	indices, locations := make([]int32, samples), make([]int32, samples)
	for i, row := range rand.New(rand.NewPCG(1, 2)).Perm(samples) {
		indices[i], locations[i] = int32(row%experts), int32(row/experts)
	}
	r := train.Routing{Indices: of(indices, samples), Locations: of(locations, samples), Experts: experts, Capacity: samples / experts}
	x, routed, gates, gateGrads := noise(-1, 1, samples, hidden), noise(-1, 1, samples, hidden), noise(0.5, 1, samples), noise(0, 1, samples)
	measure(b, "forward", func() error { return train.Dispatch(nil, routed, gates, x, r) }, x, routed)
	measure(b, "data", func() error { return errOf(train.DispatchBackwardData(nil, x, routed, gates, r)) }, x, routed)
	measure(b, "gate", func() error { return errOf(train.DispatchBackwardGate(nil, gateGrads, routed, x, r)) }, x, routed)
}

// 16 utterances of 15 seconds.
func BenchmarkMutualInformation(b *testing.B) {
	const batch, symbols, frames = 16, 80, 375
	l := train.Lattice{PX: noise(-6, 0, batch, symbols, frames+1), PY: noise(-2, 0, batch, symbols+1, frames)}
	p, totals, grad := zeros(tensor.Float32, batch, symbols+1, frames+1), zeros(tensor.Float32, batch), noise(1, 2, batch)
	grads := train.LatticeGrads{PX: zeros(tensor.Float32, l.PX.Shape()...), PY: zeros(tensor.Float32, l.PY.Shape()...), Start: totals}
	must(b, errOf(train.MutualInformation(nil, totals, p, l)))
	measure(b, "forward", func() error { return errOf(train.MutualInformation(nil, totals, p, l)) }, l.PX, l.PY, p)
	measure(b, "backward", func() error { return errOf(train.MutualInformationBackward(nil, grads, grad, p, l)) }, l.PX, l.PY, p, grads.PX, grads.PY)
}
