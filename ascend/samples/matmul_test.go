package samples

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/catalog"
)

func TestMatmulTakesRowsTooLongForOneCopy(t *testing.T) {
	d := &draw{rand.New(rand.NewPCG(1, 2)), tensor.Float16, 0}
	a, b, c := d.factor(false, 3, 2), d.factor(false, 2, 70_000), zeros(d.dtype, 3, 70_000)
	trial := Trial{must(launchMatmul(c, a, b, nil, productOptions{})), []Result{{Got: c, Want: must(dense.MatMul(nil, nil, a, b, dense.MatMulParams{})), Tolerance: 1e-3}}}
	must(trial.Run(nil))
	if err := trial.Judge(); err != nil {
		t.Error(err)
	}
}

func BenchmarkMatmul1024(b *testing.B) {
	const n = 1024
	d := &draw{rand.New(rand.NewPCG(1, 2)), tensor.Float16, n}
	x, y := d.factor(false, n, n), d.factor(false, n, n)
	for name, launch := range map[string]simbackend.Launch{
		"raw":    must(launchMatmul(zeros(d.dtype, n, n), x, y, nil, productOptions{})),
		"Matmul": launchLeakyRelu(zeros(tensor.Float32, n, n), x, y, zeros(tensor.Float32, n), 0.5),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(launch.Run(nil))
			}
		})
	}
}

func TestBackendAddsToAStridedResultInPlace(t *testing.T) {
	d := must(zeros(tensor.Float32, 2, 2).Permute(1, 0))
	a, b := must(tensor.Of([]float32{1, 2}, 2, 1)), must(tensor.Of([]float32{3, 4}, 1, 2))
	run := must(Backend().Load(t.Context(), &catalog.Call{
		Op: catalog.Find("batch_matmul_bcast"), In: []*tensor.Tensor{a, b, d}, Out: []*tensor.Tensor{d}, Formats: make([]numfmt.Fixed, 3),
		Node: &schema.Node{BatchMatmulBcastParam: &schema.BatchMatMulBCastParam{IsTransb: new(false), Alpha: new(float32(1)), Beta: new(float32(1))}},
	}))
	must(run(1))
	must(run(1))
	if got, want := valuesOf(retyped(tensor.Float64, d)), []float64{6, 8, 12, 16}; !slices.Equal(got, want) {
		t.Errorf("got %v, expected %v", got, want)
	}
}
