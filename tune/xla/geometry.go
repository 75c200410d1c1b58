package xla

import (
	"fmt"
	"slices"
	"strings"
)

// A geometry is a convolution in the terms of a case: a forward one with 2 or 3 spatial axes and no negative padding.
type geometry struct {
	kind    Kind     // not Plain
	tensors [3]array // the input, the filter and the output, with the axes N, C, spatial… or O, I, spatial…
	window  []WindowAxis
	groups  int
}

const (
	input = iota
	filter
	output
)

// An array has the extent of each axis, and its rank in memory: 0 for the fastest-varying.
type array []axis

type axis struct{ extent, order int }

// roles gives, for each kind, the tensors that are operand 0, operand 1 and the result.
func (k Kind) roles() [3]int {
	switch k {
	case BackwardInput:
		return [3]int{output, filter, input}
	case BackwardFilter:
		return [3]int{input, output, filter}
	}
	return [3]int{input, filter, output}
}

func (c *Conv) geometry() (g geometry, err error) {
	switch {
	case strings.Contains(strings.Join(c.Labels[:], ""), "?"):
		return g, unsupported("vectorised channels")
	case len(c.Window) > 3:
		return g, unsupported("%d spatial axes", len(c.Window))
	}
	g = geometry{kind: c.Kind, window: slices.Clone(c.Window), groups: c.FeatureGroups}
	for i, shape := range []Shape{c.Operands[0], c.Operands[1], c.Result} {
		role := c.Kind.roles()[i]
		names := [...]string{"bf", "oi", "bf"}[role] + "012"[:len(c.Window)]
		if g.tensors[role], err = arrange(shape, c.Labels[role], names); err != nil {
			return g, err
		}
	}
	for i, w := range g.window {
		if extent := g.tensors[filter][2+i].extent; w.Size != extent {
			return g, fmt.Errorf("the window has size %d on axis %d, but the filter %d", w.Size, i, extent)
		}
	}
	dilated := slices.ContainsFunc(g.window, func(w WindowAxis) bool { return w.InputDilation > 1 })
	strided := slices.ContainsFunc(g.window, func(w WindowAxis) bool { return w.Stride > 1 })
	switch plain := c.Kind == Plain; {
	case dilated && (!plain || strided || c.BatchGroups > 1):
		return g, unsupported("lhs_dilate with strides, with batch groups or in a custom call")
	case c.BatchGroups > 1 && (!plain || c.FeatureGroups > 1):
		return g, unsupported("batch_group_count with feature groups or in a custom call")
	case dilated:
		g.asInputGradient()
	case c.BatchGroups > 1:
		g.asFilterGradient(c.BatchGroups)
	case plain:
		g.kind = Forward
	}
	g.crop()
	for len(g.window) < 2 {
		g.addAxis()
	}
	return g, nil
}

// arrange puts the axes of a shape, which have the given labels, in the order of names.
func arrange(shape Shape, labels, names string) (a array, err error) {
	for _, name := range names {
		i := strings.IndexRune(labels, name)
		if i < 0 || len(labels) != len(names) || len(labels) != len(shape.Dims) {
			return nil, fmt.Errorf("the labels %.12s do not fit %d spatial axes and the shape %v", labels, len(names)-2, shape.Dims)
		}
		a = append(a, axis{shape.Dims[i], slices.Index(shape.Layout, i)})
	}
	return a, nil
}

// asInputGradient restates a convolution of a dilated input as the gradient of a strided one.
func (g *geometry) asInputGradient() {
	g.kind = BackwardInput
	g.tensors[input], g.tensors[output] = g.tensors[output], g.tensors[input]
	f := g.tensors[filter]
	f[0], f[1] = axis{f[1].extent * g.groups, f[1].order}, axis{f[0].extent / g.groups, f[0].order}
	for i, w := range g.window {
		reach := (w.Size - 1) * w.FilterDilation
		g.window[i] = WindowAxis{w.Size, w.InputDilation, reach - w.PadLow, reach - w.PadHigh, 1, w.FilterDilation}
	}
}

// asFilterGradient restates a convolution with batch groups, which is how XLA spells the gradient of a
// grouped one's filter: batch and channels trade places, and so do strides and dilations.
func (g *geometry) asFilterGradient(groups int) {
	g.kind, g.groups = BackwardFilter, groups
	g.tensors[filter], g.tensors[output] = g.tensors[output], g.tensors[filter]
	for _, a := range g.tensors {
		a[0], a[1] = a[1], a[0]
	}
	for i, w := range g.window {
		unread := (g.tensors[input][2+i].extent + w.PadLow + w.PadHigh - (w.Size-1)*w.FilterDilation - 1) % w.Stride
		g.window[i] = WindowAxis{g.tensors[filter][2+i].extent, w.FilterDilation, w.PadLow, w.PadHigh - unread, 1, w.Stride}
	}
}

// crop takes negative padding off the input, unless the last stride leaves that end unread anyway.
func (g *geometry) crop() {
	for i := range g.window {
		w, x := &g.window[i], &g.tensors[input][2+i]
		x.extent += min(w.PadLow, 0)
		w.PadLow = max(w.PadLow, 0)
		if w.PadHigh < 0 {
			room := x.extent + w.PadLow - (w.Size-1)*w.FilterDilation - 1
			if room/w.Stride != (room+w.PadHigh)/w.Stride {
				x.extent += w.PadHigh
			}
			w.PadHigh = 0
		}
	}
}

// addAxis adds a first spatial axis of extent 1.
func (g *geometry) addAxis() {
	g.window = slices.Insert(g.window, 0, WindowAxis{Size: 1, Stride: 1, InputDilation: 1, FilterDilation: 1})
	for i, a := range g.tensors {
		g.tensors[i] = slices.Insert(a, 2, axis{1, len(a)})
	}
}

// shape returns the extents and the strides. The strides are nil if they are row-major.
func (a array) shape() (dims, strides []int64) {
	rowMajor := true
	for i, x := range a {
		stride, plain := int64(1), int64(1)
		for j, other := range a {
			if other.order < x.order {
				stride *= int64(other.extent)
			}
			if j > i {
				plain *= int64(other.extent)
			}
		}
		dims, strides = append(dims, int64(x.extent)), append(strides, stride)
		rowMajor = rowMajor && (stride == plain || x.extent == 1)
	}
	if rowMajor {
		return dims, nil
	}
	return dims, strides
}
