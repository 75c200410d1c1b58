package numfmt

import "math"

// A ScaleWord holds the parameters of one lane's quantisation, as the 64 bits that Ascend chips read.
type ScaleWord uint64

// The fields of a ScaleWord, by their lowest bit.
const (
	shiftAt    = 32
	preShiftAt = 36
	offsetAt   = 37
	signedAt   = 46
	reluAt     = 47
)

// NewScaleWord returns the word that SetDeqScale sets. It takes the low nine bits of offset.
func NewScaleWord(scale float32, offset int16, signed bool) ScaleWord {
	w := ScaleWord(math.Float32bits(scale)) | ScaleWord(offset&0x1ff)<<offsetAt
	if signed {
		w |= 1 << signedAt
	}
	return w
}

// Scale returns the factor that is applied: the float32 in the word, without its low 13 bits.
func (w ScaleWord) Scale() float32 { return math.Float32frombits(uint32(w) &^ (1<<13 - 1)) }

// Shift returns how far an int32 is shifted right, from 1 to 16.
func (w ScaleWord) Shift() int { return int(w>>shiftAt&0xf) + 1 }

// PreShifts reports whether an int32 is shifted and narrowed to int16 before it is scaled.
func (w ScaleWord) PreShifts() bool { return w>>preShiftAt&1 == 1 }

// Offset returns what is added to 8-bit results, from −256 to 255.
func (w ScaleWord) Offset() int {
	return int(int64(w) << (64 - signedAt) >> (64 - signedAt + offsetAt))
}

// Signed reports whether 8-bit results are int8, and not uint8.
func (w ScaleWord) Signed() bool { return w>>signedAt&1 == 1 }

// Relu reports whether a DeqScale conversion turns negative values into 0.
func (w ScaleWord) Relu() bool { return w>>reluAt&1 == 1 }

// Lanes is how many parameters VdeqInfo and the V forms of DeqScale hold.
const Lanes = 16

// VdeqInfo is the arguments of NewScaleWord for each lane.
type VdeqInfo struct {
	Scale  [Lanes]float32
	Offset [Lanes]int16
	Signed [Lanes]bool
}

// Words returns the words that SetDeqScale stores.
func (v *VdeqInfo) Words() []ScaleWord {
	words := make([]ScaleWord, Lanes)
	for i := range words {
		words[i] = NewScaleWord(v.Scale[i], v.Offset[i], v.Signed[i])
	}
	return words
}
