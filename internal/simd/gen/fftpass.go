package main

import (
	"slices"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// An fftPass is a kernel for one radix. It reads its strides anew at each use, as scalar registers are short.
type fftPass struct {
	*vec.Kernel
	radix, size     int // size is that of a value
	dst, src, ahead vec.Int
}

func newFFTPass(k *vec.Kernel, radix int) fftPass {
	return fftPass{k, radix, k.Lane.Size(), k.Arg("dst"), k.Arg("src"), k.Int(0)}
}

func (p fftPass) field(name string) vec.Int {
	return p.LoadInt(p.Arg("pass").At(8 * slices.Index(passFields, name)))
}

// fetch asks L1 for the inputs or outputs of the butterflies that lie the named distance from an index.
func (p fftPass) fetch(base, index vec.Int, distance string, further func(at vec.Int) (stride vec.Int)) {
	at := p.field(distance)
	p.If(at.Is(vec.Different, 0), func() {
		p.Prefetch(base.Index(at.Add(index), p.size), 1)
		stride := further(at)
		for range p.radix - 1 {
			p.Prefetch(base.Index(at.Add(stride), p.size), 1)
		}
	})
}

// outputs reads a vector of butterflies at an index from src, and transforms them.
func (p fftPass) outputs(s vec.Span, index vec.Int) []vec.Vec {
	fetchNext(p.Kernel, p.radix, p.ahead)
	x := []vec.Vec{s.Load(p.src.Index(index, p.size))}
	at, stride := p.field("SrcWrap").Add(index), p.field("SrcStride")
	for len(x) < p.radix {
		x = append(x, s.Load(p.src.Index(at.Add(stride), p.size)))
	}
	p.fetch(p.src, index, "SrcAhead", func(at vec.Int) vec.Int {
		at.Add(p.field("SrcWrap"))
		return p.field("SrcStride")
	})
	p.fetch(p.dst, index, "DstAhead", func(vec.Int) vec.Int { return p.field("DstStride") })
	y := make([]vec.Vec, p.radix)
	butterfly(p.Kernel, p.radix, func(j int) vec.Vec { return x[j] }, func(m int, v vec.Vec) { y[m] = v })
	return y
}

// fetchNext takes a step of the walks from the arguments nextSrc and nextDst, which have gone so many bytes.
func fetchNext(k *vec.Kernel, radix int, gone vec.Int) {
	step := k.Arg("step")
	k.If(step.Is(vec.Different, 0), func() {
		// Most transforms have two passes or more, so each asks for at most half as much as it reads. Lines come in pairs.
		for _, walk := range []string{"nextSrc", "nextDst"} {
			at := k.Arg(walk).Add(gone)
			for offset := 0; offset < radix*k.Bytes()/2; offset += 2 * vec.CacheLine {
				k.Prefetch(at.At(offset), 2)
			}
		}
		gone.Add(step)
	})
}

// across describes Radix, whose lanes hold the same butterfly of neighbouring transforms.
func (p fftPass) across() {
	scaled := p.FloatArg("scale").NotEqual(1).Bits()
	countDown(p.Kernel, p.Arg("rows"), func() {
		twiddles := p.Arg("twiddles")
		countDown(p.Kernel, p.field("Count"), func() {
			p.SweepBy(p.field("Width"), []int{1}, func(s vec.Span, index vec.Int) {
				y := p.outputs(s, index)
				p.IfElse(p.Len("twiddles").Is(vec.AtLeast, 1), func() {
					for i, v := range y[1:] {
						v.Times(p.BroadcastFactor(twiddles.At(2 * i * p.size)))
					}
				}, func() {
					p.If(scaled.Is(vec.Different, 0), func() { vec.Join(y...).Accumulate(vec.Mul, p.FloatArg("scale")) })
				})
				at, stride := p.Int(index), p.field("DstStride")
				for i, v := range y {
					if i > 0 {
						at.Add(stride)
					}
					s.Store(p.dst.Index(at, p.size), v)
				}
			})
			twiddles.Add(2 * (p.radix - 1) * p.size)
			p.src.Add(p.field("SrcStep").Mul(p.size))
			p.dst.Add(p.field("DstStep").Mul(p.size))
		})
		p.src.Add(p.field("SrcRow").Sub(p.field("SrcStep").Mul(p.field("Count"))).Mul(p.size))
		p.dst.Add(p.field("DstRow").Sub(p.field("DstStep").Mul(p.field("Count"))).Mul(p.size))
	})
}

// along describes FirstRadix, whose lanes hold successive butterflies of one transform.
func (p fftPass) along() {
	countDown(p.Kernel, p.Arg("rows"), func() {
		twiddles, to, left := p.Arg("twiddles"), p.Int(p.dst), p.field("Width")
		p.SweepBy(left, []int{1}, func(s vec.Span, index vec.Int) {
			y := p.outputs(s, index)
			for i, v := range y[1:] {
				v.Times(p.LoadFactor(twiddles.At(i * p.Bytes())))
			}
			for first := 0; first < p.radix; first += p.Pairs() {
				p.storeTurned(s, left, to.At(2*first*p.size), y[first:min(first+p.Pairs(), p.radix)])
			}
			twiddles.Add((p.radix - 1) * p.Bytes())
			to.Add(p.radix * p.Bytes())
		})
		p.src.Add(p.field("SrcRow").Mul(p.size))
		p.dst.Add(p.field("DstRow").Mul(p.size))
	})
}

// storeTurned writes some outputs of each butterfly of s side by side. If s is cut, it has left lanes.
func (p fftPass) storeTurned(s vec.Span, left vec.Int, to vec.Addr, outputs []vec.Vec) {
	block := make([]vec.Vec, p.Pairs())
	for i := range block {
		block[i] = outputs[i%len(outputs)]
	}
	turned, part := p.TransposeComplex(vec.Join(block...)), p.Whole(1)
	if len(outputs) < p.Pairs() {
		part = part.Cut(p.Int(2 * len(outputs)))
	}
	for i := range block {
		store := func() { part.Store(to.Plus(2*i*p.radix*p.size), turned.Part(i)) }
		if s.IsCut() {
			p.If(left.Is(vec.AtLeast, 2*i+1), store)
		} else {
			store()
		}
	}
}
