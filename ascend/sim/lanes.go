package sim

import (
	"math"
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
)

// A maskRegister says which lanes of the vector unit are active. Its zero value has them all.
type maskRegister struct {
	counter  bool // the low word counts the elements of all repeats
	inactive [2]uint64
}

var vectorMasks = newState[maskRegister]()

func (m *maskRegister) set(low, high uint64) { m.inactive = [2]uint64{^low, ^high} }

// setFirst activates the first n lanes.
func (m *maskRegister) setFirst(n int) {
	m.inactive = [2]uint64{math.MaxUint64 << n, math.MaxUint64 << max(n-64, 0)}
}

func simulateMasks() {
	simulate(func(c *core) { vectorMasks.of(c).counter = c.op.Call == ir.SetMaskCount }, ir.SetMaskCount, ir.SetMaskNorm)
	simulate(func(c *core) { vectorMasks.of(c).inactive = [2]uint64{} }, ir.ResetMask)
	simulate(func(c *core) { vectorMasks.of(c).set(c.bits(3), c.bits(2)) }, ir.SetVectorMaskBits)
	simulate(func(c *core) {
		if n := c.within("len", c.int(2), 0, math.MaxInt32); api.MaskMode(c.bits(1)) == api.MaskCounter {
			vectorMasks.of(c).set(uint64(n), 0)
		} else {
			vectorMasks.of(c).setFirst(n)
		}
	}, ir.SetVectorMaskLength)
}

// A stretch is neighbouring lanes of a repeat.
type stretch struct{ lo, hi int }

// lanes are those that are active in a vector instruction.
type lanes struct {
	width   int       // of a repeat
	repeats int       // in which the mask applies
	mask    []stretch // in order
	tail    int       // the first lanes of one more repeat
}

func firstLanes(count, width int) lanes {
	return lanes{width, count / width, []stretch{{0, width}}, count % width}
}

// allRepeats counts the tail too.
func (l *lanes) allRepeats() int { return l.repeats + min(l.tail, 1) }

func (l *lanes) in(repeat int) []stretch {
	if repeat == l.repeats {
		return []stretch{{0, l.tail}}
	}
	return l.mask
}

// end returns the lane after a repeat's last active one.
func (l *lanes) end(repeat int) int {
	mask := l.in(repeat)
	return mask[len(mask)-1].hi
}

// count returns the number of lanes, and whether they are the first ones with no gap.
func (l *lanes) count() (n int, gapless bool) {
	for _, s := range l.mask {
		n += s.hi - s.lo
	}
	return n*l.repeats + l.tail, n == l.width || l.repeats == 1 && l.mask[0] == stretch{0, n}
}

// place returns where the present call has the operand of that name, or -1.
func (c *core) place(name string) int {
	return slices.IndexFunc(c.op.Call.Operands, func(o ir.Operand) bool { return o.Name == name })
}

// option returns the present call's integer of that name, or the standard one if it has none.
func (c *core) option(name string, standard int) int {
	if i := c.place(name); i >= 0 {
		return c.int(i)
	}
	return standard
}

// activeLanes applies the present call's operands count, mask, repeatTime and isSetMask to the mask
// register, as far as it has them. A repeat has width lanes.
func (c *core) activeLanes(width int) lanes {
	register, mask := vectorMasks.of(c), c.place("mask")
	switch count := c.place("count"); {
	case c.option("isSetMask", 1) == 0:
	case count >= 0:
		*register = maskRegister{}
		return firstLanes(c.within("count", c.int(count), 0, math.MaxInt32), width)
	case mask < 0:
	case c.op.Args[mask].Type.Kind == ir.ArrayKind:
		words := c.words(mask)
		full := words[0]&words[1] == math.MaxUint64 // the register's state after ResetMask, which serves every width
		if register.set(words[0], words[1]); words[1] != 0 && width <= 64 && !full {
			c.warn(BadArgument, nil, "has only %d lanes in a repeat, so the second word of its mask must be 0", width)
		}
	case register.counter:
		c.fail(BadArgument, nil, "turns an integer mask into bits, which are no count; after SetMaskCount, pass MaskPlaceholder or {count, 0}")
	default:
		register.setFirst(c.within("mask", c.int(mask), 0, math.MaxInt32))
	}
	if register.counter {
		return firstLanes(c.within("count in the mask register", int(^register.inactive[0]), 0, math.MaxUint32), width)
	}
	l := lanes{width: width, mask: register.stretches(width)}
	if l.mask != nil {
		l.repeats = c.within("repeatTime", c.option("repeatTime", 1), 0, math.MaxInt32)
	}
	return l
}

func (m *maskRegister) stretches(width int) (all []stretch) {
	for lane := 0; lane < min(width, 128); lane++ {
		n := min(bits.TrailingZeros64(m.inactive[lane/64]>>(lane%64)), 64-lane%64, width-lane)
		switch last := len(all) - 1; {
		case n == 0:
			continue
		case last >= 0 && all[last].hi == lane:
			all[last].hi += n
		default:
			all = append(all, stretch{lane, lane + n})
		}
		lane += n - 1
	}
	return all
}
