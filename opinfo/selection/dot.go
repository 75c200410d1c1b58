package selection

import (
	"fmt"
	"strings"
	"unicode"
)

// Dot draws the plan in Graphviz's language: kernels as boxes, and conversions as ovals between them.
func (p *Plan) Dot() string {
	var out strings.Builder
	out.WriteString("digraph plan {\n  node [fontname=Helvetica, fontsize=10, style=filled, fillcolor=white];\n")
	node := func(id, style string, lines ...string) {
		fmt.Fprintf(&out, "  %s [%s, label=\"%s\"];\n", id, style, dotLabel(lines))
	}
	sources := map[string]string{}
	link := func(tensor string, step int, to string) {
		from := sources[tensor]
		if step >= 0 {
			from = fmt.Sprint("s", step)
		}
		fmt.Fprintf(&out, "  %s -> %s;\n", from, to)
	}
	for i, v := range p.network.values {
		if sources[v.Name] = fmt.Sprint("n", v.owner.node); v.owner.node < 0 || v.Weight {
			sources[v.Name] = fmt.Sprint("in", i)
			node(sources[v.Name], "shape=plaintext", v.Name, Form{v.made(nil).DType, v.made(nil).Format, v.Shape}.String())
		}
	}
	for i, c := range p.Choices {
		id, title := fmt.Sprint("n", i), c.Node.Name+": "+c.Node.Op
		switch {
		case c.Row == nil:
			node(id, `shape=box, style="filled,dashed", fillcolor=gray90`, title, string(c.Status))
		case c.Reduced != nil:
			node(id, "shape=box, color=red, penwidth=2, fillcolor=mistyrose", title, c.Row.String(), "PRECISION REDUCED")
		default:
			node(id, "shape=box, fillcolor=aliceblue", title, c.Row.String())
		}
		for at, name := range c.Node.Inputs {
			if step, fed := p.feeds[port{i, at}]; fed {
				link(name, step, id)
			}
		}
	}
	for i, s := range p.Steps {
		id, style, cost := fmt.Sprint("s", i), "fillcolor=khaki", fmt.Sprint(s.Bytes, " bytes")
		if s.Host {
			style, cost = "style=dotted", "once, on the host"
		}
		node(id, style, string(s.Kind)+" "+s.Tensor, s.To.String(), cost)
		link(s.Tensor, s.After, id)
	}
	for i, v := range p.network.values {
		if v.delivered {
			node(fmt.Sprint("out", i), "shape=plaintext", v.Name)
			link(v.Name, p.exits[v], fmt.Sprint("out", i))
		}
	}
	return out.String() + "}\n"
}

// Graphviz reads escapes and HTML's entities even in a quoted label.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotLabel(lines []string) string {
	for i, line := range lines {
		lines[i] = dotEscapes.Replace(strings.Map(func(r rune) rune {
			if !unicode.IsPrint(r) {
				return unicode.ReplacementChar
			}
			return r
		}, fmt.Sprintf("%.300s", line)))
	}
	return strings.Join(lines, `\n`)
}
