package selection

import (
	"slices"

	"github.com/opkiln/opkiln/opinfo/internal/minsum"
)

// A market is the forms in which one value may be made and wanted.
type market struct {
	tariff  *tariff
	owner   int       // the variable that decides how the value is made
	readers []int     // the other variables that decide how it is wanted
	wants   []*form   // what they may ask for
	asks    [][][]int // by reader and its value: positions in wants
	// routes has, for each value of the owner, a route to each of wants, and then those that are needed anyway.
	routes  [][][]*hop
	scratch [][]*hop
}

func (m *minimizer) marketOf(v *value) *market {
	k, makers := &market{tariff: v.tariff}, []*Candidate{nil}
	if v.owner.node >= 0 {
		k.owner, makers = m.variables[v.owner.node], m.options[v.owner.node]
	} else {
		k.owner = m.Variable(1)
	}
	anyway := make([][]*form, len(makers))
	need := func(pick int, f *form) {
		if f != nil {
			anyway[pick], _ = intern(anyway[pick], f)
		}
	}
	positions := map[int]int{} // of variables in k.readers
	for _, reader := range v.readers {
		var forms []*form
		for _, row := range m.options[reader.node] {
			forms = append(forms, v.wanted(row, reader.at))
		}
		variable := m.variables[reader.node]
		if variable == k.owner || !slices.ContainsFunc(forms, func(f *form) bool { return f != forms[0] }) {
			for pick := range makers {
				need(pick, forms[min(pick, len(forms)-1)])
			}
			continue
		}
		at, known := positions[variable]
		if !known {
			at, positions[variable] = len(k.readers), len(k.readers)
			k.readers, k.asks = append(k.readers, variable), append(k.asks, make([][]int, len(forms)))
		}
		for pick, f := range forms {
			var want int
			k.wants, want = intern(k.wants, f)
			k.asks[at][pick], _ = intern(k.asks[at][pick], want)
		}
	}
	for pick, row := range makers {
		if v.delivered {
			need(pick, v.wanted(nil, 0))
		}
		source, routes := v.tariff.formOf(v.made(row)), make([][]*hop, 0, len(k.wants)+len(anyway[pick]))
		for _, to := range slices.Concat(k.wants, anyway[pick]) {
			routes = append(routes, v.tariff.route(source, to))
		}
		k.routes = append(k.routes, routes)
	}
	return k
}

func intern[T comparable](list []T, item T) ([]T, int) {
	if i := slices.Index(list, item); i >= 0 {
		return list, i
	}
	return append(list, item), len(list)
}

// cost prices some wants under a value of the owner.
func (k *market) cost(pick int, wants []int) int64 {
	routes := k.routes[pick]
	k.scratch = append(k.scratch[:0], routes[len(k.wants):]...)
	for _, want := range wants {
		k.scratch = append(k.scratch, routes[want])
	}
	return k.tariff.price(k.scratch)
}

// present returns what the readers want now.
func (k *market) present() (wants []int) {
	for _, asks := range k.asks {
		for _, want := range asks[0] {
			wants, _ = intern(wants, want)
		}
	}
	return wants
}

// price adds the cost of a value's conversions, which readers share, in the form that takes the smallest tables.
func (m *minimizer) price(v *value) {
	const smallTable = 1 << 9
	k := m.marketOf(v)
	vars := append(slices.Clip(k.readers), k.owner)
	switch joint, byForm := m.Size(vars), len(k.routes)<<min(len(k.wants), 24); {
	case joint <= max(smallTable, byForm) && m.afford(joint):
		m.priceJointly(k, vars)
	case m.afford(byForm):
		m.priceByForm(k)
	default: // the readers keep what they want
		m.whole = false
		for i, reader := range k.readers {
			m.Table([]int{reader}, func(picks []int) int64 { return forbiddenUnless(slices.Equal(k.asks[i][picks[0]], k.asks[i][0])) })
		}
		wants := k.present()
		m.Table([]int{k.owner}, func(picks []int) int64 { return k.cost(picks[0], wants) })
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
func (m *minimizer) priceJointly(k *market, vars []int) {
	var wants []int
	m.Table(vars, func(picks []int) int64 {
		wants = wants[:0]
		for i, asks := range k.asks {
			wants = append(wants, asks[picks[i]]...)
		}
		return k.cost(picks[len(k.asks)], wants)
	})
}

// priceByForm has a variable for whether each form is made, so that any number of readers stay apart in the graph.
func (m *minimizer) priceByForm(k *market) {
	present, vars, wants := k.present(), []int{}, []int{}
	made := func(want, pick int) bool { return slices.Contains(present, want) == (pick == 0) } // 0 must be as it is now
	for range k.wants {
		vars = append(vars, m.Variable(2))
	}
	m.Table(append(slices.Clip(vars), k.owner), func(picks []int) int64 {
		wants = wants[:0]
		for want := range k.wants {
			if made(want, picks[want]) {
				wants = append(wants, want)
			}
		}
		return k.cost(picks[len(vars)], wants)
	})
	for i, reader := range k.readers {
		for _, want := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(k.asks[i]...)))) {
			m.Table([]int{vars[want], reader}, func(picks []int) int64 {
				return forbiddenUnless(made(want, picks[0]) || !slices.Contains(k.asks[i][picks[1]], want))
			})
		}
	}
}
