package selection

import (
	"slices"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/opinfo/internal/minsum"
)

// Minimize returns the plan whose conversions move the fewest bytes. Each node keeps its entry and its stage, and no
// tensor loses precision that it has in p.
//
// On a graph that is too tangled, some nodes keep their rows. The result is then not proved least, but it is
// never worse than p. Minimize must not run twice at once on plans of one graph.
func (p *Plan) Minimize() *Plan {
	m := &minimizer{plan: p, whole: true}
	for _, v := range p.network.vertices {
		m.options = append(m.options, m.optionsOf(v))
		m.Variable(len(m.options[v.index])) // so a node's variable is its index
		m.tieToProducer(v)
	}
	for _, v := range p.network.values {
		m.price(v)
	}
	picks, least := m.Solve()
	best := &Plan{Choices: slices.Clone(p.Choices), network: p.network, options: p.options}
	for i, v := range p.network.vertices {
		if picks[i] > 0 {
			best.Choices[i].revise(v, m.options[i][picks[i]])
		}
	}
	if best.convert(); best.Bytes >= p.Bytes {
		*best = *p
	}
	best.Least = least && m.whole || best.Bytes == 0
	return best
}

func (c *Choice) revise(v *vertex, row *Candidate) {
	chosen, former := *row, *c.Row
	chosen.Lost, chosen.Score, former.Lost, former.Score = "", nil, "it is the greedy choice, and the graph moves fewer bytes without it", nil
	c.Row, c.Candidates = &chosen, []*Candidate{&former, &chosen}
	c.annotate(v)
}

type minimizer struct {
	minsum.Problem
	plan    *Plan
	options [][]*Candidate // of each node, with its present row first
	whole   bool           // no node was held at its row
}

// follows returns the input whose format a node takes on, if that is another node's to decide.
func (m *minimizer) follows(v *vertex) *value {
	if c := &m.plan.Choices[v.index]; c.Row != nil && c.table.pattern == opinfo.FormatAgnostic && len(v.Inputs) > 0 {
		if owner := v.values[0].owner.node; owner >= 0 && owner != v.index {
			return v.values[0]
		}
	}
	return nil
}

func (m *minimizer) optionsOf(v *vertex) []*Candidate {
	c := &m.plan.Choices[v.index]
	options, rows := []*Candidate{c.Row}, c.Candidates
	if c.Row == nil {
		return options
	}
	if in := m.follows(v); in != nil {
		var formats []string
		for _, row := range m.options[in.owner.node] {
			if format := in.made(row).Format; !slices.Contains(formats, format) {
				formats = append(formats, format)
				rows = append(slices.Clip(rows), c.table.filtered(v, format, m.plan.options)...)
			}
		}
	}
	for _, row := range rows {
		if c.allows(v, row) && !slices.ContainsFunc(options, func(other *Candidate) bool { return slices.Equal(other.Operands, row.Operands) }) {
			options = append(options, row)
		}
	}
	return options
}

// allows reports whether a row may take the place of the chosen one.
func (c *Choice) allows(v *vertex, row *Candidate) bool {
	if row.Entry != c.Row.Entry || row.stage != c.Stage {
		return false
	}
	for at := range row.Operands {
		if row.reduces(v, at) && !c.Row.reduces(v, at) {
			return false
		}
	}
	return true
}

func (m *minimizer) tieToProducer(v *vertex) {
	if in := m.follows(v); in != nil {
		m.Table([]int{in.owner.node, v.index}, func(picks []int) int64 {
			if in.made(m.options[in.owner.node][picks[0]]).Format != m.options[v.index][picks[1]].Operands[0].Format {
				return minsum.Forbidden
			}
			return 0
		})
	}
}

// A market is the forms in which a value may be made and wanted.
type market struct {
	value   *value
	sources []*form    // by the owner's option
	wants   []*form    // that depend on a choice
	always  []*form    // that are wanted whatever is chosen
	readers []int      // the nodes that have a choice
	asks    [][][]int  // by reader and option: positions in wants
	routes  [][][]*hop // by source: to each of wants, and then of always
	scratch [][]*hop
}

