package runner

// Timing is the speed of a kernel.
type Timing struct {
	Runs int
	// Seconds per run. Spread is the distance between the quartiles, as a share of the median.
	Median, Fastest, Spread float64
	FLOPs, Bytes            float64 // per run, in theory
	// The limits of this machine per second, or 0 for a kernel that ran on a device.
	PeakFLOPs, PeakBandwidth float64
	// Roofline is the share of this machine's limit that the kernel reaches, and
	// ComputeBound whether that limit is arithmetic rather than bandwidth.
	Roofline     float64
	ComputeBound bool
	// Rival is what became of the case on the other backend of BenchAgainst.
	Rival *Result
}

// Speedup returns the rival's median over this result's, or 0 unless both were timed and neither is wrong.
func (r *Result) Speedup() float64 {
	counts := func(r *Result) bool { return r != nil && r.Timing != nil && (r.Status == Pass || r.Status == Unjudged) }
	if !counts(r) || !counts(r.Timing.Rival) {
		return 0
	}
	return r.Timing.Rival.Timing.Median / r.Timing.Median
}
