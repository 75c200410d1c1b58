package simd

import "github.com/opkiln/opkiln/internal/geom"

// Float is a type in which kernels compute.
type Float = geom.Float

// A Table holds one version of every primitive.
type Table struct {
	Level string // "go", or the name of an instruction set

	F32       Kernels[float32]
	F64       Kernels[float64]
	F16, BF16 HalfKernels
	Int32Map  [formulaCount]Map[int32, int32] // Abs and the polynomials, which wrap
	WordKernels
	RoundingKernels
	RandomKernels
	deviationKernels
	transposeKernels

	// F16Rows and BF16Rows read halves. In the plain table they are all nil.
	F16Rows, BF16Rows RowKernels[float32]
	// prefetchRows asks the cache for count rows of a width, which start stride bytes apart. It reads nothing.
	prefetchRows func(first []byte, stride, width, count int)

	// WidenF32 and NarrowF64 convert len(dst) values.
	WidenF32  func(dst []float64, src []float32)
	NarrowF64 func(dst []float32, src []float64)

	// Transpose32 sets dst[c*dstStride+r] = src[r*srcStride+c] for r < rows and
	// c < cols, both multiples of TransposeBlock.
	Transpose32 func(dst []uint32, dstStride int, src []uint32, srcStride, rows, cols int)

	// MulAdds does about count multiply-adds that touch no memory, and Sum only
	// reads memory: they find the machine's two limits.
	MulAdds func(total *float32, count int)
	Sum     func(total *float32, src []float32)
}

// Kernels holds the primitives that exist for both float types.
type Kernels[T Float] struct {
	Map     [formulaCount]Map[T, T]
	DivRows RowMap[T, T] // nil in the plain table
	GEMMKernels[T]
	RowKernels[T]
	BoxKernels[T]
	SamplingKernels[T]
	ConvKernels[T]
	FFTKernels[T]
	PoolingKernels[T]
	CloudKernels[T]
	VoxelKernels[T]
	ReduceKernels[T]
	TrainKernels[T]
}

// Best is the fastest table that this processor can run.
var Best = newTable(supportedSets())

// Level returns the name of the instruction set in use.
func Level() string { return Best.Level }

// For returns the best kernels for T.
func For[T Float]() *Kernels[T] { return kernelsOf[T](Best) }

func kernelsOf[T Float](t *Table) *Kernels[T] {
	if k, ok := any(&t.F32).(*Kernels[T]); ok {
		return k
	}
	k, _ := any(&t.F64).(*Kernels[T])
	return k
}

// newTable returns the table of the first of some instruction sets, or the plain
// one if there are none.
func newTable(installers []func(*Table)) *Table {
	t := plainTable()
	if len(installers) > 0 {
		installers[0](t)
	}
	return t
}

func plainTable() *Table {
	return &Table{
		Level:       "go",
		F32:         plainKernels[float32](),
		F64:         plainKernels[float64](),
		F16:         plainFloat16(),
		BF16:        plainBFloat16(),
		Int32Map:    plainInt32Maps(),
		WordKernels: plainWords(),
		WidenF32:    Convert[float64, float32],
		NarrowF64:   Convert[float32, float64],
		Transpose32: transposeGo,
		MulAdds:     mulAddsGo,
		Sum:         sumGo,

		prefetchRows:     func([]byte, int, int, int) {},
		RoundingKernels:  plainRounding(),
		RandomKernels:    RandomKernels{uniformsGo},
		deviationKernels: plainDeviations(),
		transposeKernels: plainTransposes(),
	}
}

func plainKernels[T Float]() Kernels[T] {
	return Kernels[T]{
		plainMaps[T](), nil, plainGEMM[T](), plainRows[T](), plainBoxes[T](), plainSampling[T](), plainConv[T](), plainFFT[T](),
		plainPooling[T](), plainCloud[T](), plainVoxel[T](), plainReduce[T](), plainTrain[T](),
	}
}
