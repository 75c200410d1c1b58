package main

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

var halves = []vec.Type{vec.F16, vec.BF16}

func convertKernels(vec.ISA) []kernel {
	kernels := []kernel{
		conversion("WidenF32", vec.F64, vec.F64, vec.F32),
		conversion("NarrowF64", vec.F64, vec.F32, vec.F64),
	}
	for _, half := range halves {
		kernels = append(kernels,
			conversion(half.String()+".Widen", vec.F32, vec.F32, half),
			conversion(half.String()+".Narrow", vec.F32, half, vec.F32))
	}
	return kernels
}

func conversion(field string, lane, to, from vec.Type) kernel {
	return kernel{field, vec.Function{
		Name:   fmt.Sprintf("convert%vTo%v", from, to),
		Params: fmt.Sprintf("dst []%s, src []%s", to.Go(), from.Go()),
		Lane:   lane,
		Unroll: 2,
		Describe: func(k *vec.Kernel) {
			dst, src := k.Arg("dst"), k.Arg("src")
			k.Sweep(k.Len("dst"), func(s vec.Span, i vec.Int) {
				s.StoreAs(to, dst.Index(i, to.Size()), s.LoadAs(from, src.Index(i, from.Size())))
			})
		},
	}}
}
