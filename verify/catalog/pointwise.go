package catalog

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

var pointwiseOps = []*Op{{
	Name:    "abs",
	Summary: "Absolute value, or complex modulus",
	Contract: `y = |x|. The modulus of a complex number has the dtype of its parts, and no step
of it overflows. The least int32 stays as it is.`,
	Inputs: anyX, Outputs: yLikeX,
	Generate: generateAbs,
	DTypes:   floats(tensor.Int32, tensor.Complex32, tensor.Complex64, tensor.Complex128),
	FLOPs:    perOutput(1),
	Bind:     unary(pointwise.Abs),
}, {
	Name:    "activation",
	Summary: "One of 21 activation functions",
	Contract: `y = f(x), with f chosen by mode. An absent coefficient takes the default shown.
s(x) is 1/(1 + e^-x). NaN gives NaN in every mode.

  IDENTITY      x
  RELU          max(x, 0)
  RELU6         min(max(x, 0), 6)
  CLIPPED_RELU  min(max(x, 0), coef); 6
  LEAKYRELU     x if x > 0, else coef*x; 0.01
  TF_LEAKYRELU  max(x, coef*x); 0.2
  CAFFE_RELU6   min(x, 6) if x > 0, else coef*x; 0
  SIGMOID       s(x)
  LOGSIGMOID    ln s(x)
  HARDSIGMOID   min(max(gamma*x + scale, 0), 1); 1/6 and 0.5
  TANH          tanh x
  SILU, SWISH   x*s(x)
  HARDSWISH     x*min(max(x + 3, 0), 6)/6
  GELU          x*(1 + erf(x/sqrt 2))/2, or its tanh form if approximate
  ELU           x if x > 0, else coef*(e^x - 1); 1
  SELU          scale*(x if x > 0, else gamma*(e^x - 1)); 1.0507 and 1.6733
  ELU_V2        scale*(x if x > 0, else gamma*(e^(coef*x) - 1)); all 1
  HARDSHRINK    0 if |x| <= coef, else x; 0.5
  SOFTSHRINK    sign(x)*max(|x| - coef, 0); 0.5
  GLU           a*s(b), where a and b are the halves of x along dim

This operator extends the format: MLU-OPS has no activation of its own.`,
	Inputs: anyX, Outputs: []Operand{required("y", "as x; GLU halves dim")},
	Generate: generateActivation,
	DTypes:   floats(),
	Params:   "[opkiln.activation_param]",
	Fields:   map[string]string{"Axis": "dim"},
	FLOPs:    perOutput(1),
	Bind: func(c *Call) (Kernel, error) {
		p, _ := proto.GetExtension(c.Node, schema.E_ActivationParam).(*schema.ActivationParam)
		if p == nil {
			return nil, errors.New("[opkiln.activation_param] is missing, so there is no mode")
		}
		return unaryWith(c, pointwise.Activate, ops.Activation{
			Mode: activationMode(p.GetMode()), Coef: widened(p.Coef), Gamma: widened(p.Gamma), Scale: widened(p.Scale),
			Approximate: p.GetApproximate(), Axis: new(int(p.GetDim())),
		}), nil
	},
}, {
	Name:     "add_n",
	Summary:  "Sum of any number of tensors",
	Contract: `y is the sum of the num inputs. Floats are rounded to y once; integers wrap.`,
	Inputs:   []Operand{repeated("x", "broadcasts to y")},
	Outputs:  []Operand{required("y", "any")},
	Generate: generateAddN,
	DTypes:   floats(tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64, tensor.Uint8),
	Params:   "addn_param",
	FLOPs:    func(c *Call) int { return (len(c.In) - 1) * c.Out[0].Len() },
	Bind: func(c *Call) (Kernel, error) {
		if p := c.Node.AddnParam; p != nil && int(p.GetNum()) != len(c.In) {
			return nil, fmt.Errorf("num is %d, but there are %d inputs", p.GetNum(), len(c.In))
		}
		return func(cx *compute.Context) error { return errOf(pointwise.AddN(cx, c.Out[0], c.In...)) }, nil
	},
}, {
	Name:     "div",
	Summary:  "Quotient, with broadcasting",
	Contract: `z = x / y, as IEEE 754 defines it.`,
	Inputs:   []Operand{required("x", "broadcasts to z"), required("y", "broadcasts to z")},
	Outputs:  []Operand{required("z", "any")},
	DTypes:   floats(),
	Params:   "div_param",
	FLOPs:    perOutput(1),
	Bind:     binary(pointwise.Div),
	Generate: generateDiv,
}, {
	Name:    "fill",
	Summary: "One value in every element",
	Contract: `Every element of y becomes the second input if there is one, and otherwise the
parameter value: rounded for floats, truncated for integers, "not 0" for bool.
With version 3 and a value of 0, the low bits of value_hex are the element.
Complex dtypes take only the second input or value_hex.`,
	Inputs:   []Operand{required("x", "as y; never read"), optional("value", "[1]")},
	Outputs:  []Operand{required("y", "any; strides may overlap")},
	Generate: generateFill,
	DTypes:   numericTypes,
	Params:   "fill_param",
	Exact:    true,
	Traits:   func(*schema.Node) Traits { return Traits{Unread: []int{0}} },
	FLOPs:    perOutput(0),
	Bind: func(c *Call) (_ Kernel, err error) {
		p, y, element := c.Node.GetFillParam(), c.Out[0], at(c.In, 1)
		if p.GetVersion() == 3 && p.GetValue() == 0 && element == nil {
			element, err = fromHex(p.GetValueHex(), y.DType())
		}
		if element != nil {
			return func(cx *compute.Context) error { return errOf(pointwise.FillWith(cx, y, element)) }, nil
		}
		value := float64(p.GetValue())
		return func(cx *compute.Context) error { return errOf(pointwise.Fill(cx, y, value)) }, err
	},
}, {
	Name:    "lgamma",
	Summary: "Logarithm of the gamma function",
	Contract: `y = ln |Gamma(x)|: +Inf at 0, at the negative integers and at both infinities.
With inplace, y overwrites x.`,
	Inputs: anyX, Outputs: yLikeX,
	Generate: generateLgamma,
	DTypes:   floats(),
	Params:   "lgamma_param",
	Traits: func(n *schema.Node) (t Traits) {
		if n.GetLgammaParam().GetInplace() {
			t.InPlace = map[int]int{0: 0}
		}
		return t
	},
	FLOPs: perOutput(1),
	Bind:  unary(pointwise.Lgamma),
}, {
	Name:     "log",
	Summary:  "Logarithm to base e, 2 or 10",
	Contract: `y = log x, to log_base: -Inf at 0, and NaN below.`,
	Inputs:   anyX, Outputs: yLikeX,
	Generate: generateLog,
	DTypes:   floats(),
	Params:   "log_param",
	FLOPs:    perOutput(1),
	Bind: func(c *Call) (Kernel, error) {
		base, err := choose("log_base", c.Node.GetLogParam().GetLogBase(), pointwise.BaseE, pointwise.Base2, pointwise.Base10)
		return unaryWith(c, pointwise.Log, pointwise.LogParams{Base: base}), err
	},
}, {
	Name:    "logspace",
	Summary: "Powers with evenly spaced exponents",
	Contract: `y[i] = base^(start + i*(end - start)/(steps - 1)) for i < steps, as C's pow
defines it; one step gives base^start. int32 truncates. Later elements of y are
left alone.`,
	Inputs:   []Operand{optional("placeholder", "by custom null; never read")},
	Outputs:  []Operand{required("y", "[steps], or longer")},
	Generate: generateLogspace,
	DTypes:   floats(tensor.Int32),
	Params:   "logspace_param",
	Traits: func(n *schema.Node) Traits {
		return Traits{Unread: []int{0}, Rows: map[int]int{0: int(n.GetLogspaceParam().GetSteps())}}
	},
	FLOPs: perOutput(1),
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetLogspaceParam()
		params := pointwise.LogspaceParams{
			Start: float64(p.GetStart()), End: float64(p.GetEnd()), Base: float64(p.GetBase()), Steps: int(p.GetSteps()),
		}
		return func(cx *compute.Context) error { return errOf(pointwise.Logspace(cx, c.Out[0], params)) }, nil
	},
}, {
	Name:    "op_tensor",
	Summary: "Scaled sum, difference or product",
	Contract: `y = op(alpha1*a, alpha2*b) + beta*c. y overwrites c. Without c, or with beta 0,
the last term is dropped. For int32 the factors are truncated and results wrap.
With input_same_addr, b is a's storage, and its own data is ignored.`,
	Inputs:   []Operand{required("a", "broadcasts to y"), required("b", "broadcasts to y"), optional("c", "as y")},
	Outputs:  []Operand{required("y", "any")},
	Generate: generateOpTensor,
	DTypes:   floats(tensor.Int32),
	Params:   "op_tensor_param",
	Traits: func(n *schema.Node) Traits {
		t := Traits{InPlace: map[int]int{0: 2}}
		if n.GetOpTensorParam().GetInputSameAddr() {
			t.Shared = map[int]int{1: 0}
		}
		return t
	},
	FLOPs: func(c *Call) int { return (2*len(c.In) - 1) * c.Out[0].Len() },
	Bind: func(c *Call) (Kernel, error) {
		p, addend := c.Node.GetOpTensorParam(), at(c.In, 2)
		op := pointwise.Op(p.GetOp() - schema.OpTensorDesc_OP_TENSOR_ADD) // both go add, subtract, multiply
		params := pointwise.OpTensorParams{
			Op: op, Alpha1: new(float64(p.GetAlpha1())), Alpha2: new(float64(p.GetAlpha2())), Beta: new(float64(p.GetBeta())),
		}
		return func(cx *compute.Context) error {
			return errOf(pointwise.OpTensor(cx, c.Out[0], c.In[0], c.In[1], addend, params))
		}, nil
	},
}, {
	Name:     "sqrt",
	Summary:  "Square root",
	Contract: `y = sqrt x: NaN below -0. int32 gives float32.`,
	Inputs:   anyX, Outputs: yLikeX,
	Generate: generateSqrt,
	DTypes:   floats(tensor.Int32),
	Params:   "sqrt_param",
	FLOPs:    perOutput(1),
	Bind:     unary(pointwise.Sqrt),
}, {
	Name:     "sqrt_backward",
	Summary:  "Gradient of the square root",
	Contract: `diff_x = diff_y / (2*y), where y is the result of the forward operator.`,
	Inputs:   []Operand{required("y", "any"), required("diff_y", "as y")},
	Outputs:  []Operand{required("diff_x", "as y")},
	Generate: generateSqrtBackward,
	DTypes:   floats(),
	FLOPs:    perOutput(2),
	Bind:     binary(pointwise.SqrtBackward),
}, {
	Name:    "transform",
	Summary: "Scale and shift",
	Contract: `y = alpha*x + beta. Only complex dtypes use alpha_imag and beta_imag, which also
default to 1. For int32 both are truncated and results wrap.`,
	Inputs: anyX, Outputs: yLikeX,
	Generate: generateTransform,
	DTypes:   floats(tensor.Int32, tensor.Complex64, tensor.Complex128),
	Params:   "transform_param",
	FLOPs:    perOutput(2),
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetTransformParam()
		return unaryWith(c, pointwise.Transform, pointwise.TransformParams{
			Alpha: complex128(complex(p.GetAlpha(), p.GetAlphaImag())), Beta: complex128(complex(p.GetBeta(), p.GetBetaImag())),
		}), nil
	},
}}

// activationMode finds the library's mode by name. For an unknown one it gives ModeCount, which the library rejects.
func activationMode(named schema.ActivationMode) (mode ops.Mode) {
	for mode < ops.ModeCount && "ACTIVATION_"+strings.ToUpper(mode.String()) != named.String() {
		mode++
	}
	return mode
}
