package layout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// MaxC0 is the longest block that a format can have.
const MaxC0 = 1024

// A Spec says how a plain tensor is stored.
type Spec struct {
	Format Format // of the stored tensor
	Bits   int    // per element: 4, 8, 16, 32, 64 or 128. Of two in a byte, the even one is the low half
	Shape  []int  // of the plain tensor

	// Plain names the axes of Shape. Default stands for Format.Plain(), and so does ND,
	// except that FRACTAL_Z of ND is that of a matrix and not of a filter.
	Plain Format

	// Reshape names the axes of a Shape that has fewer than Plain, as in "NC". Without
	// one of the right length, they are those of NCHW or NCDHW from C on.
	Reshape string

	// Stored is the shape of the stored tensor, if that is at hand. It is checked, and gives C0.
	Stored []int

	C0     int // zero means that of Stored, or else DefaultC0
	Groups int // of a FRACTAL_Z filter; zero means one
}

// A Layout places the elements of a plain tensor in a stored one. It is immutable.
//
// The stored tensor is a canvas whose axes are cut into blocks, with the digits that
// result put in another order. The plain tensor covers parts of that canvas.
type Layout struct {
	format, plain Format
	bits, c0      int
	shape, stored []int

	axes     []axis
	digits   []digit // in stored order
	source   []int   // the axis of the canvas along which each plain axis runs
	diagonal diagonal
}

// New checks a Spec and returns its layout.
func New(spec Spec) (*Layout, error) {
	l, err := fit(spec)
	if err != nil && spec.Format == FractalZ && spec.Plain == Default && spec.Stored != nil {
		asMatrix := spec
		asMatrix.Plain = ND
		if matrix, err := fit(asMatrix); err == nil {
			return matrix, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("layout: %v of shape %v: %w", spec.Format, spec.Shape, err)
	}
	return l, nil
}

// Infer is New for a source that may not say how the plain axes lie, as a dump does not of its inputs.
// Unless spec.Plain names them, it takes the first of the usual orders that has the stored shape.
func Infer(spec Spec) (*Layout, error) {
	l, err := New(spec)
	if err == nil || spec.Stored == nil || spec.Plain != Default && spec.Plain != ND {
		return l, err
	}
	for _, spec.Plain = range []Format{Default, NHWC, HWCN, NDHWC, DHWCN} {
		if l, err := New(spec); err == nil {
			return l, nil
		}
	}
	return nil, err
}

// fit returns the layout of spec, provided that it has the stored shape.
func fit(spec Spec) (*Layout, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	if spec.Format == FractalNZ && len(spec.Shape) == 1 && slices.Equal(spec.Shape, spec.Stored) {
		spec.Format = ND // MindSpore leaves some vectors as they are, and calls that FRACTAL_NZ
	}
	if spec.Format.IsBlocked() && len(spec.Stored) > 0 {
		last := spec.Stored[len(spec.Stored)-1]
		if spec.C0 != 0 && spec.C0 != last {
			return nil, fmt.Errorf("C0 is %d, but the stored shape %v ends in %d", spec.C0, spec.Stored, last)
		}
		spec.C0 = last
	}
	l, err := build(spec)
	if err != nil {
		return nil, err
	}
	if spec.Stored != nil && !slices.Equal(l.stored, l.merged(spec.Stored)) {
		return nil, fmt.Errorf("from %v it is stored as %v, not %v", l.plain, l.stored, spec.Stored)
	}
	return l, nil
}

func (spec *Spec) check() error {
	switch {
	case !spec.Format.isValid() || !spec.Plain.isValid():
		return errors.New("there is no such format")
	case spec.Plain.IsBlocked() || spec.Plain == ChannelLast && spec.Format != ChannelLast:
		return fmt.Errorf("it cannot be made from %v", spec.Plain)
	case !slices.Contains([]int{4, 8, 16, 32, 64, 128}, spec.Bits):
		return fmt.Errorf("elements have 4, 8, 16, 32, 64 or 128 bits, not %d", spec.Bits)
	case spec.Groups < 0:
		return fmt.Errorf("there cannot be %d groups", spec.Groups)
	}
	return errors.Join(checkShape(spec.Shape, spec.Bits), checkShape(spec.Stored, spec.Bits))
}

func checkShape(shape []int, bits int) error {
	_, _, err := tensor.Extent(tensor.Uint8, shape, nil)
	if err == nil && strided.Count(shape) > tensor.MaxBytes/width(bits) {
		return fmt.Errorf("shape %v is above the limit of %d bytes", shape, tensor.MaxBytes)
	}
	return err
}

// merged returns a filter's shape with its first dimension in one piece: some tools write [C1, H, W, N1, 16, C0].
func (l *Layout) merged(shape []int) []int {
	extra := len(shape) - len(l.stored)
	if extra <= 0 || l.plain == ND || l.format != FractalZ && l.format != FractalZ3D {
		return shape
	}
	return append([]int{strided.Count(shape[:extra+1])}, shape[extra+1:]...)
}

// Format returns the format of the stored tensor.
func (l *Layout) Format() Format { return l.format }

// Plain returns the format of the plain tensor.
func (l *Layout) Plain() Format { return l.plain }

// Shape returns the plain tensor's shape. The caller must not change it.
func (l *Layout) Shape() []int { return l.shape }

// StoredShape returns the stored tensor's shape. The caller must not change it.
func (l *Layout) StoredShape() []int { return l.stored }

// C0 returns the length of a block, or 0 if the format has none.
func (l *Layout) C0() int { return l.c0 }

// PlainBytes returns the size of the plain tensor.
func (l *Layout) PlainBytes() int { return bytesOf(l.shape, l.bits) }

// StoredBytes returns the size of the stored tensor.
func (l *Layout) StoredBytes() int { return bytesOf(l.stored, l.bits) }

func bytesOf(shape []int, bits int) int { return (strided.Count(shape)*bits + 7) / 8 }

// width returns the bytes in which an element is moved.
func width(bits int) int { return max(bits/8, 1) }

// blockLength returns the C0 of a blocked format.
func (spec *Spec) blockLength() (int, error) {
	fixed, isFixed := map[Format]int{NC1HWC0C04: fewChannels, FractalZC04: fractalRows}[spec.Format]
	c0 := cmp.Or(spec.C0, fixed, DefaultC0(spec.Bits))
	switch {
	case c0 < 1 || c0 > MaxC0:
		return 0, fmt.Errorf("C0 must be from 1 to %d, not %d", MaxC0, c0)
	case isFixed && c0 != fixed:
		return 0, fmt.Errorf("its C0 is %d, not %d", fixed, c0)
	}
	return c0, nil
}
