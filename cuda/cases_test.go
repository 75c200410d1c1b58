package cuda_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/cuda/cudabackend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/gen"
	"github.com/opkiln/opkiln/verify/runner"
)

// ownKernels lists the operators that need no library of NVIDIA's.
var ownKernels = strings.Fields(`abs activation add_n div fill lgamma log logspace op_tensor sqrt sqrt_backward transform
	roialign_forward roi_align_backward roi_align_rotated_forward roi_align_rotated_backward
	ms_deform_attn_forward ms_deform_attn_backward carafe_forward carafe_backward
	bbox_overlaps box_iou_rotated nms nms_rotated ball_query three_nn_forward`)

// onLibraries lists those that do.
var onLibraries = strings.Fields(`matmul batch_matmul_bcast fft convolution_forward convolution_backward_input convolution_backward_filter`)

func storedCases(t *testing.T, folders ...string) []runner.Source {
	t.Helper()
	sources, _, err := runner.Discover(folders)
	if err != nil {
		t.Fatal(err)
	}
	return sources
}

func goldenCases(t *testing.T) []runner.Source {
	return storedCases(t, "../testdata/golden", "../examples")
}

// isLarge reports whether a tensor would take the emulated grid too long.
func isLarge(t *cases.Tensor) bool { return t.Len > 4000 }

func generatedCases(t *testing.T, operators []string, count int) (sources []runner.Source) {
	t.Helper()
	for _, name := range operators {
		for i := range count {
			c, err := gen.Options{Seed: 9, Fixed: true}.Generate(t.Context(), catalog.Find(name), i)
			if err != nil {
				t.Fatal(err)
			}
			if !slices.ContainsFunc(slices.Concat(c.Inputs, c.Outputs), isLarge) {
				sources = append(sources, runner.Source{Path: c.Path, Case: c.Case})
			}
		}
	}
	return sources
}

// passAll requires each case of an operator with a kernel to pass, and the others to be declined.
func passAll(t *testing.T, device *cuda.Device, sources []runner.Source) (passed map[string]bool) {
	t.Helper()
	passed = map[string]bool{}
	for result := range (&runner.Runner{Backend: cudabackend.New(device)}).Test(t.Context(), sources) {
		switch {
		case result.Status == runner.Pass:
			passed[result.Op] = true
		case result.Status != runner.Unsupported || slices.Contains(ownKernels, result.Op):
			t.Errorf("%s: %s %v %v %v", result.Path, result.Status, result.Err, result.Faults, result.Diagnosis)
		}
	}
	return passed
}

func TestGoldenCasesOnTheEmulatedGrid(t *testing.T) {
	passed := passAll(t, cuda.Emulate(), goldenCases(t))
	for _, name := range ownKernels {
		if !passed[name] {
			t.Errorf("%s has no passing case", name)
		}
	}
}

func TestGeneratedCasesOnTheEmulatedGrid(t *testing.T) {
	passAll(t, cuda.Emulate(), generatedCases(t, ownKernels, 30))
}

func TestStagingForNVIDIAsLibraries(t *testing.T) {
	d := cuda.EmulateWithLibraries()
	passed := passAll(t, d, slices.Concat(goldenCases(t), generatedCases(t, onLibraries, 120)))
	for _, name := range onLibraries {
		if !passed[name] {
			t.Errorf("%s has no passing case", name)
		}
	}
	keepContracts(t, d)
}

// TestUpstreamCasesOnTheEmulatedGrid runs the cases of MLU-OPS, if they lie beside the checkout.
func TestUpstreamCasesOnTheEmulatedGrid(t *testing.T) {
	const folder = "../../shared/upstream/mlu-ops"
	if _, err := os.Stat(folder); err != nil {
		t.Skip(err)
	}
	// Other operators' cases have hundreds of millions of elements, which would be drawn and copied only to be declined.
	own := slices.DeleteFunc(storedCases(t, folder), func(s runner.Source) bool {
		c, err := cases.Read(s.Path, cases.Options{})
		return err == nil && !slices.Contains(ownKernels, c.OpName())
	})
	if len(passAll(t, cuda.Emulate(), own)) == 0 {
		t.Error("no case passed")
	}
}
