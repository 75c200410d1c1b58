package mlir

import (
	"errors"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

func (r *reader) inline(args []*item) []*item {
	function, outer := r.functions[r.op.symbol()], r.items
	if function == nil {
		r.Fail("the function %s has no body in this file", r.op.symbol())
	}
	r.items = map[string]*item{}
	defer func() { r.items = outer }()
	return r.run(function.regions[0], args)
}

// The values that a region takes and yields travel in variables.

func (r *reader) declareAll(initial []*ir.Value) (variables []*ir.Value) {
	for _, v := range initial {
		variables = append(variables, r.Declare(v))
	}
	return variables
}

func (r *reader) loadAll(variables []*ir.Value) (items []*item) {
	for _, v := range variables {
		items = append(items, &item{value: r.Load(v)})
	}
	return items
}

func (r *reader) storeAll(variables []*ir.Value, items []*item) {
	r.expect(len(items), len(variables), "values from its region")
	for i, v := range r.values(items) {
		r.Store(variables[i], v)
	}
}

// declareResults returns a variable for each result of the present operation.
func (r *reader) declareResults() []*ir.Value {
	var blanks []*ir.Value
	for _, n := range r.op.types {
		switch t := r.typeOf(n); {
		case t.Kind == ir.ScalarKind && t.length == 0:
			blanks = append(blanks, ir.Constant(t.Elem, 0))
		case t.Kind == ir.LocalKind:
			blanks = append(blanks, r.Invoke(ir.NewLocal, t.Elem, ir.Enumerator(api.VecCalc)))
		case t.Kind == ir.GlobalKind:
			blanks = append(blanks, r.Invoke(ir.NewGlobal, t.Elem))
		case t.Kind == ir.PointerKind && r.pointer != nil:
			blanks = append(blanks, r.Convert(r.pointer, t.Elem))
		default:
			r.Fail("%s can give scalars, pointers and tensors, but not %s", r.op.name, n.text)
		}
	}
	return r.declareAll(blanks)
}

// settle is storeAll for the first values of results. MLIR's types do not say where a tensor lies, so those do.
func (r *reader) settle(results []*ir.Value, items []*item) {
	r.expect(len(items), len(results), "values from its region")
	for i, v := range r.values(items) {
		if blank := results[i].Def.Args[0]; blank.Type.Kind == ir.LocalKind && blank.Type.Matches(v.Type) {
			blank.Type, results[i].Type, blank.Def.Args[0] = v.Type, v.Type, ir.Enumerator(v.Type.Position)
		}
		r.Store(results[i], v)
	}
}

func (r *reader) forLoop(operands []*item) []*item {
	r.expect(len(r.op.regions), 1, "regions")
	r.expect(min(len(operands), 3), 3, "bounds and steps")
	values := r.values(operands)
	carried := r.declareAll(values[3:])
	r.For(values[0], values[1], values[2], func(index *ir.Value) {
		r.storeAll(carried, r.run(r.op.regions[0], append([]*item{{value: index}}, r.loadAll(carried)...)))
	})
	return r.loadAll(carried)
}

func (r *reader) whileLoop(operands []*item) []*item {
	r.expect(len(r.op.regions), 2, "regions")
	carried, results := r.declareAll(r.values(operands)), r.declareResults()
	r.While(func() *ir.Value {
		passed := r.run(r.op.regions[0], r.loadAll(carried))
		r.expect(min(len(passed), 1), 1, "condition")
		r.settle(results, passed[1:])
		return r.value(passed[0])
	}, func() { r.storeAll(carried, r.run(r.op.regions[1], r.loadAll(results))) })
	return r.loadAll(results)
}

func (r *reader) branch(operands []*item) []*item {
	r.expect(len(operands), 1, "condition")
	regions, results := append(slices.Clip(r.op.regions), &block{}, &block{}), r.declareResults()
	r.If(r.value(operands[0]), func() { r.settle(results, r.run(regions[0], nil)) }, func() { r.storeAll(results, r.run(regions[1], nil)) })
	return r.loadAll(results)
}

// automaticTensor gives local_tensor_auto a buffer of its own.
func (r *reader) automaticTensor(extents []*item) *item {
	shape, elem := r.shaped(r.op.lastType())
	bytes := ir.Constant(tensor.Int64, uint64(elem.Elem.Size()))
	factors := r.values(extents)
	if len(factors) == 0 {
		for _, extent := range shape {
			if extent < 0 {
				r.Fail("an automatic tensor needs a shape")
			}
			factors = append(factors, ir.Constant(tensor.Int64, uint64(extent)))
		}
	}
	for _, factor := range factors {
		bytes = r.Binary(ir.Times, bytes, r.convert(factor, tensor.Int64))
	}
	buffer := r.Invoke(ir.NewBuf, tensor.Invalid, ir.Enumerator(api.VecCalc))
	r.Invoke(ir.InitBuffer, tensor.Invalid, r.pipe, buffer, bytes)
	r.automatic = append(r.automatic, r.Invoke(ir.BufGet, elem.Elem, buffer))
	return &item{value: r.automatic[len(r.automatic)-1]}
}

// hoist moves an automatic tensor out of loops and branches, with its buffer and all that its size needs.
func hoist(get *ir.Op, body *ir.Region) error {
	region := get.Result.Region
	if region == body {
		return nil
	}
	needed := map[*ir.Op]bool{get: true, region.Ops[slices.Index(region.Ops, get)-1]: true} // its InitBuffer
	var moved []*ir.Op
	for owner := get; ; owner, region = region.Owner, region.Parent {
		if region == body {
			slices.Reverse(moved)
			body.Ops = slices.Insert(body.Ops, slices.Index(body.Ops, owner), moved...)
			return nil
		}
		for _, op := range slices.Backward(region.Ops) {
			if !needed[op] {
				continue
			}
			for _, arg := range op.Args {
				if arg == nil || arg.IsConstant() || arg.Region == body {
					continue
				}
				if def := arg.Def; !def.Code.IsPure() && def.Call != ir.NewBuf && def.Call != ir.GetBlockIdx && def.Call != ir.GetBlockNum {
					return &ir.Error{Pos: get.Pos, Err: errors.New("the size of an automatic tensor must be known before the loop or branch that has it")}
				}
				needed[arg.Def] = true
			}
			if moved = append(moved, op); op.Result != nil {
				op.Result.Region = body
			}
		}
		region.Ops = slices.DeleteFunc(region.Ops, func(op *ir.Op) bool { return needed[op] })
	}
}
