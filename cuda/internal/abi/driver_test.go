package abi

import (
	"bytes"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/driver"
)

func openHost(t *testing.T) *driver.Context {
	t.Helper()
	substitute(t, driver.Library, "testdata/driver.cc")
	c, err := driver.Open(0)
	must(t, err)
	return c
}

// onHost runs f in a context of the driver in testdata.
func onHost(t *testing.T, f func(*driver.Context)) {
	t.Helper()
	c := openHost(t)
	must(t, c.Do(func() error { f(c); return nil }), c.Close())
}

func alloc(t *testing.T, c *driver.Context, bytes int) driver.Ptr {
	t.Helper()
	p, err := c.Alloc(bytes)
	must(t, err)
	return p
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %v with %q", err, kind, text)
	}
}

func TestOpenAndClose(t *testing.T) {
	c := openHost(t)
	// The driver answers each attribute with its number.
	want := driver.Properties{Name: "Host", Major: 75, Minor: 76, Multiprocessors: 16, DriverVersion: 13000}
	if c.Properties != want {
		t.Errorf("got %+v", c.Properties)
	}
	must(t, c.Close())
	wantError(t, c.Do(c.Synchronize), nil, "closed")
	_, err := driver.Open(1)
	wantError(t, err, nil, "no GPU 1")
}

func TestDoKeepsTheContextCurrent(t *testing.T) {
	c := openHost(t)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			runtime.LockOSThread() // so that each has a thread of its own
			if err := c.Do(c.Synchronize); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	must(t, c.Close())
}

func TestMemory(t *testing.T) {
	onHost(t, func(c *driver.Context) {
		p := alloc(t, c, 4)
		pinned, err := c.AllocPinned(4)
		must(t, err)
		got := make([]byte, 4)
		must(t, c.Set(p, 7, 2), c.Upload(p+2, []byte{8, 9}), c.Upload(0, nil), c.Set(0, 0, 0), c.Download(got, p), c.Upload(pinned.Device, got))
		if want := []byte{7, 7, 8, 9}; !bytes.Equal(got, want) || !bytes.Equal(pinned.Bytes, want) {
			t.Errorf("got %v and %v", got, pinned.Bytes)
		}
		_, err = c.Alloc(1 << 40)
		wantError(t, err, driver.ErrOutOfMemory, "1099511627776 bytes on the GPU: cuMemAllocFromPoolAsync: NAME (2): explanation")
		must(t, c.Free(p), c.Free(alloc(t, c, 0)), pinned.Free())
	})
}

type kernelArgs struct {
	out driver.Ptr
	tag byte
}

func loadKernel(t *testing.T, c *driver.Context) (*driver.Module, *driver.Function) {
	t.Helper()
	module, err := c.LoadModule([]byte("echo\x00"))
	must(t, err)
	f, err := module.Function("echo")
	must(t, err)
	return module, f
}

func TestLaunch(t *testing.T) {
	onHost(t, func(c *driver.Context) {
		module, f := loadKernel(t, c)
		start, err1 := c.NewEvent()
		end, err2 := c.NewEvent()
		must(t, err1, err2)
		args, got := unsafe.Pointer(&kernelArgs{alloc(t, c, 8), 9}), make([]byte, 8)
		launch := func() { must(t, c.Launch(f, 3, 64, args)) }

		must(t, c.Record(start))
		launch()
		must(t, c.Record(end), c.Download(got, (*kernelArgs)(args).out))
		if elapsed, err := end.Since(start); elapsed != 2*time.Millisecond || !bytes.Equal(got, []byte{3, 1, 1, 64, 1, 1, 0, 9}) {
			t.Errorf("the kernel saw %v in %v, %v", got, elapsed, err)
		}
		if n := testing.AllocsPerRun(100, launch); n != 0 {
			t.Errorf("a launch allocates %v times", n)
		}
		wantError(t, c.Launch(f, 1<<32+1, 1, args), nil, "out of range")
		_, err := module.Function("absent")
		wantError(t, err, nil, "kernel absent")
		must(t, start.Destroy(), end.Destroy(), module.Unload())
	})
}

func TestFaultsAreSticky(t *testing.T) {
	c := openHost(t)
	must(t, c.Do(func() error {
		_, f := loadKernel(t, c)
		return c.Launch(f, 1, 1, unsafe.Pointer(new(kernelArgs)))
	}))
	wantError(t, c.Do(c.Synchronize), driver.ErrFault, "cuStreamSynchronize")
	wantError(t, c.Close(), driver.ErrFault, "(700)")
}
