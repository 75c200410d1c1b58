// Package report presents the results of a run as they come: as text and HTML for people, and as JSON
// and GoogleTest's formats for programs. It also joins the reports of shards, and holds a run to an earlier one.
package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/verify/runner"
)

// A Reporter is given each result in turn, and then the summary.
// It keeps none of the results, so a run of any length takes the same memory.
type Reporter interface {
	Add(*runner.Result) error
	Close(*Summary) error
}

// A Run says how a set of cases is run.
type Run struct {
	Opkiln      string       `json:"opkiln"` // the program's version
	Started     time.Time    `json:"started"`
	Backend     string       `json:"backend"`
	Device      string       `json:"device,omitempty"` // empty for this machine's processor
	Vs          string       `json:"vs,omitempty"`     // the rival backend
	VsDevice    string       `json:"vs_device,omitempty"`
	Judge       string       `json:"judge"`
	LooseNaNInf bool         `json:"loose_nan_inf,omitempty"`
	Threads     int          `json:"threads"`
	Machine     machine.Info `json:"machine"`

	// What tells the shards of one run from those of another.
	Verb      string `json:"command,omitempty"`   // test, bench or compare
	ID        string `json:"id,omitempty"`        // the user's name for the run
	Cases     int    `json:"cases,omitempty"`     // in all shards
	Selection string `json:"selection,omitempty"` // from Digest

	Shard  string `json:"shard,omitempty"`
	Shards []*Run `json:"shards,omitempty"` // that a merged run was made of

	// Command runs a case again once its path is appended.
	Command []string `json:"-"`
	// recordedRepeat stands in for Command while the results come from reports.
	recordedRepeat string
}

// Digest identifies a list of cases by its paths.
func Digest(sources []runner.Source) string {
	hash := sha256.New()
	for _, source := range sources {
		hash.Write([]byte(filepath.ToSlash(source.Path) + "\x00"))
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// repeat returns the shell command that runs one case again.
func (r *Run) repeat(result *runner.Result) string {
	if r.Command == nil {
		return Printable(r.recordedRepeat)
	}
	args := result.Args
	if args == nil {
		args = []string{AsOperand(result.Path)}
	}
	words := slices.Concat(r.Command, args)
	for i, word := range words {
		words[i] = shellQuote(word)
	}
	return strings.Join(words, " ")
}

// AsOperand keeps a path from looking like a flag.
func AsOperand(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// A Summary counts the cases of a run by status.
type Summary struct {
	Pass        int `json:"pass"`
	Fail        int `json:"fail"`
	Error       int `json:"error"`
	Unsupported int `json:"unsupported"`
	Unjudged    int `json:"unjudged"`
	// Weak counts the cases, of any status, that a wrong answer would pass.
	Weak int `json:"weak,omitempty"`
	// NotRun counts the cases that have no result, because the run was interrupted.
	NotRun  int         `json:"not_run"`
	Seconds float64     `json:"seconds"`
	Vs      *Comparison `json:"vs,omitempty"`
	Pairs   *Pairs      `json:"pairs,omitempty"`
}

// Pairs sums up tensors from files: the first of several that fails, and those that only one side has.
type Pairs struct {
	FirstDivergence string   `json:"first_divergence,omitempty"`
	OnlyExpected    []string `json:"only_expected,omitempty"`
	OnlyActual      []string `json:"only_actual,omitempty"`
}

func (p *Pairs) add(r *runner.Result, several bool) {
	switch {
	case r.Compared.Actual == "":
		p.OnlyExpected = append(p.OnlyExpected, r.Path)
	case r.Compared.Expected == "":
		p.OnlyActual = append(p.OnlyActual, r.Path)
	case r.Status == runner.Fail && p.FirstDivergence == "" && several:
		p.FirstDivergence = r.Path
	}
}

// A Comparison sums up the cases that have a speedup over a rival backend.
type Comparison struct {
	Compared int     `json:"compared"`
	Omitted  int     `json:"omitted"`           // timed, but one side declined or was wrong
	Speedup  float64 `json:"speedup,omitempty"` // the geometric mean

	logSum float64
}

// Add counts a result, and its speedup if it had a rival.
func (s *Summary) Add(r *runner.Result) {
	s.Count(r.Status)
	if r.Compared != nil {
		s.Pairs = cmp.Or(s.Pairs, &Pairs{})
		s.Pairs.add(r, s.total() > 1)
	}
	if slices.ContainsFunc(r.Warnings, func(w runner.Finding) bool { return w.Kind == "weak" }) {
		s.Weak++
	}
	if r.Timing != nil && r.Timing.Rival != nil {
		s.Vs = cmp.Or(s.Vs, &Comparison{})
		s.Vs.add(r.Speedup())
	}
}

func (c *Comparison) add(speedup float64) {
	if speedup == 0 {
		c.Omitted++
		return
	}
	c.Compared++
	c.logSum += math.Log(speedup)
	c.Speedup = math.Exp(c.logSum / float64(c.Compared))
}

// total is the number of cases that were to run.
func (s *Summary) total() int {
	return s.Pass + s.Fail + s.Error + s.Unsupported + s.Unjudged + s.NotRun
}

// Count moves one case from NotRun to its status.
func (s *Summary) Count(status runner.Status) {
	s.NotRun--
	switch status {
	case runner.Pass:
		s.Pass++
	case runner.Fail:
		s.Fail++
	case runner.Error:
		s.Error++
	case runner.Unsupported:
		s.Unsupported++
	case runner.Unjudged:
		s.Unjudged++
	}
}

func failed(r *runner.Result) bool { return r.Status == runner.Fail || r.Status == runner.Error }

func message(r *runner.Result) string {
	if r.Err == nil {
		return ""
	}
	return r.Err.Error()
}
