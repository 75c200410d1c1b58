// Package machine describes the computer that the program runs on, and measures its limits.
package machine

import (
	"cmp"
	"runtime"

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
