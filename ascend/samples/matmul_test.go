package samples

import (
	"math/rand/v2"
	"testing"

	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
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
