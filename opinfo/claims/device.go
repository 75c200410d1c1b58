package claims

import (
	"context"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/device"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/gen"
	"github.com/opkiln/opkiln/verify/runner"
)

// A placement takes a tensor of a case to a row's format. The zero value leaves it as it is.
type placement struct {
	format string
	order  []int // of the axes, that makes the tensor NCHW or NCDHW
	lift   device.Lift
}

// place reports whether a tensor can be in a format, and how it gets there.
func place(t *cases.Tensor, format, reshapeType string) (p placement, ok bool) {
	own := formatOf(t.Layout)
	if own == format || format == "" || device.IsPlain(format) {
		return p, own == format || device.IsPlain(own)
	}
	p = placement{format: format, lift: device.LiftOf(len(t.Shape), format, reshapeType)}
	shape := p.lift.Shape(t.Shape)
	if !device.IsPlain(own) {
		if len(own) != len(t.Shape) || len(own) != len(device.Axes(format)) {
			return p, false
		}
		shape = nil
		for _, axis := range device.Axes(format) {
			at := strings.IndexRune(own, axis)
			p.order, shape = append(p.order, at), append(shape, t.Shape[at])
		}
	}
	_, err := device.StoredShape(t.DType, shape, format)
	return p, err == nil
}

func (p placement) apply(t *tensor.Tensor) (_ *tensor.Tensor, err error) {
	if p.format == "" {
		return t, nil
	}
	if p.order != nil {
		t, err = t.Permute(p.order...)
	} else {
		t, err = p.lift.Raise(nil, t)
	}
	if err != nil {
		return nil, err
	}
	return device.Pack(nil, t, p.format)
}

// OnDevice returns the inputs of the claim's case and the reference's outputs, as the kernel of the row has them:
// a case file can hold only plain tensors. Both are nil if the case already has the row's formats.
func (c Claim) OnDevice(ctx context.Context, made *gen.Case) (inputs, outputs []*tensor.Tensor, err error) {
	described, params, moved := slices.Concat(made.Inputs, made.Outputs), c.Entry.Params(), false
	placements := make([]placement, len(described))
	for i, at := range operandsOf(catalog.Find(c.Op()), made.Node) {
		if column := c.columns[at]; !described[i].Null {
			placements[i], _ = place(described[i], c.Row[column].Format, params[column].ReshapeType)
			moved = moved || placements[i].format != ""
		}
	}
	if !moved {
		return nil, nil, nil
	}
	if inputs, outputs, err = (&runner.Runner{Backend: backend.Reference(0)}).Evaluate(ctx, made.Case); err != nil {
		return nil, nil, err
	}
	for _, side := range [][]*tensor.Tensor{inputs, outputs} {
		for i, t := range side {
			if t != nil && err == nil {
				side[i], err = placements[i].apply(t)
			}
		}
		placements = placements[len(side):]
	}
	return inputs, outputs, err
}
