package vec

// An Integer is a format in memory that widens to a 32-bit lane.
type Integer struct {
	Size   int // 1, 2 or 4 bytes
	Signed bool
}

// Integers is the part of a Machine that treats F32 lanes as int32.
type Integers interface {
	LoadIntegers(format Integer, from Addr, limit Reg) Reg
	StoreIntegers(format Integer, to Addr, v, limit Reg) // each lane must fit the format
	ToInteger(v Reg) Reg                                 // toward zero; unspecified if out of range
	ToFloat(v Reg) Reg                                   // to nearest, ties to even
}

// ToInteger is Machine.ToInteger.
func (v Vec) ToInteger() Vec { return v.each(v.k.ToInteger) }

// ToFloat is Machine.ToFloat.
func (v Vec) ToFloat() Vec { return v.each(v.k.ToFloat) }

// LoadIntegers reads and widens integers.
func (s Span) LoadIntegers(format Integer, from Addr) Vec {
	regs := make([]Reg, s.vectors)
	for i := range regs {
		part, offset := s.part(i)
		regs[i] = s.k.LoadIntegers(format, from.Plus(offset*format.Size), part.limit)
	}
	return Vec{s.k, regs}
}

// StoreIntegers narrows and writes integers that fit the format.
func (s Span) StoreIntegers(format Integer, to Addr, v Vec) {
	for i := range s.vectors {
		part, offset := s.part(i)
		s.k.StoreIntegers(format, to.Plus(offset*format.Size), v.reg(i), part.limit)
	}
}
