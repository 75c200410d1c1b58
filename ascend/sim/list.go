package sim

import (
	"errors"
	"fmt"
	"math"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A List is the argument for a pointer to uint8 that the kernel reads as a ListTensorDesc.
type List struct {
	Tensors []*tensor.Tensor // at least one; contiguous, and all of one rank
	Fresh   bool             // as in Buffer
}

// listed is a tensor of a List.
type listed struct {
	data  view
	shape []int
}

func (m *machine) attachList(param *ir.Value, list List) (view, error) {
	if param.Type.Elem != tensor.Uint8 || len(list.Tensors) == 0 {
		return view{}, errors.New("a list needs a parameter that points to uint8, and at least one tensor")
	}
	head := &buffer{storage: &storage{kind: ir.GM}, name: param.Name}
	for i, t := range list.Tensors {
		if t == nil || !t.IsContiguous() || t.Device() != nil || len(t.Shape()) != len(list.Tensors[0].Shape()) {
			return view{}, fmt.Errorf("tensor %d must be contiguous, and of the rank of the first", i)
		}
		item := &ir.Value{Name: fmt.Sprintf("%s[%d]", param.Name, i), Type: ir.Type{Elem: t.DType()}}
		data, err := m.attach(item, Buffer{DType: t.DType(), Bytes: t.Bytes(), Fresh: list.Fresh})
		if err != nil {
			return view{}, fmt.Errorf("tensor %d: %w", i, err)
		}
		head.list = append(head.list, listed{data, t.Shape()})
	}
	return head.view(tensor.Uint8), nil
}

// A description is the state of a TensorDesc.
type description struct {
	listed
	index, room int
}

func simulateTensorLists() {
	simulate(openList, ir.NewTensorList)
	simulate(giving(func(c *core) int { return len(c.arg(0).view.list) }), ir.ListGetSize)
	simulate(func(c *core) { c.result().view = c.listedAt(c.int(1), c.op.Result.Type.Elem).data }, ir.ListGetDataPtr)
	simulate(func(c *core) {
		d := c.arg(1).object.(*description)
		d.listed, d.index = c.listedAt(c.int(2), c.op.Args[1].Type.Params[0].Type.Elem), c.int(2)
		if len(d.shape) > d.room {
			c.fail(OutOfBounds, nil, "writes %d axes into a TensorDesc that has room for %d", len(d.shape), d.room)
		}
		c.within("rank", len(d.shape), 1, d.room)
	}, ir.ListGetDesc)

	simulate(func(c *core) { c.result().object = &description{} }, ir.NewTensorDesc)
	simulate(giving(func(c *core) int { return c.int(0) }), ir.NewShapeRoom)
	simulate(func(c *core) { c.arg(0).object.(*description).room = c.int(1) }, ir.SetShapeAddr)
	simulate(giving(func(c *core) int { return len(described(c).shape) }), ir.DescGetDim)
	simulate(giving(func(c *core) int { return described(c).index }), ir.DescGetIndex)
	simulate(giving(func(c *core) int {
		shape := described(c).shape
		return shape[c.within("number of an axis", c.int(1), 0, len(shape)-1)]
	}), ir.DescGetShape)
	simulate(func(c *core) {
		v := described(c).data
		v.length *= v.elem.Size()
		c.result().view = v
	}, ir.DescGetDataPtr, ir.DescGetDataObj)
}

func openList(c *core) {
	v := c.tensor(0)
	if v.buffer == nil || v.list == nil || v.addr != 0 {
		c.fail(BadArgument, nil, "is given %v, which is not a sim.List", v)
	}
	if c.bits(1) != math.MaxUint32 && c.bits(2) != math.MaxUint32 {
		c.within("shapeSize", c.int(2), len(v.list), len(v.list))
	}
	c.result().view = v
}

// listedAt returns a tensor of the list that is argument 0.
func (c *core) listedAt(index int, elem tensor.DType) listed {
	list := c.arg(0).view.list
	if index >= len(list) {
		c.fail(OutOfBounds, nil, "asks for tensor %d of a list of %d", index, len(list))
	}
	item := list[index]
	if elem != item.data.elem && elem != tensor.Uint8 {
		c.fail(BadArgument, nil, "takes %v as %v, but it holds %v", item.data.name, elem, item.data.elem)
	}
	item.data.elem = elem
	return item
}

func described(c *core) *description {
	d := c.arg(0).object.(*description)
	if d.data.buffer == nil {
		c.fail(Uninitialised, nil, "reads a TensorDesc that GetDesc has not filled")
	}
	return d
}
