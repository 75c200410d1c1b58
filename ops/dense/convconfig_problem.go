package dense

import (
	"fmt"
	"strings"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/conv"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Lookup returns the choice for a call of that kind on this machine, for ConvParams.Config.
// It is nil if none is stored, which leaves the choice to the call. Look a layer up once, not before each call.
func (c ConvChoices) Lookup(cx *compute.Context, kind ConvKind, dst, a, b *tensor.Tensor, params ConvParams) (*ConvConfig, error) {
	problem, err := ConvProblem(kind, dst, a, b, params)
	if config, stored := c[ConvKey{ConvMachine(cx), problem}]; stored && err == nil {
		return &config, nil
	}
	return nil, err
}

// ConvProblem returns the Problem of a call's ConvKey. It holds what an algorithm's speed and fitness
// may depend on, and no data. Calls that differ only in how they label the same memory have the same one.
// The text is part of the stored format.
func ConvProblem(kind ConvKind, dst, a, b *tensor.Tensor, params ConvParams) (string, error) {
	c := call.Begin(nil, "dense.ConvProblem")
	defer c.Close()
	p := new(conv.Problem)
	describeConv(&c, p, kind, dst, a, b, &params)
	if c.Failed() {
		return "", c.Err()
	}
	rank := p.Rank()
	parts := []string{
		[...]string{"forward", "backward_input", "backward_filter"}[kind],
		"x=" + storage(p.X), "w=" + storage(p.W), "y=" + storage(p.Y),
		"before=" + joined(p.Before[:rank]), "after=" + joined(p.After[:rank]),
		"stride=" + joined(p.Stride[:rank]), "dilation=" + joined(p.Dilation[:rank]), fmt.Sprint("groups=", p.Groups),
	}
	with := func(present bool, part string) {
		if present {
			parts = append(parts, part)
		}
	}
	with(p.Scale != 1, "scaled")
	with(p.Bias != nil, "bias")
	if p.Side != nil {
		parts = append(parts, "z="+storage(p.Side))
	}
	with(p.Activation != ConvNone, fmt.Sprintf("activation=%d", p.Activation))
	with(p.Formats[0].Bits+p.Formats[1].Bits > 0, fmt.Sprintf("bits=%d,%d", p.Formats[0].Bits, p.Formats[1].Bits))
	with(p.AllowTF32 && a.DType() == tensor.Float32, "tf32")
	return strings.Join(parts, " "), nil
}

// storage gives a tensor's dtype and shape, and its strides unless they are row-major.
func storage(t *tensor.Tensor) string {
	text := fmt.Sprintf("%v[%s]", t.DType(), joined(t.Shape()))
	if t.IsContiguous() {
		return text
	}
	strides := make([]int, t.Rank())
	for i, n := range t.Shape() {
		if n > 1 {
			strides[i] = t.Strides()[i]
		}
	}
	return text + "/" + joined(strides)
}

func joined(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}
