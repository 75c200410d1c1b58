package layout

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/strided"
)

// Locate returns where the plain element at index lies: its index in the stored
// shape, and how many elements come before it.
func (l *Layout) Locate(index ...int) (stored []int, position int, err error) {
	if _, err := Position(l.shape, index); err != nil {
		return nil, 0, err
	}
	element := boxOf(index, nil)
	for i := range index {
		element.shape[i] = 1
	}
	at, all := l.parts(element)[0].origin, l.digitBox(l.canvas())
	for i, d := range l.digits {
		value := at[d.axis] / l.axes[d.axis].block
		if d.inner {
			value = at[d.axis] % l.axes[d.axis].block
		}
		position = position*all.shape[i] + value
	}
	return indexAt(l.stored, position), position, nil
}

// Element returns the index of the plain element at a position of the stored tensor,
// and whether there is one: the position may hold padding.
func (l *Layout) Element(position int) (index []int, ok bool, err error) {
	if n := strided.Count(l.stored); position < 0 || position >= n {
		return nil, false, fmt.Errorf("layout: position %d is outside %v, which has %d elements", position, l.stored, n)
	}
	if strided.Count(l.shape) == 0 {
		return nil, false, nil
	}
	all := l.digitBox(l.canvas())
	var point box
	for i, value := range indexAt(all.shape[:len(l.digits)], position) {
		d := l.digits[i]
		if !d.inner {
			value *= l.axes[d.axis].block
		}
		point.origin[d.axis] += value
		point.shape[d.axis] = 1
	}
	for _, p := range l.parts(boxOf(nil, l.shape)) {
		if p, ok := l.clip(p, &point); ok {
			return indexAt(l.shape, p.offset), true, nil
		}
	}
	return nil, false, nil
}

// Position returns how many elements come before index in a row-major tensor.
func Position(shape, index []int) (position int, err error) {
	if len(index) != len(shape) {
		return 0, fmt.Errorf("layout: an index of %v has %d numbers, not %d", shape, len(shape), len(index))
	}
	for axis, i := range index {
		if i < 0 || i >= shape[axis] {
			return 0, fmt.Errorf("layout: index %v is outside %v", index, shape)
		}
		position = position*shape[axis] + i
	}
	return position, nil
}

// indexAt undoes Position.
func indexAt(shape []int, position int) []int {
	origin, _ := strided.Run(shape, position, 1)
	return origin[:len(shape):len(shape)]
}
