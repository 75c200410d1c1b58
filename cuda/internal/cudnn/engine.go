package cudnn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Notes are what cuDNN says of an engine's arithmetic and behaviour.
type Notes uint16

// The notes.
const (
	TensorCore Notes = 1 << iota // on float32 that means TF32
	DownConvertsInputs
	ReducedPrecisionReduction
	FFT
	Winograd
	Nondeterministic
	StrictNaN
	RuntimeCompilation // planning compiles a kernel, which can take seconds
	NeedsCuBLAS
)

func (n Notes) String() string {
	var names []string
	for bit, name := range []string{
		"tensor cores", "down-converts inputs", "reduced-precision reduction", "FFT", "Winograd", "nondeterministic",
		"strict NaN", "compiled at run time", "needs cuBLAS",
	} {
		if n>>bit&1 != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// An Engine is one of a graph's implementations.
type Engine struct {
	Index int // CUDNN_ATTR_ENGINE_GLOBAL_INDEX
	Notes Notes
	Knobs []Knob
}

// A Knob takes the values from Min to Max, in steps of Stride. An engine may decline any combination.
type Knob struct {
	Type             int // a cudnnBackendKnobType_t
	Min, Max, Stride int
}

// maxKnobs is more than any engine has, and no more than the types of knob in any cuDNN 9. Asked how many knobs a
// config has, cuDNN answers 0.
const maxKnobs = 32

// A Config is an engine's index, and values by type of knob.
type Config struct {
	Engine int
	Knobs  map[int]int
}

// String returns the notation of cuDNN's logs, such as eng28{k2=3,k3=0}.
func (c Config) String() string {
	var knobs []string
	for _, knob := range slices.Sorted(maps.Keys(c.Knobs)) {
		knobs = append(knobs, fmt.Sprintf("k%d=%d", knob, c.Knobs[knob]))
	}
	return fmt.Sprintf("eng%d{%s}", c.Engine, strings.Join(knobs, ","))
}

// A Candidate is a config and its engine's notes.
type Candidate struct {
	Config
	Notes Notes
}

// Engines lists the engines that accept the graph and are as precise as the problem requires.
func (g *Graph) Engines() ([]Engine, error) {
	var a arena
	var engines []Engine
	for index := range readOne(&a, g.graph, graphEngines) {
		engine := g.engine(&a, index)
		e := Engine{Index: index, Notes: a.notes(engine), Knobs: a.knobs(engine)}
		switch err := a.finish(); {
		case err == nil && g.problem.admits(e.Notes) == nil:
			engines = append(engines, e)
		case err != nil && !declined(err):
			return nil, err
		}
	}
	return engines, a.finish()
}

// Heuristics lists the configs that cuDNN suggests and that are as precise as the problem requires: those of its
// mode A, best first, and then its fallbacks. Plan may still decline any of them.
func (g *Graph) Heuristics() ([]Candidate, error) {
	var candidates []Candidate
	for _, mode := range heuristicsModes {
		var a arena
		heuristics := a.build(heuristicsKind, heuristicsGraph.is(g.graph), heuristicsMode.is(mode))
		for _, config := range a.children(heuristics, heuristicsResults, configKind, read(&a, heuristics, heuristicsResults, nil)) {
			c := a.candidate(config)
			if a.err == nil && g.problem.admits(c.Notes) == nil && !slices.ContainsFunc(candidates, c.same) {
				candidates = append(candidates, c)
			}
		}
		if err := a.finish(); err != nil && !errors.Is(err, ErrNoEngine) {
			return nil, err
		}
	}
	return candidates, nil
}

func (c Candidate) same(other Candidate) bool {
	return c.Engine == other.Engine && maps.Equal(c.Knobs, other.Knobs)
}

func (g *Graph) engine(a *arena, index int) descriptor {
	return a.build(engineKind, engineGraph.is(g.graph), engineIndex.is(index))
}

// candidate reads an engine config back.
func (a *arena) candidate(config descriptor) Candidate {
	engine := a.create(engineKind)
	read(a, config, configEngine, []descriptor{engine})
	c := Candidate{Config{readOne(a, engine, engineIndex), map[int]int{}}, a.notes(engine)}
	for _, choice := range a.children(config, configChoices, choiceKind, maxKnobs) {
		c.Knobs[int(readOne(a, choice, choiceType))] = readOne(a, choice, choiceValue)
	}
	return c
}

func (a *arena) notes(engine descriptor) (notes Notes) {
	for _, note := range readAll(a, engine, engineNumerics) {
		notes |= numericalNotes[note]
	}
	for _, note := range readAll(a, engine, engineBehavior) {
		notes |= behaviorNotes[note]
	}
	return notes
}

func (a *arena) knobs(engine descriptor) (knobs []Knob) {
	for _, knob := range a.children(engine, engineKnobs, knobKind, maxKnobs) {
		knobs = append(knobs, Knob{
			Type: int(readOne(a, knob, knobType)),
			Min:  readOne(a, knob, knobMin), Max: readOne(a, knob, knobMax), Stride: readOne(a, knob, knobStride),
		})
	}
	return knobs
}
