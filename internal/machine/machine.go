// Package machine describes the computer that the program runs on, and measures its limits.
package machine

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"

	"github.com/opkiln/opkiln/internal/simd"
)

// Info identifies a machine in a report.
type Info struct {
	CPU   string `json:"cpu"`
	Cores int    `json:"cores"` // logical cores that the process may use
	SIMD  string `json:"simd"`
	OS    string `json:"os"`
	Arch  string `json:"arch"`
}

// Describe returns this machine's Info.
func Describe() Info {
	return Info{cmp.Or(cpuName(), runtime.GOARCH), runtime.GOMAXPROCS(0), simd.Level(), runtime.GOOS, runtime.GOARCH}
}

// AvailableMemory returns how many bytes the process can take without swapping or being killed,
// or 0 if the system does not say.
func AvailableMemory() int64 { return availableMemory() }

// CheckMemory returns an error if what needs more bytes than are available, as the runtime ends the process when an
// allocation fails. Small amounts are not worth asking the system about.
func CheckMemory(what string, bytes int64) error {
	if bytes < 32<<20 {
		return nil
	}
	if available := AvailableMemory(); available > 0 && bytes > available {
		return Shortage(what, bytes, available)
	}
	return nil
}

// Shortage is the error for what needs more bytes than are available.
func Shortage(what string, bytes, available int64) error {
	const gib = 1 << 30
	return fmt.Errorf("%s needs %.2f GiB of memory, but %.2f GiB are available", what, float64(bytes)/gib, float64(available)/gib)
}

// ballast is never used. The collector counts it as live, and so runs less often on a small heap.
var ballast []byte //nolint:unused // kept only to be counted

// PaceCollector has garbage collected seldom while there is little, and before it can exhaust the available memory,
// unless GOMEMLIMIT has set a limit.
func PaceCollector() {
	// Making the ballast starts a collection, so it waits for the first, which a short run never has.
	runtime.AddCleanup(new(*byte), func(size int) { ballast = make([]byte, size) }, 8<<20)
	if available := AvailableMemory(); available > 0 && debug.SetMemoryLimit(-1) == math.MaxInt64 {
		debug.SetMemoryLimit(max(available/8*7, 64<<20))
	}
}
