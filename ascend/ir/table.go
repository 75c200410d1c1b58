package ir

import (
	"slices"
	"sync"

	"github.com/opkiln/opkiln/ascend/api/table"
)

var (
	calls     []*Call
	overloads map[string][]*Call
)

// defineAll fills the table, and sets the variables that name its calls. That takes a millisecond, so it waits for a kernel.
var defineAll = sync.OnceFunc(func() {
	overloads = map[string][]*Call{}
	for _, defineFamily := range []func(){
		defineLocalTensor, defineGlobalTensor, defineTensorInfo, defineAddresses, defineTensorLists, defineTensorDescs,
		definePipe, defineQueues, defineBuffers, definePipeOrder, defineCoreOrder, defineBarriers,
		definePlaces, defineAtomicModes, defineCache, defineNumberOf, defineDebugging,
		defineBlockCopies, defineByteCopies, defineImages,
		defineMasks, defineSaturation, defineRegisters, defineTwoSources, defineOneSource, defineWithScalar, defineAccumulating,
		defineCast, defineThenCast, defineCastDeq, defineComparisons, defineSelections, defineRepeatReductions, defineFullReductions,
		defineLaneMoves, defineSorting, defineProposals, defineTranspositions, defineBilinear, defineLibrary,
		defineLoads2D, defineLoads3D, defineFill, defineMmad, defineFixpipe, defineMatmulSetup, defineMatmulInputs, defineMatmulIteration,
	} {
		defineFamily()
	}
})

// define adds c to the table. Overloads are tried in the order of their definition.
func define(c Call) *Call {
	for i := range c.Operands {
		c.Operands[i].resolve()
	}
	c.Result.resolve()
	calls, overloads[c.Name] = append(calls, &c), append(overloads[c.Name], &c)
	return &c
}

func (o *Operand) resolve() {
	if o != nil && o.record != "" {
		o.Of = table.Named(o.record)
	}
}

// Calls returns the table of all calls.
func Calls() []*Call {
	defineAll()
	return slices.Clone(calls)
}

// Overloads returns the calls of that name.
func Overloads(name string) []*Call {
	defineAll()
	return slices.Clone(overloads[name])
}
