package runner

import (
	"fmt"
	"time"

	"github.com/opkiln/opkiln/verify/judge"
)

// A Status is how a case ended.
type Status string

// The statuses.
const (
	Pass        Status = "pass"
	Fail        Status = "fail"
	Error       Status = "error"       // the case could not be read or run
	Unsupported Status = "unsupported" // the operator is unknown, or the backend declined
	Unjudged    Status = "unjudged"    // the case ran, but exempts all its outputs
)

// A Result is what became of one case. It holds no tensor.
type Result struct {
	Path, Op string
	Status   Status
	Err      error // the cause of an Error, or why the case is Unsupported
	// StoredBaseline tells whether the expected values came from the case, or else from the reference.
	StoredBaseline bool
	Outputs        []Output
	Faults         []Finding // failures other than wrong values
	Warnings       []Finding
	Diagnosis      []Finding     // the patterns in a failure, the best supported first
	Elapsed        time.Duration // of the kernel's first run
	Timing         *Timing       // only from Bench
}

// An Output is the verdict on one judged output.
type Output struct {
	Position int
	ID       string // as the case gives it
	Type     string // dtype and shape
	*judge.Verdict
	Picture *Picture // only of a wrong output, and only if the runner was asked
}

// A Picture shows where the errors of an output lie, and how large they are.
type Picture struct {
	// Wrong has Rows by Columns cells, each the share of its elements that are wrong, from 0 to 255.
	Rows, Columns       int
	Wrong               []byte
	RowAxes, ColumnAxes string // what each direction runs over, for people
	// ULPs[0] counts exact values, and ULPs[k] those off by 2^(k-1) to 2^k-1 units in the last place.
	ULPs []int
}

// A Finding is a fault or a warning.
type Finding struct {
	Kind    string `json:"kind"` // for programs; docs/judge.md lists the kinds
	Message string `json:"message"`
}

func (r *Result) fault(kind, format string, args ...any) {
	r.Faults = append(r.Faults, Finding{kind, fmt.Sprintf(format, args...)})
}

func (r *Result) warn(kind, format string, args ...any) {
	r.Warnings = append(r.Warnings, Finding{kind, fmt.Sprintf(format, args...)})
}
