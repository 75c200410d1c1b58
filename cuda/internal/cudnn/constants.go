package cudnn

import (
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/tensor"
)

// Kinds of descriptor.
var (
	tensorKind      = declare("CUDNN_BACKEND_TENSOR_DESCRIPTOR", 17)
	convolutionKind = declare("CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR", 1)
	pointwiseKind   = declare("CUDNN_BACKEND_POINTWISE_DESCRIPTOR", 0)
	pointwiseOpKind = declare("CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR", 13)
	graphKind       = declare("CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR", 15)
	heuristicsKind  = declare("CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR", 4)
	engineKind      = declare("CUDNN_BACKEND_ENGINE_DESCRIPTOR", 2)
	knobKind        = declare("CUDNN_BACKEND_KNOB_INFO_DESCRIPTOR", 8)
	choiceKind      = declare("CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR", 7)
	configKind      = declare("CUDNN_BACKEND_ENGINECFG_DESCRIPTOR", 3)
	planKind        = declare("CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR", 5)
	packKind        = declare("CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR", 16)
)

// Types of attribute.
var (
	typeHandle     = valueType[uintptr](Library.Const("CUDNN_TYPE_HANDLE", 0))
	typePointer    = valueType[driver.Ptr](Library.Const("CUDNN_TYPE_VOID_PTR", 6))
	typeDescriptor = valueType[descriptor](Library.Const("CUDNN_TYPE_BACKEND_DESCRIPTOR", 15))
	typeBool       = valueType[bool](Library.Const("CUDNN_TYPE_BOOLEAN", 2))
	typeInt        = valueType[int](Library.Const("CUDNN_TYPE_INT64", 3))
	typeFloat      = valueType[float32](Library.Const("CUDNN_TYPE_FLOAT", 4))
	typeDouble     = valueType[float64](Library.Const("CUDNN_TYPE_DOUBLE", 5))

	typeData            = enumeration("CUDNN_TYPE_DATA_TYPE", 1, "cudnnDataType_t")
	typeConvolutionMode = enumeration("CUDNN_TYPE_CONVOLUTION_MODE", 7, "cudnnConvolutionMode_t")
	typePointwiseMode   = enumeration("CUDNN_TYPE_POINTWISE_MODE", 14, "cudnnPointwiseMode_t")
	typeNaN             = enumeration("CUDNN_TYPE_NAN_PROPOGATION", 10, "cudnnNanPropagation_t")
	typeHeuristicsMode  = enumeration("CUDNN_TYPE_HEUR_MODE", 8, "cudnnBackendHeurMode_t")
	typeKnob            = enumeration("CUDNN_TYPE_KNOB_TYPE", 9, "cudnnBackendKnobType_t")
	typeNumericalNote   = enumeration("CUDNN_TYPE_NUMERICAL_NOTE", 11, "cudnnBackendNumericalNote_t")
	typeBehaviorNote    = enumeration("CUDNN_TYPE_BEHAVIOR_NOTE", 19, "cudnnBackendBehaviorNote_t")
)

