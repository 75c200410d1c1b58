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
		m.declare(v)
	}
	for _, v := range p.network.values {
		m.price(v)
	}
	picks, least := m.Solve()
	best := &Plan{Choices: slices.Clone(p.Choices), network: p.network, options: p.options}
	for i, v := range p.network.vertices {
		if row := m.options[i][picks[m.variables[i]]]; row != p.Choices[i].Row {
			best.Choices[i].revise(v, row)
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
	plan      *Plan
	options   [][]*Candidate // of each node, with its present row first
	variables []int          // of each node; a value is a position in its options
	tolls     bill           // holds the bills of the latest market
	spent     int            // on large tables
	whole     bool           // no node was held at its row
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

// declare gives a node a variable. One whose row follows from its producer's shares the producer's.
func (m *minimizer) declare(v *vertex) {
	options, in := m.optionsOf(v), m.follows(v)
	if in == nil {
		m.options, m.variables = append(m.options, options), append(m.variables, m.Variable(len(options)))
		return
	}
	owner, producers := m.variables[in.owner.node], m.options[in.owner.node]
	agree := func(pick int, row *Candidate) bool { return in.made(producers[pick]).Format == row.Operands[0].Format }
	var implied []*Candidate
	for pick := range producers {
		if rows := slices.DeleteFunc(slices.Clone(options), func(row *Candidate) bool { return !agree(pick, row) }); len(rows) == 1 {
			implied = append(implied, rows[0])
		}
	}
	if len(implied) == len(producers) {
		m.options, m.variables = append(m.options, implied), append(m.variables, owner)
		return
	}
	m.options, m.variables = append(m.options, options), append(m.variables, m.Variable(len(options)))
	m.Table([]int{owner, m.variables[v.index]}, func(picks []int) int64 { return forbiddenUnless(agree(picks[0], options[picks[1]])) })
}

func forbiddenUnless(allowed bool) int64 {
	if allowed {
		return 0
	}
	return minsum.Forbidden
}
