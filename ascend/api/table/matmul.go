package table

// The static tiling has the members of TCubeTiling, less four that lie between these two runs.
const (
	tilingHead = `usedCoreNum M N Ka Kb singleCoreM singleCoreN singleCoreK baseM baseN baseK depthA1 depthB1 stepM stepN isBias
		transLength iterateOrder shareMode shareL1Size shareL0CSize shareUbSize`
	tilingTail = `stepKa stepKb depthAL1CacheUB depthBL1CacheUB dbL0A dbL0B dbL0C
		ALayoutInfoB ALayoutInfoS ALayoutInfoN ALayoutInfoG ALayoutInfoD BLayoutInfoB BLayoutInfoS BLayoutInfoN BLayoutInfoG BLayoutInfoD
		CLayoutInfoB CLayoutInfoS1 CLayoutInfoN CLayoutInfoG CLayoutInfoS2 BatchNum mxTypePara`
)

// matmulTypes serve the high-level matrix product.
func matmulTypes() []*Type {
	batchMode := enum("BatchMode", "batch_mode", "says how a batch of operands compares with L1 in size.", "",
		"NONE BATCH_LESS_THAN_L1 BATCH_LARGE_THAN_L1 SINGLE_LARGE_THAN_L1").global().upper().
		edit("NONE", func(e *Enumerator) { e.GoName = "BatchNone" })
	batchOutMode := enum("BatchOutMode", "batch_out_mode", "says how many batches are written at a time.", "Out",
		"SINGLE_BATCH MULTI_BATCH DYNAMIC").global().upper()
	iterateOrder := enum("IterateOrder", "iterate_order", "says along which axis Iterate advances first.", "Iterate",
		"ORDER_M ORDER_N UNDEF").global().upper()
	scheduleType := enum("ScheduleType", "schedule_type", "says in which order Matmul feeds tiles to the cube.", "",
		"INNER_PRODUCT OUTER_PRODUCT").global().upper()
	decompressionMode := enum("DecompressionMode", "", "says how Matmul widens compressed weights.", "",
		`DECOMP_NONE DECOMP_2bitTo8bit DECOMP_3bitTo8bit DECOMP_4bitTo8bit DECOMP_16bitTo64bit DECOMP_1bitTo8bit DECOMP_1bitTo4bit
		DECOMP_2bitTo4bit DECOMP_3bitTo4bit`).global().undocumented("", "the vendor describes no compressed format")
	iterateMode := enum("IterateMode", "iterate_mode", "has a bit for each of Matmul's Iterate calls that is compiled in.", "",
		"ITERATE_MODE_NORMAL=1 ITERATE_MODE_ALL ITERATE_MODE_BATCH=4 ITERATE_MODE_N_BATCH=8 ITERATE_MODE_DEFAULT=255").global().upper()

	matmulConfig := aggregate("MatmulConfig", "matmul_config", "chooses Matmul's algorithm and features at compile time.",
		Bool.of("doNorm doBasicBlock doMultiDataLoad").unset(), U32.of("basicM basicN basicK").unset(),
		Bool.of("intrinsicsCheck isNBatch enVecND2NZ doSpecialBasicBlock").unset(),
		U32.of("doMTE2Preload singleCoreM singleCoreN singleCoreK stepM stepN baseMN singleCoreMN").unset(),
		Bool.of("enUnitFlag").is(1), Bool.of("isPerTensor hasAntiQuantOffset doIBShareNorm doSpecialMDL").unset(),
		Bool.of("enableInit").is(1), batchMode.of("batchMode").unset(),
		Bool.of("enableEnd enableGetTensorC enableSetOrgShape enableSetBias enableSetTail enableQuantVector enableSetDefineData").is(1),
		U8.of("iterateMode").is(255).namedBy(iterateMode).doc("bits of IterateMode"), Bool.of("enableReuse").is(1),
		Bool.of("enableUBReuse enableL1CacheUB").unset(), Bool.of("intraBlockPartSum").on(noChips), iterateOrder.of("iterateOrder").is(2),
		scheduleType.of("scheduleType").unset(), Bool.of("enableDoubleCache").unset(), Bool.of("isBiasBatch").is(1),
		Bool.of("enableStaticPadZeros isPartialOutput enableMixDualMaster isA2B2Shared isEnableChannelSplit enableKdimReorderLoad isCO1Shared"),
		U32.of("sharedCO1BufferSize").is(65536), batchOutMode.of("bmmOutMode"), Bool.of("enableL1BankConflictOptimise enableRelu"),
		decompressionMode.of("decompMode")).global().undocumented("decompMode", "see DecompressionMode").
		preset("CfgNorm", "CFG_NORM", map[string]int64{"doNorm": 1, "batchMode": 1, "enableUBReuse": 1}).
		preset("CfgMDL", "CFG_MDL", map[string]int64{"doMultiDataLoad": 1, "enUnitFlag": 0, "enableUBReuse": 1})
	return []*Type{
		class("Matmul", "matmul", "multiplies matrices tile by tile, as its tiling says.").cpp("matmul::Matmul").
			generic("A B C Bias config").withMLIRParameters(),
		class("KfcServer", "kfc_server", "runs on a cube core the Matmul calls that vector cores send it.").on(sinceA2),
		aggregate("TCubeTiling", "cube_tiling", "divides a matrix product among cores and into tiles.",
			I32.of(tilingHead), I32.of("batchM batchN singleBatchM singleBatchN"), I32.of(tilingTail)).global(),
		aggregate("MatmulApiStaticTiling", "matmul_api_static_tiling", "is a tiling known at compile time; -1 leaves a number to run time.",
			I32.of(tilingHead).is(-1), I32.of(tilingTail).is(-1),
			matmulConfig.of("cfg").edit(func(f *Field) { f.Preset = &matmulConfig.Presets[0] })).global(),
		matmulConfig,
		aggregate("MatrixOffset", "matrix_offset", "says where the current tile lies in the result.",
			I32.of("offset row col height width").unset()).global(),
		enum("CubeFormat", "", "is the layout of one of Matmul's matrices.", "Cube", "ND NZ ZN ZZ NN ND_ALIGN SCALAR VECTOR COLUMN_MAJOR").
			global().lower().notInMLIR("COLUMN_MAJOR"),
		// The dialect numbers these differently from the header.
		enum("LayoutMode", "", "is the order of the axes of a batch of matrices.", "Layout", "NONE BSNGD SBNGD BNGS1S2 NORMAL").global().lower().
			edit("BSNGD SBNGD BNGS1S2", func(e *Enumerator) { e.MLIRValue++ }).edit("NORMAL", func(e *Enumerator) { e.MLIRValue = 1 }),
		iterateMode,
		batchMode,
		batchOutMode,
		iterateOrder,
		scheduleType,
		decompressionMode,
	}
}
