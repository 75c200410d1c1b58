package selection

import (
	"slices"

	"github.com/opkiln/opkiln/opinfo"
)

// formatSets returns the formats of a node's ports under the table's pattern. A nil set leaves the rows their own.
func (t *table) formatSets(v *vertex, first string) [][]string {
	all := func(format string) []string { return slices.Repeat([]string{format}, len(v.values)) }
	switch t.pattern {
	case opinfo.Common:
		return [][]string{nil}
	case opinfo.FormatAgnostic:
		return [][]string{all(first)}
	}
	sets := [][]string{all(opinfo.DefaultFormat)}
	if len(v.Inputs) == 0 {
		return sets
	}
	if t.pattern == opinfo.Reduce {
		for _, pair := range reduceFormats(v) {
			set := all(pair[1])
			copy(set[:len(v.Inputs)], sets[0])
			set[0] = pair[0]
			sets = append(sets, set)
		}
		return sets
	}
	for _, format := range broadcastFormats(v.inputs()) {
		set := all(format)
		for at, tensor := range v.values {
			if tensor.isScalar() {
				set[at] = opinfo.DefaultFormat
			}
		}
		if !slices.Equal(set, sets[0]) {
			sets = append(sets, set)
		}
	}
	return sets
}

const axisN, axisC, block = 0, 1, 16

// A broadcastRule says when a format suits inputs that differ in shape: they need its rank, and some axes must be
// whole blocks if there are scalars, or else equal.
type broadcastRule struct {
	format       string
	rank         int
	whole, equal []int
}

var broadcastRules = []broadcastRule{
	{"NC1HWC0", 4, []int{axisC}, []int{axisC}},
	{"FRACTAL_Z", 4, []int{axisN, axisC}, []int{axisN, axisC}},
	{"C1HWNCoC0", 4, []int{axisN}, []int{axisN, axisC}},
	{"FRACTAL_NZ", 0, nil, nil}, // any rank from 2, and the last two axes
	{"NDC1HWC0", 5, []int{axisC}, []int{axisC}},
	{"FRACTAL_Z_3D", 5, []int{axisN, axisC}, []int{axisN, axisC}},
}

func broadcastFormats(inputs []*value) (formats []string) {
	first, scalars := inputs[0], slices.ContainsFunc(inputs, (*value).isScalar)
	same := !scalars && !slices.ContainsFunc(inputs, func(v *value) bool { return v.unknownShape() || !slices.Equal(v.Shape, first.Shape) })
	for _, rule := range broadcastRules {
		unfit := func(v *value) bool {
			whole, equal := rule.whole, rule.equal
			switch {
			case same:
				return rule.rank == 5 && v.rank() < 5
			case v.isScalar():
				return false
			case rule.rank == 0 && v.rank() >= 2:
				whole, equal = []int{v.rank() - 2, v.rank() - 1}, []int{first.rank() - 2, first.rank() - 1}
			case rule.rank == 0 || v.rank() != rule.rank:
				return true
			}
			if scalars {
				return !v.hasWholeBlocks(whole...)
			}
			return slices.ContainsFunc(equal, func(axis int) bool {
				return axis < 0 || axis >= min(v.rank(), first.rank()) || v.Shape[axis] < 0 || v.Shape[axis] != first.Shape[axis]
			})
		}
		if !slices.ContainsFunc(inputs, unfit) {
			formats = append(formats, rule.format)
		}
	}
	return formats
}

func (v *value) hasWholeBlocks(axes ...int) bool {
	return !slices.ContainsFunc(axes, func(axis int) bool { return v.Shape[axis]%block != 0 })
}

// reduceFormats returns the formats of the input and of the outputs.
func reduceFormats(v *vertex) (pairs [][2]string) {
	x, rank, keep := v.values[0], v.values[0].rank(), v.KeepDims
	kept := func(axes ...int) bool {
		return len(v.Axes) > 0 && !slices.ContainsFunc(v.Axes, func(axis int) bool { return slices.Contains(axes, (axis+rank)%max(rank, 1)) })
	}
	offer := func(format string, same, plain bool) {
		if same {
			pairs = append(pairs, [2]string{format, format})
		} else if plain {
			pairs = append(pairs, [2]string{format, opinfo.DefaultFormat})
		}
	}
	filter := keep && rank >= 4 && kept(axisN, axisC)
	offer("NC1HWC0", keep && rank == 4 && kept(axisC), keep && rank == 4 && x.DType != "float16")
	offer("NDC1HWC0", keep && rank == 5 && kept(axisC), false)
	offer("FRACTAL_Z", filter, false)
	offer("FRACTAL_NZ", rank >= 2 && kept(rank-2, rank-1), rank >= 2 && keep && x.hasWholeBlocks(rank-2, rank-1))
	offer("C1HWNCoC0", filter, false)
	offer("FRACTAL_Z_3D", filter && rank >= 5, false)
	return pairs
}
