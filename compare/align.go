package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/tensorfile"
)

// align gives both operands a dtype and a layout, and returns the shape in which they are compared.
func align(expected, actual *operand, options *Options) ([]int, error) {
	if expected.shape == nil && !actual.raw {
		expected.shape = expected.spare
	}
	borrowed := expected.dtype == tensor.Invalid || actual.dtype == tensor.Invalid
	expected.dtype, actual.dtype = cmp.Or(expected.dtype, actual.dtype), cmp.Or(actual.dtype, expected.dtype)
	if actual.dtype == tensor.Invalid {
		return nil, fmt.Errorf("both %s and %s are raw: %w", expected.path, actual.path, tensorfile.ErrNoDType)
	}
	for _, shape := range commonShapes(expected, actual, options) {
		if expected.fit(shape, options.Plain, actual.format) && actual.fit(shape, options.Plain, expected.format) {
			return shape, nil
		}
	}
	expected.warnings, actual.warnings = nil, nil
	if expected.asStored(actual) {
		return actual.shape, nil
	}
	cause := ErrShapes
	if borrowed {
		cause = fmt.Errorf("%w if both are %v, so perhaps %w", ErrShapes, actual.dtype, tensorfile.ErrNoDType)
	}
	return nil, fmt.Errorf("%v, but %v: %w", expected, actual, cause)
}

// commonShapes lists the plain shapes that the operands may share, the likeliest first.
func commonShapes(expected, actual *operand, options *Options) (shapes [][]int) {
	if options.Shape != nil {
		return [][]int{options.Shape}
	}
	var vectors [][]int // which may only be flattened tensors
	for _, o := range []*operand{expected, actual} {
		switch {
		case o.format.IsBlocked() || o.stated && o.format != layout.ND || o.foreign != "":
		case o.shape == nil:
			_, all := layout.Numbers(o.dtype, []int{int(o.entry.Size()) / o.dtype.Size()})
			vectors = append(vectors, all)
		case len(o.shape) == 1:
			vectors = slices.Insert(vectors, 0, o.shape)
		default:
			shapes = append(shapes, o.shape)
		}
	}
	for _, o := range []*operand{expected, actual} {
		if o.plainShape != nil {
			shapes = append(shapes, o.plainShape)
		}
	}
	return append(shapes, vectors...)
}

// asStored settles for two tensors in one format that cannot be undone, if they have one shape.
func (o *operand) asStored(other *operand) bool {
	if o.format != other.format || o.foreign != other.foreign || o.shape == nil || !slices.Equal(o.shape, other.shape) || !slices.Equal(o.plainShape, other.plainShape) {
		return false
	}
	if o.format.IsBlocked() || o.foreign != "" {
		other.assume("its %s cannot be undone, so the tensors are compared as stored, padding included", cmp.Or(o.foreign, o.format.String()))
	}
	return o.fitFlat(o.shape) && other.fitFlat(o.shape)
}

// guesses are the formats that are recognised by their shapes alone, the commonest first.
var guesses = []layout.Format{layout.FractalNZ, layout.NC1HWC0, layout.NDC1HWC0, layout.FractalZ, layout.FractalZ3D}

// fit finds the layout in which o holds a plain tensor of that shape. plain is the format that the
// user gave the shape, and others the format of the other operand.
func (o *operand) fit(shape []int, plain, others layout.Format) bool {
	if o.foreign != "" {
		return slices.Equal(o.shape, shape) && (o.plainShape == nil || slices.Equal(o.plainShape, shape)) && o.fitFlat(shape)
	}
	if o.format == layout.Default || o.format == layout.ND {
		return o.fitFlat(shape) || o.guess(shape, plain)
	}
	if o.format.IsBlocked() && o.plainShape != nil && !o.mayBe(shape) {
		return false // padding would hide the difference
	}
	if plain != layout.Default {
		return o.fitAs(o.format, shape, plain) || plain == o.format && o.fitFlat(shape)
	}
	for _, named := range []layout.Format{others, o.plain} {
		if named != layout.Default && named != layout.ND && !named.IsBlocked() && o.fitAs(o.format, shape, named) {
			return true
		}
	}
	return !o.stated && !o.format.IsBlocked() && o.fitFlat(shape) || o.fitAs(o.format, shape, layout.Default)
}

// mayBe reports whether shape is the recorded plain one, perhaps with named axes in another order.
func (o *operand) mayBe(shape []int) bool {
	a, b := squeezed(o.plainShape), squeezed(shape)
	if o.format.Plain() != layout.ND {
		slices.Sort(a)
		slices.Sort(b)
	}
	return slices.Equal(a, b)
}

func squeezed(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
}

// fitFlat takes o for a row-major tensor of that shape, if it has the shape but for axes of size 1, or is a vector.
func (o *operand) fitFlat(shape []int) bool {
	if o.layout = nil; !o.raw && !o.dtype.IsPacked() && slices.Equal(o.shape, shape) {
		return true
	}
	if len(o.shape) > 1 && !slices.Equal(squeezed(o.shape), squeezed(shape)) || o.shape != nil && strided.Count(o.shape) != strided.Count(shape) {
		return false
	}
	return o.try(layout.Spec{Format: layout.ND, Shape: shape})
}

// fitAs takes o to be in a format. A vector is all its bytes, whose shape as stored follows from the plain one.
func (o *operand) fitAs(format layout.Format, shape []int, plain layout.Format) bool {
	spec := layout.Spec{Format: format, Shape: shape, Plain: plain, C0: o.c0, Groups: o.groups}
	if len(o.shape) > 1 || !o.stated {
		spec.Stored = o.shape
	}
	if spec.Stored != nil || o.c0 != 0 || !format.IsBlocked() || o.dtype.Size() < 4 {
		return o.try(spec)
	}
	spec.C0 = 32 / o.dtype.Size() // Ascend C's blocks are shorter than the graph engine's
	short := o.try(spec)
	if spec.C0 = 0; !o.try(spec) {
		return short
	}
	if short {
		o.assume("taken to have a C0 of %d, though %d would fit too", o.layout.C0(), 32/o.dtype.Size())
	}
	return true
}

// guess recognises a blocked format that the file does not record, by a shape that only blocks would give it.
func (o *operand) guess(shape []int, plain layout.Format) bool {
	if o.stated || len(o.shape) < 4 || len(shape) < 2 {
		return false
	}
	bits, _ := layout.Numbers(o.dtype, nil)
	if c0 := o.shape[len(o.shape)-1]; c0 != layout.DefaultC0(bits) && c0*bits != 256 {
		return false
	}
	i := slices.IndexFunc(guesses, func(format layout.Format) bool { return o.fitAs(format, shape, plain) })
	if i >= 0 {
		o.assume("taken to be in %v, as its shape %v is that of %v there", guesses[i], o.shape, shape)
	}
	return i >= 0
}

// try adopts a layout if it is valid, and accounts for all of o's bytes.
func (o *operand) try(spec layout.Spec) bool {
	spec.Bits, _ = layout.Numbers(o.dtype, nil)
	l, err := layout.Infer(spec)
	if err != nil || int64(l.StoredBytes()) != o.entry.Size() {
		return false
	}
	o.layout = l
	return true
}
