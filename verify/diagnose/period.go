package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

const (
	maxRuns      = 256 // from which a period is guessed
	smallPeriods = 64  // are all tried
)

// A run is the indices lo ≤ i < hi.
type run struct{ lo, hi int }

// periodic proposes blocks that recur along an axis. hit has the indices at which something is wrong.
func (f *Failure) periodic(a axis, hit bitmap) (placing, bool) {
	var runs []run
	for i := range hit.all() {
		if last := len(runs) - 1; last >= 0 && runs[last].hi == i {
			runs[last].hi++
		} else if len(runs) == maxRuns {
			break
		} else {
			runs = append(runs, run{i, i + 1})
		}
	}
	best := region{a, 0, 1, 1}
	for _, period := range periods(runs) {
		if start, length := window(runs, period); length*best.period < best.length*period {
			best = region{a, start, length, period}
		}
	}
	if best.length == best.period || f.within(best, f.wrong) < f.wrongs {
		return placing{}, false
	}
	if !best.recurs(hit) {
		return placing{}, false
	}
	words := fmt.Sprintf("%d in every %d %v %s wrong, from index %d on", best.length, best.period, a, isOrAre(best.length), best.start)
	return placing{Periodic, words, f.within(best, f.telling), float64(best.period) * float64(best.period-1)}, true
}

// recurs reports whether enough blocks are in step. Whole blocks may be wrong together, and any two are a period apart.
func (r region) recurs(hit bitmap) bool {
	blocks, hits := 0, 0
	r.spans(func(lo, hi int) {
		blocks++
		hits += min(hit.count(lo, hi), 1)
	})
	slots, phases := (r.size+r.length-1)/r.length, float64(r.period)/float64(r.length)
	aligned := r.period%r.length == 0 && r.start%r.length == 0
	chance := phases * max(phases-1, 1) * math.Exp(logChoose(blocks, hits)-logChoose(max(slots, 2*blocks-1), hits))
	return chance <= 0.34 && (hits > 2 || hits == 2 && aligned) // 0.34 admits the second and the fourth of four
}

// periods lists in order those worth trying. Each is short enough for the runs to span it.
func periods(runs []run) (list []int) {
	if len(runs) < 2 {
		return nil
	}
	longest := runs[len(runs)-1].hi - runs[0].lo - 1
	for p := 2; p <= longest; p++ {
		if list = append(list, p); p >= smallPeriods {
			p = 2*p - 1
		}
	}
	leading := runs[:min(len(runs), 8)]
	for i, a := range leading {
		for _, b := range leading[:i] {
			list = append(list, a.lo-b.lo)
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// window returns the shortest stretch of a period, perhaps around its end, that covers all runs.
func window(runs []run, period int) (start, length int) {
	folded, reach := make([]run, len(runs)), math.MinInt
	for i, r := range runs {
		folded[i] = run{r.lo % period, r.lo%period + r.hi - r.lo}
		reach = max(reach, folded[i].hi-period)
	}
	slices.SortFunc(folded, func(a, b run) int { return cmp.Compare(a.lo, b.lo) })
	gap := 0
	for _, r := range folded {
		if r.lo-reach > gap {
			start, gap = r.lo, r.lo-reach
		}
		reach = max(reach, r.hi)
	}
	return start, period - gap
}
