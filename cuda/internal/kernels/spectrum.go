package kernels

import "github.com/opkiln/opkiln/cuda/internal/gpu"

// Hermitian makes half a spectrum [batch, Outer, Inner, Length/2+1] that of real data, as cuFFT requires.
// Only the columns that are their own mirror images can fall short. A thread has one element of them.
type Hermitian[T Float] struct {
	Parts                       []T
	Batch, Outer, Inner, Length int
}

func (k *Hermitian[T]) Run(t *gpu.Thread) {
	row, last, width := t.Global()/2, t.Global()%2, k.Length/2+1
	plane, i, j := row/k.Inner/k.Outer, row/k.Inner%k.Outer, row%k.Inner
	mirror := (plane*k.Outer+(k.Outer-i)%k.Outer)*k.Inner + (k.Inner-j)%k.Inner
	if plane >= k.Batch || mirror < row || (last == 1 && k.Length%2 == 1) {
		return
	}
	a, b := k.Parts[2*(row*width+last*(width-1)):], k.Parts[2*(mirror*width+last*(width-1)):]
	re, im := a[0], T(0)
	if mirror != row {
		re, im = a[0]/2+b[0]/2, a[1]/2-b[1]/2
	}
	a[0], a[1], b[0], b[1] = re, im, re, -im
}
