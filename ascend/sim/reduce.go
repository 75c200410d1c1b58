package sim

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

func simulateReductions() {
	for mode, calls := range map[api.ReduceMode][3]ir.Forms{
		api.ReduceModeSum: {ir.BlockReduceSum, ir.WholeReduceSum, ir.ReduceSum},
		api.ReduceModeMax: {ir.BlockReduceMax, ir.WholeReduceMax, ir.ReduceMax},
		api.ReduceModeMin: {ir.BlockReduceMin, ir.WholeReduceMin, ir.ReduceMin},
	} {
		simulate(func(c *core) { c.reduceGroups(mode, blockBytes/c.tensor(1).elem.Size()) }, calls[0]...)
		simulate(func(c *core) { c.reduceGroups(mode, widthOf(c.tensor(1).elem)) }, calls[1]...)
		simulate(func(c *core) { c.reduceAll(mode) }, calls[2]...)
	}
	simulate(func(c *core) { c.reduceGroups(api.ReduceModeSum, 2) }, ir.PairReduceSum...)
	simulate(func(c *core) { c.reduceGroups(api.ReduceModeSum, widthOf(c.tensor(1).elem)) }, ir.RepeatReduceSum...)
	simulate(func(c *core) {
		sum := accumulators.of(c)
		if elem := c.op.Elem(ir.T); sum.elem != elem {
			c.fail(Uninitialised, nil, "follows no ReduceSum of %v with a count", elem)
		}
		c.result().bits = sum.bits
	}, ir.GetAccVal)
}

// An accumulator holds the result of the last ReduceSum with a count.
type accumulator struct {
	elem tensor.DType
	bits uint64
}

var accumulators = newState[accumulator]()

// A reducer folds the lanes of repeats.
type reducer struct {
	alu
	mode api.ReduceMode
}

func (r reducer) identity() float32 {
	return float32([...]float64{api.ReduceModeMax: math.Inf(-1), api.ReduceModeMin: math.Inf(1), api.ReduceModeSum: math.Copysign(0, -1)}[r.mode])
}

// load returns the lanes of a repeat, with the identity in the inactive ones.
func (r reducer) load(src *vector, l *lanes, repeat int) []float32 {
	raw := r.temporary(0, l.width)
	src.gather(raw, l, repeat)
	values, next := r.floats(0, raw), 0
	for _, s := range append(slices.Clip(l.in(repeat)), stretch{l.width, l.width}) {
		for lane := next; lane < s.lo; lane++ {
			values[lane] = r.identity()
		}
		next = s.hi
	}
	return values
}

// tree joins neighbours, then pairs of those, until each result stands for a group of at most a repeat's values.
// Every sum is rounded, and saturates, by itself; an extreme only at the end.
func (r reducer) tree(values []float32, group int) []float32 {
	for ; group > 1; group /= 2 {
		joined := r.wide[1][:(len(values)+1)/2]
		for i := range joined {
			x, y := values[2*i], r.identity()
			if 2*i+1 < len(values) {
				y = values[2*i+1]
			}
			switch r.mode {
			case api.ReduceModeSum:
				joined[i] = x + y
			case api.ReduceModeMax:
				joined[i] = max(x, y)
			default:
				joined[i] = min(x, y)
			}
		}
		if values = joined; r.mode == api.ReduceModeSum || group == 2 {
			r.round(values)
		}
	}
	return values
}

// rounds reduces any number of values: each repeat's worth by a tree, then those results in the same way.
func (r reducer) rounds(values []float32) float32 {
	width := widthOf(r.elem)
	for len(values) > 1 {
		var results []float32
		for part := range slices.Chunk(values, width) {
			results = append(results, r.tree(part, width)[0])
		}
		values = results
	}
	return values[0]
}

// first returns the first of the lanes that holds their extreme, which is NaN if any is.
func (r reducer) first(values []float32, mask []stretch) int {
	best := mask[0].lo
	for _, s := range mask {
		for lane := s.lo; lane < s.hi && !math.IsNaN(float64(values[best])); lane++ {
			if x := values[lane]; !either(r.mode == api.ReduceModeMax, x <= values[best], x >= values[best]) {
				best = lane
			}
		}
	}
	return best
}

// record lays out a value and its index.
func (r reducer) record(order api.ReduceOrder, value float32, index int) []byte {
	size := r.elem.Size()
	both := r.temporary(2, 2)
	valueAt, indexAt := either(order == api.OrderIndexValue, size, 0), either(order == api.OrderIndexValue, 0, size)
	r.store(both[valueAt:], []float32{value})
	fill(both[indexAt:][:size], r.elem, uint64(index))
	if order == api.OrderOnlyIndex {
		fill(both[:4], tensor.Uint32, uint64(index))
	}
	return both[:recordBytes(order, r.elem)]
}

func recordBytes(order api.ReduceOrder, t tensor.DType) int {
	return [...]int{api.OrderValueIndex: 2 * t.Size(), api.OrderIndexValue: 2 * t.Size(), api.OrderOnlyValue: t.Size(), api.OrderOnlyIndex: 4}[order]
}

func (c *core) stride(name string) int { return c.within(name, c.option(name, 1), 0, math.MaxUint16) }

