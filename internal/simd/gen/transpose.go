package main

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

func transposeKernels(vec.ISA) []kernel {
	of := func(field, element string, width int) kernel {
		return kernel{field, vec.Function{
			Name:     fmt.Sprint("transpose", 8*width),
			Params:   fmt.Sprintf("dst []%s, dstStride int, src []%[1]s, srcStride, rows, cols int", element),
			Lane:     vec.F32,
			Describe: func(k *vec.Kernel) { transpose(k, width) },
		}}
	}
	halving := func(width int) kernel {
		return kernel{fmt.Sprintf("everyOther[%d]", width/2), vec.Function{
			Name: fmt.Sprint("everyOther", 8*width), Params: "dst, src []byte", Lane: vec.F32,
			Describe: func(k *vec.Kernel) { everyOther(k, width) },
		}}
	}
	return []kernel{
		halving(1), halving(2), halving(4),
		of("transpose8", "uint8", 1), of("transpose16", "uint16", 2),
		of("Transpose32", "uint32", 4), of("transpose64", "[2]uint32", 8),
		{"moveRuns", vec.Function{
			Name: "moveRuns", Lane: vec.F32, Describe: moveRuns,
			Params: "dst, src *byte, size, n, dstStep, srcStep, dstAhead, srcAhead int",
		}},
		{"Prefetch", vec.Function{Name: "prefetch", Lane: vec.F32, Params: "data []byte, ahead int", Describe: prefetchAhead}},
	}
}

// transpose turns square blocks of one vector a side, strip by strip of the source's rows.
// Where a lane holds several elements, a block takes as many rounds, each for one place in the lanes.
func transpose(k *vec.Kernel, width int) {
	one, side, packed := k.Whole(1), k.Bytes()/width, max(4/width, 1)
	dst, src, rows := k.Arg("dst"), k.Arg("src"), k.Arg("rows")
	dstStride, srcStride := k.Arg("dstStride").Mul(width), k.Arg("srcStride").Mul(width)
	dstStep, turn := k.Int(dstStride).Mul(packed), k.Transpose
	if width == 8 {
		turn = k.TransposeComplex
	}
	// What is fetched early lies some blocks on: in this strip if strips are long, and else in a later one.
	const blocksAhead = 4
	dstAhead, srcAhead := k.Int(blocksAhead*k.Bytes()), k.Int(srcStride).Mul(blocksAhead*side)
	k.If(k.Arg("cols").Is(vec.AtLeast, 2*blocksAhead*side), func() {
		srcAhead.Set(dstAhead)
		dstAhead.Set(dstStride).Mul(blocksAhead * side)
	})
	k.While(rows.Is(vec.AtLeast, 1), func() {
		to, from, cols := k.Int(dst), k.Int(src), k.Arg("cols")
		k.While(cols.Is(vec.AtLeast, 1), func() {
			for place := range packed {
				block, line := make([]vec.Vec, side/packed), k.Int(from)
				for i := range block {
					block[i] = packRows(k, width, place, func() vec.Vec {
						defer line.Add(srcStride)
						if place == 0 {
							k.Prefetch(line.Index(srcAhead, 1), 2)
						}
						return one.Load(line.At(0))
					})
				}
				turned, target := turn(vec.Join(block...)), k.Int(dstStride).Mul(place).Add(to)
				for i := range block {
					k.Prefetch(target.Index(dstAhead, 1), 2)
					one.Store(target.At(0), turned.Part(i))
					target.Add(dstStep)
				}
			}
			to.Add(k.Int(dstStride).Mul(side))
			from.Add(k.Bytes())
			cols.Sub(side)
		})
		dst.Add(k.Bytes())
		src.Add(k.Int(srcStride).Mul(side))
		rows.Sub(side)
	})
}

// packRows fills each lane with its element at one place in as many rows as that takes.
func packRows(k *vec.Kernel, width, place int, nextRow func() vec.Vec) (lanes vec.Vec) {
	if width >= 4 {
		return nextRow()
	}
	bits := 8 * width
	for row := range 4 / width {
		part := nextRow()
		if row != place {
			part = part.Shift((row - place) * bits)
		}
		if part = part.And(k.Bits((1<<bits - 1) << (row * bits))); row > 0 {
			part = part.Or(lanes)
		}
		lanes = part
	}
	return lanes
}

// moveRuns copies each run as vectors, of which the last may overlap its neighbour.
func moveRuns(k *vec.Kernel) {
	one, dst, src, n := k.Whole(1), k.Arg("dst"), k.Arg("src"), k.Arg("n")
	dstStep, srcStep, last := k.Arg("dstStep"), k.Arg("srcStep"), k.Arg("size").Sub(k.Bytes())
	dstAhead, srcAhead := k.Arg("dstAhead").Add(dst), k.Arg("srcAhead").Add(src)
	move := func(at vec.Int) {
		k.Prefetch(srcAhead.Index(at, 1), 2)
		k.Prefetch(dstAhead.Index(at, 1), 2)
		one.Store(dst.Index(at, 1), one.Load(src.Index(at, 1)))
	}
	k.While(n.Is(vec.AtLeast, 1), func() {
		at := k.Int(0)
		k.While(at.Is(vec.Below, last), func() {
			move(at)
			at.Add(k.Bytes())
		})
		move(last)
		dst.Add(dstStep)
		dstAhead.Add(dstStep)
		src.Add(srcStep)
		srcAhead.Add(srcStep)
		n.Sub(1)
	})
}

// everyOther narrows each pair of elements to its first.
func everyOther(k *vec.Kernel, width int) {
	one, dst, src := k.Whole(1), k.Arg("dst"), k.Arg("src")
	end := k.Len("dst").Add(dst)
	k.While(dst.Is(vec.Below, end), func() {
		for line := 0; line < 2*width*k.Lanes(); line += vec.CacheLine {
			k.Prefetch(src.At(prefetchDistance+line), 1)
		}
		if width < 4 {
			pairs := one.LoadIntegers(vec.Integer{Size: 2 * width}, src.At(0))
			one.StoreIntegers(vec.Integer{Size: width}, dst.At(0), pairs.And(k.Bits(1<<(8*width)-1)))
		} else {
			mixed := k.ConstPair(0, 1).Equal(0).Select(one.Load(src.At(0)), one.Load(src.At(k.Bytes())).Swap())
			one.Store(dst.At(0), mixed.Permute(func(lane int) int { return 2*lane%k.Lanes() + 2*lane/k.Lanes() }))
		}
		dst.Add(width * k.Lanes())
		src.Add(2 * width * k.Lanes())
	})
}

func prefetchAhead(k *vec.Kernel) {
	at := k.Arg("data").Add(k.Arg("ahead"))
	end := k.Len("data").Add(at)
	k.While(at.Is(vec.Below, end), func() {
		k.Prefetch(at.At(0), 2)
		at.Add(vec.CacheLine)
	})
}
