// Package device ties the formats that registries name to the layouts of package layout.
package device

import (
	"slices"
	"strings"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
)

// IsPlain reports whether a kernel takes a tensor of that format as it is.
func IsPlain(format string) bool {
	return format == "" || format == opinfo.DefaultFormat || format == "NCHW" || format == "NCDHW" || format == "ALL"
}

// Is3D reports whether a format is one for tensors of rank 5.
func Is3D(format string) bool {
	return slices.Contains([]string{"NCDHW", "NDHWC", "DHWCN", "DHWNC", "NDC1HWC0", "FRACTAL_Z_3D", "FRACTAL_Z_3D_TRANSPOSE"}, format)
}

// Axes returns those of the plain tensor that a format is made from: "NCHW", "NCDHW", or "" for any.
func Axes(format string) string {
	switch {
	case IsPlain(format) || slices.Contains([]string{"FRACTAL_NZ", "ChannelLast", "FRACTAL_ZN_RNN", "ND_RNN_BIAS"}, format):
		return ""
	case Is3D(format):
		return "NCDHW"
	}
	return "NCHW"
}

// A Lift names the axes that the dimensions of a tensor of low rank become. The zero value changes nothing.
type Lift struct{ from, to string }

// LiftOf returns the lift that a format and a reshape type give a tensor of some rank.
func LiftOf(rank int, format, reshapeType string) Lift {
	axes := Axes(format)
	if rank == 0 || rank >= len(axes) {
		return Lift{}
	}
	fits := len(reshapeType) == rank
	for _, axis := range reshapeType {
		fits = fits && strings.ContainsRune(axes, axis) && strings.Count(reshapeType, string(axis)) == 1
	}
	if !fits {
		reshapeType = axes[1 : 1+rank]
	}
	return Lift{reshapeType, axes}
}

// Shape returns the lifted shape.
func (l Lift) Shape(shape []int) []int {
	if l == (Lift{}) {
		return shape
	}
	lifted := slices.Repeat([]int{1}, len(l.to))
	for i, axis := range l.from {
		lifted[strings.IndexRune(l.to, axis)] = shape[i]
	}
	return lifted
}

// reorder turns a tensor whose axes have some names into one whose axes have others, of the given shape.
func reorder(cx *compute.Context, t *tensor.Tensor, from, to string, shape []int) (*tensor.Tensor, error) {
	var order []int
	for _, axis := range to + from {
		if i := strings.IndexRune(from, axis); i >= 0 && !slices.Contains(order, i) {
			order = append(order, i)
		}
	}
	view, err := t.Permute(order...)
	if err != nil {
		return nil, err
	}
	if !view.IsContiguous() {
		dense, err := tensor.New(t.DType(), view.Shape()...)
		if err == nil {
			err = tensor.Copy(cx, dense, view)
		}
		if view = dense; err != nil {
			return nil, err
		}
	}
	return view.Reshape(shape...)
}

// Raise lifts a tensor.
func (l Lift) Raise(cx *compute.Context, t *tensor.Tensor) (*tensor.Tensor, error) {
	if l == (Lift{}) {
		return t, nil
	}
	return reorder(cx, t, l.from, l.to, l.Shape(t.Shape()))
}

// Lower undoes Raise for a tensor that had the given shape.
func (l Lift) Lower(cx *compute.Context, t *tensor.Tensor, shape []int) (*tensor.Tensor, error) {
	return reorder(cx, t, l.to, l.from, shape)
}

// conversion leads from the lifted plain tensor to a format.
func conversion(dtype tensor.DType, format string) (c layout.Conversion, err error) {
	c.From = map[string]layout.Format{"": layout.ND, "NCHW": layout.NCHW, "NCDHW": layout.NCDHW}[Axes(format)]
	if c.To, err = layout.Parse(format); dtype == tensor.Bool && c.To.IsBlocked() {
		c.C0 = 16 // as MindSpore has it
	}
	return c, err
}

// StoredShape returns the shape that a lifted plain tensor has in a format.
func StoredShape(dtype tensor.DType, lifted []int, format string) ([]int, error) {
	c, err := conversion(dtype, format)
	if err != nil {
		return nil, err
	}
	bits, _ := layout.Numbers(dtype, []int{1})
	plan, err := layout.NewPlan(c, bits, lifted)
	if err != nil {
		return nil, err
	}
	return plan.Shape(), nil
}

// Pack converts a lifted plain tensor to a format.
func Pack(cx *compute.Context, lifted *tensor.Tensor, format string) (*tensor.Tensor, error) {
	c, err := conversion(lifted.DType(), format)
	if err != nil {
		return nil, err
	}
	return layout.Transform(cx, nil, lifted, c)
}

// Unpack undoes Pack for a tensor that had the given shape.
func Unpack(cx *compute.Context, stored *tensor.Tensor, format string, lifted []int) (*tensor.Tensor, error) {
	c, err := conversion(stored.DType(), format)
	if err != nil {
		return nil, err
	}
	return layout.Transform(cx, nil, stored, layout.Conversion{From: c.To, To: c.From, Shape: lifted})
}
