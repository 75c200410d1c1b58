package cuda_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/cuda/internal/hostgrid"
	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/cuda/internal/nvrtc"
)

// versionsUsed returns the versions of kernels that use launches, in order.
func versionsUsed(use func(*cuda.Device)) (versions []gpu.Version) {
	use(cuda.EmulateWith(func(k gpu.Kernel, v gpu.Version, _ unsafe.Pointer, blocks, size int) error {
		if !slices.Contains(versions, v) {
			versions = append(versions, v)
		}
		return gpu.Emulate(k, blocks, size)
	}))
	return versions
}

// TestTranslatedKernelsOnTheHost holds the CUDA source to the same answers as the Go source.
func TestTranslatedKernelsOnTheHost(t *testing.T) {
	sources := slices.Concat(goldenCases(t), generatedCases(t, ownKernels, 10))
	use := func(d *cuda.Device) {
		passAll(t, d, sources)
		useEveryKernel(t, d)
	}
	versions := versionsUsed(use)
	names := make([]string, len(versions))
	for i, v := range versions {
		names[i] = kernels.EntryName(i, v)
	}
	launches := hostgrid.Build(t, kernels.Source(versions...), names...)
	use(cuda.EmulateWith(func(_ gpu.Kernel, v gpu.Version, arguments unsafe.Pointer, blocks, size int) error {
		launches[slices.Index(versions, v)](arguments, blocks, size)
		return nil
	}))
}

// TestEveryKernelCompiles gives NVRTC one version of each kernel, and one more for float64.
func TestEveryKernelCompiles(t *testing.T) {
	if err := nvrtc.Library.Load(); err != nil {
		t.Skip(err)
	}
	var sample []gpu.Version
	seen := map[string]bool{}
	for _, v := range versionsUsed(func(d *cuda.Device) {
		useEveryKernel(t, d)
		passAll(t, d, slices.Concat(goldenCases(t), generatedCases(t, ownKernels, 10)))
	}) {
		entry, _ := v.Entry("")
		if kind, _, _ := strings.Cut(entry, " arguments"); !seen[kind] {
			seen[kind], seen[v.Name()], sample = true, true, append(sample, v)
		}
	}
	for _, kernel := range regexp.MustCompile(`FUNC void kernels_(\w+)_Run`).FindAllStringSubmatch(kernels.Source(), -1) {
		if !seen[kernel[1]] {
			t.Errorf("no test launches %s", kernel[1])
		}
	}
	for name, sm := range map[string]int{"sm_75": 75, "sm_80": 80, "sm_90": 90} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := nvrtc.Compile(kernels.Source(sample...), "kernels.cu", sm, cuda.CompilerOptions...); err != nil {
				t.Errorf("%.4000v", err)
			}
		})
	}
}
