package claims

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/opinfo/internal/device"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/draft"
)

// A mapping says which of our operators computes what a registry's does.
type mapping struct {
	op string
	// inputs counts the entry's inputs that are tensors of the case. The next parameters are
	// in the case's parameters, as a reduction's axes are. Any others must be optional, and are left out.
	inputs, parameters int
	// draw takes the place of the catalog's generator, which draws modes and factors that the entry lacks.
	draw func(g *draft.Case, r request)
	// simplest names the choices of the catalog's generator that must be 0, for the same reason.
	simplest []string
}

// A request has a dtype and a format for each input of a mapping, and for the output.
type request struct {
	dtypes  []tensor.DType
	formats []string
}

var mappings = spread(map[string]mapping{
	"Abs":                 elementwise("abs", nil, anything),
	"Identity TensorMove": elementwise("copy", nil, anything),
	"Sqrt":                elementwise("sqrt", nil, positive),
	"SqrtGrad":            elementwise("sqrt_backward", nil, positive, anything),
	"Lgamma":              elementwise("lgamma", nil, positive),
	"Log": elementwise("log", func(n *schema.Node) {
		n.LogParam = &schema.LogParam{LogBase: schema.MluOpLogBase_MLUOP_LOG_E.Enum()}
	}, positive),
	"Div RealDiv": elementwise("div", nil, anything, divisor),
	"Add AddV2":   arithmetic(schema.OpTensorDesc_OP_TENSOR_ADD),
	"Sub":         arithmetic(schema.OpTensorDesc_OP_TENSOR_SUB),
	"Mul":         arithmetic(schema.OpTensorDesc_OP_TENSOR_MUL),
	"AddN":        {op: "add_n", inputs: 1, draw: drawAddN},

	"Relu":             activation(schema.ActivationMode_ACTIVATION_RELU),
	"Relu6":            activation(schema.ActivationMode_ACTIVATION_RELU6),
	"Sigmoid":          activation(schema.ActivationMode_ACTIVATION_SIGMOID),
	"LogSigmoid":       activation(schema.ActivationMode_ACTIVATION_LOGSIGMOID),
	"HSigmoid":         activation(schema.ActivationMode_ACTIVATION_HARDSIGMOID),
	"HSwish HardSwish": activation(schema.ActivationMode_ACTIVATION_HARDSWISH),
	"Tanh":             activation(schema.ActivationMode_ACTIVATION_TANH),
	"Gelu":             activation(schema.ActivationMode_ACTIVATION_GELU),
	"Elu":              activation(schema.ActivationMode_ACTIVATION_ELU),
	"Selu":             activation(schema.ActivationMode_ACTIVATION_SELU),
	"Silu":             activation(schema.ActivationMode_ACTIVATION_SILU),

	"ReduceSum ReduceSumD":   reduction(schema.ReduceTensorOp_REDUCE_TENSOR_ADD, summand),
	"ReduceMean ReduceMeanD": reduction(schema.ReduceTensorOp_REDUCE_TENSOR_AVG, summand),
	"ReduceMax ReduceMaxD":   reduction(schema.ReduceTensorOp_REDUCE_TENSOR_MAX, anything),
	"ReduceMin ReduceMinD":   reduction(schema.ReduceTensorOp_REDUCE_TENSOR_MIN, anything),

	"MatMul MatMulV2":           {op: "matmul", inputs: 2, draw: drawMatMul},
	"BatchMatMul BatchMatMulV2": {op: "batch_matmul_bcast", inputs: 2, draw: drawBatchMatMul},
	"Conv2D": {op: "convolution_forward", inputs: 2, simplest: []string{
		"style", "spatial rank", "G", "onchip_dtype", "has result_scale", "fused", "has bias",
	}},
	"Transpose TransposeD":     {op: "transpose", inputs: 1, parameters: 1},
	"Concat ConcatD ConcatV2D": {op: "concat", inputs: 1},
	"GatherNd":                 {op: "gather_nd", inputs: 2, simplest: []string{"negative indices", "a vector of indices"}},
})

func spread(groups map[string]mapping) map[string]mapping {
	each := map[string]mapping{}
	for names, m := range groups {
		for name := range strings.FieldsSeq(names) {
			each[name] = m
		}
	}
	return each
}

// Mapped lists the names in registries, besides those of the catalog, for which there are cases.
func Mapped() []string { return slices.Sorted(maps.Keys(mappings)) }

// mappingOf takes a name of the catalog as it is, and any other in any letter case.
func mappingOf(name string) (mapping, bool) {
	if op := catalog.Find(name); op != nil {
		return mapping{op: name, inputs: len(op.Inputs)}, true
	}
	for known, m := range mappings {
		if strings.EqualFold(name, known) {
			return m, true
		}
	}
	return mapping{}, false
}

func anything(dtype tensor.DType) draft.Values { return draft.Any(dtype) }
func positive(tensor.DType) draft.Values       { return draft.Magnitudes(-3, 5) }
func divisor(tensor.DType) draft.Values        { return draft.Magnitudes(-3, 3).Signed() }

