package tiling

import (
	"fmt"
	"math"
	"sort"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/tensor"
)

// Rows is the shape of a matrix in UB, where each row starts a block of 32 bytes.
type Rows struct {
	DType        tensor.DType
	Count, Width int
}

const (
	rowBlockBytes = 32
	floatBytes    = 4
	repeatFloats  = 64
	blockFloats   = rowBlockBytes / floatBytes
	// maxBatch keeps a batch's rows within the repeats of one instruction, in whole blocks of floats.
	maxBatch = 248
)

// Pitch returns the elements from one row to the next.
func (r Rows) Pitch() int { return arith.AlignUp(r.Width, r.perBlock()) }

func (r Rows) perBlock() int { return rowBlockBytes / max(1, r.DType.Size()) }

// batch returns how many rows a call can take at once in so many bytes.
func (r Rows) batch(bytes int, scratch func(Rows) int) (int, error) {
	if r.DType != tensor.Float16 && r.DType != tensor.Float32 {
		return 0, fmt.Errorf("the rows must be of float16 or float32, not %v", r.DType)
	}
	if r.Count < 1 || r.Width < 1 || r.Width > math.MaxInt32/2/r.Count {
		return 0, fmt.Errorf("%d rows of %d elements have no tiling", r.Count, r.Width)
	}
	n := sort.Search(min(r.Count, maxBatch), func(i int) bool { return scratch(Rows{r.DType, i + 1, r.Width}) > bytes })
	if n == 0 {
		return 0, fmt.Errorf("a row of %d elements needs %d bytes of scratch memory, not %d", r.Width, scratch(Rows{r.DType, 1, r.Width}), bytes)
	}
	if blockFloats < n && n < r.Count {
		n -= n % blockFloats
	}
	return n, nil
}

// SoftMaxScratch returns the bytes with which SoftMax takes these rows at once. Those of one row are the least.
func SoftMaxScratch(r Rows) int {
	return r.Count * (r.Pitch() + r.perBlock() + repeatFloats) * floatBytes
}

// SoftMax divides rows into batches that fit so many bytes of scratch memory.
func SoftMax(r Rows, scratchBytes int) (api.SoftMaxTiling, error) {
	batch, err := r.batch(scratchBytes, SoftMaxScratch)
	if err != nil {
		return api.SoftMaxTiling{}, err
	}
	pitch, block, tail := r.Pitch(), r.perBlock(), r.Count%batch
	return api.SoftMaxTiling{
		SrcM: r.Count, SrcK: pitch, SrcSize: r.Count * pitch,
		OutMaxM: r.Count, OutMaxK: block, OutMaxSize: r.Count * block,
		SplitM: batch, SplitK: pitch, SplitSize: batch * pitch,
		ReduceM: batch, ReduceK: block, ReduceSize: batch * block,
		RangeM: r.Count / batch, TailM: tail, TailSplitSize: tail * pitch, TailReduceSize: tail * block,
	}, nil
}

// RmsNormScratch returns the bytes with which RmsNorm takes these rows at once. Those of one row are the least.
func RmsNormScratch(r Rows) int {
	copies := 1 // the squares
	if r.DType == tensor.Float16 {
		copies++ // the rows as floats
	}
	return (copies*r.Count*r.Pitch() + arith.AlignUp(r.Count, blockFloats)) * floatBytes
}

// RmsNorm divides rows into batches that fit so many bytes of scratch memory.
func RmsNorm(r Rows, scratchBytes int) (api.RmsNormTiling, error) {
	batch, err := r.batch(scratchBytes, RmsNormScratch)
	if err != nil {
		return api.RmsNormTiling{}, err
	}
	pitch, tail := r.Pitch(), r.Count%batch
	return api.RmsNormTiling{
		BLength: 1, SLength: r.Count, HLength: pitch, OriginalHLength: r.Width, ReciprocalOfHLength: float32(1 / float64(r.Width)),
		MainBsLength: batch, MainBshLength: batch * pitch, MainBsLengthAlign: arith.AlignUp(batch, blockFloats), LoopRound: r.Count / batch,
		InputTailPos: (r.Count - tail) * pitch, TailBsLength: tail, TailBshLength: tail * pitch,
	}, nil
}

// QuantScratch is the least scratch memory of AscendQuant, in bytes.
const QuantScratch = 2 * repeatFloats * floatBytes

// DequantScratch returns the least scratch memory of AscendDequant for rows of that width, in bytes.
func DequantScratch(width int) int { return (2*width + repeatFloats + blockFloats) * floatBytes }
