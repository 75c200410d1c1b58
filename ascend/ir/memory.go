package ir

import "github.com/opkiln/opkiln/ascend/api"

// A Core is a kind of core.
type Core uint8

// The kinds of core.
const (
	AnyCore Core = iota
	CubeCore
	VectorCore
)

func (c Core) String() string { return [...]string{"any", "cube", "vector"}[c] }

// A Memory is a physical memory.
type Memory = api.Hardware

// The memories, and their number.
const (
	GM            = api.MemGM
	UB            = api.MemUB
	L1            = api.MemL1
	L0A           = api.MemL0A
	L0B           = api.MemL0B
	L0C           = api.MemL0C
	BiasTable     = api.MemBias
	FixpipeBuffer = api.MemFixBuf
	Memories      = 8
)

var memories = [Memories]struct {
	alignment int
	core      Core
	position  api.TPosition // stands for the memory as a whole
}{
	GM: {1, AnyCore, api.GM}, UB: {32, VectorCore, api.VecCalc}, L1: {32, CubeCore, api.A1},
	L0A: {512, CubeCore, api.A2}, L0B: {512, CubeCore, api.B2}, L0C: {64, CubeCore, api.CO1},
	BiasTable: {64, CubeCore, api.C2}, FixpipeBuffer: {128, CubeCore, api.C2PIPE2GM},
}

// Alignment returns the multiple of bytes at which an instruction's operand in m starts.
func Alignment(m Memory) int { return memories[m].alignment }

// MemoryAt returns the memory in which a position lies. SPM counts as GM. So does CO2 on
// the chips whose cores are not coupled, which Kernel.Check therefore lets hold nothing there.
func MemoryAt(p api.TPosition) Memory { return positionMemories[p] }

var positionMemories = [...]Memory{
	api.A1: L1, api.B1: L1, api.C1: L1, api.TSCM: L1, api.A2: L0A, api.B2: L0B, api.C2: BiasTable, api.CO1: L0C,
	api.CO2: UB, api.VecIn: UB, api.VecOut: UB, api.VecCalc: UB, api.C2PIPE2GM: FixpipeBuffer, api.C2PIPE2LOCAL: FixpipeBuffer,
}

// A Binding is the way that a queue's buffers go.
type Binding struct{ From, To api.TPosition }

// BindingOf returns the binding that two constant positions give, or that a TQue's one is short for.
func BindingOf(positions []*Value) Binding {
	p := api.TPosition(positions[0].Bits)
	if len(positions) > 1 {
		return Binding{p, api.TPosition(positions[1].Bits)}
	}
	switch p {
	case api.A2:
		return Binding{api.A1, p}
	case api.B2:
		return Binding{api.B1, p}
	case api.C2, api.C2PIPE2GM:
		return Binding{api.C1, p}
	case api.CO1:
		return Binding{p, api.CO2}
	case api.VecOut, api.CO2:
		return Binding{p, api.GM}
	}
	return Binding{api.GM, p}
}

// Home returns where the buffers lie.
func (b Binding) Home() api.TPosition {
	if MemoryAt(b.To) == GM || b.To == api.CO2 {
		return b.From
	}
	return b.To
}

// Event returns the event from EnQue to DeQue, if the binding has one. Its
// reverse leads from FreeTensor to AllocTensor.
func (b Binding) Event(chip *Chip) (Event, bool) {
	switch {
	case b == Binding{api.VecIn, api.VecOut}, b == Binding{api.VecCalc, api.VecCalc}:
		return api.MTE2ToMTE3, true
	case b.To == api.CO2 && !chip.Coupled:
		b.To = api.GM
	}
	event, ok := queueEvents[[2]Memory{MemoryAt(b.From), MemoryAt(b.To)}]
	return event, ok
}

var queueEvents = map[[2]Memory]Event{
	{GM, UB}: api.MTE2ToV, {UB, GM}: api.VToMTE3, {GM, L1}: api.MTE2ToMTE1, {UB, L1}: api.MTE3ToMTE1,
	{L1, L0A}: api.MTE1ToM, {L1, L0B}: api.MTE1ToM, {L1, BiasTable}: api.MTE1ToM, {L1, FixpipeBuffer}: api.MTE1ToFix,
	{GM, L0A}: api.MTE2ToM, {GM, L0B}: api.MTE2ToM, {L0C, GM}: api.MToFix, {L0C, UB}: api.MToV,
}
