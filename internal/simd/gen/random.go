package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func randomKernels(vec.ISA) []kernel {
	return []kernel{
		{"Uniforms", vec.Function{Name: "uniforms", Params: "dst, leaps []float64, state, width, lo float64", Lane: vec.F64, Unroll: 2, Describe: uniforms}},
	}
}

// uniforms holds integers in F64 lanes. A product or a sum of two float32, rounded there and then again, is the same as rounded once.
func uniforms(k *vec.Kernel) {
	const modulus, largest = 1<<31 - 1, 1<<31 - 1<<7
	dst, leaps, state, width, lo := k.Arg("dst"), k.Arg("leaps"), k.FloatArg("state"), k.FloatArg("width"), k.FloatArg("lo")
	k.Sweep(k.Len("dst"), func(s vec.Span, i vec.Int) {
		out := dst.Index(i, 8)
		toFloat32 := func(x vec.Vec) vec.Vec {
			s.StoreAs(vec.F32, out, x)
			return s.LoadAs(vec.F32, out)
		}
		// The product has 62 bits, so it is reduced as its rounded value and the error of that.
		leap := s.Load(leaps.Index(i, 8))
		product := leap.Mul(state)
		rest := product.SubProduct(product.Mul(1.0/modulus).Round(), modulus).Add(leap.MulSub(state, product))
		x := rest.Less(0).Select(rest.Add(modulus), rest)
		unit := toFloat32(x.Sub(1).Min(largest)).Mul(0x1p-31)
		s.Store(out, toFloat32(toFloat32(unit.Mul(width)).Add(lo)))
	})
}
