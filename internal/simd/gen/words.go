package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func wordKernels(vec.ISA) []kernel {
	return []kernel{
		{"Fill", vec.Function{Name: "fill", Params: "dst []byte, pattern uint64", Lane: vec.F64, Unroll: 2, Describe: fill}},
		{"Spread", vec.Function{Name: "spread", Params: "dst []byte, patterns []uint64, row int", Lane: vec.F64, Describe: spreadRows}},
		{"AddPacked", vec.Function{Name: "addPacked", Params: "dst, a, b []byte, tops uint64", Lane: vec.F64, Unroll: 2, Describe: addPacked}},
	}
}

func fill(k *vec.Kernel) {
	dst, pattern := k.Arg("dst"), k.FloatArg("pattern")
	k.Sweep(k.Len("dst").Shift(-3), func(s vec.Span, i vec.Int) {
		s.Prefetch(k.Lane, dst.Index(i, 8).Plus(prefetchDistance), 1)
		s.Store(dst.Index(i, 8), pattern)
	})
}

// spreadRows stores only whole vectors: the next row overwrites the excess.
func spreadRows(k *vec.Kernel) {
	dst, patterns, rows := k.Arg("dst"), k.Arg("patterns"), k.Len("patterns")
	k.While(rows.Is(vec.AtLeast, 1), func() {
		pattern, at := k.Broadcast(patterns.At(0)), k.Int(dst)
		dst.Add(k.Arg("row"))
		k.While(at.Is(vec.Below, dst), func() {
			k.Whole(1).Store(at.At(0), pattern)
			at.Add(k.Bytes())
		})
		patterns.Add(8)
		rows.Sub(1)
	})
}

func addPacked(k *vec.Kernel) {
	dst, a, b, tops := k.Arg("dst"), k.Arg("a"), k.Arg("b"), k.FloatArg("tops")
	rest := tops.Xor(k.Bits(1<<64 - 1))
	k.Sweep(k.Len("dst").Shift(-3), func(s vec.Span, i vec.Int) {
		for _, slice := range []vec.Int{dst, a, b} {
			s.Prefetch(k.Lane, slice.Index(i, 8).Plus(prefetchDistance), 1)
		}
		x, y := s.Load(a.Index(i, 8)), s.Load(b.Index(i, 8))
		s.Store(dst.Index(i, 8), x.And(rest).AddInt(y.And(rest)).Xor(x.Xor(y).And(tops)))
	})
}
