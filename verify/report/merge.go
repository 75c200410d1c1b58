package report

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/verify/runner"
)

// A Merged run is the JSON reports of all its shards, checked and ready to be read as one.
type Merged struct {
	Run *Run
	// Summary has every case as not yet run, and the time of the longest shard.
	Summary *Summary
	// LongestPath is in bytes.
	LongestPath int

	shards []*stored // in order
	err    error
}

// Merge reads reports, and fails unless they are each of one run's shards exactly once.
// A report that is no shard is a whole run.
func Merge(paths []string) (*Merged, error) {
	m, byIndex, count := &Merged{Summary: &Summary{}}, map[int]*stored{}, 0
	for _, path := range paths {
		s := &stored{path: path}
		for c, err := range s.cases() {
			if err != nil {
				return nil, err
			}
			m.LongestPath = max(m.LongestPath, len(c.Path))
		}
		shard, err := runner.ParseShard(cmp.Or(s.run.Shard, "0/1"))
		if err != nil {
			return nil, fmt.Errorf("%s: shard %.40q: %w", path, s.run.Shard, err)
		}
		m.shards = append(m.shards, s)
		if err := sameRun(m.shards[0], s); err != nil {
			return nil, err
		}
		if twin := byIndex[shard.Index]; twin != nil {
			return nil, fmt.Errorf("shard %v is doubled: in %s and in %s", shard, twin.path, path)
		}
		byIndex[shard.Index], count = s, shard.Count
		m.Summary.NotRun, m.Summary.Seconds = m.Summary.NotRun+s.summary.total(), max(m.Summary.Seconds, s.summary.Seconds)
	}
	if err := complete(byIndex, count); err != nil {
		return nil, err
	}
	for i := range m.shards {
		m.shards[i] = byIndex[i]
	}
	m.describe()
	return m, m.checkShares()
}

// sameRun fails unless two reports agree on all that shards share. They may come from different machines.
func sameRun(a, b *stored) error {
	traits := func(r *Run) [][2]string {
		_, shards, _ := strings.Cut(cmp.Or(r.Shard, "0/1"), "/")
		return [][2]string{
			{"number of shards", shards}, {"run id", r.ID}, {"version of opkiln", r.Opkiln}, {"command", r.Verb},
			{"backend", r.Backend}, {"rival backend", r.Vs}, {"judge", r.Judge}, {"--loose-nan-inf", strconv.FormatBool(r.LooseNaNInf)},
			{"number of cases", strconv.Itoa(r.Cases)}, {"digest of the cases' paths", r.Selection},
		}
	}
	theirs := traits(b.run)
	for i, ours := range traits(a.run) {
		if ours != theirs[i] {
			return fmt.Errorf("%s and %s are from different runs: the %s is %.80q in one and %.80q in the other", a.path, b.path, ours[0], ours[1], theirs[i][1])
		}
	}
	return nil
}

func complete(byIndex map[int]*stored, shards int) error {
	const mostNamed = 20
	var missing []string
	for i := 0; i < shards && len(missing) < mostNamed; i++ {
		if byIndex[i] == nil {
			missing = append(missing, runner.Shard{Index: i, Count: shards}.String())
		}
	}
	switch n := shards - len(byIndex); {
	case shards == 0:
		return errors.New("there is no report to merge")
	case n == 0:
		return nil
	case n == 1:
		return fmt.Errorf("shard %s is missing", missing[0])
	case n > len(missing):
		missing = append(missing, fmt.Sprint("and ", n-len(missing), " more"))
	}
	return fmt.Errorf("shards are missing: %s", strings.Join(missing, ", "))
}

func (m *Merged) describe() {
	run := *m.shards[0].run
	if m.Run, run.Shard = &run, ""; len(m.shards) == 1 {
		return
	}
	run.Shards = nil
	for _, s := range m.shards {
		run.Shards = append(run.Shards, s.run)
		if s.run.Started.Before(run.Started) {
			run.Started = s.run.Started
		}
	}
}

// checkShares makes sure that the shards were dealt from one list of cases.
func (m *Merged) checkShares() error {
	all, n := cmp.Or(m.Run.Cases, m.Summary.NotRun), len(m.shards)
	for i, s := range m.shards {
		if share := (all - i + n - 1) / n; s.summary.total() != share {
			return fmt.Errorf("%s has %s, but its share of %d is %d: the shards are from different runs", s.path, count(s.summary.total(), "case"), all, share)
		}
	}
	if m.Run.Selection != "" || n == 1 || slices.ContainsFunc(m.shards, func(s *stored) bool { return s.summary.NotRun > 0 }) {
		return nil
	}
	// Reports without a digest always list their cases in path order.
	var previous string
	for r := range m.Results() {
		if r.Path <= previous {
			return fmt.Errorf("%s is doubled or out of place: the shards are from different runs", r.Path)
		}
		previous = r.Path
	}
	return m.Err()
}

// Results reads the shards again, and yields their cases in the order of a run without shards.
func (m *Merged) Results() iter.Seq[*runner.Result] {
	return func(yield func(*runner.Result) bool) {
		var readers []func() (storedCase, error, bool)
		for _, s := range m.shards {
			next, stop := iter.Pull2((&stored{path: s.path}).cases())
			defer stop()
			readers = append(readers, next)
		}
		for ; len(readers) > 0; readers = readers[1:] {
			c, err, more := readers[0]()
			if m.err = err; !more {
				continue
			}
			if m.Run.recordedRepeat = c.repeat; err != nil || !yield(c.Result) {
				return
			}
			readers = append(readers, readers[0])
		}
	}
}

// Err returns what ended Results early.
func (m *Merged) Err() error { return m.err }
