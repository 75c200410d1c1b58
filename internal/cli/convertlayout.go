package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/tensorfile"
)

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
	if e.Layout == "" && !f.given("from") && !f.given("to") {
		return misuse{errors.New("--to-shape needs --from or --to, as the file records no layout")}
	}
	if !f.given("to") {
		change.To = change.From.Plain()
	}
	if change.From.IsBlocked() && !change.To.IsBlocked() && change.Shape == nil {
		return misuse{fmt.Errorf("--to-shape is needed: the padding of %v hides the plain shape", change.From)}
	}
	if change.From.IsBlocked() && !change.To.IsBlocked() && len(c.plain) == 1 && !slices.Equal(c.plain, change.Shape) {
		if err := c.blockedShape(change); err != nil {
			return err
		}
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

// blockedShape gives a vector, such as a raw file of no shape, the blocks in which it holds the plain result.
func (c *conversion) blockedShape(change layout.Conversion) error {
	l, err := layout.New(layout.Spec{
		Format: change.From, Plain: change.To, Shape: change.Shape, Bits: bitsOf(c.entry.DType),
		C0: change.C0, Groups: change.Groups, Reshape: change.Reshape,
	})
	if err != nil {
		return err
	}
	if n := strided.Count(l.StoredShape()); n != c.plain[0] {
		return fmt.Errorf("%v of %v is %v, which has %d elements, not %d; see --c0", change.From, change.Shape, l.StoredShape(), n, c.plain[0])
	}
	c.plain = l.StoredShape()
	return nil
}

func recordedLayout(e *tensorfile.Entry, format layout.Format, stored []int) (*layout.Layout, error) {
	spec := layout.Spec{Format: format, Bits: bitsOf(e.DType), Shape: e.PlainShape, Stored: stored, Groups: e.Groups}
	spec.Plain, _ = layout.Parse(e.PlainLayout) // Default if there is none
	if (spec.Plain == layout.Default || spec.Plain == layout.ND) && !format.IsBlocked() && slices.Equal(stored, e.PlainShape) {
		spec.Plain = format
	}
	return layout.Infer(spec)
}
