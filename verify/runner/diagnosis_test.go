package runner

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/diagnose"
)

func TestDiagnoses(t *testing.T) {
	const (
		x8      = ` input { id: "x" shape { dims: 8 } dtype: DTYPE_FLOAT value_f: [1.1, 2.3, 3.7, 4.1, 5.9, 6.7, 7.3, 8.9] } `
		y8      = ` output { id: "y" shape { dims: 8 } dtype: DTYPE_FLOAT } ` + criteria
		sqrt    = `op_name: "sqrt"` + x8 + y8
		inPlace = `op_name: "lgamma" lgamma_param { inplace: true }` + x8 + y8
		// The first two boxes are alike, and the third is apart.
		nms = `op_name: "nms" nms_param { run_mode: 0 max_output_boxes: 2 iou_threshold: 0.5 }
			input { id: "b" shape { dims: [3, 4] } dtype: DTYPE_FLOAT value_f: [0, 0, 2, 2, 0, 0, 2, 2, 5, 5, 6, 6] }
			input { id: "s" shape { dims: 3 } dtype: DTYPE_FLOAT value_f: [0.5, 0.5, 0.25] }
			output { id: "kept" shape { dims: 2 } dtype: DTYPE_INT32 } output { id: "n" shape { dims: 1 } dtype: DTYPE_INT32 }` + criteria
	)
	skipTail := planted(func(c *catalog.Call, kernel func()) {
		tail := tensor.Data[float32](c.Out[0])[5:]
		before := slices.Clone(tail)
		kernel()
		copy(tail, before)
	})
	runs := 0
	for _, c := range []struct {
		name, text string
		backend    planted
		want       string
	}{
		{"right", sqrt, after(func(*catalog.Call) {}), ""},
		{"one value", sqrt, after(func(c *catalog.Call) { *at(c.Out[0], 2) = 7 }), "no_pattern"},
		{"skipped tail", sqrt, skipTail, "unwritten tail"},
		{"skipped tail, in place", inPlace, skipTail, "unwritten tail"},
		{"overrun", sqrt, after(func(c *catalog.Call) { *at(c.Out[0], 8) = 7 }), "out_of_bounds"},
		{"race", sqrt, after(func(c *catalog.Call) { runs++; *at(c.Out[0], 2) = float32(runs) }), "nondeterministic"},
		{"harmless race", sqrt, after(func(c *catalog.Call) { runs++; *at(c.Out[0], 7) = 7 + float32(runs%2)*1e-6 }), "tail"},
		{"narrow inputs", sqrt, after(func(c *catalog.Call) {
			for i := range 8 {
				*at(c.Out[0], i) = float32(math.Sqrt(diagnose.KeepBits(float64(*at(c.In[0], i)), 11, math.Trunc)))
			}
		}), "low_precision"},
		{"last among equals", nms, after(func(c *catalog.Call) {
			if *at(c.In[1], 0) == *at(c.In[1], 1) {
				tensor.Data[int32](c.Out[0])[0] = 1
			}
		}), "ties"},
		{"a bug beside a tie", nms, after(func(c *catalog.Call) { tensor.Data[int32](c.Out[0])[1] = 7 }), "no_pattern"},
	} {
		got := slices.Collect((&Runner{Backend: c.backend, Pictures: true}).Test(t.Context(), write(t, c.text)))[0]
		var kinds []string
		for _, d := range got.Diagnosis {
			kinds = append(kinds, d.Kind)
		}
		if strings.Join(kinds, " ") != c.want || got.Err != nil {
			t.Errorf("%s: got %v, %v; want %q", c.name, got.Diagnosis, got.Err, c.want)
		}
		for _, o := range got.Outputs {
			if (o.Picture == nil) != o.Passed() {
				t.Errorf("%s: output %d has the picture %v", c.name, o.Position, o.Picture)
			}
		}
	}
}

func TestMemoryStaysFlat(t *testing.T) {
	const cases, slack = 8 * lookahead, 2 << 20 // bytes; results may wait in the lookahead
	weak, failing := strings.Replace(absCase, "1e-5", "1", 1), `op_name: "abs" device: GPU`+x4+y4+`value_f: [1, 4, 9, 15] }`+criteria
	sources := slices.Repeat(write(t, absCase, sqrtCase, weak, failing), cases/4)
	var live []int
	seen := 0
	for range (&Runner{Backend: backend.CPU(1), Threads: 1}).Test(t.Context(), sources) {
		if seen++; seen == lookahead || seen == cases {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			live = append(live, int(stats.HeapAlloc))
		}
	}
	if live[1] > live[0]+slack {
		t.Errorf("the live heap grew from %d to %d bytes", live[0], live[1])
	}
}