func (m *minimizer) marketOf(v *value) *market {
	k := &market{value: v}
	owners := []*Candidate{nil}
	if v.owner.node >= 0 {
		owners = m.options[v.owner.node]
	}
	for _, row := range owners {
		k.sources = append(k.sources, v.tariff.formOf(v.made(row)))
	}
	if v.delivered {
		k.always = append(k.always, v.wanted(nil, 0))
	}
	for _, reader := range v.readers {
		var forms []*form
		for _, row := range m.options[reader.node] {
			forms = append(forms, v.wanted(row, reader.at))
		}
		if !slices.ContainsFunc(forms, func(f *form) bool { return f != forms[0] }) {
			if forms[0] != nil {
				k.always, _ = intern(k.always, forms[0])
			}
			continue
		}
		if len(k.readers) == 0 || k.readers[len(k.readers)-1] != reader.node {
			k.readers, k.asks = append(k.readers, reader.node), append(k.asks, make([][]int, len(forms)))
		}
		for option, f := range forms {
			asks, want := k.asks[len(k.asks)-1], 0
			k.wants, want = intern(k.wants, f)
			asks[option] = append(asks[option], want)
		}
	}
	for _, source := range k.sources {
		var routes [][]*hop
		for _, to := range slices.Concat(k.wants, k.always) {
			routes = append(routes, v.tariff.route(source, to))
		}
		k.routes = append(k.routes, routes)
	}
	return k
}

func intern(forms []*form, f *form) ([]*form, int) {
	if i := slices.Index(forms, f); i >= 0 {
		return forms, i
	}
	return append(forms, f), len(forms)
}

// cost prices the wants from a source.
func (k *market) cost(source int, wants []int) int64 {
	routes := k.routes[source]
	k.scratch = append(k.scratch[:0], routes[len(k.wants):]...)
	for _, want := range wants {
		k.scratch = append(k.scratch, routes[want])
	}
	return k.value.tariff.price(k.scratch)
}

// price adds the cost of a value's conversions. That is one table of its owner and readers, if they are few.
// Many readers share a variable for the set of forms that are made, so that they stay apart in the graph.
func (m *minimizer) price(v *value) {
	const smallTable, largestSet, largestTable = 1 << 10, 12, 1 << 16
	k, owner := m.marketOf(v), v.owner.node
	if owner < 0 {
		owner = m.Variable(1)
	}
	vars := k.readers
	if !slices.Contains(vars, owner) {
		vars = append(slices.Clip(vars), owner)
	}
	switch size := m.Size(vars); {
	case size > smallTable && len(k.wants) <= largestSet && size > len(k.sources)<<len(k.wants):
		m.priceBySet(k, owner)
	case size <= largestTable:
		m.priceJointly(k, vars, slices.Index(vars, owner))
	default:
		m.whole = false
		for _, reader := range k.readers {
			m.Table([]int{reader}, func(picks []int) int64 { return int64(min(picks[0], 1)) * minsum.Forbidden })
		}
		var wants []int
		for _, asks := range k.asks {
			wants = append(wants, asks[0]...)
		}
		m.Table([]int{owner}, func(picks []int) int64 { return k.cost(picks[0], wants) })
	}
}

func (m *minimizer) priceJointly(k *market, vars []int, ownerAt int) {
	var wants []int
	m.Table(vars, func(picks []int) int64 {
		wants = wants[:0]
		for i, asks := range k.asks {
			wants = append(wants, asks[picks[i]]...)
		}
		return k.cost(picks[ownerAt], wants)
	})
}

func (m *minimizer) priceBySet(k *market, owner int) {
	mask := func(wants []int) (set int) {
		for _, want := range wants {
			set |= 1 << want
		}
		return set
	}
	present := 0 // value 0 must be the present set, so values are differences from it
	for _, asks := range k.asks {
		present |= mask(asks[0])
	}
	set, wants := m.Variable(1<<len(k.wants)), []int{}
	m.Table([]int{owner, set}, func(picks []int) int64 {
		wants = wants[:0]
		for want := range k.wants {
			if (picks[1]^present)>>want&1 == 1 {
				wants = append(wants, want)
			}
		}
		return k.cost(picks[0], wants)
	})
	for i, reader := range k.readers {
		m.Table([]int{reader, set}, func(picks []int) int64 {
			if mask(k.asks[i][picks[0]])&^(picks[1]^present) != 0 {
				return minsum.Forbidden
			}
			return 0
		})
	}
}
