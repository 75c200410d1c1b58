package ir

import "github.com/opkiln/opkiln/tensor"

// LocalTensor.
var (
	// NewLocal declares a tensor that has no memory yet, for a queue of depth 0 to set. Its
	// position is only for the IR.
	NewLocal        *Call
	NewLocalAt      *Call
	LocalFrom       *Call
	LocalGetValue   *Call
	LocalSetValue   *Call
	ReinterpretCast *Call
	LocalGetSize    *Call
	LocalGetLength  *Call
	LocalGetPhyAddr *Call
	GetPosition     *Call
	GetUserTag      *Call
	SetUserTag      *Call
	SetSize         *Call
)

func defineLocalTensor() {
	NewLocal = define(Call{
		Name: "LocalTensor", Cpp: "AscendC::LocalTensor<$T> $result", MLIR: "local_tensor : type($result)",
		Operands: []Operand{position("pos")}, Result: local("").result(), Place: placedAt(0),
	})
	NewLocalAt = define(Call{
		Name: "LocalTensor", Cpp: "AscendC::LocalTensor<$T> $result($pos, $addr, $len)",
		MLIR:     "local_tensor_v2 $pos, $addr, $len : type($result)",
		Operands: []Operand{enum("pos", "TPosition"), scalar("addr", tensor.Uint32), scalar("len", tensor.Uint32)},
		Result:   local("").result(), Place: placedAt(0),
	})
	LocalFrom = subindex(local("tensor"), "local_tensor", tensor.Uint32)
	LocalGetValue = getValue(local("tensor").in(UB), "local_tensor", tensor.Uint32)
	LocalSetValue = setValue(local("tensor").in(UB), "local_tensor", tensor.Uint32)
	ReinterpretCast = define(Call{
		Name: "ReinterpretCast", Cpp: "$tensor.ReinterpretCast<$U>()", MLIR: "reinterpret_cast $tensor : type($tensor) to type($result)",
		Operands: []Operand{local("tensor")}, Result: local("").generic(U).result(),
	})
	LocalGetSize = property(local("tensor"), "GetSize", "local_tensor.get_size $tensor : type($tensor), i32($result)", scalar("", tensor.Uint32))
	LocalGetLength = property(local("tensor"), "GetLength", "local_tensor.get_length", scalar("", tensor.Uint32))
	LocalGetPhyAddr = define(Call{
		Name: "GetPhyAddr", Cpp: "uint64_t($tensor.GetPhyAddr())", // a pointer in the vendor's CPU debugger
		MLIR: "local_tensor.get_phy_addr", Operands: []Operand{local("tensor")}, Result: scalar("", tensor.Uint64).result(),
	})
	GetPosition = property(local("tensor"), "GetPosition", "local_tensor.get_position", scalar("", tensor.Int32))
	GetUserTag = property(local("tensor"), "GetUserTag", "local_tensor.get_user_tag", scalar("", tensor.Int32))
	SetUserTag = setter(local("tensor"), "SetUserTag", "local_tensor.set_user_tag", scalar("value", tensor.Int32))
	SetSize = setter(local("tensor"), "SetSize", "local_tensor.set_size", scalar("value", tensor.Uint32))
}

// GlobalTensor.
var (
	NewGlobal            *Call
	SetGlobalBuffer      *Call
	SetGlobalBufferSized *Call
	GlobalFrom           *Call
	GlobalGetValue       *Call
	GlobalSetValue       *Call
	GlobalGetSize        *Call
	GlobalGetPhyAddr     *Call
)

func defineGlobalTensor() {
	NewGlobal = define(Call{
		Name: "GlobalTensor", Cpp: "AscendC::GlobalTensor<$T> $result", MLIR: "global_tensor", Result: global("").result(),
	})
	SetGlobalBuffer = setter(global("tensor"), "SetGlobalBuffer", "global_tensor.set_global_buffer", pointer("value"))
	SetGlobalBufferSized = define(Call{
		Name: "SetGlobalBuffer", Cpp: "$tensor.SetGlobalBuffer($buffer, $size)", MLIR: "global_tensor.set_global_buffer",
		Operands: []Operand{global("tensor"), pointer("buffer"), scalar("size", tensor.Uint64)},
	})
	GlobalFrom = subindex(global("tensor"), "global_tensor", tensor.Uint64)
	GlobalGetValue = getValue(global("tensor"), "global_tensor", tensor.Uint64)
	GlobalSetValue = setValue(global("tensor"), "global_tensor", tensor.Uint64)
	GlobalGetSize = property(global("tensor"), "GetSize", "global_tensor.get_size $tensor : type($tensor)", scalar("", tensor.Uint64))
	GlobalGetPhyAddr = define(Call{
		Name: "GetPhyAddr", Cpp: "$tensor.GetPhyAddr(0)", // without an offset, as in pyasc, the pointer is to const
		Operands: []Operand{global("tensor")}, Result: pointer("").result(),
	})
}

func subindex(t Operand, class string, index tensor.DType) *Call {
	return define(Call{
		Name: "From", Cpp: "$tensor[$index]", MLIR: class + ".subindex $tensor[$index] : type($tensor), i64($index), type($result)",
		Operands: []Operand{t, scalar("index", index)}, Result: t.result(),
	})
}

func getValue(t Operand, class string, index tensor.DType) *Call {
	return define(Call{
		Name: "GetValue", Cpp: "$tensor.GetValue($index)", MLIR: class + ".get_value",
		Operands: []Operand{t.read().aligned(1), scalar("index", index)}, Result: element("").result(),
	})
}

func setValue(t Operand, class string, index tensor.DType) *Call {
	return define(Call{
		Name: "SetValue", Cpp: "$tensor.SetValue($index, $value)", MLIR: class + ".set_value",
		Operands: []Operand{t.written().aligned(1), scalar("index", index), element("value")},
	})
}

func property(t Operand, name, mlir string, result Operand) *Call {
	return define(Call{Name: name, Cpp: "$tensor." + name + "()", MLIR: mlir, Operands: []Operand{t}, Result: result.result()})
}

func setter(t Operand, name, mlir string, value Operand) *Call {
	return define(Call{Name: name, Cpp: "$tensor." + name + "($value)", MLIR: mlir, Operands: []Operand{t, value}})
}

// What a tensor carries besides its address.
var (
	LocalSetShapeInfo  *Call
	LocalGetShapeInfo  *Call
	GlobalSetShapeInfo *Call
	GlobalGetShapeInfo *Call
	SetL2CacheHint     *Call
)

var shapeInfo = structure("value", "ShapeInfo")

func defineTensorInfo() {
	LocalSetShapeInfo = setter(local("tensor"), "SetShapeInfo", "local_tensor.set_shape_info", shapeInfo)
	LocalGetShapeInfo = property(local("tensor"), "GetShapeInfo", "local_tensor.get_shape_info", shapeInfo)
	GlobalSetShapeInfo = setter(global("tensor"), "SetShapeInfo", "global_tensor.set_shape_info", shapeInfo)
	GlobalGetShapeInfo = property(global("tensor"), "GetShapeInfo", "global_tensor.get_shape_info", shapeInfo)
	SetL2CacheHint = define(Call{
		Name: "SetL2CacheHint", Cpp: "$tensor.SetL2CacheHint<$rwMode>($mode)", MLIR: "global_tensor.set_l2_cache_hint",
		Operands: []Operand{global("tensor"), enum("mode", "CacheMode"), enum("rwMode", "CacheRwMode").template()},
		Only:     sinceA2, Lack: "it takes no hints for L2",
	})
}
