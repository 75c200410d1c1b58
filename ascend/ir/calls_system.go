package ir

import (
	"fmt"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/tensor"
)

// What a core knows of its place in the launch.
var (
	GetBlockIdx    *Call
	GetBlockNum    *Call
	GetSubBlockIdx *Call
	GetSubBlockNum *Call
	GetTaskRatio   *Call
	IsCubeCore     *Call
	IsVectorCore   *Call
)

func definePlaces() {
	GetBlockIdx = systemValue("GetBlockIdx", "get_block_idx")
	GetBlockNum = systemValue("GetBlockNum", "get_block_num")
	GetSubBlockIdx = systemValue("GetSubBlockIdx", "get_sub_block_idx : i64($result)")
	GetSubBlockNum = systemValue("GetSubBlockNum", "get_sub_block_num : ui64($result)")
	GetTaskRatio = systemValue("GetTaskRatio", "get_task_ratio : i64($result)")

	IsCubeCore = define(Call{
		Name: "IsAIC", Cpp: "(g_coreType == AscendC::AIC)", MLIR: "ascend_is_aic", Result: scalar("", tensor.Bool).result(),
	})
	IsVectorCore = define(Call{
		Name: "IsAIV", Cpp: "(g_coreType == AscendC::AIV)", MLIR: "ascend_is_aiv", Result: scalar("", tensor.Bool).result(),
	})
}

func systemValue(name, mlir string) *Call {
	return define(Call{Name: name, MLIR: mlir, Result: scalar("", tensor.Int32).result()})
}

// The modes in which copies write GM, and the call that resets those and the vector mask.
var (
	SetAtomicAdd  *Call
	SetAtomicMax  *Call
	SetAtomicMin  *Call
	SetAtomicType *Call
	SetAtomicNone *Call
	InitSocState  *Call
)

func defineAtomicModes() {
	SetAtomicAdd = atomicMode("SetAtomicAdd", "set_atomic_add")
	SetAtomicMax = atomicMode("SetAtomicMax", "set_atomic_max")
	SetAtomicMin = atomicMode("SetAtomicMin", "set_atomic_min")
	SetAtomicType = atomicMode("SetAtomicType", "set_atomic_type")
	SetAtomicNone = define(Call{Name: "SetAtomicNone", MLIR: "set_atomic_none"})
	InitSocState = define(Call{Name: "InitSocState", MLIR: "init_soc_state attr-dict"})
}

// InheritsState reports whether k would run in the modes that the last kernel left, unless an emitter starts it with InitSocState.
func (k *Kernel) InheritsState() bool {
	for op := range k.Body.All() {
		if op.Call == NewPipe || op.Call == InitSocState {
			return false
		}
	}
	return true
}

func atomicMode(name, mlir string) *Call {
	return define(Call{
		Name: name, MLIR: mlir, Operands: []Operand{typeName("dtype")},
		Types: []tensor.DType{tensor.Int8, tensor.Int16, tensor.Int32, tensor.Float16, tensor.BFloat16, tensor.Float32},
	})
}

// DataCacheCleanAndInvalid writes the scalar cache back to GM, and drops it. The second form also names the memory.
var (
	DataCacheCleanAndInvalid   *Call
	DataCacheCleanAndInvalidTo *Call
)

func defineCache() {
	DataCacheCleanAndInvalid = define(Call{
		Name: "DataCacheCleanAndInvalid", Cpp: "AscendC::DataCacheCleanAndInvalid<$T, $entireType>($dst)",
		MLIR:     "data_cache_clean_invalid_global_nodccidst",
		Operands: []Operand{global("dst"), enum("entireType", "CacheLine").template()},
	})
	DataCacheCleanAndInvalidTo = define(Call{
		Name: "DataCacheCleanAndInvalid", Cpp: "AscendC::DataCacheCleanAndInvalid<$T, $entireType, $dcciDst>($dst)",
		MLIR: "data_cache_clean_invalid_global", Only: sinceA2, Lack: "it has only the form without a DcciDst",
		Operands: []Operand{global("dst"), enum("entireType", "CacheLine").template(), enum("dcciDst", "DcciDst").template()},
		Check: func(op *Op, _ *Kernel, _ *Chip) error {
			if to := api.DcciDst(op.Args[2].Bits); to != api.CacheLineAll && to != api.CacheLineOut {
				return fmt.Errorf("takes %v or %v, not %v: the language has no cached UB and no atomic scalar stores", api.CacheLineAll, api.CacheLineOut, to)
			}
			return nil
		},
	})
}

// NumberOf gives the number of an enumerator, for the enumerations that none of the vendor's calls takes.
var NumberOf []*Call

func defineNumberOf() {
	NumberOf = []*Call{numberOf("PcieCtrl"), numberOf("TShapeType"), numberOf("DumpType")}
}

func numberOf(enumeration string) *Call {
	return define(Call{
		Name: "NumberOf", Cpp: "static_cast<int32_t>($value)",
		Operands: []Operand{enum("value", enumeration)}, Result: scalar("", tensor.Int32).result(),
	})
}
