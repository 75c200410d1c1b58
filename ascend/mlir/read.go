package mlir

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/autosync"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// Options choose a kernel of a module, and say what the file may not.
type Options struct {
	Name string        // may be empty if there is one kernel
	Kind ir.KernelKind // if zero, the one that pyasc would choose
	Chip *ir.Chip      // for which automatic tensors are synchronised; nil for A2
}

// Kernel returns a function with all its calls inlined. Its positions are lines of the file.
// If it has automatic tensors, it gets their buffers and synchronisation.
func (m *Module) Kernel(options Options) (*ir.Kernel, error) {
	name, names := options.Name, m.Kernels()
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("%s: there is no function", m.file)
	case name == "" && len(names) > 1:
		return nil, fmt.Errorf("%s: choose one of the kernels %.400s", m.file, strings.Join(names, ", "))
	case name == "":
		name = names[0]
	case m.functions[name] == nil:
		return nil, fmt.Errorf("%s: there is no kernel %q, only %.400s", m.file, name, strings.Join(names, ", "))
	}
	function := m.functions[name]
	r := &reader{Module: m, first: map[string]*operation{}, assigned: map[string]bool{}, surveyed: map[*block]bool{}}
	r.registered, r.constants = map[*ir.Value][]*ir.Value{}, map[string]*ir.Value{}
	r.used, r.listed = map[*operation]bool{}, map[*ir.Value]tensor.DType{}
	r.survey(function.regions[0], map[string]*operation{}, 0)
	k, err := ir.Build(name, cmp.Or(options.Kind, r.kind(function)), ir.Pos{File: m.file, Line: function.line}, func(b *ir.Builder) {
		r.Builder = b
		r.kernel(function.regions[0])
	})
	if err != nil || r.automatic == nil {
		return k, err
	}
	for _, op := range r.automatic {
		if err := hoist(op.Def, k.Body); err != nil {
			return nil, err
		}
	}
	return k, autosync.Insert(k, options.Chip)
}

// A reader turns one function into a kernel.
type reader struct {
	*Module
	*ir.Builder
	op           *operation
	items        map[string]*item // of the present function
	scope        *block           // of the innermost loop or branch
	steps, depth int

	first    map[string]*operation // of each name, among those that the kernel reaches
	assigned map[string]bool       // the values and fields that need a variable
	used     map[*operation]bool   // those whose result is an operand
	surveyed map[*block]bool

	registered map[*ir.Value][]*ir.Value  // the arguments of each Matmul that waits for its tiling
	constants  map[string]*ir.Value       // the structs that C++ declares
	listed     map[*ir.Value]tensor.DType // the elements at the addresses that a tensor holds

	pipe      *ir.Value
	pointer   *ir.Value   // any parameter in GM
	automatic []*ir.Value // the automatic tensors
}

// survey notes what has to be known before the operations are read in order.
func (r *reader) survey(b *block, defined map[string]*operation, depth int) {
	if r.surveyed[b] || depth > MaxDepth {
		return
	}
	r.surveyed[b] = true
	local := map[string]bool{}
	for _, op := range b.ops {
		r.first[op.name] = cmp.Or(r.first[op.name], op)
		for _, result := range op.results {
			local[result.name], defined[result.name] = true, op
		}
		for _, name := range op.operands {
			r.used[defined[name]] = true
		}
		switch {
		case op.name == "func.call" && r.functions[op.symbol()] != nil:
			r.survey(r.functions[op.symbol()].regions[0], map[string]*operation{}, depth+1)
		case op.operands == nil:
		case op.name == "emitasc.set_member" && !local[op.operands[0]]:
			r.assigned[outermost(op.literal("field", 0).text)] = true
		case op.name == "emitasc.verbatim" && op.literal("value", 0).text == "$0 = $1":
			r.assigned[op.operands[0]] = true
		}
		for _, inner := range op.regions {
			r.survey(inner, defined, depth+1)
		}
	}
}

func (r *reader) kind(function *operation) ir.KernelKind {
	for _, kind := range []ir.KernelKind{ir.Vector, ir.Cube, ir.Mix, ir.MixPair, ir.MixVector, ir.MixCube} {
		if function.attributes["opkiln.kind"].at(0).text == kind.String() {
			return kind
		}
	}
	switch {
	case r.first["ascendc.regist_matmul_obj"] == nil:
		return ir.Vector
	case r.cubeOnly:
		return ir.Cube
	}
	return ir.Mix
}

