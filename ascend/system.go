package ascend

import (
	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
)

// GetBlockIdx returns the number of this core among those of its kind.
func (k *Builder) GetBlockIdx() Int { return Int{k.call(ir.GetBlockIdx)} }

// GetBlockNum returns the number of blocks in the launch.
func (k *Builder) GetBlockNum() Int { return Int{k.call(ir.GetBlockNum)} }

// GetSubBlockIdx returns which of its block's vector cores this is, or 0 on a cube core.
func (k *Builder) GetSubBlockIdx() Int { return Int{k.call(ir.GetSubBlockIdx)} }

// GetSubBlockNum returns how many cores of this kind a block has.
func (k *Builder) GetSubBlockNum() Int { return Int{k.call(ir.GetSubBlockNum)} }

// GetTaskRatio returns the same as GetSubBlockNum.
func (k *Builder) GetTaskRatio() Int { return Int{k.call(ir.GetTaskRatio)} }

// IsAIC reports whether this is a cube core.
func (k *Builder) IsAIC() Bool { return Bool{k.call(ir.IsCubeCore)} }

// IsAIV reports whether this is a vector core.
func (k *Builder) IsAIV() Bool { return Bool{k.call(ir.IsVectorCore)} }

// SetAtomicAdd makes later copies add to GM, as elements of type T.
func SetAtomicAdd[T Element](k *Builder) { k.call(ir.SetAtomicAdd, dtypeOf[T]()) }

// SetAtomicMax makes later copies keep the greater element in GM.
func SetAtomicMax[T Element](k *Builder) { k.call(ir.SetAtomicMax, dtypeOf[T]()) }

// SetAtomicMin makes later copies keep the lesser element in GM.
func SetAtomicMin[T Element](k *Builder) { k.call(ir.SetAtomicMin, dtypeOf[T]()) }

// SetAtomicType changes the element type of atomic copies.
func SetAtomicType[T Element](k *Builder) { k.call(ir.SetAtomicType, dtypeOf[T]()) }

// SetAtomicNone makes later copies overwrite GM again.
func SetAtomicNone(k *Builder) { k.call(ir.SetAtomicNone) }

// InitSocState ends any atomic mode, and except on Atlas 310P resets the vector mask. A TPipe does so when it is declared or reset.
// A kernel that has neither is emitted with this call at its start.
func InitSocState(k *Builder) { k.call(ir.InitSocState) }

// DataCacheCleanAndInvalid writes back and drops the scalar cache: all of it, or the line at which t starts.
func DataCacheCleanAndInvalid[T Element](extent CacheLine, t GlobalTensor[T]) {
	t.k.call(ir.DataCacheCleanAndInvalid, t, extent)
}

// DataCacheCleanAndInvalidTo is the form that names the memory: CacheLineOut, or CacheLineAll, which is the same.
func DataCacheCleanAndInvalidTo[T Element](extent CacheLine, memory DcciDst, t GlobalTensor[T]) {
	t.k.call(ir.DataCacheCleanAndInvalidTo, t, extent, memory)
}

// NumberOf returns the number of a PcieCtrl, TShapeType or DumpType, which no call takes. Emitted code has the enumerator's name.
func NumberOf(k *Builder, enumerator api.Enum) Int {
	return Int{k.overload("NumberOf", nil, enumerator)}
}
