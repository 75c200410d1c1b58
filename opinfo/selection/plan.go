package selection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/opinfo/internal/device"
	"github.com/opkiln/opkiln/opinfo/internal/minsum"
)

// A Plan has a choice for each node, and the conversions that follow from them.
type Plan struct {
	Choices []Choice
	Steps   []Step
	// Bytes is what the conversions on the device read and write in one run of the graph.
	Bytes int64
	// Estimated tells that Bytes counts an unknown size as 1, or a tensor of unknown layout as plain.
	Estimated bool
	// Least tells that Minimize has proved that no other rows move fewer bytes.
	Least bool

	network *network
	options Options
	feeds   map[port]int   // the step that gives a port its tensor, if there is one
	exits   map[*value]int // likewise for the outputs of the graph
}

// A StepKind is an operator that selection inserts.
type StepKind string

// The kinds of step.
const (
	Cast      StepKind = "Cast"
	TransData StepKind = "TransData"
	Reshape   StepKind = "Reshape"
)

// A Step is one conversion of a tensor.
type Step struct {
	Kind   StepKind `json:"kind"`
	Tensor string   `json:"tensor"`
	From   Form     `json:"from"`
	To     Form     `json:"to"`
	// Bytes are read plus written. A Reshape moves none.
	Bytes int64 `json:"bytes"`
	// Host marks the conversion of a weight that is made once, before the graph runs.
	Host bool `json:"host,omitempty"`
	// After is the step whose result this one takes, or -1 for the tensor itself.
	After int `json:"after"`
	// For names the nodes that share the step, and ForOutput tells that the graph's output does.
	For       []string `json:"for,omitempty"`
	ForOutput bool     `json:"for_output,omitempty"`

	lift   device.Lift
	lifted []int
}

// A Form is a tensor as it lies in memory. Its Shape is nil if that is not known.
type Form struct {
	DType  string `json:"dtype"`
	Format string `json:"format"`
	Shape  []int  `json:"shape"`
}

func (f Form) String() string {
	if f.Shape == nil {
		return f.DType + " " + f.Format
	}
	return f.DType + " " + f.Format + " " + strings.ReplaceAll(fmt.Sprint(f.Shape), " ", ",")
}

func (f *form) public() Form {
	if f.stored == nil && f.format == opinfo.DefaultFormat {
		return Form{f.dtype, f.format, []int{}}
	}
	return Form{f.dtype, f.format, f.stored}
}

func (p *Plan) made(v *value) Operand {
	if v.owner.node < 0 {
		return v.made(nil)
	}
	return v.made(p.Choices[v.owner.node].Row)
}

// wanted returns how a port takes a value under a row, or nil if it does not.
func (v *value) wanted(row *Candidate, at int) *form {
	switch {
	case row == nil:
		return v.tariff.formOf(v.plain())
	case row.Operands[at].Dropped:
		return nil
	}
	return v.tariff.formOf(row.Operands[at])
}

// convert lists the steps, tensor by tensor.
func (p *Plan) convert() {
	p.feeds, p.exits = make(map[port]int, len(p.network.values)), map[*value]int{}
	p.Steps = slices.Grow(p.Steps, 2*len(p.network.values))
	for _, v := range p.network.values {
		source, start := v.tariff.formOf(p.made(v)), -1
		if v.lacksLayout() {
			for _, h := range v.tariff.route(v.tariff.formOf(v.plain()), source) {
				start = p.addHop(v, h, start, true)
			}
		}
		made := map[*hop]int{}
		lead := func(to *form) (last int) {
			last = start
			for _, h := range v.tariff.route(source, to) {
				if _, ok := made[h]; !ok {
					made[h] = p.addHop(v, h, last, false)
				}
				last = made[h]
			}
			return last
		}
		for _, reader := range v.readers {
			if to := v.wanted(p.Choices[reader.node].Row, reader.at); to != nil {
				p.serve(reader, lead(to))
			}
		}
		if v.delivered {
			p.exits[v] = lead(v.wanted(nil, 0))
			for step := p.exits[v]; step >= 0; step = p.Steps[step].After {
				p.Steps[step].ForOutput = true
			}
		}
	}
}

func (p *Plan) serve(reader port, last int) {
	name := p.Choices[reader.node].Node.Name
	for p.feeds[reader] = last; last >= 0; last = p.Steps[last].After {
		if s := &p.Steps[last]; len(s.For) == 0 || s.For[len(s.For)-1] != name {
			s.For = append(s.For, name)
		}
	}
}

// addHop adds a hop, with the Reshape that it needs on its plain side, and returns the last step.
func (p *Plan) addHop(v *value, h *hop, last int, host bool) int {
	blocked := h.to
	if h.to.format == opinfo.DefaultFormat {
		blocked = h.from
	}
	from, to := h.from.public(), h.to.public()
	lifted, bytes := Form{from.DType, opinfo.DefaultFormat, blocked.lift.Shape(v.Shape)}, h.bytes()
	add := func(kind StepKind, from, to Form, bytes int64) {
		p.Steps = append(p.Steps, Step{kind, v.Name, from, to, bytes, host, last, nil, false, blocked.lift, lifted.Shape})
		last = len(p.Steps) - 1
	}
	switch {
	case from.DType != to.DType:
		add(Cast, from, to, bytes)
	case blocked.lift == device.Lift{}:
		add(TransData, from, to, bytes)
	case blocked == h.to:
		add(Reshape, from, lifted, 0)
		add(TransData, lifted, to, bytes)
	default:
		add(TransData, from, lifted, bytes)
		add(Reshape, lifted, to, 0)
	}
	if !host {
		p.Bytes, p.Estimated = minsum.Add(p.Bytes, bytes), p.Estimated || h.from.estimated || h.to.estimated
	}
	return last
}
