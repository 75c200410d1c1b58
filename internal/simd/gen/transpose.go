package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func transposeKernels(vec.ISA) []kernel {
	return []kernel{{"Transpose32", vec.Function{
		Name:     "transpose32",
		Params:   "dst []uint32, dstStride int, src []uint32, srcStride, rows, cols int",
		Lane:     vec.F32,
		Describe: transpose,
	}}}
}

// transpose turns square blocks of one vector a side, strip by strip of the source's rows.
func transpose(k *vec.Kernel) {
	one := k.Whole(1)
	dst, src, rows := k.Arg("dst"), k.Arg("src"), k.Arg("rows")
	dstStride, srcStride := k.Arg("dstStride").Mul(4), k.Arg("srcStride").Mul(4)
	k.While(rows.Is(vec.AtLeast, 1), func() {
		to, from, cols := k.Int(dst), k.Int(src), k.Arg("cols")
		k.While(cols.Is(vec.AtLeast, 1), func() {
			block, line := make([]vec.Vec, k.Lanes()), k.Int(from)
			for i := range block {
				block[i] = one.Load(line.At(0))
				line.Add(srcStride)
			}
			turned := k.Transpose(vec.Join(block...))
			for i := range block {
				one.Store(to.At(0), turned.Part(i))
				to.Add(dstStride)
			}
			from.Add(k.Bytes())
			cols.Sub(k.Lanes())
		})
		dst.Add(k.Bytes())
		src.Add(k.Int(srcStride).Mul(k.Lanes()))
		rows.Sub(k.Lanes())
	})
}
