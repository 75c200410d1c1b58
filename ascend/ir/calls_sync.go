package ir

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/tensor"
)

var (
	eventOperand = enum("event", "HardEvent").template()
	pipeOperand  = enum("pipe", "PipeT").template()
)

// Order between the pipes of one core.
var (
	SetFlag     *Call
	WaitFlag    *Call
	PipeBarrier *Call
)

func definePipeOrder() {
	SetFlag = flagCall("SetFlag", "set_flag")
	WaitFlag = flagCall("WaitFlag", "wait_flag")
	PipeBarrier = define(Call{
		Name: "PipeBarrier", MLIR: "pipe_barrier $pipe", Operands: []Operand{pipeOperand}, Core: coreOfPipe,
		Check: func(op *Op, _ *Kernel, _ *Chip) error {
			if Pipe(op.Args[0].Bits) == PipeS {
				return errors.New("the scalar pipe takes no barrier")
			}
			return nil
		},
	})
}

func flagCall(name, mlir string) *Call {
	return define(Call{
		Name: name, MLIR: mlir + " $event, $id : type($id)",
		Operands: []Operand{eventOperand, scalar("id", tensor.Int32)},
		Core: func(op *Op) Core {
			from, to := eventCores(op)
			return max(from, to)
		},
		Check: func(op *Op, _ *Kernel, chip *Chip) error {
			id := op.Args[1]
			if from, to := eventCores(op); !chip.Coupled && from != to && min(from, to) != AnyCore {
				return chip.Lacks(fmt.Sprintf("the pipes of %v are on different cores", op.Args[0]))
			}
			if id.IsConstant() && id.Bits >= UsableEventIDs {
				return fmt.Errorf("the id must be 0 to %d, not %v: the last two are reserved", UsableEventIDs-1, id)
			}
			return nil
		},
	})
}

func coreOfPipe(op *Op) Core { return pipeCores[op.Arg("pipe").Bits] }

func eventCores(op *Op) (from, to Core) {
	setter, waiter := EventPipes(Event(op.Args[0].Bits))
	return pipeCores[setter], pipeCores[waiter]
}

// Order between cores.
var (
	CrossCoreSetFlag  *Call
	CrossCoreWaitFlag *Call
	SyncAll           *Call
	SyncAllSoft       *Call
)

var onlyVectors = scalar("isAIVOnly", tensor.Bool).template()

func defineCoreOrder() {
	CrossCoreSetFlag = crossCoreCall("CrossCoreSetFlag", "cross_core_set_flag", coreOfPipe, PipeS, PipeAll)
	CrossCoreWaitFlag = crossCoreCall("CrossCoreWaitFlag", "cross_core_wait_flag", on(AnyCore), PipeAll)

	SyncAll = define(Call{
		Name: "SyncAll", MLIR: "sync_all_hard attr-dict", Operands: []Operand{onlyVectors},
		Core: func(op *Op) Core {
			if op.Args[0].Bits != 0 {
				return VectorCore
			}
			return AnyCore
		},
		Only: sinceA2, Lack: "it has only the form with workspaces",
		Check: func(_ *Op, k *Kernel, _ *Chip) error { return needsMixed(k) },
	})
	SyncAllSoft = define(Call{
		Name: "SyncAll", MLIR: "sync_all_soft",
		Operands: []Operand{
			global("gmWorkspace").of(tensor.Int32), local("ubWorkspace").of(tensor.Int32).written().in(UB),
			scalar("usedCores", tensor.Int32), onlyVectors,
		},
	})
}

func crossCoreCall(name, mlir string, core func(*Op) Core, refused ...Pipe) *Call {
	return define(Call{
		Name: name, MLIR: mlir + " $id, $modeId, $pipe : type($id)",
		Operands: []Operand{scalar("modeId", tensor.Uint8).template(), pipeOperand, scalar("id", tensor.Uint16)},
		Core:     core, Only: sinceA2, Lack: "it has no flags between cores",
		Check: func(op *Op, k *Kernel, _ *Chip) error {
			if mode := op.Args[0]; mode.Bits > 2 {
				return fmt.Errorf("the mode must be 0, 1 or 2, not %v", mode)
			}
			for _, pipe := range refused {
				if pipe == Pipe(op.Args[1].Bits) {
					return fmt.Errorf("the pipe cannot be %v", pipe)
				}
			}
			return needsMixed(k)
		},
	})
}

func needsMixed(k *Kernel) error {
	if !k.Kind.Mixed {
		return fmt.Errorf("flags between cores need a mixed kind of kernel, such as MixVector, not %v", k.Kind)
	}
	return nil
}

// Finer barriers.
var (
	DataSyncBarrier *Call
	SyncAllPipes    *Call
)

func defineBarriers() {
	DataSyncBarrier = define(Call{
		Name: "DataSyncBarrier", MLIR: "data_sync_barrier", Operands: []Operand{enum("memDsbType", "MemDsbT").template()},
		Only: sinceA2, Lack: "it has no barrier for the scalar unit's accesses",
	})
	SyncAllPipes = define(Call{
		Name: "SyncAll", Cpp: "AscendC::SyncAll<true, $config>()", Core: on(VectorCore),
		Operands: []Operand{structure("config", "SyncAllConfig").template()},
		Check: func(op *Op, k *Kernel, _ *Chip) error {
			for _, pipe := range op.Args[0].Def.Args {
				if pipe != nil && !slices.Contains([]Pipe{PipeMTE2, PipeMTE3, PipeAll}, Pipe(pipe.Bits)) {
					return fmt.Errorf("each pipe must be %v, %v or %v, not %v", PipeMTE2, PipeMTE3, PipeAll, pipe)
				}
			}
			return needsMixed(k)
		},
	})
}
