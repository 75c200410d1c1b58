package cudnn

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/cuda/internal/dynlib"
)

// A Plan runs a graph in one config.
type Plan struct {
	Candidate
	Workspace int // the bytes of scratch memory that it needs

	graph *Graph
	arena arena
	pack  arena      // the variant pack, which holds bound
	bound Buffers    // of the last execution
	args  [3]uintptr // the handle, the plan and the pack
}

// Buffers are the addresses of a problem's tensors. Those that it lacks are 0.
//
// A fused graph can have a side input scaled by 0. If Side is 0, Output stands in for it, as in XLA and PyTorch.
type Buffers struct{ Input, Filter, Output, Side, Bias, Workspace driver.Ptr }

// declined reports whether err only turns an engine or its knobs down. cuDNN calls some of those bad parameters.
func declined(err error) bool {
	failure, ok := errors.AsType[*dynlib.Error](err)
	return errors.Is(err, ErrNoEngine) || ok && category(failure.Status) == statusBadParam
}

// Plan prepares the given config. As in XLA, knobs that the engine lacks are ignored, and those left out keep their
// defaults. If the engine declines, or is less precise than the problem requires, the error is ErrNoEngine and says why.
func (g *Graph) Plan(c Config) (*Plan, error) {
	p := &Plan{graph: g}
	if err := p.prepare(p.configure(c)); err != nil {
		if declined(err) && !errors.Is(err, ErrNoEngine) {
			err = fmt.Errorf("%w: %w", ErrNoEngine, err)
		}
		return nil, fmt.Errorf("%v: %w", c, err)
	}
	return p, nil
}

func (p *Plan) configure(c Config) descriptor {
	a, g := &p.arena, p.graph
	if count := readOne(a, g.graph, graphEngines); a.err == nil && (c.Engine < 0 || c.Engine >= count) {
		a.err = fmt.Errorf("%w: this graph has %d engines", ErrNoEngine, count)
	}
	engine := g.engine(a, c.Engine)
	p.Candidate = Candidate{Config{c.Engine, map[int]int{}}, a.notes(engine)}
	a.err = cmp.Or(a.err, g.problem.admits(p.Notes))

	var choices []descriptor
	for _, knob := range a.knobs(engine) {
		if value, ok := c.Knobs[knob.Type]; ok {
			p.Knobs[knob.Type] = value
			choices = append(choices, a.build(choiceKind, choiceType.is(int32(knob.Type)), choiceValue.is(value)))
		}
	}
	if len(choices) == 0 {
		return a.build(configKind, configEngine.is(engine))
	}
	return a.build(configKind, configEngine.is(engine), configChoices.is(choices...))
}

// prepare builds the plan, or destroys all that it owns.
func (p *Plan) prepare(config descriptor) error {
	handle := p.graph.handle.handle
	plan := p.arena.build(planKind, planHandle.is(handle), planConfig.is(config))
	p.Workspace = readOne(&p.arena, plan, planWorkspace)
	if p.arena.err != nil {
		return p.arena.finish()
	}
	p.args = [3]uintptr{handle, uintptr(plan)}
	return nil
}

// DefaultPlan prepares the first of the Heuristics that sums plainly and needs at most maxWorkspace bytes. The others lose
// accuracy, or spread a NaN to outputs that do not depend on it, so they are only for a tuner that checks them.
// If there is none, the error is ErrNoEngine.
func (g *Graph) DefaultPlan(maxWorkspace int) (*Plan, error) {
	suggested, err := g.Heuristics()
	for _, candidate := range suggested {
		if candidate.Notes&(FFT|Winograd|ReducedPrecisionReduction) != 0 {
			continue
		}
		switch plan, err := g.Plan(candidate.Config); {
		case errors.Is(err, ErrNoEngine):
		case err != nil || plan.Workspace <= maxWorkspace:
			return plan, err
		default:
			if err := plan.Destroy(); err != nil {
				return nil, err
			}
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("%w suits this convolution within %d bytes of workspace", ErrNoEngine, maxWorkspace))
}

// Execute queues the convolution. With the same buffers as last time it makes one call and does not allocate.
func (p *Plan) Execute(b Buffers) error {
	if p.args[2] == 0 || b != p.bound {
		if err := p.bind(b); err != nil {
			return err
		}
	}
	if err := check(cudnnBackendExecute.Call(p.args[:]...)); err != nil {
		return fmt.Errorf("%v: %w", p.Config, err)
	}
	return nil
}

func (p *Plan) bind(b Buffers) error {
	p.args[2] = 0
	if err := p.pack.destroy(); err != nil {
		return err
	}
	if p.Workspace > 0 && b.Workspace == 0 {
		return fmt.Errorf("%v needs %d bytes of workspace", p.Config, p.Workspace)
	}
	problem, ids := &p.graph.problem, p.graph.ids
	side := b.Side
	if problem.SideScale == 0 {
		side = cmp.Or(side, b.Output)
	}
	addresses := [...]driver.Ptr{inputID: b.Input, filterID: b.Filter, outputID: b.Output, sideID: side, biasID: b.Bias}
	pointers := make([]driver.Ptr, len(ids))
	for i, id := range ids {
		// A kernel would fault on either, and take the context with it.
		if pointers[i] = addresses[id]; pointers[i] == 0 || pointers[i]%driver.Ptr(min(problem.Alignment, maxAlignment)) != 0 {
			return fmt.Errorf("the buffers %#x lack a tensor, or are not aligned to %d bytes", b, problem.Alignment)
		}
	}
	pack := p.pack.build(packKind, packPointers.is(pointers...), packIDs.is(ids...), packWorkspace.is(b.Workspace))
	if p.pack.err != nil {
		return p.pack.finish()
	}
	p.args[2], p.bound = uintptr(pack), b
	return nil
}

// Destroy releases the plan. Wait for its queued work first.
func (p *Plan) Destroy() error { return errors.Join(p.pack.destroy(), p.arena.destroy()) }
