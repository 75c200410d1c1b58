package runner

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// Timing is the speed of a kernel.
type Timing struct {
	Runs int
	// Seconds per run. Spread is the distance between the quartiles, as a share of the median.
	Median, Fastest, Spread float64
	Variation               float64 // the standard deviation over the mean
	FLOPs, Bytes            float64 // per run, in theory
	// The limits of this machine per second, or 0 for a kernel that ran on a device.
	PeakFLOPs, PeakBandwidth float64
	// Roofline is the share of this machine's limit that the kernel reaches, and
	// ComputeBound whether that limit is arithmetic rather than bandwidth.
	Roofline     float64
	ComputeBound bool
	// Rival is what became of the case on the other backend of BenchAgainst.
	Rival *Result
	// Recorded is what the case file says of the GPU that it was made on, if anything.
	Recorded *Recorded
	// From a time gate: the median that this one was held to, if any, and the one that the next run will be.
	Earlier, Standing float64
}

// Recorded holds the figures of a case file, with -1 for those that it lacks.
type Recorded struct {
	Microseconds, ComputeEfficiency, IOEfficiency, Workspace float64
}

func recordedIn(node *schema.Node) *Recorded {
	if cmp.Or(node.Latency, node.Efficiency, node.IoEfficiency, node.WorkspaceSize) == nil {
		return nil
	}
	unknown := -1.0
	known := func(figure *float64) float64 { return *cmp.Or(figure, &unknown) }
	return &Recorded{known(node.Latency), known(node.Efficiency), known(node.IoEfficiency), known(node.WorkspaceSize)}
}

// timing sums up samples of the seconds per run.
func (l *launch) timing(seconds []float64, runs int) *Timing {
	slices.Sort(seconds)
	// A clock too coarse for the kernel can read 0.
	t := &Timing{Runs: runs, Median: cmp.Or(quantile(seconds, 0.5), time.Nanosecond.Seconds()), Fastest: seconds[0]}
	t.Spread, t.Variation = (quantile(seconds, 0.75)-quantile(seconds, 0.25))/t.Median, variation(seconds)
	t.FLOPs, t.Bytes = l.call.Cost()
	t.Recorded = recordedIn(l.call.Node)
	return t
}

// quantile interpolates in sorted values.
func quantile(sorted []float64, q float64) float64 {
	at := q * float64(len(sorted)-1)
	below := int(at)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (at-float64(below))*(sorted[above]-sorted[below])
}

func variation(values []float64) float64 {
	var sum, squares float64
	for _, x := range values {
		sum, squares = sum+x, squares+x*x
	}
	if sum == 0 {
		return 0
	}
	return math.Sqrt(max(float64(len(values))*squares/(sum*sum)-1, 0))
}

// Speedup returns the rival's median over this result's, or 0 unless both were timed and neither is wrong.
func (r *Result) Speedup() float64 {
	counts := func(r *Result) bool { return r != nil && r.Timing != nil && (r.Status == Pass || r.Status == Unjudged) }
	if !counts(r) || !counts(r.Timing.Rival) {
		return 0
	}
	return r.Timing.Rival.Timing.Median / r.Timing.Median
}
