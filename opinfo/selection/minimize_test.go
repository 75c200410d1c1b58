package selection

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/tensor"
)

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// randomIndex has operators U0 to U2 of one input and B0 to B2 of two, with random rows, and Same and Add with patterns.
func randomIndex(t testing.TB, r *rand.Rand, rows int) opinfo.Index {
	builders := []*opinfo.Builder{
		entry("Same", opinfo.TBE, "float16 float16", "float32 float32").Pattern(opinfo.FormatAgnostic),
		entry("Add", opinfo.TBE, "float16 float16 float16", "float32 float32 float32").Pattern(opinfo.Broadcast),
	}
	for i := range 6 {
		var texts []string
		for dtype := pick(r, "float16", "float32"); len(texts) < rows; {
			text := ""
			for range 2 + i/3 {
				text += pick(r, dtype, dtype, dtype, "float16") + ":" + pick(r, "ND", "NC1HWC0", "FRACTAL_NZ", "FRACTAL_Z", "NHWC") + " "
			}
			if !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
		builders = append(builders, entry(fmt.Sprint("UB"[i/3:i/3+1], i%3), opinfo.TBE, texts...).With(func(e *opinfo.Entry) {
			e.Inputs[0].ReshapeType = pick(r, "", "NC", "CN")
		}))
	}
	return indexOf(t, builders...)
}

// randomGraph reads from the last reach tensors. shape gives each tensor its own.
func randomGraph(r *rand.Rand, nodes, reach int, shape func() []int, ops ...string) *Graph {
	dtype := pick(r, "float16", "float32")
	g := &Graph{Inputs: []Tensor{{Name: "t0", DType: dtype, Shape: shape(), Weight: true}, {Name: "t1", DType: dtype, Shape: shape()}}}
	for i := 2; i < nodes+2; i++ {
		node := Node{Op: pick(r, ops...), Outputs: []Tensor{{Name: fmt.Sprint("t", i), DType: dtype, Shape: shape()}}}
		for len(node.Inputs) == 0 || len(node.Inputs) == 1 && node.Op[0] <= 'B' {
			node.Inputs = append(node.Inputs, fmt.Sprint("t", i-1-r.IntN(min(i, reach))))
		}
		g.Nodes = append(g.Nodes, node)
	}
	return g
}

var allOps = []string{"U0", "U1", "U2", "B0", "B1", "B2", "Same", "Add", "Missing"}

func smallShapes(r *rand.Rand) func() []int {
	return func() []int {
		return pick(r, []int{2, 3, 4, 5}, []int{2, 3, 4, 5}, []int{17, 20, 2, 2}, []int{5, 20}, []int{32})
	}
}

func mustSelect(t testing.TB, index opinfo.Index, g *Graph) *Plan {
	t.Helper()
	p, err := Select(index, g, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// exhaustive tries every row of every node in turn, and adds up the steps of each plan that results.
func exhaustive(greedy *Plan) int64 {
	trial, lowest := &Plan{Choices: slices.Clone(greedy.Choices), network: greedy.network}, greedy.Bytes
	var try func(i int)
	try = func(i int) {
		if i == len(trial.Choices) {
			trial.Steps, trial.Bytes = nil, 0
			trial.convert()
			lowest = min(lowest, trial.Bytes)
			return
		}
		c, v := &greedy.Choices[i], greedy.network.vertices[i]
		if c.Row == nil {
			try(i + 1)
			return
		}
		for _, row := range c.table.filtered(v, trial.arrival(v.values[0], v).Format, Options{}) {
			if c.allows(v, row) {
				trial.Choices[i].Row = row
				try(i + 1)
			}
		}
	}
	try(0)
	return lowest
}

func TestMinimizeEqualsExhaustiveSearch(t *testing.T) {
	better := 0
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		p := mustSelect(t, randomIndex(t, r, 4), randomGraph(r, 2+r.IntN(5), 2+r.IntN(4), smallShapes(r), allOps...))
		best, want := p.Minimize(), exhaustive(p)
		if best.Bytes != want || !best.Least {
			t.Fatalf("seed %d: got %d, %v; want %d", seed, best.Bytes, best.Least, want)
		}
		if want < p.Bytes {
			better++
		}
	}
	if better < 100 {
		t.Errorf("only %d graphs beat the greedy choice", better)
	}
}

// star has one tensor that all other nodes read.
func star(r *rand.Rand, readers int, ops ...string) *Graph {
	g := randomGraph(r, 1+readers, 1, func() []int { return []int{17, 20, 2, 2} }, ops...)
	for _, node := range g.Nodes[1:] {
		for i := range node.Inputs {
			node.Inputs[i] = "t2"
		}
	}
	return g
}

func TestManyReadersShareConversions(t *testing.T) {
	for seed := range uint64(8) {
		r := rand.New(rand.NewPCG(seed, 1))
		index := randomIndex(t, r, 5)
		p := mustSelect(t, index, star(r, 5, "Add", "U0", "B0"))
		if best, want := p.Minimize(), exhaustive(p); best.Bytes != want || !best.Least {
			t.Fatalf("seed %d: got %d, want %d", seed, best.Bytes, want)
		}
		if !mustSelect(t, index, star(r, 200, "Add", "Same")).Minimize().Least {
			t.Errorf("seed %d: a star is not solved", seed)
		}
	}
}

func TestATangledGraphSaysSo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	p := mustSelect(t, randomIndex(t, r, 12), randomGraph(r, 300, 300, func() []int { return []int{2, 3, 4, 5} }, "B0", "B1", "B2", "Add"))
	if best := p.Minimize(); best.Least || best.Bytes >= p.Bytes {
		t.Errorf("got %d against %d, least %v", best.Bytes, p.Bytes, best.Least)
	}
}

// Kernels that copy, between tensors that lie alike, must give back what went in, whatever is converted on the way.
func TestRunKeepsValues(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 3))
		dtype, builders := pick(r, "float32", "int8", "int64"), []*opinfo.Builder{}
		other := map[string]string{"float32": "float16", "int8": "int32", "int64": "int32"}[dtype]
		formats := []string{"ND", "NC1HWC0", "FRACTAL_NZ", "FRACTAL_Z", "NHWC", "HWCN", "C1HWNCoC0", "NDC1HWC0", "FRACTAL_Z_3D", "ChannelLast"}
		for i := range 3 {
			own, order, lift := pick(r, dtype, other)+":", r.Perm(len(formats)), pick(r, "", "NC", "CN", "NHC")
			row := func(k int) string { return own + formats[order[k]] + " " + own + formats[order[k]] }
			builders = append(builders, entry(fmt.Sprint("U", i), opinfo.TBE, row(0), row(1)).With(func(e *opinfo.Entry) {
				e.Inputs[0].ReshapeType, e.Outputs[0].ReshapeType = lift, lift
			}))
		}
		shape := pick(r, []int{3, 35, 2, 2}, []int{5, 20}, []int{4, 3, 17}, []int{32})
		g := randomGraph(r, 6, 4, func() []int { return shape }, "U0", "U1", "U2", "Missing")
		g.Inputs[0].DType, g.Inputs[1].DType = dtype, dtype
		for _, node := range g.Nodes {
			node.Outputs[0].DType = dtype
		}
		kind, _ := tensor.ParseDType(dtype)
		x := tensor.Must(tensor.New(kind, shape...))
		values := make([]float64, x.Len())
		for i := range values {
			values[i] = float64(r.IntN(100))
		}
		tensor.Encode(x.Bytes(), kind, values)
		greedy := mustSelect(t, indexOf(t, builders...), g)
		for _, p := range []*Plan{greedy, greedy.Minimize()} {
			outputs, err := p.Run(nil, map[string]*tensor.Tensor{"t0": x, "t1": x}, func(c *Choice, inputs, outputs []*tensor.Tensor) error {
				if c.Row != nil && inputs[0].DType().String() != c.Row.Operands[0].DType {
					return fmt.Errorf("got %v for %v", inputs[0], c.Row)
				}
				return tensor.Copy(nil, outputs[0], inputs[0])
			})
			if err != nil || len(outputs) == 0 {
				t.Fatalf("seed %d: %v", seed, err)
			}
			for name, y := range outputs {
				if !slices.Equal(y.Shape(), shape) || !bytes.Equal(y.Bytes(), x.Bytes()) {
					t.Fatalf("seed %d: %s differs after %v", seed, name, stepsOf(p))
				}
			}
		}
	}
}