// Attributes.
var (
	tensorAlignment = typeInt.attribute("CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT", 900)
	tensorType      = typeData.attribute("CUDNN_ATTR_TENSOR_DATA_TYPE", 901)
	tensorDims      = typeInt.attribute("CUDNN_ATTR_TENSOR_DIMENSIONS", 902)
	tensorStrides   = typeInt.attribute("CUDNN_ATTR_TENSOR_STRIDES", 903)
	tensorID        = typeInt.attribute("CUDNN_ATTR_TENSOR_UNIQUE_ID", 906)
	tensorVirtual   = typeBool.attribute("CUDNN_ATTR_TENSOR_IS_VIRTUAL", 907)

	convolutionType      = typeData.attribute("CUDNN_ATTR_CONVOLUTION_COMP_TYPE", 100)
	convolutionMode      = typeConvolutionMode.attribute("CUDNN_ATTR_CONVOLUTION_CONV_MODE", 101)
	convolutionDilations = typeInt.attribute("CUDNN_ATTR_CONVOLUTION_DILATIONS", 102)
	convolutionStrides   = typeInt.attribute("CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES", 103)
	convolutionPadAfter  = typeInt.attribute("CUDNN_ATTR_CONVOLUTION_POST_PADDINGS", 104)
	convolutionPadBefore = typeInt.attribute("CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS", 105)
	convolutionRank      = typeInt.attribute("CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS", 106)

	pointwiseMode = typePointwiseMode.attribute("CUDNN_ATTR_POINTWISE_MODE", 0)
	pointwiseType = typeData.attribute("CUDNN_ATTR_POINTWISE_MATH_PREC", 1)
	pointwiseNaN  = typeNaN.attribute("CUDNN_ATTR_POINTWISE_NAN_PROPAGATION", 2)
	reluLower     = typeDouble.attribute("CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP", 3)
	reluUpper     = typeDouble.attribute("CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP", 4)
	reluSlope     = typeDouble.attribute("CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE", 5)
	eluAlpha      = typeDouble.attribute("CUDNN_ATTR_POINTWISE_ELU_ALPHA", 6)

	pointwiseFunction = typeDescriptor.attribute("CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR", 750)
	pointwiseX        = typeDescriptor.attribute("CUDNN_ATTR_OPERATION_POINTWISE_XDESC", 751)
	pointwiseB        = typeDescriptor.attribute("CUDNN_ATTR_OPERATION_POINTWISE_BDESC", 752)
	pointwiseY        = typeDescriptor.attribute("CUDNN_ATTR_OPERATION_POINTWISE_YDESC", 753)
	pointwiseScaleX   = typeDouble.attribute("CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1", 754)
	pointwiseScaleB   = typeDouble.attribute("CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2", 755)

	graphHandle     = typeHandle.attribute("CUDNN_ATTR_OPERATIONGRAPH_HANDLE", 800)
	graphOperations = typeDescriptor.attribute("CUDNN_ATTR_OPERATIONGRAPH_OPS", 801)
	graphEngines    = typeInt.attribute("CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT", 802)

	heuristicsMode    = typeHeuristicsMode.attribute("CUDNN_ATTR_ENGINEHEUR_MODE", 200)
	heuristicsGraph   = typeDescriptor.attribute("CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH", 201)
	heuristicsResults = typeDescriptor.attribute("CUDNN_ATTR_ENGINEHEUR_RESULTS", 202)

	engineGraph    = typeDescriptor.attribute("CUDNN_ATTR_ENGINE_OPERATION_GRAPH", 1300)
	engineIndex    = typeInt.attribute("CUDNN_ATTR_ENGINE_GLOBAL_INDEX", 1301)
	engineKnobs    = typeDescriptor.attribute("CUDNN_ATTR_ENGINE_KNOB_INFO", 1302)
	engineNumerics = typeNumericalNote.attribute("CUDNN_ATTR_ENGINE_NUMERICAL_NOTE", 1303)
	engineBehavior = typeBehaviorNote.attribute("CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE", 1305)

	knobType   = typeKnob.attribute("CUDNN_ATTR_KNOB_INFO_TYPE", 1200)
	knobMax    = typeInt.attribute("CUDNN_ATTR_KNOB_INFO_MAXIMUM_VALUE", 1201)
	knobMin    = typeInt.attribute("CUDNN_ATTR_KNOB_INFO_MINIMUM_VALUE", 1202)
	knobStride = typeInt.attribute("CUDNN_ATTR_KNOB_INFO_STRIDE", 1203)

	choiceType    = typeKnob.attribute("CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE", 600)
	choiceValue   = typeInt.attribute("CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE", 601)
	configEngine  = typeDescriptor.attribute("CUDNN_ATTR_ENGINECFG_ENGINE", 300)
	configChoices = typeDescriptor.attribute("CUDNN_ATTR_ENGINECFG_KNOB_CHOICES", 302)

	planHandle    = typeHandle.attribute("CUDNN_ATTR_EXECUTION_PLAN_HANDLE", 400)
	planConfig    = typeDescriptor.attribute("CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG", 401)
	planWorkspace = typeInt.attribute("CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE", 402)

	packIDs       = typeInt.attribute("CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS", 1000)
	packPointers  = typePointer.attribute("CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS", 1001)
	packWorkspace = typePointer.attribute("CUDNN_ATTR_VARIANT_PACK_WORKSPACE", 1003)
)

