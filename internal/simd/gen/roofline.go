package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func rooflineKernels(vec.ISA) []kernel {
	return []kernel{
		{"MulAdds", vec.Function{Name: "mulAdds", Params: "total *float32, count int", Lane: vec.F32, Describe: mulAdds}},
		{"Sum", vec.Function{Name: "sum", Params: "total *float32, src []float32", Lane: vec.F32, Describe: sum}},
	}
}

func mulAdds(k *vec.Kernel) {
	const chains = 12 // enough for two units of latency 5
	sums, one, count := k.Whole(chains).Fill(0), k.Const(1), k.Arg("count")
	k.While(count.Is(vec.AtLeast, 1), func() {
		sums.AddProduct(one, one)
		count.Sub(chains * k.Lanes())
	})
	k.StoreFolded(k.Arg("total").At(0), vec.Add, sums)
}

func sum(k *vec.Kernel) {
	const chains = 6
	src, sums := k.Arg("src"), k.Whole(chains).Fill(0)
	k.SweepBy(k.Len("src"), []int{chains}, func(s vec.Span, i vec.Int) {
		s.Of(sums).Accumulate(vec.Add, s.Load(src.Index(i, 4)))
	})
	k.StoreFolded(k.Arg("total").At(0), vec.Add, sums)
}
