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
	return append(kernels, roundingKernels()...)
}

func conversion(field string, lane, to, from vec.Type) kernel {
	return stream(field, fmt.Sprintf("convert%vTo%v", from, to), lane, floats(to), floats(from), "",
		func(*vec.Kernel) func(vec.Vec) vec.Vec { return func(x vec.Vec) vec.Vec { return x } })
}

// An element is a type in memory, and the way between it and lanes.
type element struct {
	name  string
	size  int
	load  func(vec.Span, vec.Addr) vec.Vec
	store func(vec.Span, vec.Addr, vec.Vec)
}

func floats(t vec.Type) element {
	return element{
		t.Go(), t.Size(),
		func(s vec.Span, from vec.Addr) vec.Vec { return s.LoadAs(t, from) },
		func(s vec.Span, to vec.Addr, v vec.Vec) { s.StoreAs(t, to, v) },
	}
}

func integers(t vec.Integer) element {
	name := fmt.Sprint("int", 8*t.Size)
	if !t.Signed {
		name = "u" + name
	}
	return element{
		name, t.Size,
		func(s vec.Span, from vec.Addr) vec.Vec { return s.LoadIntegers(t, from) },
		func(s vec.Span, to vec.Addr, v vec.Vec) { s.StoreIntegers(t, to, v) },
	}
}

// stream returns the kernel that sets each value of dst from that of src. prepare runs
// before the loop, and returns its body. more lists further parameters.
func stream(field, name string, lane vec.Type, to, from element, more string, prepare func(*vec.Kernel) func(vec.Vec) vec.Vec) kernel {
	return kernel{field, vec.Function{
		Name:   name,
		Params: fmt.Sprintf("dst []%s, src []%s%s", to.name, from.name, more),
		Lane:   lane,
		Unroll: 2,
		Describe: func(k *vec.Kernel) {
			dst, src, body := k.Arg("dst"), k.Arg("src"), prepare(k)
			k.Sweep(k.Len("dst"), func(s vec.Span, i vec.Int) {
				in, out := src.Index(i, from.size), dst.Index(i, to.size)
				for offset := 0; !s.IsCut() && offset < s.Len()*from.size; offset += vec.CacheLine {
					k.Prefetch(in.Plus(prefetchDistance+offset), 1)
				}
				to.store(s, out, body(from.load(s, in)))
			})
		},
	}}
}
