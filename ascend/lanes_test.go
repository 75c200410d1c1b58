package ascend_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// An image is the contents of UB, in slots for a call's operands.
type image []byte

const (
	slotBytes  = 4096
	imageBytes = 5 * slotBytes
)

type ubBytes = ascend.LocalTensor[uint8]

func slot[T ascend.Element](ub ubBytes, i int) ascend.LocalTensor[T] {
	return ascend.ReinterpretCast[T](ub.From(i * slotBytes))
}

func formatOf[T ascend.Element]() numfmt.Format { return ir.DTypeOf[T]().Format() }

func newImage() image { return slices.Repeat(image{0x11}, imageBytes) }

func (m image) get(f numfmt.Format, slot, i int) float64 {
	return f.Value(f.Load(m[slot*slotBytes:], i))
}

// put rounds values into a slot, from an element on.
func (m image) put(f numfmt.Format, slot, i int, values ...float64) image {
	for j, x := range values {
		f.Store(m[slot*slotBytes:], i+j, f.Code(x, numfmt.Rounding{}))
	}
	return m
}

var specialValues = []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 65504, -65504, math.MaxFloat32, 1e-7, 1e-40}

// draw fills a slot with numbers, among which is a share of special ones.
func (m image) draw(r *rand.Rand, f numfmt.Format, slot int, special float64) image {
	for i := range f.Count(slotBytes) {
		switch {
		case f.IsInteger():
			f.Store(m[slot*slotBytes:], i, uint64(int64(r.Uint64())>>r.IntN(64)))
		case r.Float64() < special:
			m.put(f, slot, i, specialValues[r.IntN(len(specialValues))])
		default:
			m.put(f, slot, i, 4*r.NormFloat64())
		}
	}
	return m
}

// after returns what a kernel's body makes of the image.
func (m image) after(t *testing.T, chip *ir.Chip, body func(k *ascend.Builder, ub ubBytes)) image {
	t.Helper()
	kernel := simtest.Trace(t, ascend.Vector, "onImage(image)", func(k *ascend.Builder, gm ascend.GlobalTensor[uint8]) {
		pipe, buf := ascend.NewTPipe(k), ascend.NewTBuf(k, "ub", ascend.VecCalc)
		pipe.InitBuffer(buf, imageBytes)
		ub := ascend.Get[uint8](buf)
		ascend.DataCopy(ub, gm, imageBytes)
		k.PipeBarrier(ascend.PipeAll)
		body(k, ub)
		k.PipeBarrier(ascend.PipeAll)
		ascend.DataCopy(gm, ub, imageBytes)
	})
	result := slices.Clone(m)
	report, err := sim.Run(nil, kernel, sim.Config{Chip: chip}, sim.Input(result))
	// The copy back also takes the bytes that a call leaves arbitrary.
	if report == nil || slices.ContainsFunc(report.Findings, func(f *sim.Finding) bool { return f.Message[:8] != "DataCopy" }) {
		t.Fatal(err)
	}
	return result
}

// expect compares a whole slot. All NaNs are alike.
func (m image) expect(t *testing.T, want image, f numfmt.Format, slot int, what any) {
	t.Helper()
	for i := range f.Count(slotBytes) {
		if f.Load(m[slot*slotBytes:], i) == f.Load(want[slot*slotBytes:], i) {
			continue
		}
		if x, y := m.get(f, slot, i), want.get(f, slot, i); !math.IsNaN(x) || !math.IsNaN(y) {
			t.Fatalf("%+v: %v element %d of slot %d is %v, expected %v", what, f, i, slot, x, y)
		}
	}
}

type laneForm int

const (
	byCount laneForm = iota
	byInteger
	byBits
	byRegister
	byCounter
	laneForms
)

// A choice is a random way to pick lanes, with its plain definition.
type choice struct {
	form            laneForm
	width, repeats  int
	n               int // the count, or the integer mask
	bits            [2]uint64
	blocks, strides [3]int // of dst and the sources
}

