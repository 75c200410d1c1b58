package table

import (
	"fmt"
	"strings"
	"sync"

	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// These are also fields of copies and of Fixpipe.
var (
	deqScale = sync.OnceValue(func() *Type {
		return enum("DeqScale", "deq_scale", "is the dequantisation of an enhanced copy.", "", upTo(numfmt.VDeq16))
	})
	reluMode = sync.OnceValue(func() *Type {
		return enum("ReluMode", "", "is the rectifier on the way out of the cube.", "", upTo(numfmt.VectorRelu)).
			undocumented("SCALAR_RELU VECTOR_RELU", "the vendor documents them for no chip")
	})
	clipReluMode = sync.OnceValue(func() *Type {
		return enum("ClipReluMode", "", "says whether the rectifier on the way out of the cube has an upper bound.", "", upTo(numfmt.ClipRelu))
	})
)

const newRoundings = "CAST_HYBRID CAST_EVEN CAST_ZERO"

// formatTypes name roundings, quantisations and layouts. They take their enumerators from packages numfmt and layout, so a
// value converts directly to its namesake there.
func formatTypes() []*Type {
	return []*Type{
		enum("RoundMode", "", "is the rounding of Cast.", "", upTo(numfmt.CastZero)).upper().notInMLIR(newRoundings).only(Ascend950, newRoundings),
		deqScale(),
		enum("DeQuantMode", "", "says how AscendDequant divides its input into rows.", "", upTo(numfmt.DequantWithMultiRow)),
		reluMode(),
		clipReluMode(),
		enum("TShapeType", "", "names a tensor layout, or the order of its merged axes.", "Shape", upTo(layout.DHCN)).
			unused(". Package tensor/layout converts between these layouts"),
	}
}

// upTo lists the names of the values from 0 to last.
func upTo[E ~uint8](last E) string {
	var names strings.Builder
	for value := range last + 1 {
		fmt.Fprintln(&names, value)
	}
	return names.String()
}
