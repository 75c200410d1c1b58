package arm64

import "slices"

// A reg is a virtual register, or none if it is 0. Masks are vectors.
type reg int

// The classes of registers.
const (
	scalarClass = iota
	vectorClass
)

func (r reg) class() int { return int(r) % 2 }

// A kind is what the passes need to know of an instruction.
type kind int

const (
	effect    kind = iota // reads or writes memory that may change
	pure                  // dst depends on args alone
	copying               // dst = args[0]
	zeroing               // dst = 0
	spreading             // every lane of dst is lane `at` of args[0]
	inverting             // dst = ^args[0]
	selecting             // vec.Select, until it is known which operand may be overwritten
	label
	jump
	branch
)

// An instruction is a line of assembly, or a few that belong together.
type instruction struct {
	kind kind
	// text has {0} for the number of dst, and {1} and on for those of args. If there is a word, text is in Arm's
	// syntax and only a comment, and the numbers go into the fields Rd, Rn and Rm of the word.
	text    string
	word    uint32
	dst     reg
	args    []reg
	updates bool // dst is read as well

	target    string  // of a label, a jump or a branch
	aside     string  // code that text may branch to, which goes after the function
	byElement *opcode // the form whose last factor is one lane, if there is one
	paired    string  // the form that also moves the next vector in memory, if there is one
	at        int     // a lane, or an offset in memory
}

func (i *instruction) isPure() bool { return i.kind != effect && i.kind < label }

func (i *instruction) reads() []reg {
	if i.updates {
		return append(slices.Clone(i.args), i.dst)
	}
	return i.args
}

// replace makes i read one register in place of another.
func (i *instruction) replace(old, with reg) {
	for j, r := range i.args {
		if r == old {
			i.args[j] = with
		}
	}
}

// A program is the body of a function.
type program struct {
	code      []*instruction
	registers int
}

func (p *program) newReg(class int) reg {
	p.registers++
	return reg(2*p.registers + class)
}

func (p *program) emit(i instruction) reg {
	p.code = append(p.code, &i)
	return i.dst
}

func (p *program) move(dst, src reg) reg {
	text := [...]string{scalarClass: "MOVD R{1}, R{0}", vectorClass: "VMOV V{1}.B16, V{0}.B16"}[dst.class()]
	return p.emit(instruction{kind: copying, text: text, dst: dst, args: []reg{src}})
}

// definitions returns the instruction that writes each register which only one writes.
func (p *program) definitions() map[reg]*instruction {
	only := map[reg]*instruction{}
	for _, i := range p.code {
		if _, again := only[i.dst]; again || i.dst == 0 {
			only[i.dst] = nil
		} else {
			only[i.dst] = i
		}
	}
	return only
}

// liveAfter returns, for each instruction, the registers whose values may yet be read.
func (p *program) liveAfter() [][]reg {
	after, atLabel := make([][]reg, len(p.code)), map[string][]reg{}
	for grown := true; grown; {
		grown = false
		var live []reg
		for n, i := range slices.Backward(p.code) {
			switch i.kind {
			case label:
				grown = grown || len(live) > len(atLabel[i.target])
				atLabel[i.target] = live
			case jump:
				live = atLabel[i.target]
			case branch:
				live = union(live, atLabel[i.target])
			}
			after[n] = live
			live = union(slices.DeleteFunc(slices.Clone(live), func(r reg) bool { return r == i.dst }), i.reads())
		}
	}
	return after
}

func union(a, b []reg) []reg {
	a = slices.Clip(a)
	for _, r := range b {
		if !slices.Contains(a, r) {
			a = append(a, r)
		}
	}
	return a
}
