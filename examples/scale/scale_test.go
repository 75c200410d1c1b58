package main

import (
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

func TestScale(t *testing.T) {
	kernel := simtest.Trace(t, ascend.Vector, "scale(x, y, alpha, beta, n)", scale)
	kernels := simbackend.Kernels{"transform": func(c *catalog.Call) (simbackend.Launch, error) {
		x, y, p := c.In[0], c.Out[0], c.Node.GetTransformParam()
		if x.DType() != tensor.Float32 || y.DType() != tensor.Float32 {
			return simbackend.Launch{}, backend.Decline("scale takes float32")
		}
		args := []any{x, sim.Fresh(y), p.GetAlpha(), p.GetBeta(), y.Len()}
		return simbackend.Launch{Kernel: kernel, Config: sim.Config{Blocks: 8}, Args: args}, nil
	}}
	simtest.Hunt(t, kernels, 200)
	simtest.Cases(t, kernels, "../../testdata/golden/pointwise")
}
