package arm64

import (
	"slices"
	"strings"
)

// improve turns the instructions, as the description gave them, into those that the allocator takes.
func (m *machine) improve() {
	m.rename()
	m.multiplyByElement()
	m.simplifySelects()
	m.dropUnused()
	m.hoist()
	m.expandSelects()
}

// rename gives a register of its own to each value that is overwritten before the next label or branch.
// Most registers are then written once, which is what the other passes look for.
func (p *program) rename() {
	written := map[reg]int{} // where, in this block
	for n, i := range p.code {
		if i.kind >= label {
			clear(written)
		}
		if i.dst == 0 || i.updates {
			continue
		}
		if first, again := written[i.dst]; again {
			old, own := i.dst, p.newReg(i.dst.class())
			p.code[first].dst = own
			for _, later := range p.code[first+1 : n+1] {
				if later.replace(old, own); later.updates && later.dst == old {
					later.dst = own
				}
			}
		}
		written[i.dst] = n
	}
}

func (p *program) readers() map[reg][]*instruction {
	readers := map[reg][]*instruction{}
	for _, i := range p.code {
		for _, r := range i.reads() {
			readers[r] = append(readers[r], i)
		}
	}
	return readers
}

// multiplyByElement lets products read a lane where it is, if it was spread for them alone.
func (m *machine) multiplyByElement() {
	only, readers := m.definitions(), m.readers()
	for _, spread := range m.code {
		v := spread.dst
		needsAll := func(i *instruction) bool { return i.byElement == nil || i.args[0] == i.args[1] }
		if spread.kind != spreading || only[v] == nil || only[spread.args[0]] == nil || slices.ContainsFunc(readers[v], needsAll) {
			continue
		}
		for _, i := range readers[v] {
			o, other := *i.byElement, i.args[1-slices.Index(i.args, v)]
			index := uint32(spread.at << m.lane) // in 32-bit units, split over two bits
			o.text, o.word = strings.TrimSuffix(o.text, ".T")+m.element(spread.at), o.word|index>>1<<11|index&1<<21
			updates := i.updates
			*i = o.on(m.lane, i.dst, other, spread.args[0])
			i.updates = updates
		}
	}
}

// simplifySelects swaps the choices in place of inverting a mask, and makes a choice of zero a plain mask.
func (m *machine) simplifySelects() {
	only := m.definitions()
	is := func(r reg, k kind) bool { return only[r] != nil && only[r].kind == k }
	for _, i := range m.code {
		if i.kind != selecting {
			continue
		}
		mask, yes, no := i.args[0], i.args[1], i.args[2]
		if is(mask, inverting) {
			mask, yes, no = only[mask].args[0], no, yes
		}
		switch {
		case is(no, zeroing):
			*i = and.on(m.lane, i.dst, yes, mask)
		case is(yes, zeroing):
			*i = bic.on(m.lane, i.dst, no, mask)
		default:
			i.args = []reg{mask, yes, no}
		}
	}
}

// dropUnused removes the pure instructions whose results nothing reads.
func (p *program) dropUnused() {
	for before := 0; before != len(p.code); {
		readers := p.readers()
		before = len(p.code)
		p.code = slices.DeleteFunc(p.code, func(i *instruction) bool { return i.isPure() && readers[i.dst] == nil })
	}
}

// expandSelects takes the one of NEON's three selections that overwrites an operand which is no longer needed.
func (m *machine) expandSelects() {
	code, live := m.code, m.liveAfter()
	m.code = nil
	for n, i := range code {
		if i.kind != selecting {
			m.code = append(m.code, i)
			continue
		}
		free := func(r reg) bool { return r == i.dst || !slices.Contains(live[n], r) }
		switch mask, yes, no := i.args[0], i.args[1], i.args[2]; {
		case free(no):
			m.accumulate(bit, nil, i.dst, no, []reg{yes, mask})
		case free(yes):
			m.accumulate(bif, nil, i.dst, yes, []reg{no, mask})
		default:
			m.accumulate(bsl, nil, i.dst, mask, []reg{yes, no})
		}
	}
}
