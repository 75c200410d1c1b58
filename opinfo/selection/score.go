package selection

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/opinfo"
)

// A Score is compared from left to right, and the earliest row wins a tie. Its sums weigh the inputs that have their
// producer's dtype, those in their producer's format, the tensors in the preferred format, the plain inputs,
// and the outputs that have their inferred dtype.
type Score [5]int

func (s Score) String() string { return fmt.Sprintf("(%d,%d,%d,%d,%d)", s[0], s[1], s[2], s[3], s[4]) }

// An arrival is an input as a node finds it.
type arrival struct {
	opinfo.Cell // without a dtype, if it has none on the device yet
	weight      int
}

func preferredFormat(v *vertex, arrivals []arrival) string {
	preferred, found := "NC1HWC0", false
	for at, a := range arrivals {
		if !found && v.values[at].featureMap && opinfo.IsSpecial(a.Format) {
			preferred, found = a.Format, true
		}
		if a.Format != preferred && a.Format != opinfo.DefaultFormat {
			preferred = opinfo.DefaultFormat
		}
	}
	some := func(test func(*value) bool) bool { return slices.ContainsFunc(v.inputs(), test) }
	switch {
	case some((*value).unknownRank):
		return "ND"
	case preferred == "FRACTAL_NZ":
	case some(func(in *value) bool { return in.rank() == 5 }):
		return "NDC1HWC0"
	case some(func(in *value) bool { return in.rank() > 1 && in.rank() != 4 }):
		return opinfo.DefaultFormat
	}
	return preferred
}

func (c *Candidate) score(v *vertex, arrivals []arrival, preferred string) *Score {
	var s Score
	add := func(sum, weight int, counts bool) {
		if counts {
			s[sum] += weight
		}
	}
	for at, o := range c.Operands {
		switch {
		case o.Dropped:
		case at < len(arrivals):
			a := arrivals[at]
			add(0, a.weight, o.DType == a.DType)
			add(1, a.weight, o.Format == a.Format)
			add(2, a.weight, o.Format == preferred)
			add(3, a.weight, o.Format == opinfo.DefaultFormat || o.Format == "NCDHW")
		default:
			add(2, 1, o.Format == preferred)
			add(4, 1, o.DType == v.values[at].DType)
		}
	}
	return &s
}

// whyBelow says what a row lacks against the winner.
func (s *Score) whyBelow(best *Score) string {
	for sum, reason := range [...]string{
		"fewer inputs have their producer's dtype",
		"fewer inputs have their producer's format",
		"fewer tensors are in the preferred format",
		"fewer inputs are plain",
		"fewer outputs have their inferred dtype",
	} {
		if s[sum] != best[sum] {
			return reason
		}
	}
	return "it ties, and comes later"
}
