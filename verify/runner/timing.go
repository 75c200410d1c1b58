package runner

// Timing is the speed of a kernel.
type Timing struct {
	Runs int
	// Seconds per run. Spread is the distance between the quartiles, as a share of the median.
	Median, Fastest, Spread float64
	FLOPs, Bytes            float64 // per run, in theory
	// Roofline is the share of this machine's limit that the kernel reaches, and
	// ComputeBound whether that limit is arithmetic rather than bandwidth.
	Roofline     float64
	ComputeBound bool
}
