package table

// copyTypes serve DataCopy and DataCopyPad.
func copyTypes() []*Type {
	blockMode := enum("BlockMode", "block_mode", "is the shape of the blocks that an enhanced copy counts.", "",
		"BLOCK_MODE_NORMAL BLOCK_MODE_MATRIX BLOCK_MODE_VECTOR BLOCK_MODE_SMALL_CHANNEL BLOCK_MODE_DEPTHWISE")
	padT := enum("PadT", "pad_t", "is the reserved padding mode of an enhanced copy.", "", "PAD_NONE").cpp("pad_t")
	return []*Type{
		structure("DataCopyParams", "data_copy_params", "describes a copy as bursts with gaps between them.",
			U16.of("blockCount").is(1).doc("the number of bursts"),
			U16.of("blockLen").doc("in 32-byte blocks; in bytes for DataCopyPad"),
			U16.of("srcStride dstStride").doc("the gap after a burst, in 32-byte blocks; in bytes on DataCopyPad's global side")),
		structure("DataCopyExtParams", "data_copy_ext_params", "describes the bursts of DataCopyPad, with wider fields.",
			U16.of("blockCount").is(1).doc("the number of bursts"), U32.of("blockLen").doc("in bytes"),
			U32.of("srcStride dstStride").doc("the gap after a burst: bytes in global memory, 32-byte blocks in local memory"),
			U32.of("rsv").doc("reserved")).on(sinceA2),
		structure("DataCopyPadParams", "data_copy_pad_params", "says how DataCopyPad pads each burst that it brings in.",
			Bool.of("isPad").doc("whether the padding gets paddingValue"), U8.of("leftPadding rightPadding").doc("in elements"),
			U64.of("paddingValue")).on(sinceA2),
		structure("DataCopyPadExtParams", "data_copy_pad_ext_params", "is the padding that goes with DataCopyExtParams.",
			Bool.of("isPad").doc("whether the padding gets paddingValue"), U8.of("leftPadding rightPadding").doc("in elements"),
			Element.of("paddingValue")).withMLIRParameters().on(sinceA2),
		structure("DataCopyEnhancedParams", "data_copy_enhanced_params", "makes a copy dequantise and rectify; Atlas A2 ignores it.",
			blockMode.of("blockMode"), deqScale().of("deqScale"), U64.of("deqValue"), U8.of("sidStoreMode"), Bool.of("isRelu"),
			padT.of("padMode"), U64.of("padValue")).
			also(U64.of("deqTensorAddr")),
		blockMode,
		padT,
		structure("SliceInfo", "slice_info", "selects elements along one axis of a sliced copy.",
			U32.of("startIndex"), U32.of("endIndex").is(31).doc("inclusive"), U32.of("stride").doc("the gap between bursts, in elements"),
			U32.of("burstLen").is(32).doc("in 32-byte blocks on the innermost axis, else 1")).
			longer(U32.of("shapeValue").doc("the length of the axis")),
		structure("Nd2NzParams", "nd2nz_params", "makes a copy turn row-major matrices into fractals.",
			U16.of("ndNum").doc("the number of matrices"), U16.of("nValue").doc("rows"), U16.of("dValue").doc("columns"),
			U16.of("srcNdMatrixStride srcDValue").doc("in elements"), U16.of("dstNzC0Stride dstNzNStride").doc("in 32-byte blocks"),
			U16.of("dstNzMatrixStride").doc("in elements")),
		structure("Nz2NdParamsFull", "nz2nd_params_full", "makes a copy turn fractals into row-major matrices.",
			U16.of("ndNum").is(1).doc("the number of matrices"), U16.of("nValue").doc("rows"), U16.of("dValue").doc("columns"),
			U16.of("srcNdMatrixStride").is(1).doc("in 256 elements"), U16.of("srcNStride").doc("in 16 elements"),
			U16.of("dstDStride").doc("in elements"), U16.of("dstNdMatrixStride").is(1).doc("in elements")),
		structure("DataCopyCO12DstParams", "data_copy_co12dst_params", "describes a copy of the cube's result out of CO1.",
			U16.of("nSize mSize"), U32.of("dstStride"), U16.of("srcStride"), quantModes().of("quantPre"), U8.of("reluPre").namedBy(reluMode()),
			Bool.of("channelSplit nz2ndEn")).
			also(U8.of("sid unitFlag"), U8.of("clipReluPre").namedBy(clipReluMode()).on(Atlas200I),
				U8.of("eltWiseOp").on(Atlas200I).doc("1 adds a tensor, and 2 subtracts it")).on(sinceA2).
			undocumented("eltWiseOp", "it is simulated for one matrix of halves, and not described for other results"),
	}
}
