package ir

import "github.com/opkiln/opkiln/tensor"

// Add is the sum of the first count elements.
var Add = define(Call{
	Name: "Add", MLIR: "add_l2", Pipe: PipeV,
	Operands: []Operand{
		local("dst").written().in(UB), local("src0").read().in(UB), local("src1").read().in(UB), scalar("count", tensor.Int32),
	},
	Types: []tensor.DType{tensor.Float16, tensor.Float32, tensor.Int16, tensor.Int32},
})
