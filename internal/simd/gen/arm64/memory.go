package arm64

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// moves holds the instructions that load or store the first so many bytes of a vector. A load clears the rest.
var moves = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}

// A limit is the number of lanes to touch. If that is a constant, fixed has it too.
type limit struct {
	count reg
	fixed int
}

// base returns a register to which the offset of an address is yet to be added: no instruction takes
// both an index and an offset. Neighbouring accesses share it.
func (m *machine) base(a vec.Addr) reg {
	if a.Offset = 0; a.Index == nil {
		return as[reg](a.Base)
	}
	if _, known := m.addresses[a]; !known {
		index := strings.TrimSuffix(fmt.Sprint("R{2}<<", bits.TrailingZeros(uint(a.Scale))), "<<0")
		m.addresses[a] = m.compute("ADD "+index+", R{1}, R{0}", as[reg](a.Base), as[reg](a.Index))
	}
	return m.addresses[a]
}

// constant returns a vector with the given bits in each lane.
func (m *machine) constant(bitsOf func(lane int) uint64) reg {
	var v []byte
	for lane := range m.Lanes() {
		v = binary.LittleEndian.AppendUint64(v, bitsOf(lane))[:(lane+1)*m.lane.Size()]
	}
	if slices.Max(v) == 0 {
		return m.marked(zeroing, zero)
	}
	text := fmt.Sprintf("FMOVQ %d(R{1}), F{0}", m.constants.offset([vectorBytes]byte(v)))
	return m.emit(instruction{kind: pure, text: text, dst: m.newReg(vectorClass), args: []reg{m.poolStart}})
}

func (m *machine) Splat(bits uint64) vec.Reg { return m.SplatPair(bits, bits) }

func (m *machine) SplatPair(even, odd uint64) vec.Reg {
	return m.constant(func(lane int) uint64 { return [...]uint64{even, odd}[lane%2] })
}

// Broadcast is a load and a DUP, as LD1R takes no offset. The DUP goes if the value is only a factor.
func (m *machine) Broadcast(from vec.Addr) vec.Reg {
	return m.spread(m.access(m.lane.Size(), from, limit{fixed: 1}, 0), 0)
}

func (m *machine) Limit(n vec.Reg) vec.Reg {
	return limit{m.move(m.newReg(scalarClass), as[reg](n)), min(m.values[as[reg](n)], m.Lanes())}
}

func (m *machine) limitOf(l vec.Reg) limit {
	if l == nil {
		return limit{fixed: m.Lanes()}
	}
	return as[limit](l)
}

func (m *machine) conversion(format vec.Type) (widen, narrow opcode) {
	c, known := conversions[[2]vec.Type{format, m.lane}]
	if !known {
		m.lacks("%v values in %v lanes", format, m.lane)
	}
	return c.widen, c.narrow
}

func (m *machine) Load(format vec.Type, from vec.Addr, l vec.Reg) vec.Reg {
	v := m.access(format.Size(), from, m.limitOf(l), 0)
	if format == m.lane {
		return v
	}
	if m.lane == vec.F64 && format.Size() == 2 {
		v, format = m.fresh(conversions[[2]vec.Type{format, vec.F32}].widen, v), vec.F32
	}
	widen, _ := m.conversion(format)
	return m.fresh(widen, v)
}

func (m *machine) Store(format vec.Type, to vec.Addr, v, l vec.Reg) {
	if format == vec.BF16 {
		v = vec.RoundToBFloat16(m, v)
	}
	if format != m.lane {
		_, narrow := m.conversion(format)
		v = m.fresh(narrow, as[reg](v))
	}
	m.access(format.Size(), to, m.limitOf(l), as[reg](v))
}

// access stores the first values of v, each of so many bytes, or, if there is no v, loads them into a new vector.
func (m *machine) access(size int, a vec.Addr, l limit, v reg) reg {
	loads := v == 0
	i := instruction{args: []reg{m.base(a)}, at: a.Offset}
	// line writes an instruction between memory and the vector, whose name has %s for its number.
	line := func(load, store, memory, vector string) string {
		if loads {
			return fmt.Sprintf("%s %s, %s", load, memory, fmt.Sprintf(vector, "{0}"))
		}
		return fmt.Sprintf("%s %s, %s", store, fmt.Sprintf(vector, "{2}"), memory)
	}
	first := func(n int) string {
		return line(moves[n*size], moves[n*size], fmt.Sprintf("%d(R{1})", a.Offset), "F%s")
	}
	if loads {
		i.dst = m.newReg(vectorClass)
	} else {
		i.args = append(i.args, v)
	}
	if moves[l.fixed*size] != "" {
		if i.text = first(l.fixed); l.fixed*size == vectorBytes {
			i.paired = line("FLDPQ", "FSTPQ", fmt.Sprintf("%d(R{1})", a.Offset), "(F%s, F{next})")
		}
		return m.emit(i)
	}

	// NEON has no masked access. A whole vector stays on the straight path, and fewer values go one by one.
	i.args = append(i.args, l.count)
	count, cut, back := fmt.Sprintf("R{%d}", len(i.args)), fmt.Sprint("cut", len(m.code)), fmt.Sprint("back", len(m.code))
	i.text = fmt.Sprintf("CMP $%d, %s\nBLT %s\n%s\n%s:", m.Lanes(), count, cut, first(m.Lanes()), back)
	if i.aside = cut + ":\n"; m.Lanes() == 2 && moves[size] != "" {
		i.aside += first(1) + "\nB " + back
		return m.emit(i)
	}
	if loads {
		i.aside += "VMOVI $0, V{0}.B16\n"
	}
	lane := func(n int) string {
		return line("VLD1.P", "VST1.P", fmt.Sprintf("%d(%s)", size, spare), fmt.Sprintf("V%%s.%c[%d]", "BHSD"[bits.TrailingZeros(uint(size))], n))
	}
	i.aside += fmt.Sprintf("ADD $%d, R{1}, %s\n%s\nCMP $2, %s\nBLT %[7]s\n%[5]s\nBEQ %[7]s\n%[6]s\nB %[7]s",
		a.Offset, spare, lane(0), count, lane(1), lane(2), back)
	return m.emit(i)
}

func (m *machine) Prefetch(at vec.Addr, level int) {
	base := m.base(at)
	if at.Offset < 0 || at.Offset%8 != 0 || at.Offset >= 8<<12 { // beyond what PRFM can encode
		base, at.Offset = m.compute(fmt.Sprintf("ADD $%d, R{1}, R{0}", at.Offset), base), 0
	}
	m.emit(instruction{text: fmt.Sprintf("PRFM %d(R{1}), PLDL%dKEEP", at.Offset, level), args: []reg{base}})
}
