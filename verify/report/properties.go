package report

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

type property struct{ name, value string }

// unknown stands for any figure that mluop_gtest's reports have and we do not.
const unknown = -1.0

// figures are the speed of a case in mluop_gtest's terms: µs, op/s and GB/s.
type figures struct {
	time, variation, earlier, standing float64
	operations, bytes                  float64
	computeForce, bandwidth            float64
	computeEfficiency, ioEfficiency    float64
	gpu                                runner.Recorded
}

func figuresOf(r *runner.Result) figures {
	known := func(x float64) float64 { return cmp.Or(x, unknown) }
	t := r.Timing
	if t == nil {
		t = &runner.Timing{Median: r.Elapsed.Seconds(), FLOPs: unknown, Bytes: unknown}
	}
	efficiency := func(amount, peak float64) float64 {
		if peak == 0 {
			return unknown
		}
		return amount / t.Median / peak
	}
	return figures{
		known(1e6 * t.Median), t.Variation, known(1e6 * t.Earlier), known(1e6 * cmp.Or(t.Standing, t.Median)),
		t.FLOPs, t.Bytes, known(t.PeakFLOPs), known(t.PeakBandwidth / 1e9),
		efficiency(t.FLOPs, t.PeakFLOPs), efficiency(t.Bytes, t.PeakBandwidth),
		*cmp.Or(t.Recorded, &runner.Recorded{Microseconds: unknown, ComputeEfficiency: unknown, IOEfficiency: unknown, Workspace: unknown}),
	}
}

// properties lists what mluop_gtest records of a case, and then what we add.
// Its gates read lines by position: the workspace follows the case's name, and the errors are one block.
func properties(r *runner.Result) []property {
	f, name := figuresOf(r), filepath.Base(r.Path)
	list := append(make([]property, 0, 32), property{"caseId", name}, property{"op_name", r.Op}, property{"case_path", r.Path})
	add := func(name string, x float64) { list = append(list, property{name, strconv.FormatFloat(x, 'g', 10, 64)}) }
	add("hardware_time_base", f.standing)
	add(name, f.standing)
	add("workspace_size_mlu", unknown)
	add("hardware_time_mlu", f.time)
	add("hardware_time_cv_mlu", f.variation)
	add("interface_time_mlu", unknown)
	add("io_efficiency_mlu", f.ioEfficiency)
	add("compute_efficiency_mlu", f.computeEfficiency)
	if f.earlier != unknown {
		add("baseline_mlu_hw_time_mlu", f.earlier)
		add("thistime_mlu_hw_time_mlu", f.time)
		add("hardware_time_promotion_mlu", f.earlier-f.time)
		add("hardware_time_promotion_ratio_mlu", 100*(1-f.time/f.earlier))
	}
	add("workspace_size_gpu", f.gpu.Workspace)
	add("hardware_time_gpu", f.gpu.Microseconds)
	add("io_efficiency_gpu", f.gpu.IOEfficiency)
	add("compute_efficiency_gpu", f.gpu.ComputeEfficiency)
	add("theory_ops", f.operations)
	add("theory_ios", f.bytes)
	add("compute_force", f.computeForce)
	add("io_bandwidth", f.bandwidth)

	ours := []property{{"verdict", string(r.Status)}}
	for _, o := range r.Outputs {
		for _, m := range o.Measures {
			if p := (property{errorName(o, m), scientific(m.Error)}); m.Imaginary {
				ours = append(ours, p)
			} else {
				list = append(list, p)
			}
		}
		if e := newSimilarityEntry(o.Similarity); e != nil {
			if ours = append(ours, property{o.ID + "_cosine", fmt.Sprint(e.Cosine)}); e.MaxULP != nil {
				ours = append(ours, property{o.ID + "_max_ulp", fmt.Sprint(*e.MaxULP)})
			}
		}
	}
	if kinds := kindsOf(r.Diagnosis); kinds != "" {
		ours = append(ours, property{"diagnosis", kinds})
	}
	if kinds := kindsOf(r.Warnings); kinds != "" {
		ours = append(ours, property{"warnings", kinds})
	}
	list = append(list, ours...)
	if ratio := r.Speedup(); ratio > 0 {
		add("hardware_time_vs", 1e6*r.Timing.Rival.Timing.Median)
		add("speedup", ratio)
	}
	return list
}

const errorInfix = "_error_"

func errorName(o runner.Output, m judge.Measure) string {
	name := o.ID + errorInfix + strings.ToLower(m.Formula.String())
	if m.Imaginary {
		name += "_imag"
	}
	return name
}

// scientific prints as C's %e does.
func scientific(x float64) string {
	if math.IsInf(x, 1) {
		return "inf"
	}
	return strings.ToLower(fmt.Sprintf("%e", x))
}

func kindsOf(findings []runner.Finding) string {
	kinds := make([]string, len(findings))
	for i, f := range findings {
		kinds[i] = f.Kind
	}
	return strings.Join(kinds, " ")
}
