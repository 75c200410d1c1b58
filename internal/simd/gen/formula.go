package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// operands loads what a formula asks for, at the place that a sweep has reached.
type operands struct {
	k      *vec.Kernel
	format vec.Type // in which they are stored
	load   func(input int) vec.Vec
	params vec.Int
}

func (o operands) a() vec.Vec      { return o.load(0) }
func (o operands) b() vec.Vec      { return o.load(1) }
func (o operands) c() vec.Vec      { return o.load(2) }
func (o operands) p(i int) vec.Vec { return o.k.Broadcast(o.params.At(i * o.k.Lane.Size())) }

// A formula is the vector version of the simd.Formula of the same name.
type formula struct {
	name  string
	body  func(operands) vec.Vec
	light bool // it costs no more than its loads, and needs little unrolling
}

func unary(f func(vec.Vec) vec.Vec) func(operands) vec.Vec {
	return func(o operands) vec.Vec { return f(o.a()) }
}

func logarithm(base float64) func(operands) vec.Vec {
	return func(o operands) vec.Vec {
		k, l := logParts(o.a().Frexp())
		if base != math.E {
			l = l.Mul(1 / math.Log(base))
		}
		l.AddProduct(k, math.Ln2/math.Log(base))
		return l
	}
}

func sumOfTwo(o operands) vec.Vec     { return o.a().MulAdd(o.p(0), o.b().Mul(o.p(1))) }
func productOfTwo(o operands) vec.Vec { return o.a().Mul(o.p(0)).Mul(o.b().Mul(o.p(1))) }

func elu(expm1 func(vec.Vec) vec.Vec) func(operands) vec.Vec {
	return func(o operands) vec.Vec {
		x := o.a()
		return x.Greater(0).Select(x.Mul(o.p(0)), expm1(x.Mul(o.p(2))).Mul(o.p(1)))
	}
}

// exactFormulas approximate nothing, and so serve both lane types.
var exactFormulas = []formula{
	{name: "Abs", light: true, body: unary(vec.Vec.Abs)},
	{name: "Sqrt", body: unary(squareRoot)},
	{name: "Affine", light: true, body: func(o operands) vec.Vec { return o.a().MulAdd(o.p(0), o.p(1)) }},
	{name: "Clamp", light: true, body: func(o operands) vec.Vec { return o.a().Clamp(o.p(0), o.p(1)) }},
	{name: "Div", light: true, body: func(o operands) vec.Vec { return dividing(o.format, o.b())(o.a()) }},
	{name: "Add", light: true, body: sumOfTwo},
	{name: "Mul", light: true, body: productOfTwo},
	{name: "AddPlus", light: true, body: func(o operands) vec.Vec { return o.c().MulAdd(o.p(2), sumOfTwo(o)) }},
	{name: "MulPlus", light: true, body: func(o operands) vec.Vec { return o.c().MulAdd(o.p(2), productOfTwo(o)) }},
	{name: "Leaky", body: func(o operands) vec.Vec {
		x := o.a()
		return x.Greater(0).Select(x.Min(o.p(1)), x.Mul(o.p(0)))
	}},
	{name: "MaxScaled", body: func(o operands) vec.Vec {
		x := o.a()
		scaled := x.Mul(o.p(0))
		return scaled.Greater(x).Select(scaled, x)
	}},
	{name: "HardSigmoid", body: func(o operands) vec.Vec { return o.a().MulAdd(o.p(0), o.p(1)).Clamp(0, 1) }},
	{name: "HardSwish", body: func(o operands) vec.Vec {
		x := o.a().Max(-3)
		return x.Mul(x.Add(3).Min(6).Mul(1.0 / 6))
	}},
	{name: "HardShrink", body: func(o operands) vec.Vec {
		x := o.a()
		return x.Abs().LessEqual(o.p(0)).Select(0, x)
	}},
	{name: "SoftShrink", body: func(o operands) vec.Vec {
		x := o.a()
		return x.Abs().Sub(o.p(0)).Max(0).Or(x.Sign())
	}},
}

// narrowFormulas are for F32 lanes alone.
var narrowFormulas = []formula{
	{name: "HalfQuotient", body: func(o operands) vec.Vec {
		// Double the divisor unless that could overflow; halving the dividend is then harmless.
		b := o.b()
		huge := b.Abs().Greater(0x1p126)
		return o.a().Mul(huge.Select(0.5, 1)).Div(huge.Select(b, b.Add(b)))
	}},
	{name: "Log", body: logarithm(math.E)},
	{name: "Log2", body: logarithm(2)},
	{name: "Log10", body: logarithm(10)},
	{name: "Lgamma", body: narrowGamma.lgamma},
	{name: "Sigmoid", body: unary(sigmoid)},
	{name: "LogSigmoid", body: unary(logSigmoid)},
	{name: "SiLU", body: unary(silu)},
	{name: "Tanh", body: unary(tanh)},
	{name: "GELU", body: unary(gelu)},
	{name: "GELUTanh", body: unary(geluTanh)},
	{name: "Gate", body: func(o operands) vec.Vec { return gate(o.a(), o.b()) }},
	{name: "ELU", body: elu(expm1)},
}

