package cudabackend

import (
	"errors"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

func TestMisdeedsOnTheDeviceAreFaults(t *testing.T) {
	beside := func(offset int) func(*catalog.Call) *tensor.Tensor {
		return func(c *catalog.Call) *tensor.Tensor {
			return tensor.Must(c.Out[0].Allocation().View(guardSize+offset, tensor.Float32, nil, nil))
		}
	}
	for _, c := range []struct {
		victim func(*catalog.Call) *tensor.Tensor
		kind   string
	}{
		{beside(-4), backend.OutOfBounds},
		{beside(12), backend.OutOfBounds},
		{func(c *catalog.Call) *tensor.Tensor { return c.In[0] }, backend.InputChanged},
		{beside(8), ""},
	} {
		op := &catalog.Op{Bind: func(call *catalog.Call) (catalog.Kernel, error) {
			return func(cx *compute.Context) error {
				_, err := pointwise.Fill(cx, c.victim(call), 5)
				return err
			}, nil
		}}
		out := []float32{1, 2, 3}
		call := &catalog.Call{Op: op, In: []*tensor.Tensor{tensor.Must(tensor.New(tensor.Float32, 3))}, Out: []*tensor.Tensor{tensor.Must(tensor.Of(out))}}
		kernel, err := New(cuda.Emulate()).Load(t.Context(), call)
		if err != nil {
			t.Fatal(err)
		}
		_, err = kernel(1)
		if fault, ok := errors.AsType[*backend.Fault](err); c.kind != "" && (!ok || fault.Kind != c.kind) {
			t.Errorf("got %v, want the fault %s", err, c.kind)
		}
		if c.kind == "" && (err != nil || [3]float32(out) != [3]float32{1, 2, 5}) {
			t.Errorf("got %v and %v, want the unwritten elements as they were", out, err)
		}
	}
}
