package ir

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A Chip is the profile of a target. Copy one to change its numbers of cores.
type Chip struct {
	Name           string
	Arch           int // __NPU_ARCH__
	Family         table.Chips
	Casts          numfmt.Chip // has its pairs of types and their roundings
	Cubes, Vectors int
	// Coupled says that one core has both the cube and the vector unit, and so
	// runs every call.
	Coupled bool
	Bytes   [Memories]int // each core's share; 0 for GM, and for a memory that is absent

	// A partial profile runs only cube kernels, and only the Calls of these names. They follow
	// the rules of its Family, and may also use what the tables give to its Extras.
	Calls  []string
	Extras table.Chips
}

const kiB = 1024

// The profiles. A2 is the default everywhere.
var (
	A2 = &Chip{Name: "Atlas A2", Arch: 2201, Family: table.AtlasA2, Casts: numfmt.AtlasA2, Cubes: 24, Vectors: 48, Bytes: [Memories]int{
		UB: 192 * kiB, L1: 512*kiB - 128, L0A: 64 * kiB, L0B: 64 * kiB, L0C: 128 * kiB, BiasTable: kiB, FixpipeBuffer: 2 * kiB,
	}}
	Inference = &Chip{Name: "Atlas 310P", Arch: 2002, Family: table.Atlas310P, Casts: numfmt.AtlasInference, Cubes: 8, Vectors: 8, Coupled: true, Bytes: [Memories]int{
		UB: 256 * kiB, L1: 1024 * kiB, L0A: 64 * kiB, L0B: 64 * kiB, L0C: 256 * kiB,
	}}
	Ascend950 = &Chip{Name: "Ascend 950", Arch: 3510, Family: table.Ascend950, Casts: numfmt.Ascend950, Cubes: 32, Vectors: 64, Bytes: [Memories]int{
		UB: 248 * kiB, L1: 512 * kiB, L0A: 64 * kiB, L0B: 64 * kiB, L0C: 256 * kiB, BiasTable: 4 * kiB, FixpipeBuffer: 4 * kiB,
	}}
	// Atlas200I is there for what its copies out of L0C can do: clip, and add a tensor.
	Atlas200I = &Chip{
		Name: "Atlas 200I/500 A2", Arch: 3002, Family: table.AtlasA2, Extras: table.Atlas200I, Casts: numfmt.Atlas200IA2, Cubes: 1, Vectors: 1,
		Bytes: [Memories]int{L1: 1024 * kiB, L0A: 64 * kiB, L0B: 64 * kiB, L0C: 128 * kiB, BiasTable: kiB, FixpipeBuffer: 2 * kiB},
		Calls: strings.Fields(`TPipe InitBuffer TQue TQueBind TBuf Get AllocTensor EnQue DeQue FreeTensor LocalTensor GlobalTensor
			SetGlobalBuffer From GetBlockIdx GetBlockNum SetFlag WaitFlag PipeBarrier DataCopy LoadData Mmad
			SetFixpipePreQuantFlag SetFixpipeNz2ndFlag SetFixPipeConfig SetFixPipeClipRelu SetFixPipeAddr`),
	}
)

// Chips lists the profiles.
var Chips = []*Chip{A2, Inference, Ascend950, Atlas200I}

// In reports whether the chip is one of a set.
func (c *Chip) In(set table.Chips) bool { return set&(c.Family|c.Extras) != 0 }

// Check returns an *Error for each operation of k that the chip cannot run, joined.
func (k *Kernel) Check(chip *Chip) error {
	if chip.Calls != nil && k.Kind != Cube {
		return &Error{k.Pos, fmt.Errorf("the profile of %s covers only %v kernels", chip.Name, Cube)}
	}
	var faults []error
	for op := range k.Body.All() {
		if op.Call == nil {
			continue
		}
		if err := k.checkCall(op, chip); err != nil {
			faults = append(faults, &Error{op.Pos, fmt.Errorf("%s: %w", op.Call.Name, err)})
		}
	}
	return errors.Join(faults...)
}

func (k *Kernel) checkCall(op *Op, chip *Chip) error {
	call := op.Call
	if err := chip.Admits(call); err != nil {
		return err
	}
	for _, arg := range op.Args {
		if err := chip.takes(arg); err != nil {
			return err
		}
	}
	if r := op.Result; r != nil && r.Type.Position == api.CO2 && !chip.Coupled {
		return chip.Lacks("CO2 is GM there, and not a core's own memory")
	}
	if route := op.route(); route != nil {
		if err := chip.offers(route.Only, fmt.Sprintf("it has no path from %v to %v", route.From, route.To)); err != nil {
			return err
		}
	}
	if core := op.Core(); !chip.Coupled && !k.Kind.Has(core) {
		return fmt.Errorf("needs a %v core, which a %v kernel lacks", core, k.Kind)
	}
	if call.Check != nil {
		return call.Check(op, k, chip)
	}
	return nil
}

// Admits returns an error if the chip refuses the call whatever its arguments.
func (c *Chip) Admits(call *Call) error {
	if c.Calls != nil && !slices.Contains(c.Calls, call.Name) {
		return fmt.Errorf("the profile of %s covers only %s", c.Name, strings.Join(c.Calls, ", "))
	}
	return c.offers(call.Only, call.Lack)
}

// takes refuses the types, fields and enumerators that the chip lacks.
func (c *Chip) takes(v *Value) error {
	record := v.Type.API
	switch {
	case record == nil:
		return nil
	case !c.In(record.Chips):
		return c.Lacks(fmt.Sprintf("only %v takes %s", record.Chips, record.Name))
	case v.IsConstant():
		e, _ := record.Enumerator(int64(v.Bits))
		return c.has(e.Chips, e.Name)
	case v.Def == nil || v.Def.Code != Construct:
		return nil
	}
	for i, field := range v.Def.Args {
		if field == nil || field.IsConstant() && field.Bits == v.Type.Fields[i].Default {
			continue
		}
		leaf := record.Leaves[i]
		if err := cmp.Or(c.has(leaf.Chips, record.Name+"."+leaf.GoPath), c.takes(field)); err != nil {
			return err
		}
	}
	return nil
}

// has refuses a field or an enumerator unless the chip is among its owners, of which there may be none.
func (c *Chip) has(owners table.Chips, what string) error {
	switch {
	case c.In(owners):
		return nil
	case owners == 0:
		return c.Lacks("no chip that has a profile here takes " + what)
	}
	return c.Lacks(fmt.Sprintf("only %v has %s", owners, what))
}

// offers is for a call or a route, where 0 means all chips.
func (c *Chip) offers(only table.Chips, lack string) error {
	if only == 0 || c.In(only) {
		return nil
	}
	return c.Lacks(lack)
}

// Lacks returns the error for a feature that the chip does not have.
func (c *Chip) Lacks(reason string) error { return fmt.Errorf("not on %s: %s", c.Name, reason) }
