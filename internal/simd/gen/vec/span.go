package vec

// A Span is the shape of an access to memory: some adjacent vectors, of which
// the last may be cut short.
type Span struct {
	k       *Kernel
	vectors int
	limit   Reg
}

// Whole returns the span of so many whole vectors.
func (k *Kernel) Whole(vectors int) Span { return Span{k: k, vectors: vectors} }

// Cut returns s with only the first n ≥ 1 lanes of its last vector.
func (s Span) Cut(n Int) Span {
	s.limit = s.k.Limit(n.reg)
	return s
}

// IsCut reports whether s comes from Cut.
func (s Span) IsCut() bool { return s.limit != nil }

// Len returns how many values s covers when it is whole.
func (s Span) Len() int { return s.vectors * s.k.Lanes() }

// Fill returns a variable of s's size with v in every lane.
func (s Span) Fill(v float64) Vec {
	regs := make([]Reg, s.vectors)
	for i := range regs {
		regs[i] = s.k.Splat(s.k.BitsOf(v))
	}
	return Vec{s.k, regs}
}

// Each visits the vectors of s one by one, which takes fewer registers. offset is
// in bytes, for values of the lane type.
func (s Span) Each(visit func(one Span, i, offset int)) {
	for i := range s.vectors {
		one, offset := s.part(i)
		visit(one, i, offset*s.k.Lane.Size())
	}
}

// part returns the span of vector i alone, and its distance in values from the start.
func (s Span) part(i int) (part Span, offset int) {
	part = s.k.Whole(1)
	if i == s.vectors-1 {
		part.limit = s.limit
	}
	return part, i * s.k.Lanes()
}

// Load reads values of the lane type.
func (s Span) Load(from Addr) Vec { return s.LoadAs(s.k.Lane, from) }

// LoadAs reads and widens values of another format.
func (s Span) LoadAs(format Type, from Addr) Vec {
	regs := make([]Reg, s.vectors)
	for i := range regs {
		part, offset := s.part(i)
		regs[i] = s.k.Load(format, from.Plus(offset*format.Size()), part.limit)
	}
	return Vec{s.k, regs}
}

// Store writes values of the lane type.
func (s Span) Store(to Addr, v Vec) { s.StoreAs(s.k.Lane, to, v) }

// StoreAs rounds values to another format and writes them.
func (s Span) StoreAs(format Type, to Addr, v Vec) {
	for i := range s.vectors {
		part, offset := s.part(i)
		s.k.Store(format, to.Plus(offset*format.Size()), v.reg(i), part.limit)
	}
}

// CacheLine is the bytes that one prefetch brings.
const CacheLine = 64

// Prefetch is Machine.Prefetch for as many values of a format as s covers. It does
// nothing for a span that is cut.
func (s Span) Prefetch(format Type, at Addr, level int) {
	for offset := 0; s.limit == nil && offset < s.Len()*format.Size(); offset += CacheLine {
		s.k.Prefetch(at.Plus(offset), level)
	}
}

// Sweep covers the indices [0, n) with spans: Unroll vectors at a time, then the
// rest one vector at a time. It changes n.
func (k *Kernel) Sweep(n Int, body func(s Span, index Int)) {
	k.SweepBy(n, []int{k.Unroll}, body)
}

// SweepBy is Sweep with spans of each of the given sizes in turn.
func (k *Kernel) SweepBy(n Int, sizes []int, body func(s Span, index Int)) {
	index := k.Int(0)
	step := func(s Span) {
		body(s, index)
		index.Add(s.Len())
		n.Sub(s.Len())
	}
	for _, vectors := range sizes {
		s := k.Whole(vectors)
		k.While(n.Is(AtLeast, s.Len()), func() { step(s) })
	}
	k.While(n.Is(AtLeast, 1), func() { step(k.Whole(1).Cut(n)) })
}

// Of returns as many registers of the variable v as s has vectors. With it, the
// spans of a Sweep can all update one accumulator.
func (s Span) Of(v Vec) Vec { return Vec{v.k, v.regs[:s.vectors]} }
