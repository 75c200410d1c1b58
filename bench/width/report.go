package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// The limits past which a timing is flagged.
const (
	leastRatio      = 0.9  // of the peer's time over ours
	leastRoofline   = 0.1  // where there is no peer
	mostGrowth      = 1.5  // caches and drift account for less
	mostOverhead    = 2e-6 // seconds for a tiny call
	mostAllocations = 4
)

// gap returns the largest factor by which a timing passes a limit, and names those that it does pass.
func (t *timing) gap() (factor float64, flags []string) {
	hold := func(flag string, excess float64) {
		if factor = max(factor, excess); excess > 1 {
			flags = append(flags, flag)
		}
	}
	switch {
	case t.size == tiny:
		hold("overhead", t.ours/mostOverhead)
		hold("allocates", t.allocations/mostAllocations)
	case t.peer > 0:
		hold("behind", leastRatio*t.ours/t.peer)
	case !t.peerTrails:
		hold("roofline", leastRoofline*t.ours/t.floor)
	}
	hold("grows", t.growth/mostGrowth)
	return factor, flags
}

// report prints the timings, the worst first, and unless all is set only those that are flagged.
func report(out io.Writer, timings []*timing, all bool) error {
	factor := func(t *timing) float64 { f, _ := t.gap(); return f }
	slices.SortStableFunc(timings, func(a, b *timing) int { return cmp.Compare(factor(b), factor(a)) })
	figure := func(format string, x float64) string {
		if x == 0 {
			return "-"
		}
		return fmt.Sprintf(format, x)
	}
	w, flagged := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), 0
	_, _ = fmt.Fprintln(w, "operator\tdtype\tlayout\tsize\tµs\tpeer µs\tratio\troofline\tgrowth\tallocations\t") // Flush tells of any error
	for _, t := range timings {
		_, flags := t.gap()
		if flags != nil {
			flagged++
		}
		if flags != nil || all {
			_, _ = fmt.Fprintf(w, "%s\t%v\t%s\t%s\t%.2f\t%s\t%s\t%.0f%%\t%s\t%s\t%s\n", t.name, t.dtype, t.layout(), sizeNames[t.size], 1e6*t.ours,
				figure("%.0f", 1e6*t.peer), figure("%.2f", t.peer/t.ours), 100*t.floor/t.ours,
				figure("%.2f", t.growth), figure("%.0f", t.allocations), strings.Join(flags, " "))
		}
	}
	_, _ = fmt.Fprintf(w, "%d of %d flagged\n", flagged, len(timings))
	return w.Flush()
}
