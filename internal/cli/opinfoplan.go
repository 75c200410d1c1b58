package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo/selection"
)

// A selectionReport sets MindSpore's choice beside the one for the whole graph.
type selectionReport struct {
	greedy, best *selection.Plan
	why          bool
}

type planJSON struct {
	Bytes     int64            `json:"bytes"`
	Estimated bool             `json:"estimated,omitempty"`
	Least     *bool            `json:"proved_least,omitempty"`
	Nodes     []choiceJSON     `json:"nodes"`
	Steps     []selection.Step `json:"steps"`
}

type choiceJSON struct {
	Name      string           `json:"name"`
	Op        string           `json:"op"`
	Status    selection.Status `json:"status"`
	Precision string           `json:"precision,omitempty"`
	Reduced   []string         `json:"reduced,omitempty"`
	Preferred string           `json:"preferred_format"`
	Assumed   bool             `json:"assumed,omitempty"`
	Notes     []string         `json:"notes,omitempty"`
	Row       *rowJSON         `json:"row,omitempty"`
	Nearest   *rowJSON         `json:"nearest,omitempty"`
	Others    []*rowJSON       `json:"others,omitempty"`
}

type rowJSON struct {
	Kind    string              `json:"kind"`
	Number  int                 `json:"number"`
	Inputs  []selection.Operand `json:"inputs"`
	Outputs []selection.Operand `json:"outputs"`
	Score   *selection.Score    `json:"score,omitempty"`
	Lost    string              `json:"lost,omitempty"`
}

func describeRow(c *selection.Candidate) *rowJSON {
	if c == nil {
		return nil
	}
	return &rowJSON{c.Entry.Kind(), c.Number, c.Operands[:c.Inputs], c.Operands[c.Inputs:], c.Score, c.Lost}
}

func describePlan(p *selection.Plan, why bool) planJSON {
	plan := planJSON{p.Bytes, p.Estimated, nil, make([]choiceJSON, len(p.Choices)), orEmpty(p.Steps)}
	for i, c := range p.Choices {
		plan.Nodes[i] = choiceJSON{c.Node.Name, c.Node.Op, c.Status, c.Stage.String(), c.Reduced, c.Preferred, c.Assumed, c.Notes, describeRow(c.Row), describeRow(c.Nearest), nil}
		for _, other := range c.Candidates {
			if why && other != c.Row {
				plan.Nodes[i].Others = append(plan.Nodes[i].Others, describeRow(other))
			}
		}
	}
	return plan
}

func (r selectionReport) json() any {
	best := describePlan(r.best, false)
	best.Least = &r.best.Least
	return struct {
		Version int      `json:"version"`
		Greedy  planJSON `json:"greedy"`
		Whole   planJSON `json:"whole_graph"`
	}{1, describePlan(r.greedy, r.why), best}
}

func (r selectionReport) text() string {
	var text strings.Builder
	for i := range r.greedy.Choices {
		text.WriteString(r.choiceText(&r.greedy.Choices[i]))
	}
	text.WriteString(stepsText("Conversions", r.greedy))
	if r.best.Bytes < r.greedy.Bytes {
		var changes [][]string
		for i, c := range r.best.Choices {
			if c.Row != r.greedy.Choices[i].Row {
				changes = append(changes, []string{c.Node.Name, c.Row.String()})
			}
		}
		text.WriteString("\nChosen for the whole graph instead:\n" + table("  ", changes) + stepsText("Its conversions", r.best))
	}
	proof := "the least possible"
	if !r.best.Least {
		proof = "not proved least: the graph is too tangled"
	}
	text.WriteString("\n" + table("", [][]string{
		{"", "greedy", "whole graph"},
		{"Conversions", fmt.Sprint(deviceSteps(r.greedy)), fmt.Sprint(deviceSteps(r.best))},
		{"Bytes moved", fmt.Sprint(r.greedy.Bytes), fmt.Sprintf("%d (%s)", r.best.Bytes, proof)},
	}))
	if r.greedy.Estimated || r.best.Estimated {
		text.WriteString("The bytes are estimates: an unknown size counts as 1, and an unknown layout as plain.\n")
	}
	return text.String() + r.warnings()
}

