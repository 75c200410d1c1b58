package cuda_test

import (
	"context"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/cuda/cudabackend"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/runner"
)

// The tests here need a GPU, and skip without one.

func TestLibraryOnTheGPU(t *testing.T) { useEveryKernel(t, openGPU(t)) }

func TestContractsOnTheGPU(t *testing.T) { keepContracts(t, openGPU(t)) }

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
