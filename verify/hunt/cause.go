package hunt

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/opkiln/opkiln/verify/runner"
)

// causeOf returns what failures are grouped by, or "" if the result is no failure.
func causeOf(r *runner.Result) string {
	switch {
	case r.Status == runner.Error:
		return "error: " + gist(Message(r))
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

// gist returns the line of a message that says what went wrong, without its particulars.
func gist(message string) string {
	lines := strings.Split(strings.TrimSpace(message), "\n")
	line := strings.TrimSuffix(lines[0], "; its standard error:")
	if strings.HasPrefix(line, "Traceback ") { // Python puts the exception last
		line = lines[len(lines)-1]
	}
	if !ending.MatchString(line) {
		line = particulars.ReplaceAllString(line, "N")
	}
	return fmt.Sprintf("%.160s", line)
}

// ending matches the end of a process, whose numbers belong to the cause: a status tells an abort from a stray pointer.
var ending = regexp.MustCompile(`^the backend (ended without an answer|did not answer)`)

// particulars match what differs between messages of one cause: numbers, and lists of them such as shapes.
var particulars = regexp.MustCompile(`[\[(][-\d, ]*[\])]|-?\b(0x[[:xdigit:]]+|\d[\d.]*(e[-+]?\d+)?)`)

// Message returns the error of a result, without the name of its case.
func Message(r *runner.Result) string { return strings.TrimPrefix(r.Err.Error(), r.Path+": ") }
