package sim

import (
	"iter"
	"slices"

	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/tensor"
)

// reach returns the bytes from a repeat's start to the end of its last lane, at most.
func (v *vector) reach(l *lanes) int {
	return (arith.CeilDiv(l.width, v.perBlock)-1)*v.block + blockBytes
}

func (v *vector) end(l *lanes) int { return v.addr + (l.allRepeats()-1)*v.repeat + v.reach(l) }

// blocks yields the number of each block that a repeat touches, with a bit for each byte.
func (v *vector) blocks(l *lanes, repeat int) iter.Seq2[int, uint32] {
	return func(yield func(int, uint32) bool) {
		for p := range v.pieces(l.in(repeat)) {
			lo := v.addr + repeat*v.repeat + p.offset
			for hi := lo + p.bytes; lo < hi; lo = arith.AlignUp(lo+1, blockBytes) {
				if !yield(lo/blockBytes, (1<<min(hi-lo, blockBytes)-1)<<(lo%blockBytes)) {
					return
				}
			}
		}
	}
}

// checkOverlap holds dst and a source to the rules: in a repeat they are the same or apart, and
// no repeat reads what an earlier one wrote. It reports whether the order of the lanes cannot matter.
func (c *core) checkOverlap(dst *vector, written *lanes, src *vector, l *lanes) bool {
	alike := dst.bits == src.bits && written == l // a conversion or reduction reads a repeat before it writes
	sameShape := alike && (dst.block == src.block || l.end(0) <= dst.perBlock)
	if dst.end(written) <= src.addr || src.end(l) <= dst.addr ||
		sameShape && dst.addr == src.addr && (l.allRepeats() == 1 || dst.repeat == src.repeat && dst.repeat >= dst.reach(l)) {
		return true
	}
	forwards := c.forwards(dst, src)
	earlier, present := map[int]uint32{}, map[int]uint32{}
	for repeat := range l.allRepeats() {
		clear(present)
		if same := sameShape && dst.addr+repeat*dst.repeat == src.addr+repeat*src.repeat; alike && !same {
			for block, bytes := range dst.blocks(l, repeat) {
				present[block] |= bytes
			}
		}
		for block, bytes := range src.blocks(l, repeat) {
			switch {
			case present[block]&bytes != 0:
				c.warn(Overlap, nil, "writes %v over a part of %v in repeat %d; there they must be the same or apart", dst.view, src.view, repeat)
				return false
			case earlier[block]&bytes != 0 && !forwards:
				c.warn(Overlap, nil, "reads in repeat %d a part of %v that an earlier repeat writes as %v", repeat, src.view, dst.view)
				return false
			}
		}
		for block, bytes := range dst.blocks(written, repeat) {
			earlier[block] |= bytes
		}
	}
	return false
}

var accumulating = []string{"Add", "Sub", "Mul", "Max", "Min", "AddRelu", "SubRelu"}

// forwards reports whether the hardware hands one repeat's result to the next as src.
func (c *core) forwards(dst, src *vector) bool {
	return src.role == "src1" && (dst.repeat == 0 || src.repeat == 0) && slices.Contains(accumulating, c.op.Call.Name) &&
		(dst.elem == tensor.Float16 || dst.elem == tensor.Float32 || dst.elem == tensor.Int32)
}

// UB's blocks go round its groups of banks, and each 64 KiB have their own bank in every group.
const (
	bankGroups = 16
	bankBlocks = 64 << 10 / blockBytes
)

// bankCycles is the least time of a repeat: in a cycle, a group serves one read and one write, and a bank one of the two.
func bankCycles(l *lanes, dst *vector, sources ...vector) int {
	var reads, writes [bankGroups]int
	var banks [4 * bankGroups]int
	most := 1
	tally := func(v *vector, group *[bankGroups]int) {
		last := -1
		for block := range v.blocks(l, 0) {
			if bank := block/bankBlocks*bankGroups + block%bankGroups; block != last {
				group[block%bankGroups]++
				banks[bank%len(banks)]++
				most, last = max(most, group[block%bankGroups], banks[bank%len(banks)]), block
			}
		}
	}
	for i := range sources {
		if i == 0 || sources[i].addr != sources[0].addr {
			tally(&sources[i], &reads)
		}
	}
	if dst != nil {
		tally(dst, &writes)
	}
	return most
}
