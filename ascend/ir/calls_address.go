package ir

import (
	"errors"
	"fmt"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// What BaseLocalTensor and BaseGlobalTensor give a tensor: its address.
var (
	LocalSetAddr      *Call
	GlobalSetAddr     *Call
	SetBufferLen      *Call
	SetAddrWithOffset *Call
	GetBufferAddr     *Call
)

func defineAddresses() {
	LocalSetAddr = inherited("BaseLocalTensor", setter(local("tensor"), "SetAddr", "", structure("value", "TBuffAddr")))
	GlobalSetAddr = inherited("BaseGlobalTensor", setter(global("tensor"), "SetAddr", "", scalar("value", tensor.Uint64)))
	SetBufferLen = setter(local("tensor"), "SetBufferLen", "local_tensor.set_buffer_len", scalar("value", tensor.Uint32))
	SetAddrWithOffset = define(Call{
		Name: "SetAddrWithOffset", Cpp: "$tensor.SetAddrWithOffset($src, $offset)", MLIR: "local_tensor.set_addr_with_offset",
		Operands: []Operand{local("tensor"), local("src").generic(U), scalar("offset", tensor.Uint32)},
	})
	GetBufferAddr = define(Call{
		Name: "GetBufferAddr", Cpp: "$que.GetBufferAddr($tensor.GetBufferHandle())",
		Operands: []Operand{que, local("tensor")}, Result: structure("", "TBuffAddr").result(),
	})
}

func inherited(base string, c *Call) *Call {
	c.Implied = table.Named(base)
	return c
}

// ListTensorDesc, which reads an argument that is a list of tensors.
var (
	NewTensorList  *Call
	ListGetSize    *Call
	ListGetDataPtr *Call
	ListGetDesc    *Call
)

var tensorList = object("list", "ListTensorDesc")

func defineTensorLists() {
	NewTensorList = listCall(Call{
		Name: "ListTensorDesc", Cpp: "AscendC::ListTensorDesc $result($data, $length, $shapeSize)",
		MLIR: "list_tensor_desc_v2 $data, $length, $shapeSize : type($result), type($data), type($length), type($shapeSize)", Result: tensorList.result(),
	}, pointer("data").of(tensor.Uint8), scalar("length", tensor.Uint32), scalar("shapeSize", tensor.Uint32))
	ListGetSize = listCall(Call{
		Name: "GetSize", Cpp: "$list.GetSize()", MLIR: "list_tensor_desc_get_size $list : type($list)", Result: scalar("", tensor.Uint32).result(),
	}, tensorList)
	ListGetDataPtr = listCall(Call{
		Name: "GetDataPtr", Cpp: "$list.GetDataPtr<$T>($index)", Result: pointer("").result(),
		MLIR: "list_tensor_desc_get_data_ptr $list, $index {dtype = $T} : type($result)",
	}, tensorList, scalar("index", tensor.Uint32))
	ListGetDesc = listCall(Call{
		Name: "GetDesc", Cpp: "$list.GetDesc($desc, $index)", MLIR: "list_tensor_desc_get_desc",
	}, tensorList, tensorDesc, scalar("index", tensor.Uint32))
}

// TensorDesc, which describes one tensor of a list.
var (
	NewTensorDesc *Call
	// NewShapeRoom declares an array on the stack, and gives its address.
	NewShapeRoom   *Call
	SetShapeAddr   *Call
	DescGetShape   *Call
	DescGetDim     *Call
	DescGetIndex   *Call
	DescGetDataPtr *Call
	DescGetDataObj *Call
)

var tensorDesc = object("desc", "TensorDesc")

func defineTensorDescs() {
	NewTensorDesc = listCall(Call{
		Name: "TensorDesc", Cpp: "AscendC::TensorDesc<$T> $result", MLIR: "tensor_desc $T : type($result)", Result: tensorDesc.result(),
	}, typeName("dtype"))
	NewShapeRoom = listCall(Call{
		Name: "shape", Cpp: "uint64_t $result[$dims]", Result: scalar("", tensor.Uint64).result(),
		Check: func(op *Op, _ *Kernel, _ *Chip) error {
			if op.Args[0].Bits == 0 {
				return errors.New("there must be room for at least one axis")
			}
			return nil
		},
	}, scalar("dims", tensor.Uint8).template())
	SetShapeAddr = listCall(Call{
		Name: "SetShapeAddr", Cpp: "$desc.SetShapeAddr(reinterpret_cast<uint64_t*>($shape))", MLIR: "tensor_desc_set_shape_addr",
	}, tensorDesc, scalar("shape", tensor.Uint64))
	DescGetShape = listCall(Call{
		Name: "GetShape", Cpp: "$desc.GetShape($axis)", Result: scalar("", tensor.Int64).result(),
		MLIR: "tensor_desc_get_shape $desc, $axis : type($desc), type($result), type($axis)",
	}, tensorDesc, scalar("axis", tensor.Int32))
	DescGetDim = descProperty("GetDim", "get_dim", scalar("", tensor.Uint64))
	DescGetIndex = descProperty("GetIndex", "get_index", scalar("", tensor.Uint64))
	DescGetDataPtr = descProperty("GetDataPtr", "get_data_ptr", pointer(""))
	DescGetDataObj = descProperty("GetDataObj", "get_data_obj", global(""))
}

func listCall(c Call, operands ...Operand) *Call {
	c.Operands, c.Only, c.Lack = operands, untilA2, "it takes no lists of tensors"
	return define(c)
}

func descProperty(name, mlir string, result Operand) *Call {
	return listCall(Call{
		Name: name, Cpp: "$desc." + name + "()", MLIR: "tensor_desc_" + mlir, Result: result.result(),
		Check: func(op *Op, _ *Kernel, _ *Chip) error {
			if own := op.Args[0].Type.Params[0].Type.Elem; result.IsGeneric() && op.Elem(T) != own {
				return fmt.Errorf("gives %v, as its TensorDesc says, not %v", own, op.Elem(T))
			}
			return nil
		},
	}, tensorDesc)
}
