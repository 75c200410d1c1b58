package kernels

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
)

//go:generate go run ../translate zkernels.cu

//go:embed zkernels.cu
var translated string

// EntryName returns the name of the function that launches version i of a Source. Profilers show it.
func EntryName(i int, v gpu.Version) string { return fmt.Sprint("opkiln", i, "_", v.Name()) }

// Source returns a CUDA program with a function for each version.
func Source(versions ...gpu.Version) string {
	var entries strings.Builder
	var dtypes uint32
	for i, v := range versions {
		entry, used := v.Entry(EntryName(i, v))
		entries.WriteString(entry)
		dtypes |= used
	}
	return fmt.Sprintf("#define DTYPES %#xu\n%s%s%s", dtypes, gpu.Prelude(), translated, &entries)
}
