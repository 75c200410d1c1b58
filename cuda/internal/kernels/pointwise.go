package kernels

import (
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/fmath"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// The kernels here range over MaxLanes and break at Lanes: a range over Lanes is not unrolled, and leaves the registers.

// FloatMap applies a formula. Add sums all inputs.
type FloatMap[T Float] struct {
	Sweep   Sweep
	Formula simd.Formula `gpu:"fixed"`
	Params  [3]T
}

func (k *FloatMap[T]) Run(t *gpu.Thread) {
	if t.Global() >= k.Sweep.Threads {
		return
	}
	p := k.Sweep.locate(t.Global())
	in := read[T](&k.Sweep, p)
	for l := range gpu.MaxLanes {
		if l == k.Sweep.Lanes {
			break
		}
		in[0][l] = evaluate(k.Formula, k.Sweep.Dst.Array.Type, in[0][l], in[1][l], in[2][l], k.Params)
		for i := range MaxInputs - 2 {
			if k.Formula == simd.Add && k.Sweep.has(i+2) {
				in[0][l] += in[i+2][l]
			}
		}
	}
	write(&k.Sweep, p, in[0])
}

// IntegerMap is FloatMap for integers, which wrap.
type IntegerMap struct {
	Sweep   Sweep
	Formula simd.Formula `gpu:"fixed"`
	Params  [3]uint64
}

func (k *IntegerMap) Run(t *gpu.Thread) {
	if t.Global() >= k.Sweep.Threads {
		return
	}
	p := k.Sweep.locate(t.Global())
	in := read[int64](&k.Sweep, p)
	for l := range gpu.MaxLanes {
		if l == k.Sweep.Lanes {
			break
		}
		result := simd.Polynomial(k.Formula, uint64(in[0][l]), uint64(in[1][l]), uint64(in[2][l]), k.Params)
		switch k.Formula {
		case simd.Abs:
			result = uint64(max(in[0][l], -in[0][l]))
		case simd.Add:
			result += uint64(in[2][l]) + uint64(in[3][l]) + uint64(in[4][l])
		}
		in[0][l] = int64(result)
	}
	write(&k.Sweep, p, in[0])
}

// Convert copies its input through T or, without one, writes Value.
type Convert[T tensor.Working] struct {
	Sweep Sweep
	Value T
}

func (k *Convert[T]) Run(t *gpu.Thread) {
	if t.Global() >= k.Sweep.Threads {
		return
	}
	p := k.Sweep.locate(t.Global())
	values := read[T](&k.Sweep, p)[0]
	for l := range gpu.MaxLanes {
		if !k.Sweep.has(0) {
			values[l] = k.Value
		}
	}
	write(&k.Sweep, p, values)
}

// ComplexMap takes a real and an imaginary part as its two inputs. It writes their modulus,
// or else re·Params[0] + im·Params[1] + Params[2], which is one part of an affine map.
type ComplexMap struct {
	Sweep   Sweep
	Modulus bool `gpu:"fixed"`
	Params  [3]float64
}

func (k *ComplexMap) Run(t *gpu.Thread) {
	if t.Global() >= k.Sweep.Threads {
		return
	}
	p := k.Sweep.locate(t.Global())
	in := read[float64](&k.Sweep, p)
	for l := range gpu.MaxLanes {
		if l == k.Sweep.Lanes {
			break
		}
		if k.Modulus {
			in[0][l] = fmath.Modulus(in[0][l], in[1][l])
		} else {
			in[0][l] = simd.Polynomial(simd.AddPlus, in[0][l], in[1][l], 1, k.Params)
		}
	}
	write(&k.Sweep, p, in[0])
}

// Codes turns an operand of a product into its codes, less their offset.
type Codes struct {
	Sweep    Sweep
	Quantize bool `gpu:"fixed"` // the input holds values, not codes
	Format   numfmt.Fixed
}

func (k *Codes) Run(t *gpu.Thread) {
	if t.Global() >= k.Sweep.Threads {
		return
	}
	p := k.Sweep.locate(t.Global())
	values := read[float64](&k.Sweep, p)[0]
	for l := range gpu.MaxLanes {
		if l == k.Sweep.Lanes {
			break
		}
		if k.Quantize {
			values[l] = k.Format.Quantize(values[l])
		}
		values[l] -= float64(k.Format.Offset)
	}
	write(&k.Sweep, p, values)
}

// The inputs of an Epilogue, any of which may be absent.
const (
	EpilogueSums = iota
	EpilogueAddend
	EpilogueBias
	EpilogueScale
	EpilogueShift
)

// Epilogue finishes a product or a convolution: Formula((Alpha·sums + Beta·addend + bias)·scale + shift).
type Epilogue[T Float] struct {
	Sweep       Sweep
	Formula     simd.Formula `gpu:"fixed"`
	Params      [3]T
	Alpha, Beta T
}

func (k *Epilogue[T]) Run(t *gpu.Thread) {
	if t.Global() >= k.Sweep.Threads {
		return
	}
	p := k.Sweep.locate(t.Global())
	in := read[T](&k.Sweep, p)
	for l := range gpu.MaxLanes {
		if l == k.Sweep.Lanes {
			break
		}
		v := k.Alpha*in[EpilogueSums][l] + k.Beta*in[EpilogueAddend][l] + in[EpilogueBias][l]
		if k.Sweep.has(EpilogueScale) {
			v *= in[EpilogueScale][l]
		}
		in[0][l] = evaluate(k.Formula, k.Sweep.Dst.Array.Type, v+in[EpilogueShift][l], 0, 0, k.Params)
	}
	write(&k.Sweep, p, in[0])
}

// Logspace writes a series, one term for each thread.
type Logspace struct {
	Dst    gpu.Array
	Series fmath.Powers
}

func (k *Logspace) Run(t *gpu.Thread) {
	if i := t.Global(); i < k.Series.Steps {
		gpu.Store(k.Dst, i, k.Series.At(i))
	}
}
