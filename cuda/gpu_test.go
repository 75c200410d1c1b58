package cuda_test

import (
	"context"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/cuda/cudabackend"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/runner"
)

// The tests here need a GPU, and skip without one.

func TestLibraryOnTheGPU(t *testing.T) { useEveryKernel(t, openGPU(t)) }

func TestVendorLibrariesOnTheGPUKeepTheContracts(t *testing.T) {
	d, nan := openGPU(t), float32(math.NaN())
	withNaN := func(shape ...int) *tensor.Tensor {
		x := whole(1, 4, shape...)
		tensor.Data[float32](x)[1] = nan
		return x
	}
	agree(t, d, "a product scaled by 0", 0, func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
		return dense.MatMul(nil, nil, in[0], in[1], dense.MatMulParams{Alpha: new(0.0)})
	}, withNaN(3, 4), whole(2, 4, 4, 5))
	for _, activation := range []dense.ConvActivation{dense.ConvNone, dense.ConvRelu, dense.ConvRelu6} {
		for _, scale := range []float64{0, 1} {
			convolve := func(in ...*tensor.Tensor) (*tensor.Tensor, error) {
				return dense.Conv(nil, nil, in[0], in[1], dense.ConvParams{Scale: &scale, Bias: in[2], Activation: activation})
			}
			agree(t, d, "a NaN in a convolution", 0, convolve, withNaN(2, 6, 6, 8), whole(2, 4, 8, 3, 3, 8), whole(3, 4, 8))
			for _, channels := range []int{1, 32} { // the sum passes the largest float16, and the bias brings it back
				x := uniform(1, tensor.Float16, 256, 256, 2, 4, 4, channels)
				w := uniform(1, tensor.Float16, 256/float64(channels), 256/float64(channels), channels, 1, 1, channels)
				agree(t, d, "a half sum that overflows", 0, convolve, x, w, uniform(1, tensor.Float16, -60000, -60000, channels))
			}
		}
	}
}

// TestGarbageOnTheGPUIsFreed drops more tensors than any GPU could hold.
func TestGarbageOnTheGPUIsFreed(t *testing.T) {
	d := openGPU(t)
	for range 1024 {
		if _, err := tensor.NewOn(d, tensor.Uint8, 1<<30); err != nil {
			t.Fatal(err)
		}
	}
}

func TestMoreThan2To32ElementsOnTheGPU(t *testing.T) {
	const n = 1<<32 + 3
	x, err := tensor.NewOn(openGPU(t), tensor.Int8, n)
	if err != nil {
		t.Skip(err)
	}
	if _, err = pointwise.Fill(nil, x, 3); err == nil {
		_, err = pointwise.AddN(nil, x, x, x)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, at := range []int{0, 1 << 31, n - 1} {
		if got := valuesOf(t, tensor.Must(x.Slice(0, at, at+1)))[0]; got != 6 {
			t.Errorf("element %d is %v", at, got)
		}
	}
}

const serveFaulty = "OPKILN_TEST_FAULTY_BACKEND"

// faulty is the backend, but for log it first fills a tensor whose memory does not exist.
type faulty struct {
	*cudabackend.Backend
	device *cuda.Device
}

func (f faulty) Load(ctx context.Context, call *catalog.Call) (backend.Kernel, error) {
	kernel, err := f.Backend.Load(ctx, call)
	if call.Op.Name != "log" || err != nil {
		return kernel, err
	}
	nowhere := uint64(1 << 20)
	missing := &tensor.Allocation{Device: f.device, Addresses: unsafe.Slice(*(**byte)(unsafe.Pointer(&nowhere)), 256)}
	return func(runs int) (time.Duration, error) {
		if _, err := pointwise.Fill(nil, tensor.Must(missing.View(0, tensor.Int32, []int{64}, nil)), 1); err != nil {
			return 0, err
		}
		return kernel(runs)
	}, nil
}

func TestMain(m *testing.M) {
	if os.Getenv(serveFaulty) == "" {
		m.Run()
		return
	}
	d, err := cuda.Open(0)
	if err == nil {
		err = backend.Serve(faulty{cudabackend.New(d), d})
	}
	if err != nil {
		os.Exit(1)
	}
}

func TestAFaultOnTheGPUCostsOneCase(t *testing.T) {
	openGPU(t)
	t.Setenv(serveFaulty, "1")
	program := backend.Exec(strconv.Quote(os.Args[0]), 0)
	defer func() { _ = program.Close() }()
	sources := []runner.Source{{Path: "../examples/log.prototxt"}, {Path: "../examples/nms.prototxt"}}
	for result := range (&runner.Runner{Backend: program, Threads: 1}).Test(t.Context(), sources) {
		t.Log(result.Op, result.Status, result.Err)
		if result.Op == "log" && (result.Status != runner.Error || !strings.Contains(result.Err.Error(), "ILLEGAL_ADDRESS")) {
			t.Error("the fault went unreported")
		} else if result.Op != "log" && result.Status != runner.Pass {
			t.Error("the next case suffered")
		}
	}
}
