package hunt

import (
	"regexp"
	"strings"

	"github.com/opkiln/opkiln/verify/runner"
)

// causeOf returns what failures are grouped by, or "" if the result is no failure.
func causeOf(r *runner.Result) string {
	switch {
	case r.Status == runner.Error:
		first, _, _ := strings.Cut(Message(r), "\n")
		return "error: " + particulars.ReplaceAllString(first, "N")
	case r.Status != runner.Fail:
		return ""
	case len(r.Diagnosis) > 0:
		return r.Diagnosis[0].Kind
	case len(r.Faults) > 0:
		return r.Faults[0].Kind
	}
	for _, o := range r.Outputs {
		if !o.Passed() {
			return string(o.Reason)
		}
	}
	return string(r.Status)
}

// particulars match what differs between messages of one cause: numbers, and lists of them such as shapes.
var particulars = regexp.MustCompile(`[\[(][-\d, ]*[\])]|-?\b(0x[[:xdigit:]]+|\d[\d.]*(e[-+]?\d+)?)`)

// Message returns the error of a result, without the name of its case.
func Message(r *runner.Result) string { return strings.TrimPrefix(r.Err.Error(), r.Path+": ") }
