package report

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/opkiln/opkiln/verify/runner"
)

// JSON is the Reporter for programs. It writes one object, with each case on a line of its own.
// docs/reports.md describes the fields.
type JSON struct {
	Out io.Writer
	Run *Run

	begun bool
}

// Add writes one result.
func (j *JSON) Add(r *runner.Result) error { return j.add(j.Run.entry(r)) }

func (j *JSON) add(e *caseEntry) error {
	before := ",\n"
	if !j.begun {
		before, j.begun = `{"version":1,"cases":[`+"\n", true
	}
	return j.write(before, e, "")
}

// Close ends the list of cases, and adds the run and its summary.
func (j *JSON) Close(s *Summary) error {
	before := "\n],\n" + `"run":`
	if !j.begun {
		before = `{"version":1,"cases":[` + before
	}
	if err := j.write(before, j.Run, ",\n"); err != nil {
		return err
	}
	return j.write(`"summary":`, s, "}\n")
}

func (j *JSON) write(before string, value any, after string) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintf(j.Out, "%s%s%s", before, text, after)
	}
	return err
}
