package runner

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/judge"
)

// FuzzMutatedCases edits the golden cases and the examples, and tests and stores the result. Any verdict will do,
// but not a panic, nor memory out of all proportion. The fuzzer itself reports a hang.
func FuzzMutatedCases(f *testing.F) {
	const mostFootprint, mostAllocated = 1 << 20, 512 << 20
	sources, _, err := Discover([]string{golden, "../../examples"})
	if err != nil {
		f.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 0))
	for i := range sources {
		f.Add(uint16(i), binary.LittleEndian.AppendUint32(nil, random.Uint32()))
	}
	f.Fuzz(func(t *testing.T, which uint16, edits []byte) {
		node := wholeNode(t, sources[int(which)%len(sources)].Path)
		for e := range slices.Chunk(edits[:min(len(edits), 32)&^3], 4) {
			editors[int(e[0])%len(editors)](node, int(e[1])<<8|int(e[2]), int(e[3]))
		}
		c, err := cases.New("mutant.pb", node, cases.Options{})
		if err != nil || takesLong(node) {
			return
		}
		r := &Runner{Backend: backend.CPU(1), Threads: 1, Pictures: true}
		if len(edits)%4 == 3 {
			r.Judge.Mode = judge.Upstream
		}
		if opened, err := r.open(t.Context(), c, &Result{}); err != nil || opened.footprint() > mostFootprint {
			return
		}
		before := allocated()
		for _, steps := range []func(*trial) error{(*trial).test, store} {
			if result := r.run(t.Context(), Source{Path: c.Path, Case: c}, singleCases(), steps); strings.Contains(errorText(result), "panic") {
				t.Fatalf("%v\n%.8000s", result.Err, prototext.Format(c.Node))
			}
		}
		if spent := allocated() - before; spent > mostAllocated {
			t.Fatalf("allocated %d MiB for\n%.8000s", spent>>20, prototext.Format(c.Node))
		}
	})
}

func store(t *trial) error {
	inputs, outputs, err := t.evaluate()
	if err == nil {
		_, err = t.file.WithData(inputs, t.formats, outputs)
	}
	return err
}