// drawChoice keeps lanes in pairs if one of the formats needs that.
func drawChoice(r *rand.Rand, form laneForm, formats ...numfmt.Format) choice {
	c := choice{form: form, width: 256, repeats: r.IntN(4), bits: [2]uint64{r.Uint64() >> r.IntN(64), r.Uint64() << r.IntN(64)}}
	for _, f := range formats {
		c.width = min(c.width, f.Count(256))
	}
	if c.n = r.IntN(c.width + 1); form == byCount || form == byCounter {
		c.n = r.IntN(4 * c.width)
	}
	if c.width <= 64 {
		c.bits[1] = 0
	}
	for i, f := range formats {
		if c.blocks[i], c.strides[i] = 1, f.Size(c.width)/32; form != byCount && r.IntN(3) > 0 {
			c.blocks[i], c.strides[i] = r.IntN(4), r.IntN(25)
		}
		if f.Bits() == 4 {
			c.n, c.bits = c.n&^1, [2]uint64{c.bits[0] & 0x5555555555555555 * 3, c.bits[1] & 0x5555555555555555 * 3}
		}
	}
	c.blocks[0] = max(1, c.blocks[0])
	if c.blocks[0] > 1 || c.strides[0] < formats[0].Size(c.width)/32 {
		c.strides[0] = 8 * c.blocks[0]
	}
	return c
}

// mask sets the registers that the form needs, and returns the call's mask.
func (c choice) mask(k *ascend.Builder) ascend.Value {
	switch c.form {
	case byInteger:
		return c.n
	case byBits:
		return c.bits
	case byCounter:
		ascend.SetMaskCount(k)
		ascend.SetVectorMask[float32](k, ascend.MaskCounter, c.n)
	default:
		ascend.SetVectorMask[ascend.Half](k, ascend.MaskNormal, c.bits[1], c.bits[0])
	}
	return ascend.MaskPlaceholder
}

// how returns the last arguments of a call that takes the strides of so many sources.
func (c choice) how(k *ascend.Builder, sources int) []ascend.Value {
	b, s := c.blocks, c.strides
	switch {
	case c.form == byCount:
		return []ascend.Value{c.n}
	case sources == 0:
		return []ascend.Value{c.mask(k), c.repeats, b[0], s[0]}
	case sources == 1:
		return []ascend.Value{c.mask(k), c.repeats, ascend.UnaryRepeatParams{DstBlkStride: b[0], SrcBlkStride: b[1], DstRepStride: s[0], SrcRepStride: s[1]}}
	}
	return []ascend.Value{c.mask(k), c.repeats, ascend.BinaryRepeatParams{
		DstBlkStride: b[0], Src0BlkStride: b[1], Src1BlkStride: b[2], DstRepStride: s[0], Src0RepStride: s[1], Src1RepStride: s[2],
	}}
}

func (c choice) isActive(repeat, lane int) bool {
	switch c.form {
	case byCount, byCounter:
		return repeat*c.width+lane < c.n
	case byInteger:
		return repeat < c.repeats && lane < c.n
	}
	return repeat < c.repeats && c.bits[lane/64]>>(lane%64)&1 != 0
}

// active yields each repeat and lane.
func (c choice) active(yield func(repeat, lane int) bool) {
	for i := range 4 * c.width {
		if c.isActive(i/c.width, i%c.width) && !yield(i/c.width, i%c.width) {
			return
		}
	}
}

// index returns the element of an operand that a lane stands for.
func (c choice) index(operand int, f numfmt.Format, repeat, lane int) int {
	perBlock := f.Count(32)
	return (repeat*c.strides[operand]+lane/perBlock*c.blocks[operand])*perBlock + lane%perBlock
}

// checkLanes holds a call, in all its forms, to the code that it should give each lane of slot 0 from slots 1 and 2.
func checkLanes[T, U ascend.Element](t *testing.T, chip *ir.Chip, sources int,
	call func(dst ascend.LocalTensor[T], x, y ascend.LocalTensor[U], how ...ascend.Value), define func(old, x, y float64) uint64,
) {
	t.Helper()
	to, from, r := formatOf[T](), formatOf[U](), rand.New(rand.NewPCG(1, uint64(len(t.Name()))))
	before := newImage().draw(r, to, 0, 0.2).draw(r, from, 1, 0.2).draw(r, from, 2, 0.2)
	for i := range 3 * laneForms {
		c, want := drawChoice(r, i%laneForms, to, from, from), slices.Clone(before)
		for repeat, lane := range c.active {
			at, x, y := c.index(0, to, repeat, lane), c.index(1, from, repeat, lane), c.index(2, from, repeat, lane)
			to.Store(want, at, define(before.get(to, 0, at), before.get(from, 1, x), before.get(from, 2, y)))
		}
		before.after(t, chip, func(k *ascend.Builder, ub ubBytes) {
			call(slot[T](ub, 0), slot[U](ub, 1), slot[U](ub, 2), c.how(k, sources)...)
		}).expect(t, want, to, 0, c)
	}
}
