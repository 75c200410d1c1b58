package samples

import (
	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
)

func init() {
	register(Sample{
		Name:    "add",
		Summary: "Sum of two tensors, with double buffering",
		DTypes:  []tensor.DType{tensor.Float32},
		trial: func(d *draw) Trial {
			n := d.extent() * d.extent()
			x, y, z := d.uniform(d.dtype, -1, 1, n), d.uniform(d.dtype, -1, 1, n), zeros(d.dtype, n)
			launch := simbackend.Launch{
				Kernel: must(ascend.Trace(ascend.Vector, "add(x, y, z, n)", add[float32])),
				Config: sim.Config{Blocks: vectorBlocks(len(z.Bytes()) / tileBytes)},
				Args:   []any{x, y, sim.Fresh(z), n},
			}
			return Trial{launch, []Result{{Got: z, Want: must(pointwise.AddN(nil, nil, x, y))}}}
		},
	})
}

func add[T ascend.Element](k *ascend.Builder, x, y, z ascend.GlobalTensor[T], n ascend.Int) {
	elementwise(k, z, []ascend.GlobalTensor[T]{x, y}, n, func(out ascend.LocalTensor[T], in []ascend.LocalTensor[T], count ascend.Int) {
		ascend.Add(out, in[0], in[1], count)
	})
}
