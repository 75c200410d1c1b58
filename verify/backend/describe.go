package backend

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/catalog"
)

// A parcel is a call made ready for the wire.
type parcel struct {
	*catalog.Call
	node    string           // in base64
	buffers []*tensor.Tensor // each tensor once: the outputs, then the inputs that are only read
	outputs int              // how many of the buffers
	labels  []string
}

func pack(call *catalog.Call) (*parcel, error) {
	node, err := proto.MarshalOptions{AllowPartial: true}.Marshal(call.Node)
	if err != nil {
		return nil, err
	}
	p := &parcel{Call: call, node: base64.StdEncoding.EncodeToString(node)}
	if len(p.node) > maxLine/2 {
		return nil, fmt.Errorf("the case takes %d bytes without its data, too many to send to a backend", len(node))
	}
	p.gather("output", call.Out, call.Node.GetOutput())
	p.outputs = len(p.buffers)
	p.gather("input", call.In, call.Node.GetInput())
	return p, nil
}

func (p *parcel) gather(role string, tensors []*tensor.Tensor, messages []*schema.Tensor) {
	for i, t := range tensors {
		if t != nil && !slices.Contains(p.buffers, t) {
			p.buffers = append(p.buffers, t)
			p.labels = append(p.labels, fmt.Sprintf("%s[%d] %.60q", role, i, at(messages, i).GetId()))
		}
	}
}

// at returns an element, or the zero value past the end.
func at[T any](s []T, i int) (element T) {
	if i < len(s) {
		return s[i]
	}
	return element
}

// sendCall writes a request that carries a call, with the data of its inputs.
func (w *wire) sendCall(verb string, id, threads int, p *parcel) {
	w.send(verb, id, p.Op.Name)
	w.send("node", p.node)
	if threads > 0 {
		w.send("threads", threads)
	}
	if p.Algorithm != "" {
		w.send("algorithm", p.Algorithm)
	}
	w.sendParams(p.Op, p.Node)
	for i, t := range p.buffers {
		role := "in"
		if i < p.outputs {
			role = "out"
		}
		w.send("buffer", role, len(t.Bytes()), p.labels[i])
	}
	for i, t := range p.In {
		w.sendTensor("input", t, p, at(p.Node.GetInput(), i))
		if f := at(p.Formats, i); f.Bits != 0 {
			w.send("fixed", f.Bits, f.Position, float64(f.Scale), f.Offset, int(f.Tie))
		}
	}
	for i, t := range p.Out {
		w.sendTensor("output", t, p, at(p.Node.GetOutput(), i))
	}
	w.send("end")
	for _, t := range p.buffers[p.outputs:] {
		w.write(t.Bytes())
	}
}

func (w *wire) sendTensor(verb string, t *tensor.Tensor, p *parcel, message *schema.Tensor) {
	if t == nil {
		w.send(verb, "null")
		return
	}
	layout := strings.TrimPrefix(message.GetLayout().String(), "LAYOUT_")
	w.send(verb, t.DType().String(), layout, slices.Index(p.buffers, t), t.Rank(), t.Shape(), t.Strides())
}

// sendParams flattens the operator's own parameters, and then any other extensions under their names.
func (w *wire) sendParams(op *catalog.Op, node *schema.Node) {
	m := node.ProtoReflect()
	if own := m.Descriptor().Fields().ByTextName(op.Params); own != nil {
		w.sendFields("", m.Get(own).Message())
	}
	proto.RangeExtensions(node, func(extension protoreflect.ExtensionType, _ any) bool {
		if f := extension.TypeDescriptor(); f.TextName() == op.Params {
			w.sendFields("", m.Get(f).Message())
		} else {
			w.sendField("", m, f)
		}
		return true
	})
}

func (w *wire) sendFields(prefix string, m protoreflect.Message) {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		w.sendField(prefix, m, fields.Get(i))
	}
}

func (w *wire) sendField(prefix string, m protoreflect.Message, f protoreflect.FieldDescriptor) {
	name, value, verb := prefix+string(f.Name()), m.Get(f), "default"
	if m.Has(f) {
		verb = "param"
	}
	switch {
	case f.IsMap():
		value.Map().Range(func(key protoreflect.MapKey, v protoreflect.Value) bool {
			w.sendValue(verb, name+"."+key.String(), f.MapValue(), v)
			return true
		})
	case f.IsList() && f.Message() != nil:
		for i := range value.List().Len() {
			w.sendValue(verb, fmt.Sprint(name, ".", i), f, value.List().Get(i))
		}
	case f.IsList():
		kind, _ := scalar(f, protoreflect.Value{})
		words := []any{name, kind + "[]"}
		for i := range value.List().Len() {
			_, word := scalar(f, value.List().Get(i))
			words = append(words, word)
		}
		w.send(verb, words...)
	case f.Message() == nil || m.Has(f):
		w.sendValue(verb, name, f, value)
	}
}

func (w *wire) sendValue(verb, name string, f protoreflect.FieldDescriptor, v protoreflect.Value) {
	if f.Message() != nil {
		w.sendFields(name+".", v.Message())
		return
	}
	kind, word := scalar(f, v)
	w.send(verb, name, kind, word)
}

// scalar returns the protocol's name for a field's type, and v as a word if it is valid.
func scalar(f protoreflect.FieldDescriptor, v protoreflect.Value) (kind string, word any) {
	switch word = v.Interface(); x := word.(type) {
	case float32:
		word = float64(x) // in full, so that it is the same number in a double
	case []byte:
		word = string(x)
	case bool:
		if word = 0; x {
			word = 1
		}
	case protoreflect.EnumNumber:
		if named := f.Enum().Values().ByNumber(x); named != nil {
			word = string(named.Name())
		}
	}
	switch f.Kind() {
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return "float", word
	case protoreflect.BoolKind:
		return "bool", word
	case protoreflect.EnumKind, protoreflect.StringKind, protoreflect.BytesKind:
		return "text", word
	}
	return "int", word
}
