package x86

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	inst "github.com/mmcloughlin/avo/x86"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// A limit is the first lanes of a vector, as a count and as a mask.
type limit struct {
	count reg.GPVirtual
	mask  vec.Reg
}

func (m *machine) Splat(bits uint64) vec.Reg { return m.broadcast(m.constants.words(bits)) }

func (m *machine) Broadcast(from vec.Addr) vec.Reg { return m.broadcast(mem(from)) }

func (m *machine) broadcast(from operand.Mem) vec.Reg {
	return m.fresh(pair{inst.VBROADCASTSS, inst.VBROADCASTSD}[m.lane], from)
}

func (m *machine) Limit(n vec.Reg) vec.Reg {
	l, work := limit{m.ctx.GP64(), m.NewMask()}, m.ctx.GP64()
	m.Scalar(vec.IntSet, l.count, m.Lanes())
	m.emit(inst.CMPQ(op(n), l.count))
	m.emit(inst.CMOVQLT(op(n), l.count))
	if m.evex {
		m.Scalar(vec.IntSet, work, -1)
		m.emit(inst.BZHIQ(l.count, work, work))
		m.emit(inst.KMOVW(work.As32(), op(l.mask)))
		return l
	}
	indices := m.constants.words(0, 1, 2, 3)
	if m.lane == vec.F32 {
		indices = m.constants.words(1<<32, 3<<32|2, 5<<32|4, 7<<32|6)
	}
	count := m.NewVector()
	m.emit(inst.VMOVQ(l.count, m.lowHalf(count)))
	m.do(pair{inst.VPBROADCASTD, inst.VPBROADCASTQ}, m.lowHalf(count), count)
	m.do(pair{inst.VPCMPGTD, inst.VPCMPGTQ}, indices, count, l.mask)
	return l
}

func (m *machine) Load(format vec.Type, from vec.Addr, limit vec.Reg) vec.Reg {
	v := m.NewVector()
	if format == m.lane {
		m.read(format, mem(from), v, limit)
		return v
	}
	if m.lane == vec.F64 && format.Size() == 2 {
		return m.loadQuarter(format, from, limit)
	}
	var narrow vec.Reg = mem(from)
	if limit != nil {
		narrow = m.lowHalf(v)
		m.read(format, mem(from), narrow, limit)
	}
	switch format {
	case vec.F32:
		m.one(inst.VCVTPS2PD, narrow, v)
	case vec.F16:
		m.one(inst.VCVTPH2PS, narrow, v)
	default:
		m.one(inst.VPMOVZXWD, narrow, v)
		return m.Shift(v, 16)
	}
	return v
}

// loadQuarter widens a half format to F64 lanes, by way of F32.
func (m *machine) loadQuarter(format vec.Type, from vec.Addr, limit vec.Reg) vec.Reg {
	v := m.NewVector()
	var narrow, singles vec.Reg = mem(from), m.lowHalf(v)
	if limit != nil {
		narrow = as[reg.VecVirtual](v).AsX()
		m.read(format, mem(from), narrow, limit)
	}
	if format == vec.F16 {
		m.one(inst.VCVTPH2PS, narrow, singles)
	} else {
		m.one(inst.VPMOVZXWD, narrow, singles)
		m.one(inst.VPSLLD, 16, singles, singles)
	}
	m.one(inst.VCVTPS2PD, singles, v)
	return v
}

func (m *machine) Store(format vec.Type, to vec.Addr, v, limit vec.Reg) {
	if format != m.lane {
		narrow := m.lowHalf(m.NewVector())
		switch {
		case format == vec.F16:
			m.one(inst.VCVTPS2PH, 0, v, narrow)
		case format == vec.BF16:
			narrow = m.toBFloat16(v)
		case m.evex:
			m.one(inst.VCVTPD2PS, v, narrow)
		default:
			m.one(inst.VCVTPD2PSY, v, narrow)
		}
		v = narrow
	}
	m.write(format, mem(to), v, limit)
}

func (m *machine) toBFloat16(v vec.Reg) reg.Register {
	words := vec.RoundToBFloat16(m, v)
	packed := m.lowHalf(m.NewVector())
	if m.evex {
		m.one(inst.VPMOVDW, words, packed)
	} else {
		m.one(fixed(inst.VEXTRACTI128), 1, words, packed)
		m.one(inst.VPACKUSDW, packed, m.lowHalf(words), packed)
	}
	return packed
}

var (
	unaligned = pair{inst.VMOVUPS, inst.VMOVUPD}
	maskMove  = pair{fixed(inst.VMASKMOVPS), fixed(inst.VMASKMOVPD)}
)

// read fills v, a register of one value of the format for each lane.
func (m *machine) read(format vec.Type, from operand.Mem, v, first vec.Reg) {
	l, limited := first.(limit)
	switch {
	case !limited:
		m.one(inst.VMOVUPS, from, v)
	case m.evex && format.Size() == 2:
		m.one(fixed(inst.VMOVDQU16_Z), from, l.mask, v)
	case m.evex:
		m.one(pair{fixed(inst.VMOVUPS_Z), fixed(inst.VMOVUPD_Z)}[format], from, l.mask, v)
	case format == m.lane:
		m.do(maskMove, from, l.mask, v)
	default:
		buffer := m.ctx.AllocLocal(16)
		m.one(inst.VMOVUPS, m.lowHalf(m.Splat(0)), buffer)
		m.copyValues(format, buffer, from, l.count)
		m.one(inst.VMOVUPS, buffer, v)
	}
}

// write is the reverse of read.
func (m *machine) write(format vec.Type, to operand.Mem, v, first vec.Reg) {
	l, limited := first.(limit)
	switch {
	case !limited:
		m.one(inst.VMOVUPS, v, to)
	case m.evex && format.Size() == 2:
		m.one(inst.VMOVDQU16, v, l.mask, to)
	case m.evex:
		m.one(unaligned[format], v, l.mask, to)
	case format == m.lane:
		m.do(maskMove, v, l.mask, to)
	default:
		buffer := m.ctx.AllocLocal(16)
		m.one(inst.VMOVUPS, v, buffer)
		m.copyValues(format, to, buffer, l.count)
	}
}

// copyValues moves count values one by one, for formats that AVX2 cannot mask.
func (m *machine) copyValues(format vec.Type, to, from operand.Mem, count vec.Reg) {
	dst, src, index, value := m.ctx.GP64(), m.ctx.GP64(), m.ctx.GP64(), m.ctx.GP64()
	at := func(base reg.Register) operand.Mem {
		return operand.Mem{Base: base, Index: index, Scale: uint8(format.Size())}
	}
	m.emit(inst.LEAQ(to, dst))
	m.emit(inst.LEAQ(from, src))
	m.Scalar(vec.IntSet, index, 0)
	m.labels++
	loop := fmt.Sprint("value", m.labels)
	m.Label(loop)
	if format.Size() == 2 {
		m.emit(inst.MOVWLZX(at(src), value.As32()))
		m.emit(inst.MOVW(value.As16(), at(dst)))
	} else {
		m.emit(inst.MOVL(at(src), value.As32()))
		m.emit(inst.MOVL(value.As32(), at(dst)))
	}
	m.Scalar(vec.IntAdd, index, 1)
	m.JumpIf(index, vec.Below, count, loop)
}

func (m *machine) Prefetch(at vec.Addr, level int) {
	if level == 1 {
		m.emit(inst.PREFETCHT0(mem(at)))
	} else {
		m.emit(inst.PREFETCHT1(mem(at)))
	}
}
