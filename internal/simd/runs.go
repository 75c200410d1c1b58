package simd

import "unsafe"

// Runs are evenly spaced runs of two bytes or more. Everything but Count is in bytes.
type Runs struct {
	Size, Count        int
	DstStep, SrcStep   int // only the source's may be negative
	DstAhead, SrcAhead int // from each run to memory that is needed soon, and may be fetched now
}

// Move copies the runs, of which the first starts at dst[0] and at src[from].
func (r *Runs) Move(dst, src []byte, from int) {
	last := r.Count - 1
	_, _, _ = dst[last*r.DstStep:][r.Size-1], src[from:][r.Size-1], src[from+last*r.SrcStep:][r.Size-1] // the moves check no bounds
	to, start := unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[from])
	switch {
	case r.Size < 4:
		moveEnds[[2]byte](to, start, r.Size, r.Count, r.DstStep, r.SrcStep)
	case r.Size < 8:
		moveEnds[[4]byte](to, start, r.Size, r.Count, r.DstStep, r.SrcStep)
	case r.Size < 16:
		moveEnds[[8]byte](to, start, r.Size, r.Count, r.DstStep, r.SrcStep)
	case r.Size < 32:
		moveEnds[[16]byte](to, start, r.Size, r.Count, r.DstStep, r.SrcStep)
	case r.Size < 64:
		narrowest.moveRuns(&dst[0], &src[from], r.Size, r.Count, r.DstStep, r.SrcStep, r.DstAhead, r.SrcAhead)
	default:
		Best.moveRuns(&dst[0], &src[from], r.Size, r.Count, r.DstStep, r.SrcStep, r.DstAhead, r.SrcAhead)
	}
}

// moveEnds covers each run with a word at its start and one at its end, which may overlap.
//
//go:noinline
func moveEnds[Word any](dst, src unsafe.Pointer, size, n, dstStep, srcStep int) {
	end := size - int(unsafe.Sizeof(*new(Word)))
	for to, from := 0, 0; n > 0; n, to, from = n-1, to+dstStep, from+srcStep {
		d, s := unsafe.Add(dst, to), unsafe.Add(src, from)
		*(*Word)(d) = *(*Word)(s)
		*(*Word)(unsafe.Add(d, end)) = *(*Word)(unsafe.Add(s, end))
	}
}

func moveRunsGo(dst, src *byte, size, n, dstStep, srcStep, _, _ int) {
	run := func(first *byte, offset int) []byte {
		return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(first), offset)), size)
	}
	for i := range n {
		copy(run(dst, i*dstStep), run(src, i*srcStep))
	}
}
