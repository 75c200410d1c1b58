package sim

import (
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
)

// Values go straight to GM. The scalar cache is modelled only to find where a device would
// differ. No line is evicted, as a kernel cannot count on that.

const lineBytes = 64

// A cacheLine is a line of GM in one core's scalar cache. The masks have a bit for each byte.
type cacheLine struct {
	core           *core
	of             view
	addr           int
	dirty, stale   uint64
	writer, staler *instruction
	written        access // by writer
	dropped        bool
}

type scalarCache struct {
	lines []*cacheLine
	used  bool
}

var scalarCaches = newState[scalarCache]()

func lineMask(line, lo, hi int) uint64 {
	return ^uint64(0) >> (lineBytes - min(hi-line, lineBytes)) &^ (1<<max(lo-line, 0) - 1)
}

func (c *core) lineAt(v view) *cacheLine {
	for _, line := range v.lines[v.addr&^(lineBytes-1)] {
		if line.core == c {
			return line
		}
	}
	return nil
}

// cache notes a scalar access to the element at the start of v, which is in bounds.
func (c *core) cache(v view, mode mode) {
	line := c.lineAt(v)
	if line == nil {
		line = &cacheLine{core: c, of: v, addr: v.addr &^ (lineBytes - 1)}
		c.fetch(line)
		if v.lines == nil {
			v.lines = map[int][]*cacheLine{}
		}
		v.lines[line.addr] = append(v.lines[line.addr], line)
		own := scalarCaches.of(c)
		if !own.used {
			c.atExit(c.flushAll)
		}
		own.lines, own.used = append(own.lines, line), true
	}
	mask := lineMask(line.addr, v.addr, v.addr+v.elem.Size())
	if mode == writing {
		if line.dirty == 0 || line.writer != c.op {
			c.writeBack(line, 0)
		}
		line.dirty, line.writer, line.written = line.dirty|mask, c.op, c.stamp(writing)
		line.stale &^= mask
		mask = ^uint64(0)
	}
	if line.stale&mask != 0 {
		c.warn(StaleCache, line.staler, "%s %v in a line that this core may have cached before %v changed it; call DataCacheCleanAndInvalid between them", mode, v, line.staler)
	}
}

// fetch marks as stale the bytes of a new line whose writes may not have arrived yet.
func (c *core) fetch(line *cacheLine) {
	if !line.of.tracked {
		return
	}
	end := line.addr + lineBytes
	line.of.update(line.addr, end, func(seg *segment, addr int) {
		mask := lineMask(line.addr, addr, end)
		line.stale &^= mask // the segment before has marked up to the line's end
		for u := push(seg.write, seg.since); u != nil && !u.onlyReads; u = u.rest {
			if (u.mode == writing || u.mode == combining) && !c.knows(&u.access) {
				line.stale, line.staler = line.stale|mask, c.machine.program.instructions[u.op]
			}
		}
	})
}

// checkCaches holds any access to GM against the lines that cores have cached.
func (c *core) checkCaches(v view, lo, hi int, mode mode) {
	for addr := lo &^ (lineBytes - 1); addr < hi; addr += lineBytes {
		mask := lineMask(addr, lo, hi)
		for _, line := range v.lines[addr] {
			own, clashes := line.core == c, line.dirty&mask != 0 || line.dirty != 0 && mode != reading
			switch {
			case own && c.pipe == ir.PipeS:
			case clashes && (own || c.knows(&line.written)): // or else it is a race
				c.warn(StaleCache, line.writer, "%s %v in a line that %v has changed only in the scalar cache; call DataCacheCleanAndInvalid between them", mode, v, line.writer)
			case mode != reading:
				line.stale, line.staler = line.stale|mask, c.op
			}
		}
	}
}

// writeBack records that the line, and new values in the bytes of dirty, may reach GM now.
func (c *core) writeBack(line *cacheLine, dirty uint64) {
	v := line.of
	note := func(lo, hi int, mode mode) {
		a := c.stamp(mode)
		v.update(lo, hi, func(seg *segment, addr int) {
			c.checkOrder(&v, seg, addr, &a)
			seg.record(a)
		})
	}
	for dirty != 0 {
		first := bits.TrailingZeros64(dirty)
		end := first + bits.TrailingZeros64(^(dirty >> first))
		note(line.addr+first, line.addr+end, writing)
		dirty &^= lineMask(0, first, end)
	}
	note(line.addr, line.addr+lineBytes, writingBack)
}

func (c *core) flush(line *cacheLine) {
	if line == nil || line.dropped {
		return
	}
	line.dropped = true
	if line.dirty != 0 {
		c.op = line.writer
		c.on(ir.PipeS)
		c.writeBack(line, line.dirty)
	}
	lines := line.of.lines
	if lines[line.addr] = slices.DeleteFunc(lines[line.addr], func(l *cacheLine) bool { return l == line }); len(lines[line.addr]) == 0 {
		delete(lines, line.addr)
	}
}

func (c *core) flushAll() {
	own := scalarCaches.of(c)
	for _, line := range own.lines {
		c.flush(line)
	}
	own.lines = own.lines[:0]
}

func simulateCache() {
	simulate(func(c *core) {
		if api.CacheLine(c.bits(1)) == api.EntireDataCache {
			c.flushAll()
			return
		}
		c.checkLive(c.tensor(0))
		c.flush(c.lineAt(c.tensor(0)))
	}, ir.DataCacheCleanAndInvalid, ir.DataCacheCleanAndInvalidTo)
}
