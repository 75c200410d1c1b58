package cases

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

// Origin says where a tensor's data comes from.
type Origin uint8

// The origins.
const (
	NoData     Origin = iota
	FromValues        // a value_* field
	FromFile          // path
	FromRandom        // random_data
)

// A Tensor describes an input or output of a case, and loads its data on request.
type Tensor struct {
	ID string
	// Null marks an absent tensor, which only keeps a position. The fields from DType on are then zero.
	Null bool
	// Message is the tensor as the case's Node has it, without values.
	Message *schema.Tensor

	DType tensor.DType
	// OnChip is the type in which a device computes with the data, or tensor.Invalid if that is DType.
	OnChip  tensor.DType
	Shape   []int
	Strides []int // nil if the case gives none
	Layout  schema.TensorLayout
	// Len counts the elements, and Span those from the first to the last, gaps included.
	Len, Span  int
	HostScalar bool
	// Judged is set on an output that is neither null nor exempted by threshold_use.
	Judged bool
	Origin Origin

	owner    *Case
	role     role
	position int
	values   *columns
	field    field // holds the data, if Origin is FromValues
}

// String names the tensor within its case, as in `input[0] "x"`.
func (t *Tensor) String() string { return fmt.Sprintf("%s[%d] %.60q", t.role, t.position, t.ID) }

// SpanBytes returns the size of the buffer that holds the tensor.
func (t *Tensor) SpanBytes() int { return t.Span * t.DType.Size() }

// Stored reports whether the case holds the tensor's values, itself or in a data file.
func (t *Tensor) Stored() bool { return t.Origin == FromValues || t.Origin == FromFile }

func isNull(t *schema.Tensor) bool { return strings.Contains(t.GetId(), "NULL") }

func (c *Case) describeAll(r role, messages []*schema.Tensor, values []*columns) ([]*Tensor, error) {
	tensors := make([]*Tensor, len(messages))
	for i, m := range messages {
		t := &Tensor{ID: m.GetId(), Null: isNull(m), Message: m, owner: c, role: r, position: i}
		if i < len(values) {
			t.values = values[i]
		} else {
			t.values = new(columns)
		}
		t.values.adopt(m)
		tensors[i] = t
		if t.Null {
			continue
		}
		err := t.describe()
		if err == nil && r == input {
			err = t.checkInput()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t, err)
		}
	}
	return tensors, nil
}

func (t *Tensor) describe() (err error) {
	m := t.Message
	if t.DType = DType(m.GetDtype()); t.DType == tensor.Invalid {
		return fmt.Errorf("dtype %s is not an element type", m.GetDtype())
	}
	if onChip := DType(m.GetOnchipDtype()); onChip != t.DType {
		t.OnChip = onChip
	}
	if t.Shape, err = toInts(m.GetShape().GetDims()); err != nil {
		return err
	}
	if t.Strides, err = toInts(m.GetShape().GetDimStride()); err != nil {
		return err
	}
	if t.Len, t.Span, err = tensor.Extent(t.DType, t.Shape, t.Strides); err != nil {
		return err
	}
	if m.GetIsCpuScalar() && len(t.Shape) > 0 {
		return fmt.Errorf("is_cpu_scalar needs empty dims, got %v", t.Shape)
	}
	t.HostScalar = len(t.Shape) == 0 && (m.GetIsCpuScalar() || m.GetPointerMode() == schema.PointerMode_POINTER_MODE_HOST)
	t.Layout = m.GetLayout()
	t.Judged = t.role == output && (m.ThresholdUse == nil || m.GetThresholdUse() != 0)

	switch first := slices.IndexFunc(t.values[:], func(c column) bool { return c.count > 0 }); {
	case first >= 0:
		t.Origin, t.field = FromValues, field(first)
	case m.GetPath() != "":
		t.Origin = FromFile
	case m.RandomData != nil:
		t.Origin = FromRandom
	}
	return nil
}

func toInts(wide []int64) (ints []int, err error) {
	for _, v := range wide {
		if int64(int(v)) != v {
			return nil, errors.New("shape: too large for this processor")
		}
		ints = append(ints, int(v))
	}
	return ints, nil
}

// ShapeOf returns the message for a shape and its strides, which may be nil.
func ShapeOf(shape, strides []int) *schema.Shape {
	widened := func(ints []int) (wide []int64) {
		for _, v := range ints {
			wide = append(wide, int64(v))
		}
		return wide
	}
	return &schema.Shape{Dims: widened(shape), DimStride: widened(strides)}
}

// checkInput finds what is wrong with an input's data, as far as that shows without loading it.
func (t *Tensor) checkInput() error {
	switch {
	case t.Span == 0:
	case t.Origin == NoData:
		t.warnf("no data; using zeros")
	case t.Origin == FromValues:
		if err := t.checkEncoding(); err != nil {
			return err
		}
		// MLU-OPS ships a case that relies on this leniency.
		if err := t.checkCount(t.Span); err != nil && t.Strides == nil && t.DType != tensor.Int31 {
			t.warnf("%v; missing values are zero and extra ones dropped", err)
		} else {
			return err
		}
	}
	return nil
}

func (t *Tensor) checkEncoding() error {
	if allowed := encodings(t.DType); !slices.Contains(allowed, t.field) {
		return fmt.Errorf("%s cannot hold %s; use one of %v", t.field, t.Message.GetDtype(), allowed)
	}
	return nil
}

func (t *Tensor) checkCount(elements int) error {
	if got, want := t.values[t.field].count, elements*(t.DType.Size()/scalarSize(t.DType)); got != want {
		return fmt.Errorf("%s has %d values, expected %d", t.field, got, want)
	}
	return nil
}

func (t *Tensor) warnf(format string, args ...any) {
	t.owner.warnf("%s: %s", t, fmt.Sprintf(format, args...))
}

// wrap puts the file and the tensor before err.
func (t *Tensor) wrap(err error) error {
	if err == nil {
		return nil
	}
	return t.owner.wrap(fmt.Errorf("%s: %w", t, err))
}
