package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/tensorfile"
)

// A conversion is what becomes of one tensor: it is unpacked, cast and packed, or some of these.
// Its shapes count numbers, also of a packed dtype.
type conversion struct {
	entry        *tensorfile.Entry
	unpack, pack *layout.Layout
	plain, shape []int // between the two, and of the result
	format       string
	dtype        tensor.DType
	rounding     numfmt.Rounding
	err          error // why it cannot be done
}

func (c *conversion) String() string {
	text := strings.TrimSpace(fmt.Sprintf("%v%v %s", c.dtype, c.shape, c.format))
	if c.rounding.Integral && !c.dtype.Format().IsInteger() {
		text += ", rounded to whole numbers"
	}
	return text
}

// A misuse is a fault of the command line, rather than of the tensor or of what is asked of it.
type misuse struct{ error }

func (c *conversion) refusal(path string) error {
	err := fmt.Errorf("%s: tensor %.200q: %w", path, c.entry.Name, c.err)
	if _, ok := errors.AsType[misuse](c.err); ok {
		return err
	}
	return failure(err)
}

func bitsOf(dtype tensor.DType) int {
	bits, _ := layout.Numbers(dtype, nil)
	return bits
}

// describe plans the conversion of a tensor, which may be that of a raw file.
func (f *convertFlags) describe(e *tensorfile.Entry, raw bool) *conversion {
	c := &conversion{entry: e, dtype: cmp.Or(f.cast, e.DType), format: e.Layout, err: e.Err}
	if e.Widened() && f.read.DType.IsPacked() {
		c.dtype = cmp.Or(f.cast, f.read.DType)
	}
	if c.err == nil {
		c.err = f.plan(c, raw)
	}
	return c
}

func (f *convertFlags) plan(c *conversion, raw bool) error {
	e := c.entry
	_, c.plain = layout.Numbers(e.DType, e.Shape)
	if f.given("shape") {
		n, _, err := tensor.Extent(tensor.Uint8, f.shape, nil)
		switch {
		case err != nil:
			return err
		case !raw && !slices.Equal(f.shape, c.plain):
			return misuse{fmt.Errorf("--shape is for raw files; this tensor is %v", e)}
		case e.DType.IsPacked() && !f.asks() && int64(n+1)/2 != e.Size():
			return fmt.Errorf("shape %v of 4-bit numbers takes %d bytes, but the file has %d", f.shape, (n+1)/2, e.Size())
		}
		c.plain = f.shape
	}
	if f.given("dtype") && f.read.DType != e.DType && (!e.Widened() || !f.read.DType.IsPacked()) {
		return misuse{fmt.Errorf("--dtype is for raw files; this tensor is %v, and --cast converts it", e)}
	}
	if err := f.planCast(c); err != nil {
		return err
	}
	if err := f.planLayout(c); err != nil {
		return err
	}
	if c.shape == nil {
		c.shape = c.plain
	}
	return nil
}

// roundsToWhole reports whether the flags ask for what a chip's cast from float32 to float32 does. Among
// tensors of other dtypes they do not: the mode is then meant for those.
func (f *convertFlags) roundsToWhole(entries []*tensorfile.Entry) bool {
	return f.cast == tensor.Float32 && f.rounding.Mode != numfmt.CastNone &&
		!slices.ContainsFunc(entries, func(e *tensorfile.Entry) bool { return e.DType != tensor.Float32 })
}

func (f *convertFlags) planCast(c *conversion) (err error) {
	from := c.entry.DType
	if c.rounding = f.rounding; f.given("chip") {
		if !f.given("round") && slices.Contains(f.chip.Modes(c.dtype.Format(), from.Format()), numfmt.CastRint) {
			c.rounding.Mode = numfmt.CastRint // a chip may lack CastNone, which means the same
		}
		if c.rounding, err = f.chip.Rounding(c.dtype.Format(), from.Format(), c.rounding); err != nil {
			return err
		}
	}
	if !c.casts() {
		return nil
	}
	sample, err := tensor.New(from, 2)
	if err == nil {
		_, err = tensor.CastShape(c.dtype, sample, c.rounding)
	}
	return err
}

func (c *conversion) casts() bool { return c.dtype != c.entry.DType || c.rounding != numfmt.Rounding{} }

// elements returns the shape to write. 4-bit numbers that do not pair up row by row become one row.
func (c *conversion) elements() []int {
	shape, err := layout.Elements(c.dtype, c.shape)
	if err != nil {
		return []int{(strided.Count(c.shape) + 1) / 2}
	}
	return shape
}
