package compare

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/tensorfile"
	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

// An operand is one tensor of a pair, with all that is known of how it is stored. Shapes count single numbers.
type operand struct {
	path  string
	entry *tensorfile.Entry
	dtype tensor.DType // Invalid for a raw file that must take the other side's
	shape []int        // as stored; nil for a raw file that has been given none
	raw   bool
	spare []int // a shape that was given for the other side, in case this is the raw one

	format     layout.Format
	stated     bool   // the format was given, not recorded
	foreign    string // a recorded format that layout does not know
	plain      layout.Format
	plainShape []int
	c0, groups int

	layout   *layout.Layout // from align; nil if the entry has the common shape as it is
	reader   *tensorfile.Reader
	warnings []runner.Finding
}

func (s *side) describe(it *item) (*operand, error) {
	if err := s.open(it.path); err != nil {
		return nil, err
	}
	if it.index >= len(s.file.Entries) {
		return nil, fmt.Errorf("%s has changed since it was listed", it.path)
	}
	e, given := s.file.Entries[it.index], s.storage
	if e.Err != nil {
		_, err := e.Open()
		return nil, err
	}
	o := &operand{
		path: it.path, entry: e, dtype: e.DType, raw: s.file.Format == tensorfile.Raw, plainShape: e.PlainShape,
		format: given.Format, stated: given.Format != layout.Default, c0: given.C0, groups: cmp.Or(given.Groups, e.Groups),
	}
	if o.raw {
		o.dtype, o.shape, o.spare = cmp.Or(given.DType, s.spare.DType), given.Shape, s.spare.Shape
	} else {
		_, numbers := layout.Numbers(e.DType, e.Shape)
		o.shape = append([]int{}, numbers...)
	}
	var err error
	if recorded := cmp.Or(e.Layout, it.layout); recorded != "" && !o.stated {
		if o.format, err = layout.Parse(recorded); err != nil {
			o.foreign = e.Layout
		}
	}
	if e.PlainLayout != "" {
		o.plain, _ = layout.Parse(e.PlainLayout) // Default if it is unknown
	}
	return o, nil
}

func (o *operand) String() string {
	text := fmt.Sprintf("%s is %v%v", o.path, o.dtype, o.shape)
	if o.shape == nil {
		text = fmt.Sprintf("%s has %d bytes", o.path, o.entry.Size())
	}
	if o.format != layout.Default || o.foreign != "" {
		text += " in " + cmp.Or(o.foreign, o.format.String())
	}
	if o.plainShape != nil && !slices.Equal(o.plainShape, o.shape) {
		text += fmt.Sprint(" for ", o.plainShape)
	}
	return text
}

// where names the layout that is undone, if any is.
func (o *operand) where() string {
	if o.layout == nil || o.layout.Format() == layout.ND || o.layout.Format() == o.layout.Plain() {
		return ""
	}
	return " in " + o.layout.Format().String()
}

func (o *operand) assume(format string, args ...any) {
	o.warnings = append(o.warnings, runner.Finding{Kind: "assumed", Message: o.path + ": " + fmt.Sprintf(format, args...)})
}

// source opens the operand, once it is aligned.
func (o *operand) source() (_ judge.Source, err error) {
	o.reader, err = o.entry.Open()
	return judge.Source{DType: o.dtype, Read: func(cx *compute.Context, dst []byte, origin, size []int) error {
		if o.layout == nil {
			return o.reader.ReadBox(dst, origin, size)
		}
		return o.layout.ReadBox(cx, dst, o.reader, origin, size)
	}}, err
}

func (o *operand) close() {
	if o.reader != nil {
		_ = o.reader.Close() // it was only read
	}
}

func newStream(expected, actual *operand, shape []int) (*judge.Stream, error) {
	baseline, errExpected := expected.source()
	result, errActual := actual.source()
	s := &judge.Stream{Baseline: baseline, Result: result, Shape: shape}
	if !expected.entry.ColumnMajor() && !actual.entry.ColumnMajor() {
		s.Boxes = func(limit int) iter.Seq2[[]int, []int] {
			return layout.Boxes(shape, limit, expected.layout, actual.layout)
		}
	}
	return s, cmp.Or(errExpected, errActual)
}
