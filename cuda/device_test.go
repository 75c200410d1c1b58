package cuda_test

import (
	"errors"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/ops/boxes"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
)

// onEachDevice runs a test on the emulated device and, if there is one, on the GPU.
func onEachDevice(t *testing.T, test func(t *testing.T, d *cuda.Device)) {
	t.Run("emulated", func(t *testing.T) { test(t, cuda.Emulate()) })
	t.Run("GPU", func(t *testing.T) { test(t, openGPU(t)) })
}

func openGPU(t *testing.T) *cuda.Device {
	t.Helper()
	d, err := cuda.Open(0)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestMisplacedTensorsAreRefused(t *testing.T) {
	d, host := cuda.Emulate(), whole(1, 9, 4)
	x := tensor.Must(host.To(d))
	if x.Bytes() != nil || tensor.Data[float32](x) != nil || tensor.Read(make([]float32, 4), x, 0) != 0 {
		t.Error("the device's memory shows through")
	}
	_, err := pointwise.Div(nil, nil, x, host)
	if _, ok := errors.AsType[*ops.ArgumentError](err); !ok {
		t.Errorf("got %v, want an ArgumentError", err)
	}
	wantError(t, err, "y: want a tensor on cuda:emulated, as the others are, got one in host memory")
	if _, err := pointwise.Abs(&compute.Context{Reference: true}, nil, x); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("the reference on a device gave %v", err)
	}
	_, err = x.To(cuda.Emulate())
	wantError(t, err, "go through host memory")
}

func TestFreedTensorsAndClosedDevicesAreRefused(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *cuda.Device) {
		x, kept := tensor.Must(whole(1, 9, 8).To(d)), tensor.Must(whole(1, 9, 8).To(d))
		view := tensor.Must(x.Slice(0, 2, 6))
		if err := d.Free(x, x, nil); err != nil {
			t.Fatal(err)
		}
		_, err := pointwise.Abs(nil, nil, view)
		wantError(t, err, "has been freed")
		if err := d.Close(); err != nil {
			t.Fatal(err)
		}
		_, err = kept.To(nil)
		wantError(t, err, "closed")
	})
}

func TestBadDataIsReportedOnce(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *cuda.Device) {
		x, nan := tensor.Must(whole(1, 9, 1, 4, 4, 2).To(d)), float32(math.NaN())
		for text, box := range map[string][]float32{"box 1 of an earlier call has an image number": {1, 0, 0, 1, 1}, "not finite": {0, nan, 0, 1, 1}} {
			regions := tensor.Must(tensor.Must(tensor.Of(append([]float32{0, 0, 0, 2, 2}, box...), 2, 5)).To(d))
			pooled, err := vision.RoIAlign(nil, nil, x, regions, vision.RoIAlignParams{PooledHeight: 2, PooledWidth: 2, SpatialScale: 1})
			if err != nil {
				t.Fatal(err)
			}
			_, err = pooled.To(nil)
			wantError(t, err, text)
			if err := d.Wait(); err != nil {
				t.Error(err)
			}
		}
		on := func(values []int32, shape ...int) *tensor.Tensor {
			return tensor.Must(tensor.Must(tensor.Of(values, shape...)).To(d))
		}
		_, err := vision.DeformableAttention(nil, nil, vision.Attention{
			Value: x, SpatialShapes: on([]int32{900, 900}, 1, 2), LevelStarts: on([]int32{0}),
			Locations: tensor.Must(uniform(1, tensor.Float32, 0, 1, 1, 3, 4, 1, 2, 2).To(d)), Weights: tensor.Must(whole(1, 9, 1, 3, 4, 1, 2).To(d)),
		})
		wantError(t, errors.Join(err, d.Wait()), "level 0")
	})
}

func TestAResultThatDoesNotFitIsNotWritten(t *testing.T) {
	d := cuda.Emulate()
	dst := tensor.Must(tensor.Must(tensor.Of([]int32{7})).To(d))
	apart := tensor.Must(tensor.Must(tensor.Of([]float32{0, 0, 1, 1, 5, 5, 6, 6}, 2, 4)).To(d))
	_, _, err := boxes.NMS(nil, dst, apart, tensor.Must(uniform(1, tensor.Float32, 1, 2, 2).To(d)), boxes.NMSParams{})
	if wantError(t, err, "room for the 2 values"); valuesOf(t, dst)[0] != 7 {
		t.Error("dst was written")
	}
}

func TestTheDeviceOutlivesExhaustedMemory(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *cuda.Device) {
		if _, err := tensor.NewOn(d, tensor.Uint8, 1<<43); !errors.Is(err, cuda.ErrOutOfMemory) {
			t.Errorf("got %v, want ErrOutOfMemory", err)
		}
		sharedMemory(t, d)
	})
}

func TestConcurrentCalls(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *cuda.Device) {
		var callers sync.WaitGroup
		for seed := range uint64(8) {
			callers.Go(func() {
				agree(t, d, "div", 0, func(in ...*tensor.Tensor) (*tensor.Tensor, error) { return pointwise.Div(nil, nil, in[0], in[1]) },
					uniform(seed, tensor.Float32, 1, 2, 999), uniform(seed+8, tensor.Float32, 1, 2, 999))
			})
		}
		callers.Wait()
	})
}