func (r selectionReport) choiceText(c *selection.Choice) string {
	text := printableLine("%s (%s): %s", c.Node.Name, c.Node.Op, verdictOf(c))
	if c.Reduced != nil {
		text += printableLine("  PRECISION REDUCED: %s", strings.Join(c.Reduced, ", "))
	}
	if c.Nearest != nil {
		text += printableLine("  nearest is %s row %d, %v: %s", c.Nearest.Entry.Kind(), c.Nearest.Number, c.Nearest, c.Nearest.Lost)
	}
	for _, note := range c.Notes {
		text += printableLine("  note: %s", note)
	}
	if c.Assumed {
		text += "  note: this assumes that earlier nodes without a row give plain tensors\n"
	}
	if !r.why || len(c.Candidates) < 2 {
		return text
	}
	if c.Row != nil {
		text += printableLine("  the preferred format is %s", c.Preferred)
	}
	var rows [][]string
	for _, row := range c.Candidates {
		outcome := "lost: " + row.Lost
		if row == c.Row {
			outcome = "chosen"
		}
		if row.Score != nil {
			outcome = row.Score.String() + " " + outcome
		}
		rows = append(rows, []string{fmt.Sprint(row.Entry.Kind(), " ", row.Number), row.String(), outcome})
	}
	return text + table("    ", rows)
}

func verdictOf(c *selection.Choice) string {
	switch {
	case c.Status == selection.Unknown:
		return "unknown"
	case c.Row == nil:
		return "NO ROW FITS"
	}
	verdict := fmt.Sprintf("%s row %d, %v", c.Row.Entry.Kind(), c.Row.Number, c.Row)
	if c.Stage == selection.Raised || c.Stage == selection.Forced {
		verdict += " (precision raised)"
	}
	return verdict
}

func stepsText(title string, p *selection.Plan) string {
	if len(p.Steps) == 0 {
		return "\n" + title + ": none\n"
	}
	var rows [][]string
	for _, s := range p.Steps {
		cost, readers := fmt.Sprint(s.Bytes, " bytes"), slices.Clone(s.For)
		if s.Host {
			cost = "once, on the host"
		}
		if len(readers) > 3 {
			readers = []string{fmt.Sprint(len(readers), " nodes")}
		}
		if s.ForOutput {
			readers = append(readers, "the output")
		}
		rows = append(rows, []string{s.Tensor, string(s.Kind), s.From.String() + " -> " + s.To.String(), cost, "for " + strings.Join(readers, ", ")})
	}
	return "\n" + title + ":\n" + table("  ", rows)
}

func deviceSteps(p *selection.Plan) (n int) {
	for _, s := range p.Steps {
		if !s.Host {
			n++
		}
	}
	return n
}

// warnings repeats at the end what must not be missed.
func (r selectionReport) warnings() (text string) {
	const shown = 8
	names := map[string][]string{}
	for _, c := range r.greedy.Choices {
		kind := string(c.Status)
		if c.Reduced != nil {
			kind = "reduced"
		}
		names[kind] = append(names[kind], c.Node.Name)
	}
	for _, w := range [][2]string{{string(selection.Unknown), "Unknown"}, {string(selection.NoFit), "NO ROW FITS"}, {"reduced", "PRECISION REDUCED"}} {
		if list := names[w[0]]; len(list) > shown {
			text += printableLine("%s: %s and %d more", w[1], strings.Join(list[:shown], ", "), len(list)-shown)
		} else if list != nil {
			text += printableLine("%s: %s", w[1], strings.Join(list, ", "))
		}
	}
	return text
}
