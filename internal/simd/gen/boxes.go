package main

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// As in package simd.
const (
	panelStride = 1040
	blockLen    = 16
	blockFields = 5
)

// A box gives the field with an index, for the boxes that a kernel has reached.
// Each use loads it again, which costs less than a register.
type box func(field int) vec.Vec

// The fields of an upright box, of a rotated one, and of the parameters.
const (
	x1, y1, x2, y2, area = 0, 1, 2, 3, 4

	cx, cy, halfW, halfH, cosine, sine = 0, 1, 2, 3, 5, 6

	offset, floor, byFirst, threshold = 0, 1, 2, 3
)

var pairings = []struct {
	name         string
	manyA, manyB bool
}{{"OneToMany", false, true}, {"ManyToOne", true, false}, {"Pairwise", true, true}}

func boxKernels(vec.ISA) (kernels []kernel) {
	const (
		overlapParams = "dst, a, b []T, params *[4]T"
		searchParams  = "masks []uint16, blocks []T, ids []int32, box *[5]T, params *[4]T"
	)
	for _, lane := range lanes {
		for _, p := range pairings {
			for _, shape := range []struct {
				name  string
				ratio func(a, b, params box) vec.Vec
			}{{"Upright", uprightRatio}, {"Rotated", rotatedRatio}} {
				kernels = append(kernels, generic(lane, fmt.Sprintf("%s[%s]", shape.name, p.name), "overlap"+shape.name+p.name,
					overlapParams, func(k *vec.Kernel) { overlaps(k, p.manyA, p.manyB, shape.ratio) }))
			}
		}
		kernels = append(kernels,
			generic(lane, "Bounds", "bounds", "dst, block []T", bounds),
			generic(lane, "Touches", "touches", searchParams, func(k *vec.Kernel) { search(k, touches) }),
			generic(lane, "Suppresses", "suppresses", searchParams, func(k *vec.Kernel) { search(k, suppresses) }),
			generic(lane, "MayShare", "mayShare", searchParams, func(k *vec.Kernel) { search(k, mayShare) }))
	}
	return kernels
}

func scalars(k *vec.Kernel, pointer vec.Int, stride int) box {
	return func(field int) vec.Vec { return k.Broadcast(pointer.At(field * stride * k.Lane.Size())) }
}

func overlaps(k *vec.Kernel, manyA, manyB bool, ratio func(a, b, params box) vec.Vec) {
	size := k.Lane.Size()
	dst, a, b, params := k.Arg("dst"), k.Arg("a"), k.Arg("b"), k.Arg("params")
	k.Sweep(k.Len("dst"), func(s vec.Span, i vec.Int) {
		side := func(panel vec.Int, many bool) box {
			if !many {
				return scalars(k, panel, panelStride)
			}
			return func(field int) vec.Vec { return s.Load(panel.Index(i, size).Plus(field * panelStride * size)) }
		}
		s.Store(dst.Index(i, size), ratio(side(a, manyA), side(b, manyB), scalars(k, params, 1)))
	})
}

// search makes one test of a box against each of the listed blocks.
func search(k *vec.Kernel, test func(a, b, params box) vec.Mask) {
	size, one := k.Lane.Size(), k.Whole(1)
	masks, blocks, ids, n, i := k.Arg("masks"), k.Arg("blocks"), k.Arg("ids"), k.Len("ids"), k.Int(0)
	query, params := scalars(k, k.Arg("box"), 1), scalars(k, k.Arg("params"), 1)
	k.While(i.Is(vec.Below, n), func() {
		block, bits := k.LoadInt32(ids.Index(i, 4)).Mul(blockFields*blockLen*size).Add(blocks), k.Int(0)
		for lane := 0; lane < blockLen; lane += k.Lanes() {
			members := func(field int) vec.Vec { return one.Load(block.At((field*blockLen + lane) * size)) }
			bits.Or(test(query, members, params).Bits().Shift(lane))
		}
		k.StoreUint16(masks.Index(i, 2), bits)
		i.Add(1)
	})
}

func bounds(k *vec.Kernel) {
	dst, block, column := k.Arg("dst"), k.Arg("block"), k.Whole(blockLen/k.Lanes())
	for field, op := range []vec.Op{x1: vec.Min, y1: vec.Min, x2: vec.Max, y2: vec.Max} {
		at := field * blockLen * k.Lane.Size()
		k.StoreFolded(dst.At(at), op, column.Load(block.At(at)))
	}
}

func touches(a, b, _ box) vec.Mask {
	return b(x1).LessEqual(a(x2)).And(a(x1).LessEqual(b(x2))).And(b(y1).LessEqual(a(y2))).And(a(y1).LessEqual(b(y2)))
}

func suppresses(a, b, params box) vec.Mask {
	common := uprightIntersection(a, b, params)
	return common.Div(a(area).Add(b(area)).Sub(common)).Greater(params(threshold))
}

