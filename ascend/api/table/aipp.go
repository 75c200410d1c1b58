package table

// aippTypes serve image preprocessing.
func aippTypes() []*Type {
	aippPadding := aggregate("AippPaddingParams", "aipp_padding_params", "says what surrounds an image.",
		U32.of("paddingMode"), Element.of("paddingValueCh0 paddingValueCh1 paddingValueCh2 paddingValueCh3"))
	aippSwap := aggregate("AippSwapParams", "aipp_swap_params", "exchanges an image's channels.",
		Bool.of("isSwapRB isSwapUV isSwapAX"))
	aippSingleLine := aggregate("AippSingleLineParams", "aipp_single_line_params", "limits an image load to one row.",
		Bool.of("isSingleLineCopy"))
	aippDataType := aggregate("AippDataTypeConvParams", "aipp_dtc_params", "normalises pixels as they change type.",
		U8.of("dtcMeanCh0 dtcMeanCh1 dtcMeanCh2"), Half.of("dtcMinCh0 dtcMinCh1 dtcMinCh2"),
		Half.of("dtcVarCh0 dtcVarCh1 dtcVarCh2").is(1), U32.of("dtcRoundMode").on(noChips))
	aippChannelPadding := aggregate("AippChannelPaddingParams", "aipp_cpadding_params", "says how a pixel is filled up with further channels.",
		U32.of("cPaddingMode").unset(), Element.of("cPaddingValue").unset())
	aippColorSpace := aggregate("AippColorSpaceConvParams", "aipp_csc_params", "converts colours by a 3×3 matrix and biases.",
		Bool.of("isEnableCsc"),
		I16.of(`cscMatrixR0C0 cscMatrixR0C1 cscMatrixR0C2 cscMatrixR1C0 cscMatrixR1C1 cscMatrixR1C2
			cscMatrixR2C0 cscMatrixR2C1 cscMatrixR2C2`),
		U8.of("cscBiasIn0 cscBiasIn1 cscBiasIn2 cscBiasOut0 cscBiasOut1 cscBiasOut2"))
	return []*Type{
		enum("AippInputFormat", "aipp_input_format", "is the pixel format of a source image.", "Aipp",
			"YUV420SP_U8 XRGB8888_U8 RGB888_U8=4 YUV400_U8=9").upper(),
		aggregate("AippParams", "aipp_params", "holds every step of image preprocessing.",
			aippPadding.of("paddingParams"), aippSwap.of("swapParams"), aippSingleLine.of("singleLineParams"),
			aippDataType.of("dtcParams"), aippChannelPadding.of("cPaddingParams"), aippColorSpace.of("cscParams")),
		aippPadding,
		aippSwap,
		aippSingleLine,
		aippDataType,
		aippChannelPadding,
		aippColorSpace,
		structure("LoadImageToLocalParams", "load_image_to_local_params", "crops and pads an image as it is loaded.",
			U16.of("horizSize vertSize horizStartPos vertStartPos srcHorizSize"), U8.of("topPadSize botPadSize"),
			U16.of("leftPadSize rightPadSize")).
			also(U8.of("sid")),
	}
}
