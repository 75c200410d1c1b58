package cudnn

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/tensor"
)

// The tensors' identifiers. Intermediate results follow them.
const (
	inputID = iota + 1
	filterID
	outputID
	sideID
	biasID
)

// maxAlignment is the most that XLA and PyTorch declare.
const maxAlignment = 32

// A Graph is a problem as cuDNN sees it.
type Graph struct {
	handle  *Handle
	problem Problem
	arena   arena
	graph   descriptor
	ids     []int // of the tensors that are in memory
}

// NewGraph describes p to cuDNN.
//
// What an engine's index means depends on the graph's form. A fused graph has the form that XLA gives it, so the
// choices in XLA's dumps carry over: convolution, scaled sum with the side input, bias, activation.
func (h *Handle) NewGraph(p Problem) (*Graph, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	g := &Graph{handle: h, problem: p}
	operations := g.operations()
	g.graph = g.arena.build(graphKind, graphOperations.is(operations...), graphHandle.is(h.handle))
	if g.arena.err != nil {
		return nil, g.arena.finish()
	}
	return g, nil
}

// Destroy releases the graph.
func (g *Graph) Destroy() error { return g.arena.destroy() }

func (g *Graph) operations() []descriptor {
	p := &g.problem
	channelsLast := p.settleLayout()
	input, filter, output := g.stored(inputID, p.Input), g.stored(filterID, p.Filter), g.stored(outputID, p.Output)
	if !p.fused() {
		return []descriptor{g.convolution(input, filter, output, p.Scale)}
	}

	type step struct {
		function, operand descriptor
		scale, weight     float64 // of the result so far and of the operand
	}
	var steps []step
	// The precompiled engines know only None and Relu, and want the sum even with nothing to add. The engines that are
	// compiled on demand know the rest, and want it left out.
	if p.Activation <= Relu && p.Bias || p.Scale != 1 || p.SideScale != 0 {
		steps = append(steps, step{g.function(modeAdd), g.stored(sideID, p.Output), p.Scale, p.SideScale})
	}
	if p.Bias {
		dims := slices.Repeat([]int{1}, len(p.Output.Dims))
		dims[1] = p.Output.Dims[1]
		steps = append(steps, step{g.function(modeAdd), g.stored(biasID, dense(dims, channelsLast)), 1, 1})
	}
	if p.Activation != None {
		steps = append(steps, step{g.activation(), 0, 1, 1})
	}

	result := g.tensor(biasID+1, p.Output, g.sumType(), true)
	operations := []descriptor{g.convolution(input, filter, result, 1)}
	for i, s := range steps {
		next := output
		if i < len(steps)-1 {
			next = g.tensor(biasID+2+i, p.Output, g.sumType(), true)
		}
		settings := []setting{
			pointwiseFunction.is(s.function), pointwiseX.is(result), pointwiseY.is(next),
			g.scalar(pointwiseScaleX, s.scale), g.scalar(pointwiseScaleB, s.weight),
		}
		if s.operand != 0 {
			settings = append(settings, pointwiseB.is(s.operand))
		}
		operations = append(operations, g.arena.build(pointwiseOpKind, settings...))
		result = next
	}
	return operations
}

func (g *Graph) sumType() int32 {
	if g.problem.DType == tensor.Float64 {
		return dataTypes[tensor.Float64]
	}
	return dataTypes[tensor.Float32]
}

// scalar sets a scale, which has the type of the sums.
func (g *Graph) scalar(a attribute[float64], value float64) setting {
	if g.problem.DType == tensor.Float64 {
		return a.is(value)
	}
	return attribute[float32]{a.symbol, typeFloat}.is(float32(value))
}

func (g *Graph) stored(id int, s Shape) descriptor {
	g.ids = append(g.ids, id)
	return g.tensor(id, s, dataTypes[g.problem.DType], false)
}

func (g *Graph) tensor(id int, s Shape, dataType int32, virtual bool) descriptor {
	return g.arena.build(tensorKind,
		tensorType.is(dataType), tensorDims.is(s.Dims...), tensorStrides.is(s.Strides...), tensorID.is(id),
		tensorAlignment.is(min(g.problem.Alignment, maxAlignment)), tensorVirtual.is(virtual))
}

func (g *Graph) convolution(input, filter, output descriptor, scale float64) descriptor {
	p := &g.problem
	window := g.arena.build(convolutionKind,
		convolutionType.is(g.sumType()), convolutionMode.is(crossCorrelation), convolutionRank.is(len(p.Strides)),
		convolutionPadBefore.is(p.PadBefore...), convolutionPadAfter.is(p.PadAfter...),
		convolutionDilations.is(p.Dilations...), convolutionStrides.is(p.Strides...))
	c := convolutions[p.Kind]
	return g.arena.build(c.kind,
		c.input.is(input), c.filter.is(filter), c.output.is(output), c.window.is(window),
		g.scalar(c.alpha, scale), g.scalar(c.beta, 0))
}

func (g *Graph) function(mode int32, more ...setting) descriptor {
	return g.arena.build(pointwiseKind, append([]setting{pointwiseMode.is(mode), pointwiseType.is(g.sumType())}, more...)...)
}

func (g *Graph) activation() descriptor {
	p := &g.problem
	clip, slope := math.MaxFloat32, 0.0 // the largest number stands for no limit
	if p.DType == tensor.Float64 {
		clip = math.MaxFloat64
	}
	switch p.Activation {
	case Sigmoid:
		return g.function(modeSigmoid)
	case Tanh:
		return g.function(modeTanh)
	case Elu:
		return g.function(modeElu, eluAlpha.is(1))
	case ClippedRelu:
		clip = min(clip, p.Clip)
	case LeakyRelu:
		slope = p.Slope
	}
	return g.function(modeRelu, pointwiseNaN.is(propagateNaN), reluLower.is(0), reluUpper.is(clip), reluSlope.is(slope))
}
