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
	return strings.TrimSpace(fmt.Sprintf("%v%v %s", c.dtype, c.shape, c.format))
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
	if f.given("dtype") && f.read.DType != e.DType {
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

// undo plans to leave the layout that the file records, if it can, and makes what is left the source of change.
func (c *conversion) undo(change *layout.Conversion, changes bool) (err error) {
	e := c.entry
	if change.From, err = layout.Parse(e.Layout); err != nil {
		if e.PlainShape == nil && !changes { // a name, with nothing to undo
			return nil
		}
		return err
	}
	if e.PlainShape != nil && change.From != layout.ND && change.Shape == nil {
		if c.unpack, err = recordedLayout(e, change.From, c.plain); err == nil {
			change.From, c.plain, c.format = c.unpack.Plain(), c.unpack.Shape(), c.unpack.Plain().String()
		}
	}
	if !change.From.IsBlocked() { // it is of use as it is
		return nil
	}
	change.Groups = cmp.Or(change.Groups, e.Groups)
	return err
}

func (f *convertFlags) planLayout(c *conversion) error {
	e, change := c.entry, f.change
	if e.Layout != "" && !f.keepLayout && !f.given("from") {
		if err := c.undo(&change, f.changesLayout()); err != nil {
			return fmt.Errorf("%w; --keep-layout takes the tensor as it is stored", err)
		}
	}
	if !f.changesLayout() {
		return nil
	}
	if !f.given("to") {
		change.To = change.From.Plain()
	}
	if change.From.IsBlocked() && !change.To.IsBlocked() && change.Shape == nil {
		return misuse{fmt.Errorf("--to-shape is needed: the padding of %v hides the plain shape", change.From)}
	}
	// A block's length follows the dtype, so each side is planned in its own.
	before, errBefore := layout.NewPlan(change, bitsOf(e.DType), c.plain)
	after, errAfter := layout.NewPlan(change, bitsOf(c.dtype), c.plain)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	if unpack, _ := before.Steps(); unpack != nil {
		c.unpack, c.plain = unpack, unpack.Shape()
	}
	_, c.pack = after.Steps()
	c.shape, c.format = after.Shape(), change.To.String()
	return nil
}

// recordedLayout returns the layout on record. A dump does not name its inputs' plain format, so the first that fits is taken.
func recordedLayout(e *tensorfile.Entry, format layout.Format, stored []int) (*layout.Layout, error) {
	spec := layout.Spec{Format: format, Bits: bitsOf(e.DType), Shape: e.PlainShape, Stored: stored, Groups: e.Groups}
	named, _ := layout.Parse(e.PlainLayout) // Default if there is none
	candidates := []layout.Format{named}
	switch {
	case named != layout.Default && named != layout.ND:
	case format.IsBlocked():
		candidates = append(candidates, layout.Default, layout.NHWC, layout.HWCN, layout.NDHWC, layout.DHWCN)
	default:
		candidates = []layout.Format{format, layout.Default}
	}
	var first error
	for _, spec.Plain = range candidates {
		l, err := layout.New(spec)
		if err == nil {
			return l, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

// elements returns the shape to write. 4-bit numbers that do not pair up row by row become one row.
func (c *conversion) elements() []int {
	shape, err := layout.Elements(c.dtype, c.shape)
	if err != nil {
		return []int{(strided.Count(c.shape) + 1) / 2}
	}
	return shape
}