func BenchmarkTenThousandNodes(b *testing.B) {
	const nodes = 10000
	r := rand.New(rand.NewPCG(1, 4))
	index, shape := randomIndex(b, r, 8), func() []int { return []int{8, 1 + r.IntN(64), 14, 14} }
	for _, c := range []struct {
		name  string
		graph *Graph
	}{
		{"chain", randomGraph(r, nodes, 1, shape, allOps[:8]...)},
		{"skips", randomGraph(r, nodes, 4, shape, allOps[:8]...)},
		{"star", star(r, nodes, "Add", "Same", "U0")},
		{"tangle", randomGraph(r, nodes, nodes, shape, allOps[:8]...)},
	} {
		b.Run(c.name, func(b *testing.B) {
			var greedy, best *Plan
			for b.Loop() {
				greedy = mustSelect(b, index, c.graph)
				best = greedy.Minimize()
			}
			b.ReportMetric(float64(best.Bytes)/float64(greedy.Bytes), "of-greedy")
			b.ReportMetric(map[bool]float64{true: 1}[best.Least], "proved")
		})
	}
}

func TestReadersThatWantTooManyFormsKeepThem(t *testing.T) {
	builders, g := []*opinfo.Builder{}, &Graph{Inputs: []Tensor{{Name: "x", DType: "float16", Shape: []int{5, 20}}}}
	for _, lift := range []string{"NC", "CN", "NH", "HN", "HW", "WH", "NW", "WN"} {
		builders = append(builders, entry(lift, opinfo.TBE, "float16:NC1HWC0 float16:FRACTAL_Z", "float16:NC1HWC0 float16:ND",
			"float16:FRACTAL_Z float16:ND", "float16:NHWC float16:ND", "float16:HWCN float16:ND", "float16:C1HWNCoC0 float16:ND",
			"float16:NDC1HWC0 float16:ND", "float16:FRACTAL_Z_3D float16:ND").With(func(e *opinfo.Entry) { e.Inputs[0].ReshapeType = lift }))
		g.Nodes = append(g.Nodes, Node{Op: lift, Inputs: []string{"x"}, Outputs: []Tensor{{Name: lift, DType: "float16", Shape: []int{5, 20}}}})
	}
	g.Outputs = []string{"NC"}
	p := mustSelect(t, indexOf(t, builders...), g)
	if best := p.Minimize(); best.Least || best.Bytes > p.Bytes {
		t.Errorf("got %d against %d, least %v", best.Bytes, p.Bytes, best.Least)
	}
}