func wholeSum(o operands) vec.Vec     { return o.a().MulInt(o.p(0)).AddInt(o.b().MulInt(o.p(1))) }
func wholeProduct(o operands) vec.Vec { return o.a().MulInt(o.p(0)).MulInt(o.b().MulInt(o.p(1))) }

// integerFormulas take the bits of F32 lanes for int32.
var integerFormulas = []formula{
	{name: "Abs", light: true, body: func(o operands) vec.Vec {
		x := o.a()
		return x.AddInt(x.Shift(-31).MulInt(x).MulInt(o.k.Bits(1<<32 - 2))) // x − 2x if it is negative
	}},
	{name: "Affine", light: true, body: func(o operands) vec.Vec { return o.a().MulInt(o.p(0)).AddInt(o.p(1)) }},
	{name: "Add", light: true, body: wholeSum},
	{name: "Mul", light: true, body: wholeProduct},
	{name: "AddPlus", light: true, body: func(o operands) vec.Vec { return wholeSum(o).AddInt(o.c().MulInt(o.p(2))) }},
	{name: "MulPlus", light: true, body: func(o operands) vec.Vec { return wholeProduct(o).AddInt(o.c().MulInt(o.p(2))) }},
}

func formulaKernels(vec.ISA) (kernels []kernel) {
	for _, f := range slices.Concat(exactFormulas, narrowFormulas) {
		kernels = append(kernels, f.kernel(vec.F32), f.kernel(vec.F16), f.kernel(vec.BF16))
	}
	kernels = append(kernels, divRows(vec.F32, vec.F32), divRows(vec.F16, vec.F32), divRows(vec.BF16, vec.F32), divRows(vec.F64, vec.F64))
	for _, f := range integerFormulas {
		k := f.kernel(vec.F32)
		k.field, k.Name, k.Params = "Int32Map["+f.name+"]", "map"+f.name+"Int32", strings.ReplaceAll(k.Params, "float32", "int32")
		kernels = append(kernels, k)
	}
	for _, f := range slices.Concat(exactFormulas, wideFormulas) {
		kernels = append(kernels, f.kernel(vec.F64))
	}
	return kernels
}

// kernel fuses f into one loop over values stored in the given format.
func (f formula) kernel(format vec.Type) kernel {
	lane, unroll := vec.F32, 4
	if format == vec.F64 {
		lane = vec.F64
	}
	if f.light {
		unroll = 2
	}
	return kernel{fmt.Sprintf("%v.Map[%s]", format, f.name), vec.Function{
		Name:   "map" + f.name + format.String(),
		Params: fmt.Sprintf("dst, a, b, c []%s, params *[3]%s", format.Go(), lane.Go()),
		Lane:   lane,
		Unroll: unroll,
		Describe: func(k *vec.Kernel) {
			dst, params, inputs := k.Arg("dst"), k.Arg("params"), []vec.Int{k.Arg("a"), k.Arg("b"), k.Arg("c")}
			k.Sweep(k.Len("dst"), func(s vec.Span, i vec.Int) {
				fetched := map[vec.Int]bool{}
				at := func(slice vec.Int) vec.Addr {
					if !fetched[slice] {
						s.Prefetch(format, slice.Index(i, format.Size()).Plus(prefetchDistance), 1)
					}
					fetched[slice] = true
					return slice.Index(i, format.Size())
				}
				load := func(input int) vec.Vec { return s.LoadAs(format, at(inputs[input])) }
				s.StoreAs(format, at(dst), f.body(operands{k, format, load, params}))
			})
		},
	}}
}

func divRows(format, lane vec.Type) kernel {
	return kernel{format.String() + ".DivRows", vec.Function{
		Name:   "divRows" + format.String(),
		Params: fmt.Sprintf("dst, a []%s, column []%s, row int", format.Go(), lane.Go()),
		Lane:   lane,
		Unroll: 2,
		Describe: func(k *vec.Kernel) {
			dst, a, column, rows, size := k.Arg("dst"), k.Arg("a"), k.Arg("column"), k.Len("column"), format.Size()
			step := k.Arg("row").Mul(size)
			k.While(rows.Is(vec.AtLeast, 1), func() {
				divide := dividing(format, k.Broadcast(column.At(0)))
				k.Sweep(k.Arg("row"), func(s vec.Span, i vec.Int) {
					s.Prefetch(format, a.Index(i, size).Plus(prefetchDistance), 1)
					s.Prefetch(format, dst.Index(i, size).Plus(prefetchDistance), 1)
					s.StoreAs(format, dst.Index(i, size), divide(s.LoadAs(format, a.Index(i, size))))
				})
				dst.Add(step)
				a.Add(step)
				column.Add(lane.Size())
				rows.Sub(1)
			})
		},
	}}
}
