package tensorfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
)

// listCase lists the inputs of a case, and the outputs that it stores.
func listCase(c *cases.Case) *File {
	f := &File{Path: c.Path, Format: Case, Warnings: c.Warnings(), DataFiles: c.DataFiles()}
	named := map[string]bool{}
	add := func(t *cases.Tensor, place string, load func() (*tensor.Tensor, error)) {
		e := &Entry{Name: cmp.Or(t.ID, place), Place: place, DType: t.DType, Shape: t.Shape, Layout: CaseLayout(t)}
		if named[e.Name] { // an output in place of an input shares its id
			e.Name = place
		}
		named[e.Name] = true
		f.add(e, func() (io.ReaderAt, io.Closer, error) {
			if err := machine.CheckMemory("the tensor", int64(t.SpanBytes())); err != nil {
				return nil, nil, err
			}
			loaded, err := load()
			if err != nil {
				return nil, nil, cmp.Or(errors.Unwrap(err), err) // without the path, which is added again
			}
			return bytes.NewReader(loaded.Bytes()), nil, nil
		})
	}
	for i, t := range c.Inputs {
		if !t.Null {
			add(t, fmt.Sprint("input.", i), func() (*tensor.Tensor, error) { return loadInput(t) })
		}
	}
	for i, t := range c.Outputs {
		if !t.Null && t.Stored() {
			add(t, fmt.Sprint("output.", i), func() (*tensor.Tensor, error) { return t.LoadBaseline(nil) })
		}
	}
	return f
}

// CaseLayout returns the layout that a case gives a tensor, as Entry.Layout names it.
func CaseLayout(t *cases.Tensor) string {
	if t.Message.Layout == nil {
		return ""
	}
	return strings.NewReplacer("LAYOUT_ARRAY", "ND", "LAYOUT_", "").Replace(t.Layout.String())
}

// loadInput returns an input without the gaps of its strides.
func loadInput(t *cases.Tensor) (*tensor.Tensor, error) {
	span, err := tensor.New(t.DType, t.Span)
	if err != nil {
		return nil, err
	}
	if _, err := t.Load(nil, span.Bytes(), numfmt.FitNone); err != nil {
		return nil, err
	}
	view, err := tensor.FromBytes(t.DType, span.Bytes(), t.Shape, t.Strides)
	if err != nil || view.IsContiguous() {
		return view, err
	}
	return view.To(nil)
}