// convolutions has each Kind's operation, and the attributes that take its operands.
var convolutions = [...]struct {
	kind                          symbol
	alpha, beta                   attribute[float64]
	window, input, filter, output attribute[descriptor]
}{
	Forward: {
		kind:   declare("CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR", 10),
		alpha:  typeDouble.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA", 700),
		beta:   typeDouble.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA", 701),
		window: typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC", 702),
		input:  typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X", 704),
		filter: typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W", 703),
		output: typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y", 705),
	},
	BackwardInput: {
		kind:   declare("CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR", 12),
		alpha:  typeDouble.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA", 706),
		beta:   typeDouble.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA", 707),
		window: typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC", 708),
		input:  typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX", 710),
		filter: typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W", 709),
		output: typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY", 711),
	},
	BackwardFilter: {
		kind:   declare("CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR", 11),
		alpha:  typeDouble.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA", 712),
		beta:   typeDouble.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA", 713),
		window: typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC", 714),
		input:  typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X", 716),
		filter: typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW", 715),
		output: typeDescriptor.attribute("CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY", 717),
	},
}

// Values of attributes.
var (
	dataTypes = map[tensor.DType]int32{
		tensor.Float16:  Library.Const("CUDNN_DATA_HALF", 2),
		tensor.BFloat16: Library.Const("CUDNN_DATA_BFLOAT16", 9),
		tensor.Float32:  Library.Const("CUDNN_DATA_FLOAT", 0),
		tensor.Float64:  Library.Const("CUDNN_DATA_DOUBLE", 1),
	}

	crossCorrelation = Library.Const("CUDNN_CROSS_CORRELATION", 1)
	propagateNaN     = Library.Const("CUDNN_PROPAGATE_NAN", 1)
	modeAdd          = Library.Const("CUDNN_POINTWISE_ADD", 0)
	modeRelu         = Library.Const("CUDNN_POINTWISE_RELU_FWD", 100)
	modeTanh         = Library.Const("CUDNN_POINTWISE_TANH_FWD", 101)
	modeSigmoid      = Library.Const("CUDNN_POINTWISE_SIGMOID_FWD", 102)
	modeElu          = Library.Const("CUDNN_POINTWISE_ELU_FWD", 103)

	heuristicsModes = []int32{Library.Const("CUDNN_HEUR_MODE_A", 3), Library.Const("CUDNN_HEUR_MODE_FALLBACK", 2)}

	numericalNotes = map[int32]Notes{
		Library.Const("CUDNN_NUMERICAL_NOTE_TENSOR_CORE", 0):                 TensorCore,
		Library.Const("CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS", 1):         DownConvertsInputs,
		Library.Const("CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION", 2): ReducedPrecisionReduction,
		Library.Const("CUDNN_NUMERICAL_NOTE_FFT", 3):                         FFT,
		Library.Const("CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC", 4):            Nondeterministic,
		Library.Const("CUDNN_NUMERICAL_NOTE_WINOGRAD", 5):                    Winograd,
		Library.Const("CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP", 9):             StrictNaN,
	}
	behaviorNotes = map[int32]Notes{
		Library.Const("CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION", 0): RuntimeCompilation,
		Library.Const("CUDNN_BEHAVIOR_NOTE_CUBLASLT_DEPENDENCY", 4): NeedsCuBLAS,
	}
)
