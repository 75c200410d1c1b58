package table

const (
	blockStride  = "from one block of a repeat to the next, in 32-byte blocks"
	repeatStride = "from one repeat to the next, in 32-byte blocks"
)

const transposeND2NDB16 = 10

// vectorTypes serve the vector unit.
func vectorTypes() []*Type {
	transposeType := enum("TransposeType", "transpose_type", "says which layouts a transposition goes between.", "",
		`TRANSPOSE_TYPE_NONE TRANSPOSE_NZ2ND_0213 TRANSPOSE_NZ2NZ_0213 TRANSPOSE_NZ2NZ_012_WITH_N TRANSPOSE_NZ2ND_012_WITH_N
	TRANSPOSE_NZ2ND_012_WITHOUT_N TRANSPOSE_NZ2NZ_012_WITHOUT_N TRANSPOSE_ND2ND_ONLY TRANSPOSE_ND_UB_GM TRANSPOSE_GRAD_ND_UB_GM
	TRANSPOSE_ND2ND_B16 TRANSPOSE_NCHW2NHWC TRANSPOSE_NHWC2NCHW`).upper()
	return []*Type{
		structure("UnaryRepeatParams", "unary_repeat_params", "holds the strides of a vector call with one source.",
			U16.of("dstBlkStride srcBlkStride").is(1).doc(blockStride), U8.of("dstRepStride srcRepStride").is(8).doc(repeatStride)).
			longer(Bool.of("halfBlock")).
			also(U32.of("blockNumber").is(8), Bool.of("repeatStrideMode strideSizeMode")),
		structure("BinaryRepeatParams", "binary_repeat_params", "holds the strides of a vector call with two sources.",
			U8.of("dstBlkStride src0BlkStride src1BlkStride").is(1).doc(blockStride),
			U8.of("dstRepStride src0RepStride src1RepStride").is(8).doc(repeatStride)).
			also(U32.of("blockNumber").is(8), Bool.of("repeatStrideMode strideSizeMode")),
		structure("CopyRepeatParams", "copy_repeat_params", "holds the strides of Copy, whose block strides default to 0.",
			U16.of("dstStride srcStride").doc(blockStride), U16.of("dstRepeatSize srcRepeatSize").is(8).doc(repeatStride)).on(sinceA2),
		structure("BrcbRepeatParams", "brcb_repeat_params", "holds the strides of Brcb.",
			U16.of("dstBlkStride").is(1).doc(blockStride), U16.of("dstRepStride").is(8).doc(repeatStride)),
		structure("GatherRepeatParams", "gather_repeat_params", "holds the strides of Gatherb.",
			U8.of("dstBlkStride").is(1).doc(blockStride), U16.of("dstRepStride").passedAs(U8).is(8).doc(repeatStride)).on(sinceA2),
		structure("GatherMaskParams", "gather_mask_params", "holds the repeats and strides of GatherMask.",
			U8.of("src0BlockStride").is(1).doc(blockStride), U16.of("repeatTimes"),
			U16.of("src0RepeatStride").is(8).doc(repeatStride), U8.of("src1RepeatStride").is(8).doc(repeatStride)),

		enum("MaskMode", "mask_mode", "says whether the vector mask selects lanes or counts elements.", "Mask", "NORMAL COUNTER").upper(),
		enum("CmpMode", "", "is the relation that Compare tests.", "Cmp", "LT GT EQ LE GE NE").cpp("AscendC::CMPMODE").upper(),
		enum("SelMode", "", "says where Select finds its mask and its second operand.", "",
			"VSEL_CMPMASK_SPR VSEL_TENSOR_SCALAR_MODE VSEL_TENSOR_TENSOR_MODE").cpp("AscendC::SELMODE").upper(),
		enum("BinaryScalarOp", "", "is an operation between a tensor and a scalar.", "Op", "ADDS MULS MAXS MINS SUBS DIVS ANDS ORS"),
		aggregate("BinaryConfig", "", "says which of two tensors holds a call's scalar.",
			I8.of("scalarTensorIndex").is(1).doc("0 for the first source, 1 for the second")).on(Ascend950),
		enum("SaturationMode", "", "names a kind of result that may stop at its type's limits.", "Saturation", "FLOAT FLOAT8 INT CAST").
			only(Ascend950, "FLOAT8"),
		enum("ClampMode", "", "says which side a clamp bounds.", "", "CLAMP_MAX CLAMP_MIN").cpp("AscendC::CLAMPMODE").namedByType(),
		enum("ReduceMode", "", "is the operation of a reduction.", "", "REDUCE_MAX REDUCE_MIN REDUCE_SUM").namedByType(),
		enum("ReduceOrder", "reduce_order", "says which of value and index a reduction stores, and in which order.", "",
			"ORDER_VALUE_INDEX ORDER_INDEX_VALUE ORDER_ONLY_VALUE ORDER_ONLY_INDEX").lower(),

		structure("VdeqInfo", "vdeq_info", "holds a scale, an offset and a signedness for each of CastDeq's 16 lanes.",
			F32.of("vdeqScale").array(16), I16.of("vdeqOffset").array(16), Bool.of("vdeqSignMode").array(16)),
		structure("MrgSortSrcList", "mrg_sort_src_list", "holds the sorted lists that MrgSort merges.",
			Tensor.of("src1 src2 src3 src4").unset()).withMLIRParameters(),
		structure("MrgSort4Info", "mrg_sort4_info", "describes a merge of up to four sorted lists.",
			U16.of("elementLengths").array(4), Bool.of("ifExhaustedSuspension").doc("whether to stop when a list runs out"),
			U16.of("validBit").doc("a bit for each list in use: 3, 7 or 15"), U8.of("repeatTimes").passedAs(U16).is(1)),
		structure("TransDataTo5HDParams", "trans_data_to_5hd_params", "holds the repeats and strides of TransDataTo5HD.",
			Bool.of("dstHighHalf srcHighHalf").doc("for 8-bit elements, whether the upper half of each block is meant"),
			U8.of("repeatTimes").is(1), U16.of("dstRepStride srcRepStride").doc(repeatStride)),
		structure("TransposeParamsExt", "transpose_params_ext", "gives Transpose a shape and the layouts to go between.",
			U16.of("nSize cSize hSize wSize"), transposeType.of("transposeType").is(transposeND2NDB16)),
		transposeType,
	}
}