func errorText(r *Result) string {
	if r.Err == nil {
		return ""
	}
	return r.Err.Error()
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// takesLong knows the valid cases that are small, and yet ask for thousands of samples in each bin.
func takesLong(node *schema.Node) bool {
	p := node.GetRoialignParam()
	return p.GetPoolMode() == 0 && p.GetSamplingRatio() > 1024
}

// wholeNode reads a case with its values.
func wholeNode(t *testing.T, path string) *schema.Node {
	var encoded bytes.Buffer
	node := new(schema.Node)
	c, err := cases.Read(path, cases.Options{})
	if err == nil {
		err = c.Encode(&encoded, cases.Binary)
	}
	if err == nil {
		err = proto.UnmarshalOptions{AllowPartial: true}.Unmarshal(encoded.Bytes(), node)
	}
	if err != nil {
		t.Fatal(err)
	}
	return node
}

var (
	oddIntegers = []int64{0, 1, 2, 3, 4, 5, 7, 8, 16, 17, 33, 100, -1, -2, 1<<16 + 1, 1 << 30, math.MaxInt32, math.MinInt32, 1 << 32, 1 << 62, math.MaxInt64, math.MinInt64}
	oddFloats   = []float64{0, 1, -1, 0.5, 2, 1e-30, 1e-42, 3000, 6e4, -6e4, 3e9, -3e9, 1e19, 3e38, -3e38, 1e308, math.NaN(), math.Inf(1), math.Inf(-1)}
)

func pick[T any](list []T, n int) T { return list[n%len(list)] }

// editors change a case at a place and in a way, both of which they take modulo what there is.
var editors = []func(node *schema.Node, place, way int){
	func(node *schema.Node, place, way int) {
		editField(pick(tensorsOf(node), place).ProtoReflect(), place>>4, way)
	},
	func(node *schema.Node, place, way int) {
		editField(pick(partsOf(node.ProtoReflect()), place), place>>6, way)
	},
	func(node *schema.Node, place, way int) { editField(pick(parametersOf(node), place>>8), place, way) },
	func(node *schema.Node, place, way int) { spoilValues(pick(tensorsOf(node), place), place>>4, way) },
	func(node *schema.Node, place, way int) { restride(pick(tensorsOf(node), place), place>>4, way) },
	func(node *schema.Node, place, _ int) { pick(tensorsOf(node), place).Id = new("NULL") },
	resize, retype, reshape, relist,
}

// tensorsOf has a spare one, so that it is never empty.
func tensorsOf(node *schema.Node) []*schema.Tensor {
	return slices.Concat(node.Input, node.Output, []*schema.Tensor{{}})
}

// partsOf lists m and the messages below it, in the order of their numbers.
func partsOf(m protoreflect.Message) []protoreflect.Message {
	var fields []protoreflect.FieldDescriptor
	for field := range m.Range {
		if field.Message() != nil {
			fields = append(fields, field)
		}
	}
	slices.SortFunc(fields, func(a, b protoreflect.FieldDescriptor) int { return int(a.Number() - b.Number()) })
	parts := []protoreflect.Message{m}
	for _, field := range fields {
		if !field.IsList() {
			parts = append(parts, partsOf(m.Get(field).Message())...)
			continue
		}
		for i, list := 0, m.Get(field).List(); i < list.Len(); i++ {
			parts = append(parts, partsOf(list.Get(i).Message())...)
		}
	}
	return parts
}

func parametersOf(node *schema.Node) []protoreflect.Message {
	parts := partsOf(node.ProtoReflect())
	return append(slices.DeleteFunc(parts, func(m protoreflect.Message) bool {
		return !strings.HasSuffix(string(m.Descriptor().Name()), "Param")
	}), node.ProtoReflect())
}

// editField clears or sets a field, or changes an element of a list or its length.
func editField(m protoreflect.Message, place, way int) {
	fields := m.Descriptor().Fields()
	if fields.Len() == 0 {
		return
	}
	switch field := fields.Get(place % fields.Len()); {
	case way%8 == 7:
		m.Clear(field)
	case field.Message() != nil:
		m.Mutable(field)
	case !field.IsList():
		m.Set(field, oddValue(field, way/8))
	case way%8 == 6 || !m.Has(field):
		m.Mutable(field).List().Append(oddValue(field, way/8))
	case way%8 == 5:
		m.Mutable(field).List().Truncate(m.Get(field).List().Len() - 1)
	default:
		m.Mutable(field).List().Set(way%8%m.Get(field).List().Len(), oddValue(field, way/8))
	}
}

func oddValue(field protoreflect.FieldDescriptor, n int) protoreflect.Value {
	integer, float := pick(oddIntegers, n), pick(oddFloats, n)
	switch field.Kind() {
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(n%2 == 0)
	case protoreflect.EnumKind:
		return protoreflect.ValueOf(field.Enum().Values().Get(n % field.Enum().Values().Len()).Number())
	case protoreflect.Int32Kind:
		return protoreflect.ValueOf(int32(min(max(integer, math.MinInt32), math.MaxInt32)))
	case protoreflect.Uint32Kind:
		return protoreflect.ValueOf(uint32(integer))
	case protoreflect.Int64Kind:
		return protoreflect.ValueOf(integer)
	case protoreflect.Uint64Kind:
		return protoreflect.ValueOf(uint64(integer))
	case protoreflect.FloatKind:
		return protoreflect.ValueOf(float32(float))
	case protoreflect.DoubleKind:
		return protoreflect.ValueOf(float)
	case protoreflect.StringKind:
		return protoreflect.ValueOf(pick([]string{"", "0", "7c00", "7fc00000", "7f800000", "ffffffff", "7f7fffff", "x"}, n))
	}
	return field.Default()
}

// valueFields lists those that hold a tensor's values.
func valueFields(t *schema.Tensor) (fields []protoreflect.FieldDescriptor) {
	for field := range t.ProtoReflect().Range {
		if strings.HasPrefix(string(field.Name()), "value_") {
			fields = append(fields, field)
		}
	}
	return fields
}

// spoilValues makes one stored value odd, or every so many.
func spoilValues(t *schema.Tensor, place, way int) {
	for _, field := range valueFields(t) {
		list := t.ProtoReflect().Mutable(field).List()
		for i := place % list.Len(); i < list.Len(); i += pick([]int{1, 4, 5, 7, list.Len(), list.Len()}, way/32) {
			list.Set(i, oddValue(field, way%32))
		}
	}
}

// redraw replaces stored values, which would no longer fit, with random ones and the reference's.
func redraw(node *schema.Node, t *schema.Tensor) {
	node.Device = schema.Device_CPU.Enum()
	for _, field := range valueFields(t) {
		t.ProtoReflect().Clear(field)
		t.RandomData = &schema.RandomData{Seed: new(int32(1)), LowerBound: new(float32(0)), UpperBound: new(float32(3)), Distribution: schema.RandomDistribution_UNIFORM.Enum()}
	}
}

// resize changes a size wherever it occurs, so that the shapes are likely still to fit each other.
func resize(node *schema.Node, place, way int) {
	dims := pick(tensorsOf(node), place).GetShape().GetDims()
	if len(dims) == 0 {
		return
	}
	from := pick(dims, place>>4)
	for _, t := range tensorsOf(node) {
		for i, size := range t.GetShape().GetDims() {
			if size == from {
				t.Shape.Dims[i], t.Shape.DimStride = pick(oddIntegers, way), nil
				redraw(node, t)
			}
		}
	}
}

// retype changes a dtype in one tensor, or wherever it occurs.
func retype(node *schema.Node, place, way int) {
	chosen, all := pick(tensorsOf(node), place), schema.DataType(0).Descriptor().Values()
	from := chosen.GetDtype()
	for _, t := range tensorsOf(node) {
		if t == chosen || way < 192 && t.GetDtype() == from {
			t.Dtype = schema.DataType(all.Get(way % all.Len()).Number()).Enum()
			redraw(node, t)
		}
	}
}

// reshape drops, adds or changes one axis of one tensor.
func reshape(node *schema.Node, place, way int) {
	t := pick(tensorsOf(node), place)
	dims := slices.Clone(t.GetShape().GetDims())
	at := place >> 4 % (len(dims) + 1)
	if way%3 != 0 && at < len(dims) {
		dims = slices.Delete(dims, at, at+1)
	}
	if way%3 != 1 {
		dims = slices.Insert(dims, at, pick(oddIntegers, way/3))
	}
	t.Shape = &schema.Shape{Dims: dims}
	redraw(node, t)
}

// restride makes a tensor column-major, and one of its strides odd.
func restride(t *schema.Tensor, place, way int) {
	dims := t.GetShape().GetDims()
	if len(dims) == 0 {
		return
	}
	t.Shape.DimStride = []int64{1}
	for i, size := range dims[:len(dims)-1] {
		t.Shape.DimStride = append(t.Shape.DimStride, t.Shape.DimStride[i]*size)
	}
	if way%2 == 1 {
		t.Shape.DimStride[place%len(dims)] = pick(oddIntegers, way/2)
		redraw(new(schema.Node), t)
	}
}

// relist drops or repeats an input or an output.
func relist(node *schema.Node, place, way int) {
	list := pick([]*[]*schema.Tensor{&node.Input, &node.Output}, way)
	if len(*list) == 0 {
		return
	}
	if at := place % len(*list); way&2 == 0 {
		*list = slices.Delete(*list, at, at+1)
	} else {
		*list = append(*list, proto.CloneOf((*list)[at]))
	}
}
