package tune

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/diagnose"
	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

// A Report is what became of one problem.
type Report struct {
	Problem *Problem
	Key     dense.ConvKey
	// Status is Pass if there is a winner, and Fail if the candidates that ran were all rejected.
	Status runner.Status
	Err    error // why the Status is not Pass
	// Candidates are ranked: the winner, the other finalists, the slower ones, and then the rejected.
	Candidates []*Candidate
	Winner     *dense.ConvConfig
	// Gain is the time of the untuned choice over the winner's, or 0 if either was not timed.
	Gain     float64
	Warnings []runner.Finding
}

// A Candidate is one algorithm with one setting of its knobs.
type Candidate struct {
	catalog.Algorithm
	Untuned bool // the backend's own choice
	Given   bool // one of the problem's configs

	Outcome Outcome
	Reason  string  // for a rejection
	Seconds float64 // per run, in its best sample
	Error   float64 // the DIFF2, or else the first measure, against the reference; NaN if there is none

	config dense.ConvConfig
}

// An Outcome is how far a candidate got.
type Outcome string

// The outcomes, in the order of rank. Those from Wrong on are rejections.
const (
	Finalist  Outcome = "finalist" // right, and timed at length
	Stored    Outcome = "stored"   // an earlier winner, which is still right
	Slower    Outcome = "slower"   // right, but dropped after a few runs
	Wrong     Outcome = "wrong"
	Redzone   Outcome = "redzone" // it wrote outside its outputs
	Failed    Outcome = "failed"
	Workspace Outcome = "workspace" // over the limit
	Declined  Outcome = "declined"
)

var outcomes = []Outcome{Finalist, Stored, Slower, Wrong, Redzone, Failed, Workspace, Declined}

// Rejected reports whether the candidate could not have won at any speed.
func (c *Candidate) Rejected() bool { return c.Reason != "" }

// Misbehaved reports whether the candidate claimed to run the problem, and did not run it right.
func (c *Candidate) Misbehaved() bool {
	return c.Outcome == Wrong || c.Outcome == Redzone || c.Outcome == Failed
}

func (c *Candidate) reject(outcome Outcome, reason string) {
	c.Outcome, c.Reason, c.Seconds = outcome, cmp.Or(reason, "no reason given"), 0
}

// judged notes a verdict, and rejects the candidate if that is against it.
func (c *Candidate) judged(result *runner.Result) {
	var over []string
	for _, output := range result.Outputs {
		for _, m := range output.Measures {
			if math.IsNaN(c.Error) || m.Formula == judge.Diff2 {
				c.Error = m.Error
			}
			if !m.Passed && !m.Advisory {
				over = append(over, fmt.Sprintf("%v is %.2g, over %.2g", m.Formula, m.Error, m.Threshold))
			}
		}
		if w := output.Worst; !output.Passed() && w != nil {
			over = append(over, fmt.Sprintf("%s for %s at %v", w.Result, w.Baseline, w.Index))
		}
	}
	if len(result.Diagnosis) > 0 && result.Diagnosis[0].Kind != diagnose.NoPattern {
		over = append(over, result.Diagnosis[0].Message)
	}
	if result.Status != runner.Pass {
		c.reject(Wrong, strings.Join(over, "; "))
	}
}
