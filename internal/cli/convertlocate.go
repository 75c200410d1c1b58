package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/tensor/layout"
)

// answer says where a plain element is stored, or which one a place holds.
func (f *convertFlags) answer(cmd *cobra.Command, c *conversion) error {
	l, bits := c.pack, bitsOf(c.dtype)
	if l == nil {
		l, bits = c.unpack, bitsOf(c.entry.DType)
	}
	switch {
	case c.err != nil:
		return c.err
	case l == nil:
		return errors.New("--locate and --element need a layout: give --from or --to")
	}
	index := f.locate
	if f.given("element") {
		var position int
		var isElement bool
		var err error
		if len(f.element) == 1 {
			position = f.element[0]
		} else if position, err = layout.Position(l.StoredShape(), f.element); err != nil {
			return err
		}
		if index, isElement, err = l.Element(position); err != nil {
			return err
		}
		if !isElement {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "position %d of %v%v is padding\n", position, l.Format(), l.StoredShape())
			return failure(err)
		}
	}
	stored, position, err := l.Locate(index...)
	if err != nil {
		return err
	}
	half := ""
	if bits == 4 {
		half = []string{", low half", ", high half"}[position%2]
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%v of %v%v is %v of %v%v: position %d, byte %d%s\n",
		index, l.Plain(), l.Shape(), stored, l.Format(), l.StoredShape(), position, position*bits/8, half)
	return failure(err)
}
