package runner

import (
	"fmt"
	"slices"
	"time"

	"github.com/opkiln/opkiln/verify/diagnose"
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
	DataFiles      []string // where the case's tensors may lie
	Outputs        []Output
	Faults         []Finding // failures other than wrong values
	Warnings       []Finding
	Diagnosis      []Finding     // of every failure: its faults and patterns, the likeliest cause first
	Elapsed        time.Duration // of the kernel's first run
	Timing         *Timing       // only from Bench
	Compared       *Compared     // only of tensors from files
	// Args, if set, take the place of Path in the command that repeats the case.
	Args []string
}

// Compared names the files of a pair of tensors. One is empty if the other's tensor has no partner.
type Compared struct {
	Expected string `json:"expected,omitempty"`
	Actual   string `json:"actual,omitempty"`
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
type Picture = diagnose.Picture

// A Finding is a fault, a warning or a diagnosis.
type Finding struct {
	Kind    string `json:"kind"` // for programs; docs/judge.md and docs/diagnosis.md list the kinds
	Message string `json:"message"`
}

func findingf(kind, format string, args ...any) *Finding {
	return &Finding{kind, fmt.Sprintf(format, args...)}
}

// found reports whether the case has a fault of that kind.
func (r *Result) found(kind string) bool {
	return slices.ContainsFunc(r.Faults, func(f Finding) bool { return f.Kind == kind })
}

func (r *Result) fault(kind, format string, args ...any) {
	r.Faults = append(r.Faults, *findingf(kind, format, args...))
}

func (r *Result) warn(kind, format string, args ...any) {
	r.Warnings = append(r.Warnings, *findingf(kind, format, args...))
}
