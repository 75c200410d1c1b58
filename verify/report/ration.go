package report

import (
	"bytes"
	"fmt"
	"io"
)

// A report may have any number of cases, but a decoder holds all of one.
const (
	maxCaseSize  = 32 << 20
	maxCaseParts = 1 << 20 // objects or tags, each of which takes far more memory than text
)

var errCaseTooLarge = fmt.Errorf("a case in a report may have at most %d MiB, and %d objects or tags", maxCaseSize>>20, maxCaseParts)

// A ration fails once too much has been read since it was renewed.
type ration struct {
	io.Reader
	size, parts int
}

func (r *ration) renew() { r.size, r.parts = 0, 0 }

func (r *ration) Read(p []byte) (int, error) {
	if r.size > maxCaseSize || r.parts > maxCaseParts {
		return 0, errCaseTooLarge
	}
	n, err := r.Reader.Read(p[:min(len(p), 64<<10)])
	r.size += n
	r.parts += bytes.Count(p[:n], []byte("{")) + bytes.Count(p[:n], []byte("<"))
	return n, err
}
