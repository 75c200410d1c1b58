package table

import "strings"

const pipeAll = 6

// coreTypes serve memory, queues, synchronisation and debugging.
func coreTypes() []*Type {
	pipeT := enum("PipeT", "", "names one of a core's instruction queues.", "",
		"PIPE_S PIPE_V PIPE_M PIPE_MTE1 PIPE_MTE2 PIPE_MTE3 PIPE_ALL PIPE_FIX=10").cpp("pipe_t").unscoped().lower()
	dataFormat := enum("DataFormat", "data_format", "is the layout that a ShapeInfo declares.", "Format",
		"ND NZ NCHW NC1HWC0 NHWC NCDHW NDC1HWC0 FRACTAL_Z_3D")
	return []*Type{
		class("TPipe", "pipe", "hands out a core's local memory and event ids."),
		class("TQue", "queue", "passes buffers at one position from a producing pipe to a consuming one.").
			generic("pos depth mask").withMLIRParameters(),
		class("TQueBind", "que_bind", "is a queue with both its source and its destination given.").
			generic("src dst depth mask").withMLIRParameters(),
		class("TBuf", "tbuf", "is scratch memory that no queue synchronises.").generic("pos").withMLIRParameters(),
		class("LocalMemAllocator", "local_mem_allocator", "hands out one local memory from its start, without a TPipe.").
			generic("hard").withMLIRParameters(),
		class("LocalTensor", "local_tensor", "is a run of elements in a core's own memory.").generic("T").withMLIRParameters(),
		class("GlobalTensor", "global_tensor", "is a run of elements in global memory.").generic("T").withMLIRParameters(),
		class("BaseLocalTensor", "base_local_tensor", "is the address inside a LocalTensor.").generic("T").withMLIRParameters(),
		class("BaseGlobalTensor", "base_global_tensor", "is the address inside a GlobalTensor.").generic("T").withMLIRParameters(),
		class("ListTensorDesc", "list_tensor_desc", "reads a kernel argument that is a list of tensors.").on(untilA2),
		class("TensorDesc", "tensor_desc", "is the shape and address of one tensor of a list.").generic("T").on(untilA2),

		aggregate("TBuffAddr", "buf_addr", "says where a local buffer lies.",
			U32.of("dataLen bufferAddr").unset().doc("in bytes"), Handle.of("bufferHandle").unset(),
			U8.of("logicPos").unset().doc("a TPosition")),
		record(Struct, "ShapeInfo", "shape_info", "is a shape attached to a tensor.").
			also(U8.of("shapeDim").unset(), U32.of("shape").array(8).unset(), U8.of("originalShapeDim").unset(),
				U32.of("originalShape").array(8).unset().doc("the shape before padding; constructors without it copy the shape"),
				dataFormat.of("dataFormat").unset()).
			form("").form("shapeDim shape").form("shapeDim shape dataFormat").longer(),
		dataFormat,

		enum("TPosition", "", "is a buffer's role, which decides the memory that it lies in.", "",
			"GM A1 A2 B1 B2 C1 C2 CO1 CO2 VECIN VECOUT VECCALC SPM TSCM C2PIPE2GM C2PIPE2LOCAL").
			lower().notInMLIR("SPM TSCM C2PIPE2GM C2PIPE2LOCAL"),
		enum("Hardware", "", "names a physical memory.", "Mem", "GM UB L1 L0A L0B L0C BIAS FIXBUF").lower(),
		pipeT,
		enum("HardEvent", "", "names the pipe that sets a flag and the pipe that waits for it.", "",
			`MTE2_MTE1 MTE1_MTE2 MTE1_M M_MTE1 MTE2_V V_MTE2 MTE3_V V_MTE3 M_V V_M V_V MTE3_MTE1 MTE1_MTE3 MTE1_V MTE2_M M_MTE2
		V_MTE1 M_FIX FIX_M MTE3_MTE2 MTE2_MTE3 S_V V_S S_MTE2 MTE2_S S_MTE3 MTE3_S MTE2_FIX FIX_MTE2 FIX_S M_S FIX_MTE3
		MTE1_FIX FIX_MTE1 FIX_FIX`).lower().
			edit("", func(e *Enumerator) { e.GoName = camel(strings.Replace(e.Name, "_", "_To_", 1)) }),
		aggregate("SyncAllConfig", "", "limits SyncAll to the pipe that signals and the pipe that waits.",
			pipeT.of("triggerPipe waitPipe").is(pipeAll).unset()).
			preset("DefaultSyncAllConfig", "AscendC::DEFAULT_SYNC_ALL_CONFIG", nil).on(Ascend950),
		enum("MemDsbT", "", "says which memory accesses DataSyncBarrier waits for.", "Dsb", "ALL DDR UB SEQ").lower().on(sinceA2),

		enum("CacheMode", "", "says how the L2 cache treats a global tensor.", "",
			"CACHE_MODE_DISABLE CACHE_MODE_NORMAL CACHE_MODE_LAST CACHE_MODE_PERSISTENT=4").
			upper().notInMLIR("CACHE_MODE_LAST CACHE_MODE_PERSISTENT").on(sinceA2),
		enum("CacheRwMode", "", "says which accesses a CacheMode applies to.", "Cache", "READ=1 WRITE RW").upper().on(sinceA2),
		enum("CacheLine", "", "says how much of the scalar unit's data cache is written back.", "",
			"SINGLE_CACHE_LINE ENTIRE_DATA_CACHE").lower(),
		enum("DcciDst", "", "says which memory the data cache is made consistent with.", "",
			"CACHELINE_ALL CACHELINE_UB CACHELINE_OUT CACHELINE_ATOMIC").lower(),
		enum("SpecialPurposeReg", "", "names a register that GetSpr reads and ClearSpr clears.", "Reg", "AR").on(Ascend950),
		enum("PcieCtrl", "", "is the direction of an access over PCIe.", "Pcie", "WR RD").unused(""),

		enum("DumpType", "", "tags a record in a kernel's debug output.", "",
			"DUMP_DEFAULT DUMP_SCALAR DUMP_TENSOR DUMP_SHAPE DUMP_ASSERT DUMP_META DUMP_TIME_STAMP DUMP_SIMT DUMP_BUFI DUMP_BUFO DUMP_SKIP").
			namedByType().unused(". It tags the records that package tensorfile/debugbuf reads"),
		structure("CheckLocalMemoryIAParam", "check_local_memory_ia_param", "sets a watchpoint on a range of the unified buffer.",
			U8.of("enableBit").doc("which of the four watchpoints"), U32.of("startAddr endAddr").doc("in 32-byte blocks"),
			Bool.of("isScalarRead isScalarWrite isVectorRead isVectorWrite isMteRead isMteWrite isEnable")).
			also(U32.of("reserved")).on(untilA2),
	}
}
