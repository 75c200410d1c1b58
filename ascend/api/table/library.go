package table

// libraryTypes serve the high-level calls other than Matmul.
func libraryTypes() []*Type {
	softmaxMode := enum("SoftmaxMode", "", "says whether SoftMax spreads each row's sum and maximum over a block.", "",
		"SOFTMAX_NORMAL SOFTMAX_OUTPUT_WITHOUT_BRC")
	return []*Type{
		aggregate("SoftMaxTiling", "softmax_tiling", "divides SoftMax's rows into batches that fit its scratch memory.",
			U32.of(`srcM srcK srcSize outMaxM outMaxK outMaxSize splitM splitK splitSize reduceM reduceK reduceSize
			rangeM tailM tailSplitSize tailReduceSize`)).global(),
		aggregate("SoftMaxShapeInfo", "softmax_shape_info", "is the shape of SoftMax's input, with and without padding.",
			U32.of("srcM srcK oriSrcM oriSrcK")),
		structure("SoftmaxConfig", "", "fixes SoftMax's shape and mode at compile time.", Bool.of("isCheckTiling").is(1)).
			longer(U32.of("oriSrcM oriSrcK")).longer(softmaxMode.of("mode")).noDefaultConstructor(),
		softmaxMode,
		aggregate("RmsNormTiling", "rmsnorm_tiling", "divides RmsNorm's rows into batches that fit its scratch memory.",
			U32.of("bLength sLength hLength originalHLength"), F32.of("reciprocalOfHLength"),
			U32.of("mainBshLength mainBsLength mainBsLengthAlign loopRound inputTailPos tailBshLength tailBsLength")).global(),
		aggregate("DequantParams", "", "is the shape of AscendDequant's input: the first calCount elements of m rows of n.",
			U32.of("m n calCount")),
		structure("AscendQuantConfig", "ascend_quant_config", "fixes AscendQuant's sizes at compile time.",
			U32.of("calcCount offsetCount scaleCount workLocalSize")).noDefaultConstructor(),
	}
}
