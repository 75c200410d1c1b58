package dense

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/conv"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

var convNames = [...]struct{ op, a, b string }{
	ConvForward:        {"dense.Conv", "x", "w"},
	ConvInputGradient:  {"dense.ConvBackwardInput", "dy", "w"},
	ConvFilterGradient: {"dense.ConvBackwardFilter", "x", "dy"},
}

// A convShape is a tensor's dimensions with the channels last.
type convShape [conv.MaxRank + 2]int

// A convCheck is the arguments of a convolution on their way to a Problem.
type convCheck struct {
	*call.Call
	*conv.Problem
	params *ConvParams
	rank   int // spatial
}

// describeConv fills a zero problem from a call's arguments, and returns dst, which it allocates if that is nil. It touches no data.
func describeConv(c *call.Call, problem *conv.Problem, kind ConvKind, dst, a, b *tensor.Tensor, params *ConvParams) *tensor.Tensor {
	if call.Require(c, kind <= ConvFilterGradient, "kind", "a known kind", kind); c.Failed() {
		return nil
	}
	problem.Kind, problem.AllowTF32, problem.Plan = kind, params.AllowTF32, params.Plan
	k := convCheck{Call: c, Problem: problem, params: params}
	dtype := k.operands(dst, a, b)
	if c.Failed() {
		return nil
	}
	k.rank = a.Rank() - 2
	if k.geometry(); c.Failed() {
		return nil
	}
	images, filter := params.Layout, params.FilterLayout
	switch kind {
	case ConvForward:
		k.X, k.W = images.view(a), filter.view(b)
		dst = k.output(dst, dtype, images, k.forward(shapeOf(k.X), shapeOf(k.W), "w"))
		k.Y = images.view(dst)
	case ConvInputGradient:
		k.Y, k.W = images.view(a), filter.view(b)
		x := k.sized(dst, images, k.Y.Shape()[0], k.W.Shape()[k.rank+1]*k.Groups)
		k.requireGradient(a, k.forward(x, shapeOf(k.W), "w"))
		dst = k.output(dst, dtype, images, x)
		k.X = images.view(dst)
	default:
		k.X, k.Y = images.view(a), images.view(b)
		w := k.sized(dst, filter, k.Y.Shape()[k.rank+1], k.X.Shape()[k.rank+1]/k.Groups)
		k.requireGradient(b, k.forward(shapeOf(k.X), w, "dst"))
		dst = k.output(dst, dtype, filter, w)
		k.W = filter.view(dst)
	}
	if !c.Failed() {
		k.epilogue(dst)
		k.choice()
	}
	return dst
}

// operands returns the dtype of the result.
func (k *convCheck) operands(dst, a, b *tensor.Tensor) tensor.DType {
	names := &convNames[k.Kind]
	k.Input(names.a, a, operandTypes...)
	k.Input(names.b, b, operandTypes...)
	if k.Failed() {
		return tensor.Invalid
	}
	call.Require(k.Call, a.Rank() == 4 || a.Rank() == 5, names.a, "rank 4 or 5", a)
	if b.Rank() != a.Rank() {
		k.Reject(names.b, fmt.Sprint("rank ", a.Rank(), ", as in ", names.a), b)
	}
	if dst != nil && dst.Rank() != a.Rank() {
		k.Reject("dst", fmt.Sprint("rank ", a.Rank(), ", as in ", names.a), dst)
	}
	formats := k.params.Quantization
	dtype := formats.check(k.Call, dst, a, b, names.b)
	k.Formats[0], k.Formats[1] = formats.A, formats.B
	return dtype
}

func (k *convCheck) geometry() {
	p := k.params
	call.Require(k.Call, p.Layout <= TapsFirst, "Layout", "a known layout", p.Layout)
	call.Require(k.Call, p.FilterLayout <= TapsFirst, "FilterLayout", "a known layout", p.FilterLayout)
	call.Require(k.Call, p.Groups >= 0, "Groups", "1 or more", p.Groups)
	k.Groups = max(1, p.Groups)
	pad := k.list("Pad", p.Pad, 2*k.rank, 0)
	stride, dilation := k.list("Stride", p.Stride, k.rank, 1), k.list("Dilation", p.Dilation, k.rank, 1)
	for i := range k.rank {
		k.Before[i], k.After[i], k.Stride[i], k.Dilation[i] = pad[2*i], pad[2*i+1], stride[i], dilation[i]
	}
}

// maxConvParam is small enough for its product with any dimension to be an int.
const maxConvParam = 1 << 19

// list returns n values, which default to the least that is allowed.
func (k *convCheck) list(arg string, values []int, n, least int) (all [2 * conv.MaxRank]int) {
	if (len(values) != 0 && len(values) != n) || slices.ContainsFunc(values, func(v int) bool { return v < least || v > maxConvParam }) {
		k.Reject(arg, fmt.Sprint(n, " values from ", least, " to 2^19"), slices.Clone(values))
	}
	for i := copy(all[:], values); i < n; i++ {
		all[i] = least
	}
	return all
}