// groups returns the groups of lanes of which some lane is active.
func (l *lanes) groups(size int) lanes {
	g := lanes{width: l.width / size, repeats: l.repeats, tail: arith.CeilDiv(l.tail, size)}
	for _, s := range l.mask {
		if last := len(g.mask) - 1; last >= 0 && g.mask[last].hi >= s.lo/size {
			g.mask[last].hi = arith.CeilDiv(s.hi, size)
		} else {
			g.mask = append(g.mask, stretch{s.lo / size, arith.CeilDiv(s.hi, size)})
		}
	}
	return g
}

// treeCycles is the time of a repeat that takes a whole tree.
const treeCycles = 7

// reduceGroups gives a result for each group of neighbouring lanes.
func (c *core) reduceGroups(mode api.ReduceMode, group int) {
	r := reducer{c.alu(c.tensor(1).elem), mode}
	order := api.ReduceOrder(c.option("order", int(api.OrderOnlyValue)))
	l, size := c.activeLanes(widthOf(r.elem)), recordBytes(order, r.elem)
	results := l.groups(group)
	src := strided(c.tensor(1), c.stride("srcBlkStride"), c.stride("srcRepStride"))
	dst := vector{view: c.tensor(0), bits: 8 * size, perBlock: blockBytes / size, block: blockBytes, repeat: c.stride("dstRepStride") * results.width * size}
	if c.checkAligned(dst.view, min(blockBytes, results.width*size)); l.allRepeats() == 0 {
		return
	}
	src.declare(&l, c.read)
	dst.declare(&results, c.write)
	c.checkOverlap(&dst, &results, &src, &l)
	for repeat := range l.allRepeats() {
		values := r.load(&src, &l, repeat)
		packed := r.temporary(2, results.width)
		if folded := r.tree(values, group); order == api.OrderOnlyValue {
			r.store(packed, folded)
		} else {
			packed = r.record(order, folded[0], r.first(values, l.in(repeat)))
		}
		dst.scatter(packed, &results, repeat)
	}
	c.spend(vectorStartCycles + l.allRepeats()*max(either(group > 8, treeCycles, 1), bankCycles(&l, nil, src)))
}

func (c *core) reduceAll(mode api.ReduceMode) {
	r, dst := reducer{c.alu(c.tensor(1).elem), mode}, c.tensor(0)
	l, indexed := c.activeLanes(widthOf(r.elem)), c.option("calIndex", 0) != 0
	src := strided(c.tensor(1), 1, c.within("srcRepStride", c.option("srcRepStride", repeatBytes/blockBytes), 0, math.MaxUint16))
	perRepeat := either(mode == api.ReduceModeSum, 1, 2)
	if c.checkAligned(dst, perRepeat*r.elem.Size()); l.allRepeats() == 0 {
		return
	}
	src.declare(&l, c.read)
	kept := mode == api.ReduceModeSum && c.place("count") >= 0
	inSequence := kept && c.machine.Chip.Family == table.AtlasA2
	if !inSequence {
		work := run(0, reduceWorkBytes(l.allRepeats(), perRepeat, r.elem, indexed))
		c.write(c.tensor(2), work)
		c.spoil(c.tensor(2), work)
	}
	partial := make([]float32, l.allRepeats())
	for repeat := range partial {
		partial[repeat] = r.tree(r.load(&src, &l, repeat), l.width)[0]
	}
	c.spend(2*vectorStartCycles + len(partial)*treeCycles)
	switch {
	case inSequence:
		c.accumulate(r, dst, partial)
	case indexed:
		repeat := r.first(partial, []stretch{{0, len(partial)}})
		index := repeat*l.width + r.first(r.load(&src, &l, repeat), l.in(repeat))
		if r.elem == tensor.Float16 && index > math.MaxUint16 {
			c.warn(BadArgument, nil, "finds index %d, which does not fit the 16 bits of a half", index)
		}
		copy(c.write(dst, run(0, 2*r.elem.Size())), r.record(api.OrderValueIndex, r.rounds(partial), index))
	default:
		r.store(c.write(dst, run(0, r.elem.Size())), []float32{r.rounds(partial)})
	}
	if kept {
		*accumulators.of(c) = accumulator{r.elem, scalarAt(r.elem, dst.bytes[dst.addr:])}
	}
}

// reduceWorkBytes is the scratch memory of a reduction. Only an index needs the results of later rounds kept apart.
func reduceWorkBytes(repeats, perRepeat int, t tensor.DType, indexed bool) int {
	bytes := arith.AlignUp(repeats*perRepeat*t.Size(), blockBytes)
	if indexed && repeats > 1 {
		bytes += reduceWorkBytes(arith.CeilDiv(repeats*perRepeat, widthOf(t)), perRepeat, t, true)
	}
	return bytes
}

// accumulate adds the repeats' sums in a register, which the scalar pipe then stores.
func (c *core) accumulate(r reducer, dst view, sums []float32) {
	total := sums[:1]
	for _, sum := range sums[1:] {
		total[0] += sum
		r.round(total)
	}
	c.order(ir.PipeV, ir.PipeS)
	c.on(ir.PipeS)
	r.store(c.write(dst, run(0, r.elem.Size())), total)
	c.order(ir.PipeS, ir.PipeV)
	c.order(ir.PipeS, ir.PipeMTE3)
}
