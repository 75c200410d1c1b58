// Package xla finds the convolutions in what XLA writes: HLO text, and files of autotune results.
package xla

import (
	"errors"
	"fmt"
	"time"

	"github.com/opkiln/opkiln/ops/dense"
)

// A Kind says which of a convolution's three tensors an instruction computes, and how XLA spells it.
type Kind string

// The kinds. All but Plain are targets of custom calls.
const (
	Plain          Kind = "convolution"
	Forward        Kind = "__cudnn$convForward"
	Fused          Kind = "__cudnn$convBiasActivationForward"
	BackwardInput  Kind = "__cudnn$convBackwardInput"
	BackwardFilter Kind = "__cudnn$convBackwardFilter"
)

// A Conv is one convolution instruction. The window and the labels of a backward kind
// are those of the forward convolution that it differentiates.
type Conv struct {
	Place int   // the line of a dump, or the entry of a results file, from 1
	Err   error // why it could not be read; the fields below are then incomplete

	Kind     Kind
	Operands []Shape
	Result   Shape // without the workspace
	Window   []WindowAxis
	// Labels name the axes of the input, the filter and the output, as in b01f, 01io and b01f.
	Labels                     [3]string
	FeatureGroups, BatchGroups int
	HighestPrecision           bool // float32 may not be rounded to TF32

	ResultScale, SideInputScale, LeakyReLUAlpha float64
	Activation                                  string // as XLA's proto names it, in lower case: krelu

	Config *dense.ConvConfig // the engine that XLA chose, or nil
	Note   string            // what else XLA recorded: a failure, or a choice that is no engine

	// Only a results file has these.
	Device  string
	RunTime time.Duration
}

// A Shape is the type of an HLO array.
type Shape struct {
	Element string // as in f32
	Dims    []int
	Layout  []int // the axes, from the fastest-varying to the slowest
}

// A WindowAxis is the window along one spatial axis.
type WindowAxis struct {
	Size, Stride                  int
	PadLow, PadHigh               int
	InputDilation, FilterDilation int // lhs_dilate and rhs_dilate
}

func legacyNote(algorithm any) string {
	return fmt.Sprintf("XLA chose legacy algorithm %v, which is not an engine", algorithm)
}

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errors.ErrUnsupported, fmt.Sprintf(format, args...))
}
