package sim

import (
	"iter"
	"maps"
	"slices"

	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
)

// The values of unitFlag but 0.
const (
	unitHold = 2
	unitPass = 3
)

const l0cFractalSize = fractalRows * fractalRows * 4

// A cubeUnit is a fractal of L0C, which Mmad and Fixpipe hand to each other in place of flags.
type cubeUnit struct {
	full bool // Fixpipe may read it; else Mmad may write it
	flag
}

var cubeUnits = newState[map[int]cubeUnit]()

// units yields the numbers of the fractals that a placement in L0C touches.
func (p placement) units(v view) iter.Seq[int] {
	return func(yield func(int) bool) {
		for strip := range arith.CeilDiv(p.cols, p.width) {
			lo := v.addr + p.offset + strip*p.strip
			for unit := lo / l0cFractalSize; unit < arith.CeilDiv(lo+p.rows*p.row, l0cFractalSize); unit++ {
				if !yield(unit) {
					return
				}
			}
		}
	}
}

// awaitUnits makes the present pipe wait until the other has handed it a part of L0C.
func (c *core) awaitUnits(v view, p placement, unitFlag int) {
	if unitFlag == 0 {
		return
	}
	c.within("nonzero unitFlag", unitFlag, unitHold, unitPass)
	for number := range p.units(v) {
		switch unit := (*cubeUnits.of(c))[number]; {
		case unit.full == (c.pipe == ir.PipeFix):
			c.receive(c.pipe, unit.signal)
		case unit.full:
			c.fail(Deadlock, unit.setter, "waits for a Fixpipe with unitFlag 3 to empty %v, which %v has filled", v, unit.setter)
		default:
			c.fail(Deadlock, nil, "waits for an Mmad with unitFlag 3 to fill %v, and no earlier one has", v)
		}
	}
}

// passUnits hands that part on, if the flag says so.
func (c *core) passUnits(v view, p placement, unitFlag int) {
	if unitFlag != unitPass {
		return
	}
	units := cubeUnits.of(c)
	if *units == nil {
		*units = map[int]cubeUnit{}
		c.atExit(c.reportFullUnits)
	}
	passed := cubeUnit{c.pipe == ir.PipeM, flag{c.signalFrom(c.pipe), c.op}}
	for number := range p.units(v) {
		(*units)[number] = passed
	}
}

func (c *core) reportFullUnits() {
	units := *cubeUnits.of(c)
	for _, number := range slices.Sorted(maps.Keys(units)) {
		if unit := units[number]; unit.full {
			c.op = unit.setter
			c.warn(UnpairedFlag, nil, "fills byte %d of L0C with unitFlag 3, and no Fixpipe empties it; the next kernel would wait for ever", number*l0cFractalSize)
		}
	}
}