func (r *reader) kernel(body *block) {
	r.items = map[string]*item{}
	args, ffts := make([]*item, len(body.args)), r.first["ascendc.set_ffts_base_addr"]
	for i, arg := range body.args {
		name := cmp.Or(r.nameIn(arg.location), strings.TrimPrefix(arg.name, "%"))
		if name == "ffts_addr" || name == "dump_addr" || ffts != nil && slices.Contains(ffts.operands, arg.name) {
			args[i] = &item{} // pyasc's launcher supplies these
			continue
		}
		t := r.typeOf(arg.typ)
		if t.length > 0 {
			r.Fail("a kernel cannot take %s, an array outside GM", name)
		}
		if t.IsTensor() {
			r.Fail("a kernel cannot take %s, a tensor: it makes its own, from pointers to GM", name)
		}
		param := r.Param(name, t.Type)
		if args[i] = r.itemOf(param); t.Kind == ir.PointerKind {
			r.pointer = param
		}
	}
	// As in pyasc, all the pipes of a kernel are one.
	if op := cmp.Or(r.first["ascendc.pipe"], r.first["ascendc.local_tensor_auto"]); op != nil {
		r.Pos.Line = op.line
		r.pipe = r.Invoke(ir.NewPipe, tensor.Invalid)
	}
	r.run(body, args)
}

func (r *reader) spend(steps int) {
	if r.steps += steps; r.steps > MaxSteps {
		r.Fail("with its calls inlined, the kernel has more than %d operations, operands and fields", MaxSteps)
	}
}

// descend counts a level of nesting, until the function that it returns is called.
func (r *reader) descend() func() {
	if r.depth++; r.depth > MaxDepth {
		r.Fail("regions, calls and types nest more than %d deep, or one contains itself", MaxDepth)
	}
	r.spend(1)
	return func() { r.depth-- }
}

// run reads a block with these arguments, and returns the operands of its terminator.
func (r *reader) run(b *block, args []*item) []*item {
	outer, pos, scope := r.op, r.Pos, r.scope
	defer r.descend()()
	defer func() { r.op, r.Pos, r.scope = outer, pos, scope }()
	inRegion := outer != nil && outer.name != "func.call"
	if inRegion {
		r.scope = b
	}
	if len(args) != len(b.args) {
		r.Fail("%d values are passed to a region or function that takes %d", len(args), len(b.args))
	}
	for i, arg := range b.args {
		r.items[arg.name] = args[i]
	}
	for i, op := range b.ops {
		r.op, r.Pos.Line = op, op.line
		r.spend(1 + len(op.operands) + len(op.words) + len(op.attributes))
		operands := make([]*item, len(op.operands))
		for j, name := range op.operands {
			if operands[j] = r.items[strings.TrimSuffix(name, "#0")]; operands[j] == nil {
				r.Fail("%s is not defined", name)
			}
		}
		if op.name == "func.return" || op.name == "scf.yield" || op.name == "scf.condition" {
			if i < len(b.ops)-1 || inRegion == (op.name == "func.return") {
				r.Fail("%s cannot stand here", op.name)
			}
			return operands
		}
		r.bind(op, r.operation(op, operands))
	}
	return nil
}

func (r *reader) bind(op *operation, results []*item) {
	for _, group := range op.results {
		if group.count > len(results) {
			r.Fail("%s has fewer results than are named", op.name)
		}
		r.items[group.name] = results[0]
		for i := 1; i < group.count; i++ {
			r.items[fmt.Sprintf("%s#%d", group.name, i)] = results[i]
		}
		if v := results[0].value; v != nil && v.Def != nil && v.Name == "" {
			v.Name = r.nameIn(op.location)
		}
		results = results[group.count:]
	}
}

func (r *reader) operation(op *operation, operands []*item) []*item {
	switch op.name {
	case "scf.for":
		return r.forLoop(operands)
	case "scf.while":
		return r.whileLoop(operands)
	case "scf.if":
		return r.branch(operands)
	case "func.call":
		return r.inline(operands)
	}
	var result *item
	switch dialect, name, _ := strings.Cut(op.name, "."); dialect {
	case "arith", "math":
		result = &item{value: r.arithmetic(name, r.values(operands))}
	case "ascendc":
		result = r.ascendc(name, operands)
	default:
		result = r.glue(operands)
	}
	if result == nil {
		return nil
	}
	if v := result.value; v != nil && v.Type.Kind == ir.ArrayKind { // a call's array is several results
		var elements []*item
		for i := range v.Type.Fields {
			elements = append(elements, &item{value: r.Member(v, i)})
		}
		return elements
	}
	return []*item{result}
}

func (r *reader) unknown() { r.Fail("the operation %.80q is not supported", r.op.name) }

// expect fails unless the present operation has so many of something.
func (r *reader) expect(got, want int, what string) {
	if got != want {
		r.Fail("%s needs %d %s, and has %d", r.op.name, want, what, got)
	}
}
