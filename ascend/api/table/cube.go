package table

import "sync"

// quantModes is also a field of a copy.
var quantModes = sync.OnceValue(func() *Type {
	return enum("QuantModes", "quant_mode_t", "is the conversion on the way out of the cube; a leading V means a factor for each column.",
		"Quant", "NoQuant F322F16 VREQ8=8 REQ8 VDEQF16 DEQF16 F322BF16=16 VQF322B8_PRE=23 QF322B8_PRE").cpp("QuantMode_t").lower().
		edit("NoQuant", func(e *Enumerator) { e.GoName, e.MLIR = "NoQuant", "no_quant" }).on(sinceA2)
})

const (
	fractals = "in 512-byte fractals"
	padList  = "left, right, top, bottom"
)

// cubeTypes serve LoadData, Mmad and Fixpipe.
func cubeTypes() []*Type {
	co2Layout := enum("CO2Layout", "co2_layout", "is the layout that Fixpipe writes.", "CO2", "NZ ROW_MAJOR COLUMN_MAJOR").
		upper().only(Ascend950, "COLUMN_MAJOR").on(sinceA2)
	quantParams := structure("QuantParams", "quant_params", "is the conversion inside FixpipeParams.", quantModes().of("quantPre")).
		longer(U64.of("deqScalar").unset()).on(AtlasA2)
	nz2NdParams := structure("Nz2NdParams", "nz2nd_params", "asks for row-major output inside FixpipeParams.",
		Bool.of("nz2ndEn"), U16.of("ndNum").is(1), U16.of("srcNdStride dstNdStride originalNSize")).on(AtlasA2)
	nz2DnParams := structure("Nz2DnParams", "", "describes column-major output inside FixpipeParamsArch3510.",
		U16.of("dnNum").is(1), U16.of("srcNzMatrixStride").doc("in 16 elements"), U32.of("dstDnMatrixStride").doc("in elements"),
		U16.of("srcNzC0Stride").doc("from one row to the next, in 16 elements")).on(Ascend950)
	return []*Type{
		structure("LoadData2DParams", "load_data_2d_params", "describes a load of whole fractals.",
			U16.of("startIndex").doc(fractals), U8.of("repeatTimes").doc("the number of fractals"), U16.of("srcStride").doc(fractals),
			U8.of("sid"), U16.of("dstGap").doc(fractals), Bool.of("ifTranspose"), U8.of("addrMode")),
		structure("LoadData2DParamsV2", "load_data_2d_params_v2", "describes a load of a rectangle of fractals.",
			U32.of("mStartPosition kStartPosition"), U16.of("mStep kStep"), I32.of("srcStride").doc(fractals),
			U16.of("dstStride").doc(fractals), Bool.of("ifTranspose"), U8.of("sid")).on(Ascend950),
		structure("LoadData2dTransposeParams", "load_data_2d_transpose_params", "describes a load that transposes square tiles.",
			U16.of("startIndex"), U8.of("repeatTimes"), U16.of("srcStride dstGap dstFracGap")).
			longer(U8.of("addrMode")).on(sinceA2),
		structure("LoadData2dTransposeParamsV2", "load_data_2d_transpose_params_v2", "adds a gap between the source's fractals to a transposing load.",
			U16.of("startIndex"), U8.of("repeatTimes"), U16.of("srcStride dstGap dstFracGap srcFracGap")).
			longer(U8.of("addrMode")).on(Ascend950).undocumented("srcFracGap", "it is simulated but for elements of 32 bits, whose four fractals have no stated order"),
		structure("LoadData3DParamsV1", "load_data_3d_params_v1", "describes an image-to-column load, fractal by fractal.",
			U8.of("padList").array(4).doc(padList), U16.of("l1H l1W c1Index"), U8.of("fetchFilterW fetchFilterH"), I16.of("leftTopW leftTopH"),
			U8.of("strideW strideH filterW filterH dilationFilterW dilationFilterH jumpStride repeatMode repeatTime cSize"),
			Element.of("padValue")).on(Atlas310P).undocumented("cSize", "its packing is not described"),
		structure("LoadData3DParamsV2", "load_data_3d_params_v2", "describes an image-to-column load of a window of the unfolded matrix.",
			U8.of("padList").array(4).doc(padList), U16.of("l1H l1W channelSize kExtension mExtension kStartPt mStartPt"),
			U8.of("strideW strideH filterW filterH dilationFilterW dilationFilterH").is(1), Bool.of("enTranspose enSmallK"),
			Element.of("padValue")).
			longer(Bool.of("filterSizeW filterSizeH").doc("whether 256 is added to the filter's size"), Bool.of("fMatrixCtrl")),
		structure("LoadData3DParamsV2Pro", "load_data_3d_params_v2_pro", "is LoadData3DParamsV2 with its numbers packed into two words.",
			U16.of("channelSize"), Bool.of("enTranspose enSmallK filterSizeW filterSizeH fMatrixCtrl"),
			U64.of("extConfig").doc("16 bits each, from the lowest: kExtension, mExtension, kStartPt, mStartPt"),
			U64.of("filterConfig").is(0x010101010101).doc("8 bits each, from the lowest: stride, filter size and dilation, each W then H")),
		structure("IsResetLoad3dConfig", "is_reset_load_3d_config", "says whether a 3D load sets the image's shape and padding value itself.",
			Bool.of("isSetFMatrix isSetPadding").is(1)).noDefaultConstructor(),
		structure("LoadDataRepeatParam", "load_data_repeat_param", "makes later 3D loads repeat.",
			U16.of("repeatStride"), U8.of("repeatTime").is(1), U8.of("repeatMode").doc("0 along M, 1 along K")).
			also(U8.of("reserved")).on(sinceA2),
		enum("FmatrixMode", "fmatrix_mode", "says which operand's image SetFmatrix describes.", "", "FMATRIX_LEFT FMATRIX_RIGHT").lower(),
		structure("InitConstValueParams", "init_const_value_params", "describes a fill of the cube's input memory.",
			U16.of("repeatTimes blockNum dstGap"), Element.of("initValue")).form("repeatTimes initValue"),

		structure("MmadParams", "mmad_params", "gives a matrix product its sizes and its starting value.",
			U16.of("m n k"), U8.of("unitFlag"), Bool.of("cmatrixSource").doc("whether the sum starts from the bias table"),
			Bool.of("cmatrixInitVal").is(1).doc("whether the sum starts from zero")).
			also(Bool.of("isBias"), I32.of("fmOffset"), Bool.of("enSsparse enWinogradA enWinogradB kDirectionAlign")).
			form("m n k isBias fmOffset enSsparse enWinogradA enWinogradB"),

		structure("FixpipeParamsV220", "fixpipe_params_v220", "describes how Fixpipe moves and converts the cube's result.",
			U16.of("nSize mSize srcStride"), U32.of("dstStride"), Bool.of("reluEn")).
			longer(quantModes().of("quantPre"), U64.of("deqScalar").passedAs(I64).unset(), U16.of("ndNum").is(1),
				U16.of("srcNdStride dstNdStride"), U8.of("unitFlag")).
			longer(Bool.of("isChannelSplit")).on(sinceA2),
		structure("FixpipeParams", "fixpipe_params", "describes Fixpipe in its older form, as bursts.",
			U16.of("cburstNum burstLen").is(1), U16.of("srcStride"), U32.of("dstStride")).
			also(quantParams.of("quantParams"), Bool.of("reluEn"), nz2NdParams.of("nz2ndParams"), U8.of("unitFlag")).
			generic("T").withMLIRParameters().on(AtlasA2),
		structure("FixpipeParamsArch3510", "", "describes Fixpipe on Ascend 950, in the form that writes columns.",
			U16.of("nSize mSize srcStride"), U32.of("dstStride")).
			also(reluMode().of("preReluMode"), clipReluMode().of("preClipReluMode"), U64.of("reluScalar vectorRelu").unset(),
				quantModes().of("quantPre"), U64.of("deqScalar").unset(), Bool.of("reluEn"), U8.of("unitFlag"), nz2DnParams.of("params")).
			cpp("AscendC::FixpipeParamsArch3510<AscendC::CO2Layout::COLUMN_MAJOR>").on(Ascend950).
			undocumented("preReluMode preClipReluMode reluScalar vectorRelu", "they are not described, and the library for Ascend 950 does not read them"),
		nz2DnParams,
		structure("FixpipeConfig", "fixpipe_config", "chooses Fixpipe's output layout at compile time.",
			co2Layout.of("format").is(1).unset()).noDefaultConstructor().on(sinceA2).
			preset("CfgNZ", "AscendC::CFG_NZ", map[string]int64{"format": 0}).
			preset("CfgRowMajor", "AscendC::CFG_ROW_MAJOR", nil).
			preset("CfgColumnMajor", "AscendC::CFG_COLUMN_MAJOR", map[string]int64{"format": 2}),
		quantParams,
		nz2NdParams,
		quantModes(),
		co2Layout,
	}
}
