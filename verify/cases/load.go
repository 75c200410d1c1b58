package cases

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// Load fills buffer, which must have SpanBytes bytes and be aligned for the dtype, with an input's
// data, gaps included.
//
// mode is the operator's way to quantise this input; most have numfmt.FitNone. The result is the
// format of the codes that the data consists of, or, for floats with an integer OnChip type, that the
// operator is to round them to. Its Bits are 0 for all other data.
func (t *Tensor) Load(cx *compute.Context, buffer []byte, mode numfmt.FixedMode) (numfmt.Fixed, error) {
	fixed, err := t.load(cx, buffer, mode)
	return fixed, t.wrap(err)
}

func (t *Tensor) load(cx *compute.Context, buffer []byte, mode numfmt.FixedMode) (numfmt.Fixed, error) {
	if t.role != input {
		return numfmt.Fixed{}, errors.New("only an input can be loaded into a buffer")
	}
	if len(buffer) != t.SpanBytes() {
		return numfmt.Fixed{}, fmt.Errorf("the buffer has %d bytes, expected %d", len(buffer), t.SpanBytes())
	}
	var err error
	switch {
	case t.Span == 0:
	case t.Origin == FromValues:
		err = t.loadValues(cx, buffer)
	case t.Origin == FromFile:
		_, err = t.loadFile(buffer)
	case t.Origin == FromRandom && codeBits(t.DType) > 0:
		return t.drawCodes(cx, buffer, mode)
	case t.Origin == FromRandom:
		err = t.drawValues(cx, buffer)
	default:
		clear(buffer)
	}
	if err != nil {
		return numfmt.Fixed{}, err
	}
	return t.formatOf(cx, buffer, mode)
}

// LoadBaseline returns the values that an output stores, as a new row-major tensor.
func (t *Tensor) LoadBaseline(cx *compute.Context) (*tensor.Tensor, error) {
	baseline, err := t.loadBaseline(cx)
	return baseline, t.wrap(err)
}

func (t *Tensor) loadBaseline(cx *compute.Context) (*tensor.Tensor, error) {
	switch {
	case t.role != output || t.Null:
		return nil, errors.New("only an output that is not null has a baseline")
	case t.Len == 0:
		return tensor.New(t.DType, t.Shape...)
	case t.Origin == FromFile:
		return t.loadBaselineFile(cx, memory.Alloc(slices.Max(t.fileSizes())))
	case t.Origin != FromValues:
		return nil, errors.New("no stored values to compare with; expected a value_* field or a path")
	}
	if err := cmp.Or(t.checkEncoding(), t.checkCount(t.Len)); err != nil {
		return nil, err
	}
	dense, err := tensor.New(t.DType, t.Shape...)
	if err != nil {
		return nil, err
	}
	return dense, t.loadValues(cx, dense.Bytes())
}

func (t *Tensor) loadBaselineFile(cx *compute.Context, buffer []byte) (*tensor.Tensor, error) {
	data, err := t.loadFile(buffer)
	if err != nil {
		return nil, err
	}
	// Without gaps, a dump is as long as the row-major form. MLU-OPS names its dumps so, in cases for the CPU.
	name := strings.TrimSuffix(t.Message.GetPath(), ".zst")
	namedDump := !t.owner.StoredBaseline() && strings.HasSuffix(name, "_output") && len(data) == t.SpanBytes()
	if len(data) == t.Len*t.DType.Size() && !namedDump {
		return tensor.FromBytes(t.DType, data, t.Shape, nil)
	}
	dump, err := tensor.FromBytes(t.DType, data, t.Shape, t.Strides)
	if err != nil {
		return nil, err
	}
	return gather(cx, dump)
}

// gather returns t, or a copy of it, in row-major order.
func gather(cx *compute.Context, t *tensor.Tensor) (*tensor.Tensor, error) {
	if t.IsContiguous() {
		return t, nil
	}
	dense, err := tensor.New(t.DType(), t.Shape()...)
	if err != nil {
		return nil, err
	}
	return dense, tensor.Copy(cx, dense, t)
}

// loadValues decodes as many values as fit into dst, and clears the rest of it.
func (t *Tensor) loadValues(cx *compute.Context, dst []byte) error {
	values, size := &t.values[t.field], scalarSize(t.DType)
	clear(dst[min(values.count*size, len(dst)):])
	errs := make([]error, len(values.blocks))
	err := t.owner.source.use(func(file io.ReaderAt) error {
		return work.For(cx, len(values.blocks), func(i int) {
			k := values.blocks[i]
			errs[i] = k.use(file, func(b *batch) error {
				return t.storeBatch(dst[min(k.first*size, len(dst)):], b, k.first)
			})
		})
	})
	if t.DType == tensor.Int31 { // value_i has the high halves first
		lows, highs := dst[:len(dst)/2], dst[len(dst)/2:]
		for i := range lows {
			lows[i], highs[i] = highs[i], lows[i]
		}
	}
	return cmp.Or(err, cmp.Or(errs...))
}

// storeBatch writes as many values of b as fit into dst. first is their place in the field.
func (t *Tensor) storeBatch(dst []byte, b *batch, first int) error {
	part, size := t.DType.Part(), scalarSize(t.DType)
	for i, text := range b.texts {
		bits, ok := hexBits(text)
		if !ok || bits>>(8*size) != 0 {
			return fmt.Errorf("value_h[%d] is %.40q, expected a hexadecimal number of at most %d bits", first+i, text, 8*size)
		}
		b.words = append(b.words, bits)
	}
	if t.field != valueF || part == tensor.Float32 {
		storeWords(dst, size, b.words)
		return nil
	}
	b.floats = resize(b.floats, len(b.words))
	for i, w := range b.words {
		b.floats[i] = wordFloat(w)
	}
	if part == tensor.Float16 && slices.ContainsFunc(b.floats, halfDiffersInMLUOPS) {
		t.warnf("value_f has numbers that MLU-OPS rounds to other halves than IEEE 754 does; using IEEE 754")
	}
	tensor.Encode(dst, part, b.floats)
	return nil
}

// halfDiffersInMLUOPS reports whether x meets one of three quirks in MLU-OPS: it never overflows
// from 65536 on, never rounds to zero, and rounds subnormal ties away from zero.
func halfDiffersInMLUOPS(x float32) bool {
	steps := math.Abs(float64(x)) * 0x1p24 // of the smallest half
	if steps < 1024 {
		return steps > 0 && steps < 0.5 || steps-float64(int(steps)&^1) == 0.5
	}
	return steps >= 65536*0x1p24 && !math.IsInf(steps, 0)
}

// storeWords writes the low size bytes of as many words as fit into dst.
func storeWords(dst []byte, size int, words []uint64) {
	switch size {
	case 1:
		convertIntegers(dst, words)
	case 2:
		convertIntegers(memory.Cast[uint16](dst), words)
	case 4:
		convertIntegers(memory.Cast[uint32](dst), words)
	default:
		copy(memory.Cast[uint64](dst), words)
	}
}

type integer interface {
	int8 | int16 | int32 | uint8 | uint16 | uint32 | uint64
}

func convertIntegers[To, From integer](dst []To, src []From) {
	for i := range min(len(dst), len(src)) {
		dst[i] = To(src[i])
	}
}
