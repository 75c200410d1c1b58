package layout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/work"
)

// A Conversion says from which format to which a tensor goes.
type Conversion struct {
	From, To Format

	// Shape is that of the result. It is needed to leave a blocked format, whose padding
	// hides the plain shape; else it is only checked, and gives C0. Between two blocked
	// formats it is the plain shape that both hold, in the order of From.Plain().
	//
	// NC1HWC0 goes to FRACTAL_Z and FRACTAL_NZ, and comes from them, as the matrix
	// [N, C1·H·W·C0], with all C0 lanes kept. Shape is then that of the result again.
	Shape []int

	C0, Groups int    // as in Spec. A blocked source has its own C0
	Reshape    string // as in Spec
}

// A Plan is a Conversion for one shape and size of element. It is immutable.
type Plan struct {
	unpack, pack *Layout // either may be nil
	shape        []int
}

// NewPlan checks a conversion of tensors of the given shape and bits per element.
func NewPlan(c Conversion, bits int, shape []int) (*Plan, error) {
	spec := Spec{Bits: bits, C0: c.C0, Groups: c.Groups, Reshape: c.Reshape}
	switch {
	case c.From == NC1HWC0 && c.asMatrix(c.To, len(shape)):
		spec.Format, spec.Stored = c.To, c.Shape
		l, err := flatten(spec, shape)
		return packing(l), err
	case c.To == NC1HWC0 && c.asMatrix(c.From, len(c.Shape)):
		spec.Format, spec.Stored = c.From, shape
		l, err := flatten(spec, c.Shape)
		return &Plan{unpack: l, shape: slices.Clone(c.Shape)}, err
	case !c.From.IsBlocked() && (c.From != ChannelLast || c.To == ChannelLast):
		spec.Format, spec.Plain, spec.Shape, spec.Stored = c.To, c.From, shape, c.Shape
		l, err := New(spec)
		return packing(l), err
	case c.Shape == nil && c.From == ChannelLast:
		if c.Shape = slices.Clone(shape); len(shape) > 2 {
			c.Shape = slices.Insert(c.Shape[:len(shape)-1], 1, shape[len(shape)-1])
		}
	case c.Shape == nil:
		return nil, fmt.Errorf("layout: from %v to %v needs the shape of the result, which padding hides", c.From, c.To)
	}
	spec.Shape = c.Shape
	from := spec
	from.Format, from.Stored = c.From, shape
	if c.From == ChannelLast && !c.To.IsBlocked() && c.To.Plain() != ND && c.To != c.To.Plain() {
		return nil, fmt.Errorf("layout: ChannelLast goes to %v by way of %v only", c.To, c.To.Plain())
	}
	if !c.To.IsBlocked() && c.To != ChannelLast {
		from.Plain = c.To
		l, err := New(from)
		return &Plan{unpack: l, shape: slices.Clone(c.Shape)}, err
	}
	return betweenBlocked(from, c)
}

func packing(l *Layout) *Plan {
	if l == nil {
		return nil
	}
	return &Plan{pack: l, shape: l.stored}
}

// asMatrix reports whether NC1HWC0 of the given rank meets a fractal format as a matrix.
func (c *Conversion) asMatrix(fractal Format, rank int) bool {
	return rank == 5 && c.Groups <= 1 && (fractal == FractalZ || fractal == FractalNZ)
}

// flatten returns the layout that stores NC1HWC0 of the given shape in the fractals of a matrix.
func flatten(spec Spec, shape []int) (*Layout, error) {
	if err := checkShape(shape, spec.Bits); err != nil {
		return nil, err
	}
	if spec.C0 != 0 && spec.C0 != shape[4] {
		return nil, fmt.Errorf("layout: C0 is %d, but the NC1HWC0 shape %v ends in %d", spec.C0, shape, shape[4])
	}
	spec.C0, spec.Plain, spec.Shape = shape[4], ND, []int{shape[0], shape[1] * shape[2] * shape[3] * shape[4]}
	if spec.Format == FractalZ {
		spec.Plain, spec.Shape = NHWC, []int{shape[0], shape[1] * shape[2], shape[3], shape[4]}
	}
	return New(spec)
}

// betweenBlocked plans by way of the plain tensor.
func betweenBlocked(from Spec, c Conversion) (*Plan, error) {
	to := from
	from.C0 = 0
	if c.To == FractalZ && c.From != FractalZ {
		from.Groups = 0
	} else if c.To != FractalZ && c.From == FractalZ {
		to.Groups = 0
	}
	if c.From.Plain() == ND && len(c.Shape) != len(c.To.Plain().axes()) {
		from.Plain = ND
	} else if c.From.Plain() == ND {
		from.Plain = c.To.Plain()
	}
	unpack, err := New(from)
	if err != nil {
		return nil, err
	}
	to.Format, to.Plain, to.Stored = c.To, unpack.plain, nil
	if c.To != NC1HWC0C04 && c.To != FractalZC04 && c.From != NC1HWC0C04 {
		to.C0 = cmp.Or(c.C0, unpack.c0)
	}
	pack, err := New(to)
	if err != nil {
		return nil, err
	}
	return &Plan{unpack, pack, pack.stored}, nil
}

// Shape returns the shape of the result. The caller must not change it.
func (p *Plan) Shape() []int { return p.shape }

// Steps returns the layout that p unpacks, and the one that it then packs. Either may be nil.
func (p *Plan) Steps() (unpack, pack *Layout) { return p.unpack, p.pack }

// Run converts the row-major elements in src, and writes all of dst. The two may share memory.
func (p *Plan) Run(cx *compute.Context, dst, src []byte) error {
	switch {
	case p.unpack == nil:
		return p.pack.Pack(cx, dst, src)
	case p.pack == nil:
		return p.unpack.Unpack(cx, dst, src)
	case !memory.Fits(p.unpack.PlainBytes()):
		return errors.New("layout: the plain tensor is larger than this machine's memory")
	}
	frame := work.Frame(cx)
	defer frame.Close()
	plain := scratch.Take[byte](&frame, p.unpack.PlainBytes())
	if err := p.unpack.Unpack(cx, plain, src); err != nil {
		return err
	}
	return p.pack.Pack(cx, dst, plain)
}
