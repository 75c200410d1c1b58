package ascend

import "github.com/opkiln/opkiln/ascend/ir"

// SetFlag raises a flag once the earlier work of the event's first pipe has finished.
func (k *Builder) SetFlag(event HardEvent, id Value) { k.call(ir.SetFlag, event, id) }

// WaitFlag stalls the event's second pipe until the flag is up, and lowers it.
func (k *Builder) WaitFlag(event HardEvent, id Value) { k.call(ir.WaitFlag, event, id) }

// PipeBarrier makes a pipe's later work wait for its earlier work. PipeAll drains every pipe.
func (k *Builder) PipeBarrier(pipe PipeT) { k.call(ir.PipeBarrier, pipe) }

// The modes of a flag between cores, which say who takes part.
const (
	AmongAll        = 0 // all cube cores, or all vector cores
	AmongSubBlocks  = 1 // the vector cores of one block
	BetweenTwoKinds = 2 // from a cube core to its vector cores, or from all of those to it
)

// CrossCoreSetFlag reports to other cores once a pipe's earlier work has finished.
func (k *Builder) CrossCoreSetFlag(mode int, pipe PipeT, id Value) {
	k.call(ir.CrossCoreSetFlag, mode, pipe, id)
}

// CrossCoreWaitFlag stops this core until all who take part have reported.
func (k *Builder) CrossCoreWaitFlag(id Value) { k.call(ir.CrossCoreWaitFlag, 0, PipeS, id) }

// SyncAll is a barrier over all vector cores, and unless isAIVOnly over all cube cores too.
func (k *Builder) SyncAll(isAIVOnly bool) { k.call(ir.SyncAll, isAIVOnly) }

// SyncAllSoft is a barrier over the first usedCores vector cores, or all if that is 0, for any
// kind of kernel. Each workspace has 32 bytes for each core, and the one in GM is zero.
func (k *Builder) SyncAllSoft(gm GlobalTensor[int32], ub LocalTensor[int32], usedCores Value) {
	k.call(ir.SyncAllSoft, gm, ub, usedCores, true)
}

// SyncAllPipes is SyncAll(true) in which one pipe of each core waits for the work of one pipe of all.
func (k *Builder) SyncAllPipes(config SyncAllConfig) { k.call(ir.SyncAllPipes, config) }

// DataSyncBarrier makes the scalar unit wait for its own accesses to some memory.
func (k *Builder) DataSyncBarrier(memory MemDsbT) { k.call(ir.DataSyncBarrier, memory) }