func mayShare(a, b, params box) vec.Mask {
	return uprightIntersection(a, b, params).Min(a(area)).Min(b(area)).AtLeast(a(area).Add(b(area)).Mul(params(threshold)))
}

// uprightIntersection is NaN if b has a NaN. One in a shows in a's area.
func uprightIntersection(a, b, params box) vec.Vec {
	side := func(lo, hi int) vec.Vec { return b(hi).Min(a(hi)).Sub(b(lo).Max(a(lo))).Add(params(offset)).Max(0) }
	return side(x1, x2).Mul(side(y1, y2))
}

func denominator(common vec.Vec, a, b, params box) vec.Vec {
	return params(byFirst).NotEqual(0).Select(a(area), a(area).Add(b(area)).Sub(common)).Max(params(floor))
}

func uprightRatio(a, b, params box) vec.Vec {
	common := uprightIntersection(a, b, params)
	return common.Div(denominator(common, a, b, params))
}

// rotatedRatio takes the same steps as geom.Rotated.Intersection, which explains them.
func rotatedRatio(a, b, params box) vec.Vec {
	dx, dy := b(cx).Sub(a(cx)), b(cy).Sub(a(cy))
	x, y := dx.MulAdd(a(cosine), dy.Mul(a(sine))), dy.MulSub(a(cosine), dx.Mul(a(sine)))
	cos := a(cosine).Mul(b(cosine)).Add(a(sine).Mul(b(sine)))
	sin := a(cosine).Mul(b(sine)).Sub(a(sine).Mul(b(cosine)))

	absCos, absSin := cos.Abs(), sin.Abs()
	within := func(distance, own, along, across vec.Vec) vec.Mask {
		return distance.Abs().Less(along.MulAdd(absCos, across.MulAdd(absSin, own)))
	}
	meet := within(x, a(halfW), b(halfW), b(halfH)).And(within(y, a(halfH), b(halfH), b(halfW)))
	meet = meet.And(within(x.MulAdd(cos, y.Mul(sin)), b(halfW), a(halfW), a(halfH)))
	meet = meet.And(within(y.MulSub(cos, x.Mul(sin)), b(halfH), a(halfH), a(halfW)))

	k := x.Kernel()
	result := k.Const(0)
	k.If(meet.Any(), func() {
		const leastSlope, far = 1e-18, 1e20
		x := meet.Select(x, far) // edges so far to one side enclose exactly nothing
		tan := absSin.Max(leastSlope).Div(absCos.Max(leastSlope)).Or(sin.Xor(cos).Sign())
		cot := k.Const(1).Div(tan)
		// Corners are worked out where they are used, as AVX2 has no registers to keep them.
		corners := [4][2]int{{-1, -1}, {-1, 1}, {1, 1}, {1, -1}}
		cornerX := func(i int) vec.Vec {
			return offsetBy(offsetBy(x, corners[i%4][0], b(halfW), cos), -corners[i%4][1], b(halfH), sin)
		}
		for i, corner := range corners {
			e := edge{a: a, sign: 1, slope: tan, run: cot}
			if i%2 == 0 {
				e = edge{a: a, sign: -1, slope: cot, run: tan}
			}
			e.x, e.y = cornerX(i), offsetBy(offsetBy(y, corner[0], b(halfW), sin), corner[1], b(halfH), cos)
			e.addArea(result, cornerX(i+1))
		}
		common := result.Max(0).Min(a(area).Min(b(area)))
		result.Set(common.Div(denominator(common, a, b, params)))
	})
	return result
}

// offsetBy returns v + sign·a·b.
func offsetBy(v vec.Vec, sign int, a, b vec.Vec) vec.Vec {
	if sign < 0 {
		return v.SubProduct(a, b)
	}
	return a.MulAdd(b, v)
}

// An edge starts at (x, y), with dy/dx = sign·slope and dx/dy = sign·run.
type edge struct {
	a                box
	x, y, slope, run vec.Vec
	sign             int
}

// addArea is geom's clippedArea.
func (e edge) addArea(sum, endX vec.Vec) {
	within := func(v vec.Vec, half int) vec.Vec { return v.Min(e.a(half)).Max(e.a(half).Neg()) }
	to, from := within(endX, halfW), within(e.x, halfW)
	cross := func(level vec.Vec) vec.Vec {
		return offsetBy(e.x, e.sign, level.Sub(e.y), e.run).Max(from.Min(to)).Min(from.Max(to))
	}
	height := func(at vec.Vec) vec.Vec { return within(offsetBy(e.y, e.sign, at.Sub(e.x), e.slope), halfH) }
	middle := cross(e.a(halfH)).Add(cross(e.a(halfH).Neg())).Mul(0.5)
	sum.AddProduct(height(from), middle.Sub(from))
	sum.AddProduct(height(to), to.Sub(middle))
}
