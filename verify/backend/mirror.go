package backend

import (
	"bytes"
	"time"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/catalog"
)

// Mirrored makes the Kernel of a backend that works on copies of a call's tensors, as on a device.
//
// If transfer is set, run must copy the call's outputs in before the runs, and back after them. It is unset while
// the outputs still hold the last results that came back: the caller is then only timing the kernel.
func Mirrored(call *catalog.Call, run func(runs int, transfer bool) (time.Duration, error)) Kernel {
	var now, results []byte // samples of the outputs; results is empty unless it can be told from a refill
	return func(runs int) (time.Duration, error) {
		if now = sample(now[:0], call.Out); len(results) > 0 && bytes.Equal(now, results) {
			return run(runs, false)
		}
		elapsed, err := run(runs, true)
		results = sample(results[:0], call.Out)
		if err != nil || bytes.Equal(now, results) {
			results = results[:0]
		}
		return elapsed, err
	}
}

// sample appends evenly spread parts of the tensors. A caller refills an output whole or not at all, so these
// show it, and reading more would leave the device idle and the caches cold between timed runs.
func sample(b []byte, tensors []*tensor.Tensor) []byte {
	const parts, partSize = 64, 64
	for _, t := range tensors {
		if t == nil {
			continue
		}
		data := t.Bytes()
		for at, step := 0, max(len(data)/parts|1, partSize); at < len(data); at += step {
			b = append(b, data[at:min(at+partSize, len(data))]...)
		}
	}
	return b
}