func summand(dtype tensor.DType) draft.Values {
	if dtype.IsFloat() {
		return draft.Uniform(-0.5, 1)
	}
	return draft.Integers(0, 3)
}

// ragged chooses a size that ends in the middle of its second or third block of 16.
func ragged(g *draft.Case, name string) int {
	return 16*g.Int(name+" blocks", 1, 2) + g.Int(name, 1, 15)
}

// shape chooses one that suits all the formats, and leaves their blocks partly empty.
func (r request) shape(g *draft.Case) []int {
	rank := 0
	for _, format := range r.formats {
		rank = max(rank, len(device.Axes(format)), map[string]int{"NCHW": 4, "NCDHW": 5}[format])
	}
	if rank == 0 {
		return []int{g.Int("batch", 2, 3), ragged(g, "rows"), ragged(g, "columns")}
	}
	shape := []int{16 + g.Int("N", 1, 3), ragged(g, "C")}
	for len(shape) < rank {
		shape = append(shape, g.Int("extent", 2, 4))
	}
	return shape
}

func (r request) output() (tensor.DType, string) {
	return r.dtypes[len(r.dtypes)-1], r.formats[len(r.formats)-1]
}

func elementwise(op string, parameters func(*schema.Node), values ...func(tensor.DType) draft.Values) mapping {
	return mapping{op: op, inputs: len(values), draw: func(g *draft.Case, r request) {
		if parameters != nil {
			parameters(g.Node)
		}
		shape := r.shape(g)
		dtype, format := r.output()
		for i, draw := range values {
			own := shape
			if op != "sqrt_backward" && device.IsPlain(r.formats[i]) && opinfo.IsSpecial(format) && r.formats[len(values)-1-i] == format {
				own = []int{1} // only a scalar broadcasts over blocks
			}
			g.Input(catalog.Find(op).Inputs[i].Name, r.dtypes[i], own, draw(r.dtypes[i]))
		}
		g.Output(catalog.Find(op).Outputs[0].Name, dtype, shape).ExactIf(op == "abs" && !r.dtypes[0].IsComplex())
	}}
}

func arithmetic(op schema.OpTensorDesc) mapping {
	return elementwise("op_tensor", func(n *schema.Node) { n.OpTensorParam = &schema.OpTensorParam{Op: &op} }, anything, anything)
}

func activation(mode schema.ActivationMode) mapping {
	return elementwise("activation", func(n *schema.Node) {
		p := &schema.ActivationParam{Mode: &mode}
		if mode == schema.ActivationMode_ACTIVATION_GELU {
			p.Approximate = new(true) // MindSpore and CANN use the tanh form
		}
		proto.SetExtension(n, schema.E_ActivationParam, p)
	}, func(tensor.DType) draft.Values { return draft.Uniform(-8, 8) })
}

func drawAddN(g *draft.Case, r request) {
	shape, terms := r.shape(g), g.Int("num", 2, 4)
	g.Node.AddnParam = &schema.AddNParam{Num: new(int32(terms))}
	for i := range terms {
		g.Input(fmt.Sprint("x", i), r.dtypes[0], shape, draft.Any(r.dtypes[0]))
	}
	g.Output("y", r.dtypes[1], shape)
}

// reduction folds an axis that no format cuts into blocks, and keeps it.
func reduction(mode schema.ReduceTensorOp, values func(tensor.DType) draft.Values) mapping {
	return mapping{op: "reduce", inputs: 1, parameters: 1, draw: func(g *draft.Case, r request) {
		shape, axis := r.shape(g), 0
		if len(shape) > 3 {
			axis = 2
		}
		g.Node.ReduceParam = &schema.ReduceParam{Mode: &mode, Axis: new(int32(axis)), KeepDims: new(true)}
		g.Input("x", r.dtypes[0], shape, values(r.dtypes[0]))
		shape[axis] = 1
		g.Output("y", r.dtypes[1], shape)
	}}
}

func drawMatMul(g *draft.Case, r request) {
	g.Node.MatmulParam = &schema.MatMulParam{}
	drawProduct(g, r, nil)
}

func drawBatchMatMul(g *draft.Case, r request) {
	g.Node.BatchMatmulBcastParam = &schema.BatchMatMulBCastParam{IsTransb: new(false), Alpha: new(float32(1)), Beta: new(float32(0))}
	drawProduct(g, r, []int{g.Int("batch", 2, 3)})
}

func drawProduct(g *draft.Case, r request, batch []int) {
	m, n, k := ragged(g, "M"), ragged(g, "N"), ragged(g, "K")
	g.Input("a", r.dtypes[0], slices.Concat(batch, []int{m, k}), summand(r.dtypes[0]))
	g.Input("b", r.dtypes[1], slices.Concat(batch, []int{k, n}), summand(r.dtypes[1]))
	g.Output("d", r.dtypes[2], slices.Concat(batch, []int{m, n}))
}
