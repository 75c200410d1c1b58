package selection

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo"
)

// Options are MindSpore's settings. The zero value has its defaults.
type Options struct {
	KeepPrecision bool // enable_reduce_precision=False
	ForceFloat32  bool // precision_mode=force_fp32
	NoHost        bool // the graph cannot fall back on CPU kernels
}

// A Status says what became of a node.
type Status string

// The statuses. The tensors of a node without a row are taken to be plain.
const (
	Chosen  Status = "chosen"
	Unknown Status = "unknown" // the rows come from the operator's code
	NoFit   Status = "no-fit"
)

// A Choice is the outcome for one node.
type Choice struct {
	Node   *Node
	Status Status
	// Row is the chosen one. Nearest is the one that came closest, if none fits.
	Row, Nearest *Candidate
	Stage        Stage
	Preferred    string // the format that the score favours
	// Candidates are the rows of the TBE entry, and of the AiCPU and CPU ones if it came to them.
	Candidates []*Candidate
	// Reduced says which tensors lose precision.
	Reduced []string
	// Assumed tells that an input comes, however indirectly, from a node without a row.
	Assumed bool
	Notes   []string

	table *table
}

// Select makes MindSpore's choice: node by node, and never revised.
func Select(index opinfo.Index, g *Graph, o Options) (*Plan, error) {
	n, err := newNetwork(g)
	if err != nil {
		return nil, err
	}
	s := &selector{index, o, map[tableKey]*table{}}
	p := &Plan{Choices: make([]Choice, len(n.vertices)), network: n, options: o}
	for i, v := range n.vertices {
		c, arrivals := &p.Choices[i], make([]arrival, len(v.Inputs))
		for at, in := range v.inputs() {
			arrivals[at] = p.arrival(in, v)
			if owner := in.owner.node; owner >= 0 && owner < i {
				c.Assumed = c.Assumed || p.Choices[owner].Assumed || p.Choices[owner].Row == nil
			}
		}
		s.choose(c, v, arrivals)
	}
	p.convert()
	return p, nil
}

func (p *Plan) arrival(in *value, reader *vertex) arrival {
	switch {
	case in.owner.node == reader.index:
		return arrival{opinfo.Cell{Format: opinfo.DefaultFormat}, 1}
	case in.featureMap:
		return arrival{p.made(in).Cell, 10}
	}
	return arrival{p.made(in).Cell, 2}
}

type selector struct {
	index   opinfo.Index
	options Options
	tables  map[tableKey]*table
}

type tableKey struct {
	entry   *opinfo.Entry
	dynamic bool
}

func (s *selector) choose(c *Choice, v *vertex, arrivals []arrival) {
	c.Node, c.Status, c.Preferred = v.Node, NoFit, preferredFormat(v, arrivals)
	first := opinfo.DefaultFormat
	if len(arrivals) > 0 {
		first = arrivals[0].Format
	}
	for _, imply := range []opinfo.Imply{opinfo.TBE, opinfo.AiCPU, opinfo.CPU} {
		e := s.index.Find(v.Op, imply, "", v.dynamic)
		if e == nil || imply == opinfo.CPU && s.options.NoHost {
			continue
		}
		key := tableKey{e, v.dynamic}
		if s.tables[key] == nil {
			s.tables[key] = newTable(e, v.dynamic)
		}
		if c.table = s.tables[key]; c.table.pattern == opinfo.DynamicFormat {
			c.Status, c.Notes = Unknown, append(c.Notes, "the rows come from the operator's op_select_format function, so the registry cannot tell")
			return
		}
		rows := c.table.filtered(v, first, s.options)
		if c.Candidates = append(c.Candidates, rows...); c.rank(v, rows, arrivals) {
			c.annotate(v)
			return
		}
	}
	if len(c.Candidates) > 0 {
		c.Nearest = slices.MinFunc(c.Candidates, func(a, b *Candidate) int { return cmp.Compare(a.misfit, b.misfit) })
	} else {
		c.Notes = append(c.Notes, s.whyNoRows(v.Op))
	}
}

func (t *table) filtered(v *vertex, first string, o Options) []*Candidate {
	rows := t.candidates(v, first, o)
	for _, row := range rows {
		row.filterDTypes(v, o)
	}
	return rows
}

// rank scores the rows of the first stage that has any, and reports whether one is chosen.
func (c *Choice) rank(v *vertex, rows []*Candidate, arrivals []arrival) bool {
	stage := unfit
	for _, row := range rows {
		if row.Lost == "" {
			stage = min(stage, row.stage)
		}
	}
	for _, row := range rows {
		switch {
		case row.Lost != "":
		case row.stage > stage && stage == Forced:
			row.Lost = "another row has float32 in the place of float16"
		case row.stage > stage:
			row.Lost = row.change(v) + "; another row is " + stage.String()
		default:
			row.Score = row.score(v, arrivals, c.Preferred)
			if c.Row == nil || slices.Compare(row.Score[:], c.Row.Score[:]) > 0 {
				c.Row, c.Status, c.Stage = row, Chosen, stage
			}
		}
	}
	for _, row := range rows {
		if row.Score != nil && row != c.Row {
			row.Lost = row.Score.whyBelow(c.Row.Score)
		}
	}
	return c.Row != nil
}

// annotate adds what a user must know of the chosen row.
func (c *Choice) annotate(v *vertex) {
	c.Reduced, c.Notes = nil, nil
	for at, t := range v.values {
		if c.Row.reduces(v, at) {
			c.Reduced = append(c.Reduced, t.Name+" from "+t.DType+" to "+c.Row.Operands[at].DType)
		}
	}
	note := func(applies bool, text string) {
		if applies {
			c.Notes = append(c.Notes, text)
		}
	}
	e := c.Row.Entry
	note(e.Imply == opinfo.AiCPU, "no TBE row fits, so the node runs on the AI CPU")
	note(e.Imply == opinfo.CPU, "no row for the device fits, so the node runs on the host")
	note(e.NeedCheckSupport, "the operator's check_supported function can still veto this row")
	note(e.Imply == opinfo.TBE && v.dynamic && !e.DynamicShapeSupport, "a shape is unknown, but the entry lacks dynamicShapeSupport")
	note(e.Imply == opinfo.TBE && !e.DynamicRankSupport && slices.ContainsFunc(v.values, (*value).unknownRank), "a rank is unknown, but the entry lacks dynamicRankSupport")
	for i, p := range e.Inputs {
		if p.ValueDepend == "required" {
			params, _ := c.table.bind(v)
			at := slices.Index(params, i)
			note(at >= 0 && v.values[at].featureMap, "CANN needs the input "+p.Name+" to be constant")
		}
	}
}

func (s *selector) whyNoRows(op string) string {
	var kinds []string
	for _, e := range s.index[op] {
		if e.OpFile == "Null" {
			return "its opFile is Null, so MindSpore drops the entry"
		}
		kinds = append(kinds, e.Kind())
	}
	if kinds != nil {
		return "it has no row that Ascend can use; its entries are " + strings.Join(kinds, ", ")
	}
	return "the registries do not have this operator"
}
