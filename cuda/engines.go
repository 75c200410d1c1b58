package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/cuda/internal/cudnn"
	"github.com/opkiln/opkiln/internal/conv"
)

// maxDefaultWorkspace bounds the scratch memory of a convolution for which no engine was chosen.
const maxDefaultWorkspace = 1 << 30

type convPlan struct {
	*cudnn.Plan
	graph *cudnn.Graph
	form  form
}

func (p *convPlan) Destroy() error { return cmp.Or(p.Plan.Destroy(), p.graph.Destroy()) }

func configOf(choice *conv.Choice) cudnn.Config {
	config := cudnn.Config{Engine: int(choice.Algorithm), Knobs: map[int]int{}}
	for knob, value := range choice.Knobs {
		config.Knobs[int(knob)] = int(value)
	}
	return config
}

func (c *card) planConvolution(key convKey, choice *conv.Choice) *convPlan {
	if c.dnn == nil {
		c.dnn = must(cudnn.New(c.Context))
	}
	if choice != nil {
		return c.planChoice(key, configOf(choice))
	}
	plan, err := c.planDefault(key)
	if errors.Is(err, cudnn.ErrNoEngine) {
		err = unsupported("%v", err)
	}
	return must(plan, err)
}

func (c *card) planChoice(key convKey, config cudnn.Config) *convPlan {
	f := cmp.Or(form(config.Knobs[formKnob]), key.natural())
	if delete(config.Knobs, formKnob); !key.allows(f) {
		check(unsupported("knob %d cannot be %d for this convolution", formKnob, f))
	}
	plan, err := c.planGraph(key, f, func(g *cudnn.Graph) (*cudnn.Plan, error) { return g.Plan(config) })
	if errors.Is(err, cudnn.ErrNoEngine) {
		err = unsupported("%v. A config holds for one GPU and one version of cuDNN; here they are %s", err, c.describe())
	}
	return must(plan, err)
}

func (c *card) planDefault(key convKey) (plan *convPlan, err error) {
	defaultPlan := func(g *cudnn.Graph) (*cudnn.Plan, error) { return g.DefaultPlan(maxDefaultWorkspace) }
	const generic = 0 // the engine that runs any fused graph, slowly
	for _, f := range key.safeForms() {
		switch plan, err = c.planGraph(key, f, defaultPlan); {
		case errors.Is(err, cudnn.ErrNoEngine):
		case err != nil || !f.isFused() || plan.Engine != generic:
			return plan, err
		default:
			check(plan.Destroy())
		}
	}
	return nil, err
}

func (c *card) planGraph(key convKey, f form, pick func(*cudnn.Graph) (*cudnn.Plan, error)) (*convPlan, error) {
	graph, err := c.dnn.NewGraph(key.problem(f))
	if err != nil {
		return nil, err
	}
	plan, err := pick(graph)
	if err != nil {
		return nil, errors.Join(err, graph.Destroy())
	}
	return &convPlan{plan, graph, f}, nil
}

// candidates lists the default choice, and then those for the graph with and without the epilogue.
func (c *card) candidates(key convKey) []conv.Candidate {
	first := c.planConvolution(key, nil)
	defer func() { check(first.Destroy()) }()
	s := survey{seen: map[string]bool{}, form: first.form, natural: key.natural()}
	s.try(first.graph, first.Candidate, true)
	for _, s.form = range slices.Compact([]form{s.natural, alone}) {
		if graph, err := c.dnn.NewGraph(key.problem(s.form)); !errors.Is(err, cudnn.ErrNoEngine) {
			check(err)
			defer func() { check(graph.Destroy()) }()
			s.compiled = 0
			s.explore(graph)
		}
	}
	return s.found
}

// A survey collects candidates.
type survey struct {
	found         []conv.Candidate
	seen          map[string]bool
	form, natural form
	compiled      int // candidates of this form that cuDNN compiles
}

const (
	// variedEngines is how many of the best engines have each of their knobs turned. All settings of all would be millions.
	variedEngines = 2
	// maxKnobValues is the most values tried for one knob, spread over its range.
	maxKnobValues = 8
	// maxCompiled bounds the candidates of a graph that take seconds to plan.
	maxCompiled = 4
)

// explore tries cuDNN's suggestions, every engine as it comes, and the best engines with one knob changed at a time.
func (s *survey) explore(g *cudnn.Graph) {
	suggested, engines := must(g.Heuristics()), must(g.Engines())
	var best []cudnn.Candidate
	for _, c := range suggested {
		s.try(g, c, false)
		if len(best) < variedEngines && !slices.ContainsFunc(best, func(b cudnn.Candidate) bool { return b.Engine == c.Engine }) {
			best = append(best, c)
		}
	}
	for _, engine := range engines {
		if !slices.ContainsFunc(suggested, func(c cudnn.Candidate) bool { return c.Engine == engine.Index }) {
			s.try(g, cudnn.Candidate{Config: cudnn.Config{Engine: engine.Index}, Notes: engine.Notes}, true)
		}
	}
	for _, base := range best {
		if i := slices.IndexFunc(engines, func(e cudnn.Engine) bool { return e.Index == base.Engine }); i >= 0 {
			s.vary(g, base, engines[i].Knobs)
		}
	}
}

func (s *survey) vary(g *cudnn.Graph, base cudnn.Candidate, knobs []cudnn.Knob) {
	for _, knob := range knobs {
		stride := max(knob.Stride, 1)
		stride *= max(chunks((knob.Max-knob.Min)/stride+1, maxKnobValues), 1)
		for value := knob.Min; value <= knob.Max; value += stride {
			varied := cudnn.Candidate{Config: cudnn.Config{Engine: base.Engine, Knobs: map[int]int{}}, Notes: base.Notes}
			maps.Copy(varied.Knobs, base.Knobs)
			varied.Knobs[knob.Type] = value
			s.try(g, varied, false)
		}
	}
}

// try plans a candidate, to learn its workspace. One that declines is listed only if asked.
func (s *survey) try(g *cudnn.Graph, c cudnn.Candidate, listDeclined bool) {
	id := fmt.Sprint(c.Config, int(s.form))
	if s.seen[id] {
		return
	}
	s.seen[id] = true
	if c.Notes&cudnn.RuntimeCompilation != 0 {
		if s.compiled++; s.compiled > maxCompiled {
			return
		}
	}
	found := conv.Candidate{Choice: conv.Choice{Algorithm: int64(c.Engine), Knobs: map[int64]int64{}, TensorOps: c.Notes&cudnn.TensorCore != 0}}
	for knob, value := range c.Knobs {
		found.Knobs[int64(knob)] = int64(value)
	}
	if found.Name = c.Notes.String(); s.form != s.natural {
		found.Knobs[formKnob], found.Name = int64(s.form), strings.TrimPrefix(found.Name+", "+s.form.String(), ", ")
	}
	switch plan, err := g.Plan(c.Config); {
	case !errors.Is(err, cudnn.ErrNoEngine):
		found.Workspace = int64(must(plan, err).Workspace)
		check(plan.Destroy())
	case listDeclined:
		found.Declined = err.Error()
	default:
		return
	}
	s.found = append(s.found, found)
}
