package conv

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
)

// The numbers of the algorithms. Stored configs hold them, so they never change.
const (
	indirectGEMM = iota
	pointwiseGEMM
	depthwise
	winograd2
	winograd4
	patchGEMM
	outerProducts
)

// An algorithm is one way to compute some problems.
type algorithm struct {
	name  string
	knobs []knob
	// declines says why the algorithm cannot run a problem, or returns "".
	declines func(p *Problem, k knobs) string
	// needs returns how many values a pass takes for itself, and for each of its threads.
	needs func(m machine, p *Problem, s pass, k knobs) (shared, perThread int)
}

// A knob's number is its place in its algorithm's list.
type knob struct {
	name   string
	values []int // the first is the default
}

// knobs holds a value for each knob of an algorithm.
type knobs [2]int

var algorithms = [...]algorithm{
	indirectGEMM:  {"indirect GEMM", indirectKnobs, declinesIndirect, indirectNeeds},
	pointwiseGEMM: {"1x1 as GEMM", pointwiseKnobs, declinesPointwise, pointwiseNeeds},
	depthwise:     {"depthwise", depthwiseKnobs, declinesDepthwise, depthwiseNeeds},
	winograd2:     {"Winograd F(2,3)", winogradKnobs, declinesWinograd, tileSize(2).needs},
	winograd4:     {"Winograd F(4,3)", winogradKnobs, declinesWinograd, tileSize(4).needs},
	patchGEMM:     {"patch GEMM", patchKnobs, onlyFilterGradient, patchNeeds},
	outerProducts: {"outer products", outerKnobs, onlyFilterGradient, outerNeeds},
}

// A method is an algorithm with all its knobs set.
type method struct {
	algorithm int
	knobs     knobs
}

func withDefaults(id int) method { return method{id, defaults(algorithms[id].knobs)} }

func defaults(list []knob) (k knobs) {
	for i := range list {
		k[i] = list[i].values[0]
	}
	return k
}

// resolve returns the method that a problem runs with. The reference takes no choice.
func (m *machine) resolve(p *Problem) (method, error) {
	if p.Choice == nil || m.reference {
		return m.choose(p), nil
	}
	if p.Choice.Algorithm >= int64(len(algorithms)) {
		return method{}, fmt.Errorf("%w: the CPU's algorithms are eng0 to eng%d, not eng%d", errors.ErrUnsupported, len(algorithms)-1, p.Choice.Algorithm)
	}
	chosen := withDefaults(int(p.Choice.Algorithm))
	a := &algorithms[chosen.algorithm]
	refuse := func(format string, args ...any) (method, error) {
		return method{}, fmt.Errorf("%w: eng%d, %s, %s", errors.ErrUnsupported, chosen.algorithm, a.name, fmt.Sprintf(format, args...))
	}
	for _, id := range slices.Sorted(maps.Keys(p.Choice.Knobs)) {
		if id < 0 || id >= int64(len(a.knobs)) {
			return refuse("has no knob k%d", id)
		}
		value := p.Choice.Knobs[id]
		if chosen.knobs[id] = int(value); !slices.Contains(a.knobs[id].values, int(value)) {
			return refuse("takes one of %v for k%d, not %d", slices.Sorted(slices.Values(a.knobs[id].values)), id, value)
		}
	}
	if reason := a.declines(p, chosen.knobs); reason != "" {
		return refuse("%s", reason)
	}
	return chosen, nil
}

// Candidates lists each algorithm with every setting of its knobs, or once if it declines them
// all. The first is what Run takes if the problem has no Choice.
func Candidates(cx *compute.Context, p *Problem) []Candidate {
	m := machineFor(cx, p)
	own := m.choose(p)
	list := []Candidate{m.candidate(p, own)}
	for id := range algorithms {
		settings := []method{withDefaults(id)}
		if algorithms[id].declines(p, settings[0].knobs) == "" {
			settings = settings[0].variants()
		}
		for _, setting := range settings {
			if setting != own {
				list = append(list, m.candidate(p, setting))
			}
		}
	}
	return list
}

// variants returns m's algorithm with every setting of its knobs.
func (m method) variants() []method {
	all := []method{m}
	for i, k := range algorithms[m.algorithm].knobs {
		for _, variant := range slices.Clone(all) {
			for _, variant.knobs[i] = range k.values[1:] {
				all = append(all, variant)
			}
		}
	}
	return all
}

func (m *machine) candidate(p *Problem, how method) Candidate {
	a := &algorithms[how.algorithm]
	c := Candidate{Choice: Choice{Algorithm: int64(how.algorithm), Knobs: map[int64]int64{}}, Declined: a.declines(p, how.knobs)}
	words := []string{a.name}
	for i, k := range a.knobs {
		c.Knobs[int64(i)], words = int64(how.knobs[i]), append(words, fmt.Sprint(k.name, " ", how.knobs[i]))
	}
	if c.Name = strings.Join(words, ", "); c.Declined == "" {
		if c.Workspace = m.workspace(p, how); !memory.Fits(int(c.Workspace)) {
			c.Declined = "needs more memory than this machine has"
		}
	}
	return c
}

// workspace returns the bytes of scratch memory that a problem takes, a packed filter included.
func (m *machine) workspace(p *Problem, how method) int64 {
	if p.IsTrivial() {
		return 0
	}
	values, widest := m.staged(p, how), 0
	var room [usualPasses]pass
	unfolded := m.unfolds(p, how)
	for _, s := range p.passes(room[:0], false, unfolded) {
		shared, perThread := algorithms[how.algorithm].needs(*m, p, s, how.knobs)
		if p.Kind == BackwardInput && how.algorithm != depthwise && (unfolded || !p.fills(&s)) {
			shared += s.pixels() * s.groups * s.co
		}
		widest = max(widest, shared+m.threads*perThread)
	}
	return int64(values+widest) * int64(m.dtype.Size())
}
