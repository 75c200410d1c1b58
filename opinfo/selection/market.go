package selection

import (
	"slices"

	"github.com/opkiln/opkiln/opinfo/internal/minsum"
)

// A market is the forms in which one value may be made and wanted.
type market struct {
	owner   int        // the variable that decides how the value is made
	readers []int      // the other variables that decide how it is wanted
	wants   []*form    // what they may ask for
	asks    [][]demand // by reader and its value
	bills   []bill     // by value of the owner
}

// A demand has a bit for each of a market's wants, and one for the forms that are needed anyway.
type demand uint64

const (
	maxWants        = 63
	anyway   demand = 1 << maxWants
)

// A bill has the hops that may lead away from one form. Each is paid once, however many wants it serves.
type bill []toll

type toll struct {
	hop    *hop
	bytes  int64
	serves demand
}

func (b bill) with(route []*hop, want demand) bill {
	for _, h := range route {
		at := slices.IndexFunc(b, func(t toll) bool { return t.hop == h })
		if at < 0 {
			at, b = len(b), append(b, toll{hop: h, bytes: h.bytes()})
		}
		b[at].serves |= want
	}
	return b
}

func (b bill) total(wanted demand) (bytes int64) {
	for _, t := range b {
		if t.serves&(wanted|anyway) != 0 {
			bytes += t.bytes
		}
	}
	return bytes
}

// wantedBy returns the form that a port takes under each of its node's options.
func (m *minimizer) wantedBy(v *value, reader port) []*form {
	forms := make([]*form, len(m.options[reader.node]))
	for pick, row := range m.options[reader.node] {
		forms[pick] = v.wanted(row, reader.at)
	}
	return forms
}

// marketOf describes a value. With held, readers that have variables of their own want what they do now.
func (m *minimizer) marketOf(v *value, owner int, held bool) *market {
	k, makers := &market{owner: owner}, []*Candidate{nil}
	if v.owner.node >= 0 {
		makers = m.options[v.owner.node]
	}
	var fixed []*form       // needed whatever the owner is
	var following [][]*form // needed by value of the owner
	if v.delivered {
		fixed = append(fixed, v.wanted(nil, 0))
	}
	positions := map[int]int{} // of variables in k.readers
	for _, reader := range v.readers {
		switch forms, variable := m.wantedBy(v, reader), m.variables[reader.node]; {
		case forms[0] == nil: // the kernel does not get it
		case variable == owner:
			following = append(following, forms)
		case held || !slices.ContainsFunc(forms, func(f *form) bool { return f != forms[0] }):
			fixed, _ = intern(fixed, forms[0])
		default:
			at, known := positions[variable]
			if !known {
				at, positions[variable] = len(k.readers), len(k.readers)
				k.readers, k.asks = append(k.readers, variable), append(k.asks, make([]demand, len(forms)))
			}
			for pick, f := range forms {
				var want int
				k.wants, want = intern(k.wants, f)
				k.asks[at][pick] |= 1 << want
			}
		}
	}
	k.bills, m.tolls = make([]bill, len(makers)), m.tolls[:0]
	for pick, row := range makers {
		source, b := v.tariff.formOf(v.made(row)), m.tolls[len(m.tolls):]
		for want, to := range k.wants {
			b = b.with(v.tariff.route(source, to), 1<<want)
		}
		for _, to := range fixed {
			b = b.with(v.tariff.route(source, to), anyway)
		}
		for _, forms := range following {
			b = b.with(v.tariff.route(source, forms[pick]), anyway)
		}
		k.bills[pick], m.tolls = b, append(m.tolls, b...)
	}
	return k
}

func intern[T comparable](list []T, item T) ([]T, int) {
	if i := slices.Index(list, item); i >= 0 {
		return list, i
	}
	return append(list, item), len(list)
}

// price adds the cost of a value's conversions, which readers share, in the form that takes the smallest tables.
func (m *minimizer) price(v *value) {
	const smallTable = 1 << 9
	var owner int
	if v.owner.node >= 0 {
		owner = m.variables[v.owner.node]
	} else {
		owner = m.Variable(1)
	}
	k := m.marketOf(v, owner, false)
	switch joint, byForm := m.Size(k.variables()), len(k.bills)<<min(len(k.wants), 24); {
	case len(k.wants) <= maxWants && joint <= max(smallTable, byForm) && m.afford(joint):
		m.priceJointly(k)
	case m.afford(byForm):
		m.priceByForm(k)
	default:
		m.holdReaders(v, owner)
		m.priceJointly(m.marketOf(v, owner, true))
	}
}

func (k *market) variables() []int { return append(slices.Clip(k.readers), k.owner) }

// holdReaders makes them keep the forms that they want now.
func (m *minimizer) holdReaders(v *value, owner int) {
	m.whole = false
	for _, reader := range v.readers {
		if forms, variable := m.wantedBy(v, reader), m.variables[reader.node]; variable != owner {
			m.Table([]int{variable}, func(picks []int) int64 { return forbiddenUnless(forms[picks[0]] == forms[0]) })
		}
	}
}

// afford reports whether a table may be made. The large ones share a budget, which bounds time and memory.
func (m *minimizer) afford(entries int) bool {
	const freeTable, budget = 1 << 11, minsum.MaxTable
	if entries > freeTable {
		if m.spent+entries > budget {
			return false
		}
		m.spent += entries
	}
	return true
}

// priceJointly makes one table of the readers and the owner.
func (m *minimizer) priceJointly(k *market) {
	m.Table(k.variables(), func(picks []int) int64 {
		var wanted demand
		for i, asks := range k.asks {
			wanted |= asks[picks[i]]
		}
		return k.bills[picks[len(k.asks)]].total(wanted)
	})
}

// priceByForm has a switch for whether each form is made, so that any number of readers stay apart in the graph.
// At 0, a switch leaves its form as it is now.
func (m *minimizer) priceByForm(k *market) {
	var present demand
	for _, asks := range k.asks {
		present |= asks[0]
	}
	switches := make([]int, len(k.wants))
	for want := range switches {
		switches[want] = m.Variable(2)
	}
	vars := append([]int{k.owner}, switches...)
	slices.Reverse(vars) // so that a row's number is the set of switches that are on
	costs := m.Costs(vars)
	for pick, b := range k.bills {
		for flipped := range 1 << len(switches) {
			costs[flipped*len(k.bills)+pick] = b.total(present ^ demand(flipped))
		}
	}
	for i, reader := range k.readers {
		for want, variable := range switches {
			asked := func(wanted demand) bool { return wanted>>want&1 == 1 }
			if slices.ContainsFunc(k.asks[i], asked) {
				m.Table([]int{variable, reader}, func(picks []int) int64 {
					return forbiddenUnless(asked(present) == (picks[0] == 0) || !asked(k.asks[i][picks[1]]))
				})
			}
		}
	}
}
