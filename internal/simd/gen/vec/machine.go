// Package vec is the thin layer in which vector kernels are described. A
// description runs once for each instruction set, and drives a Machine.
package vec

// A Type is a float format. Lanes hold F32 or F64; memory may hold any.
type Type int

// The float formats.
const (
	F32 Type = iota
	F64
	F16
	BF16
)

// Size returns the bytes per value.
func (t Type) Size() int { return [...]int{4, 8, 2, 2}[t] }

// Go returns the Go type that holds a value.
func (t Type) Go() string { return [...]string{"float32", "float64", "uint16", "uint16"}[t] }

func (t Type) String() string { return [...]string{"F32", "F64", "F16", "BF16"}[t] }

// FractionBits returns the width of a lane type's fraction field.
func (t Type) FractionBits() int { return [...]int{23, 52}[t] }

// Bias returns a lane type's exponent bias.
func (t Type) Bias() int { return [...]int{127, 1023}[t] }

// A Reg is a virtual register of a Machine: a scalar, a vector or a mask.
type Reg any

// An Addr is Base + Index·Scale + Offset, in bytes. Index may be nil; Scale is 1,
// 2, 4 or 8.
type Addr struct {
	Base, Index   Reg
	Scale, Offset int
}

// Plus returns the address so many bytes further on.
func (a Addr) Plus(bytes int) Addr {
	a.Offset += bytes
	return a
}

// An Op works lane by lane, on arguments a, b and c.
type Op int

// Operations that give a vector.
const (
	Move Op = iota
	Add
	Sub
	Mul
	Div
	Sqrt
	MulAdd    // a·b + c, rounded once
	MulSub    // a·b − c, rounded once
	SubMul    // c − a·b, rounded once
	MulSubAdd // MulSub in the even lanes, MulAdd in the odd ones
	Min       // NaN if a is; either if only b is
	Max       // the same
	Round     // to the nearest integer, ties to even
	And       // of the bits, as are the next two
	Or
	Xor
	AddInt // of the bits as integers
	MulInt // the same, wrapping; for F32 lanes alone
	Select // b where the mask a is set, else c

	// Operations that give a mask. Comparisons with NaN are false, NotEqual aside.
	Less
	LessEqual
	Equal
	NotEqual
	Both // of two masks, as is the next
	Either
)

// An IntOp updates a scalar register.
type IntOp int

// Scalar operations: dst = src, dst += src, and so on.
const (
	IntSet IntOp = iota
	IntAdd
	IntSub
	IntMul
	IntOr
	IntShift // left by a constant; right if that is negative
)

// A Cond compares two signed scalars.
type Cond int

// The conditions of a jump.
const (
	Below Cond = iota
	AtLeast
	Same
	Different
)

// A Machine assembles one function for one instruction set. Where a scalar
// operand has type any, it is a Reg or an int constant.
type Machine interface {
	Integers

	Lanes() int
	Registers() int // how many vectors can be live

	NewScalar() Reg
	NewVector() Reg
	NewMask() Reg

	Arg(name string) Reg      // an integer, a pointer, or the start of a slice; "a.b" is a field
	Len(name string) Reg      // of a slice
	FloatArg(name string) Reg // in every lane
	Scalar(op IntOp, dst Reg, src any)
	LoadInt(from Addr) Reg
	LoadInt32(from Addr) Reg
	StoreUint16(to Addr, src Reg)

	Label(name string)
	Jump(label string)
	JumpIf(a Reg, cond Cond, b any, label string)

	Splat(bits uint64) Reg
	Broadcast(from Addr) Reg
	// Limit returns what makes a load or store touch only the first n ≥ 1 lanes,
	// or all if n is larger. Such a load gives 0 in the other lanes.
	Limit(n Reg) Reg
	// Load and Store convert between the lane type and the format in memory, which
	// is the same, F16 or BF16 for F32 lanes, or F32 for F64 lanes. F64 lanes also load F16 and BF16.
	// limit may be nil.
	Load(format Type, from Addr, limit Reg) Reg
	Store(format Type, to Addr, v, limit Reg)
	// Prefetch asks for a line in the cache of the given level, 1 or 2. It never faults.
	Prefetch(at Addr, level int)

	Do(op Op, dst Reg, args ...Reg)
	Shift(v Reg, left int) Reg // of each lane's bits; right if negative, filling with 0
	MaskBits(mask Reg) Reg     // a scalar with bit i set for lane i
	Fold(op Op, v Reg) Reg     // a vector whose first lane is Add, Min or Max of all
	Transpose(rows []Reg) []Reg
	Permute(v Reg, source func(lane int) int) Reg // a vector whose lanes are those of v that source names
	// Totals returns a vector whose lane i is the sum of all lanes of row(i), for i below n, a power
	// of two. It costs little more than one Fold, asks for the rows in order, and holds few at a time.
	Totals(n int, row func(i int) Reg) Reg

	// These take an even lane and the next for a pair, such as a complex number.
	SplatPair(even, odd uint64) Reg
	SwapInPairs(v Reg) Reg
	ReversePairs(v Reg) Reg
	// SpreadInPairs copies one lane of each pair, 0 or 1, over the other. from is a Reg or an Addr.
	SpreadInPairs(from any, lane int) Reg
	TransposePairs(rows []Reg) []Reg
}

// Exponents is a Machine with instructions for Vec.Ldexp and Vec.Frexp, which
// are otherwise built from integer operations.
type Exponents interface {
	Ldexp(v, n Reg) Reg
	Frexp(v Reg) (mantissa, exponent Reg)
}