// forward returns the shape of y. filter names the argument that has w's shape.
func (k *convCheck) forward(x, w convShape, filter string) (y convShape) {
	last := k.rank + 1
	if w[0]%k.Groups != 0 {
		k.Reject("Groups", fmt.Sprint("a divisor of the ", w[0], " output channels"), k.Groups)
	}
	if x[last]%k.Groups != 0 {
		k.Reject("Groups", fmt.Sprint("a divisor of the ", x[last], " input channels"), k.Groups)
	}
	if w[last] != x[last]/k.Groups {
		k.Reject(filter, fmt.Sprintf("%d input channels, for %d in %d groups", x[last]/k.Groups, x[last], k.Groups), w[last])
	}
	y[0], y[last] = x[0], w[0]
	for i := 0; i < k.rank && !k.Failed(); i++ {
		padded, taps := x[i+1]+k.Before[i]+k.After[i], w[i+1]
		if most := (padded + k.Dilation[i] - 1) / k.Dilation[i]; taps < 1 || taps > most {
			k.Reject(filter, fmt.Sprintf("1 to %d taps along spatial dimension %d, to fit the padded input", most, i), taps)
		}
		y[i+1] = (padded-k.Dilation[i]*(taps-1)-1)/k.Stride[i] + 1
	}
	return y
}

// sized returns the shape of a gradient, given its first and last dimensions.
func (k *convCheck) sized(dst *tensor.Tensor, layout ConvLayout, first, last int) (shape convShape) {
	size := k.params.Size
	if size == nil && dst != nil {
		size = layout.view(dst).Shape()[1 : k.rank+1]
	}
	if len(size) != k.rank || slices.ContainsFunc(size, func(n int) bool { return n < 0 || n > tensor.MaxBytes }) {
		k.Reject("Size", fmt.Sprint("the result's ", k.rank, " spatial dimensions"), slices.Clone(size))
	}
	copy(shape[1:], size)
	shape[0], shape[k.rank+1] = first, last
	return shape
}

func (k *convCheck) requireGradient(dy *tensor.Tensor, y convShape) {
	y = k.params.Layout.arrange(y, k.rank+2)
	k.Shape("dy", dy, y[:k.rank+2]...)
}

func (k *convCheck) output(dst *tensor.Tensor, dtype tensor.DType, layout ConvLayout, shape convShape) *tensor.Tensor {
	shape = layout.arrange(shape, k.rank+2)
	return k.Output("dst", dst, dtype, shape[:k.rank+2]...)
}

func (k *convCheck) epilogue(dst *tensor.Tensor) {
	p, dtype := k.params, dst.DType()
	k.Scale, k.SideScale = call.Scalar(call.Or(p.Scale, 1), dtype), call.Scalar(p.SideScale, dtype)
	k.Bias, k.Problem.Activation = p.Bias, p.Activation
	if k.Kind != ConvForward {
		call.Require(k.Call, p.Bias == nil, "Bias", "none for a gradient", p.Bias)
		call.Require(k.Call, p.SideScale == 0, "SideScale", "0 for a gradient", p.SideScale)
		call.Require(k.Call, p.Activation == ConvNone, "Activation", "none for a gradient", p.Activation)
	}
	if channels := k.W.Shape()[0]; p.Bias != nil {
		if k.Input("Bias", p.Bias, dtype); p.Bias.Len() != channels {
			k.Reject("Bias", fmt.Sprint(channels, " elements, one for each output channel"), p.Bias)
		}
	}
	if k.SideScale != 0 {
		k.Like("Side", p.Side, dst)
		if k.Shape("Side", p.Side, dst.Shape()...); !k.Failed() {
			k.Side = p.Layout.view(p.Side)
		}
	}
	call.Require(k.Call, p.Activation <= ConvLeakyRelu, "Activation", "a known activation", p.Activation)
	if p.Activation == ConvReluX || p.Activation == ConvBandPass || p.Activation == ConvLeakyRelu {
		k.Coef = call.Scalar(call.Or(p.ActivationX, 0), dtype)
		call.Require(k.Call, p.ActivationX != nil, "ActivationX", "a value for this activation", "none")
		call.Require(k.Call, !math.IsNaN(k.Coef), "ActivationX", "a number", k.Coef)
		call.Require(k.Call, k.Coef >= 0 || p.Activation == ConvLeakyRelu, "ActivationX", "a bound of 0 or more", k.Coef)
	}
}

func (k *convCheck) choice() {
	config := k.params.Config
	if config == nil {
		return
	}
	if err := config.Validate(); err != nil {
		k.Reject("Config", "a valid config", err)
	}
	if config.Algorithm != AnyAlgorithm {
		k.Choice = &conv.Choice{Algorithm: config.Algorithm, Knobs: config.Knobs, TensorOps: config.TensorOps}
	}
}

func shapeOf(t *tensor.Tensor) (shape convShape) {
	copy(shape[:], t.Shape())
	return shape
}

// axes returns where a tensor in layout l has each of its dimensions in the order of ChannelsLast.
func (l ConvLayout) axes(rank int) (axes convShape) {
	first, spatial, last := 0, 1, rank-1
	switch l {
	case ChannelsFirst:
		spatial, last = 2, 1
	case TapsFirst:
		first, spatial, last = rank-1, 0, rank-2
	}
	for i := range rank - 2 {
		axes[i+1] = spatial + i
	}
	axes[0], axes[rank-1] = first, last
	return axes
}

// view returns t, which is in layout l or nil, with its channels last.
func (l ConvLayout) view(t *tensor.Tensor) *tensor.Tensor {
	if t == nil || l == ChannelsLast {
		return t
	}
	axes := l.axes(t.Rank())
	return tensor.Must(t.Permute(axes[:t.Rank()]...))
}

// arrange puts a shape in layout l.
func (l ConvLayout) arrange(shape convShape, rank int) (arranged convShape) {
	axes := l.axes(rank)
	for i, axis := range axes[:rank] {
		arranged[axis] = shape[i]
	}
	return arranged
}
