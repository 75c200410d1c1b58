package backend

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/internal/poison"
)

// absCall takes the absolute values of -1 to -n.
func absCall(n int) *catalog.Call {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(-1 - i)
	}
	return &catalog.Call{
		Op: catalog.Find("abs"), Node: new(schema.Node),
		In: []*tensor.Tensor{tensor.Must(tensor.Of(x))}, Out: []*tensor.Tensor{tensor.Must(tensor.New(tensor.Float32, n))},
	}
}

// loadRequest returns the bytes that load a call.
func loadRequest(t interface{ Fatal(...any) }, call *catalog.Call) []byte {
	var sent bytes.Buffer
	w := newWire(nil, &sent)
	p, err := pack(call)
	if err != nil {
		t.Fatal(err)
	}
	w.sendCall("load", 1, 0, p)
	_ = w.out.Flush()
	return sent.Bytes()
}

func drawTensor(t *rapid.T) *tensor.Tensor {
	dtype := tensor.DType(rapid.IntRange(int(tensor.Bool), int(tensor.Complex128)).Draw(t, "dtype"))
	shape := rapid.SliceOfN(rapid.IntRange(0, 3), 0, 4).Draw(t, "shape")
	strides := rapid.SliceOfN(rapid.IntRange(0, 5), len(shape), len(shape)).Draw(t, "strides")
	memory := tensor.Must(tensor.New(dtype, 64)).Bytes()
	copy(memory, rapid.SliceOf(rapid.Byte()).Draw(t, "data"))
	return tensor.Must(tensor.FromBytes(dtype, memory, shape, strides))
}

func TestACallIsRebuiltAsItWasSent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		some := rapid.SliceOfN(rapid.SampledFrom([]*tensor.Tensor{nil, drawTensor(t), drawTensor(t), drawTensor(t)}), 1, 4)
		call := &catalog.Call{
			Op: rapid.SampledFrom(catalog.All()).Draw(t, "op"), In: some.Draw(t, "in"), Out: some.Draw(t, "out"),
			Algorithm: rapid.String().Draw(t, "algorithm"),
			Node:      &schema.Node{FillParam: &schema.FillParam{ValueHex: new(rapid.String().Draw(t, "text"))}},
		}
		call.Formats = make([]numfmt.Fixed, len(call.In))
		call.Formats[0] = numfmt.Fixed{Bits: 8, Position: -3, Scale: rapid.Float32().Draw(t, "scale"), Offset: -7, Tie: numfmt.TieToEven}

		w := newWire(bytes.NewReader(loadRequest(t, call)), nil)
		if err := w.expect("load"); err != nil {
			t.Fatal(err)
		}
		got, err := w.receiveCall(call.Op.Name, nil)
		if err != nil || w.in.Buffered() > 0 {
			t.Fatalf("%v, with %d bytes left", err, w.in.Buffered())
		}
		if got.Op != call.Op || got.Algorithm != call.Algorithm || !proto.Equal(got.Node, call.Node) || !slices.Equal(got.Formats, call.Formats) {
			t.Fatalf("got %+v, want %+v", got.Call, call)
		}
		sent, received := slices.Concat(call.In, call.Out), slices.Concat(got.In, got.Out)
		for i, want := range sent {
			x := received[i]
			if x.String() != want.String() || slices.Index(received, x) != slices.Index(sent, want) {
				t.Fatalf("got %v, want %v, shared alike", received, sent)
			}
			if x != nil && (!slices.Equal(x.Strides(), want.Strides()) || !slices.Contains(call.Out, want) && !bytes.Equal(x.Bytes(), want.Bytes())) {
				t.Fatalf("tensor %d has other strides or data", i)
			}
		}
	})
}

func TestContentArrivesAsItWasSent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.SliceOfN(rapid.Byte(), 1, 3).Draw(t, "pattern")
		want := bytes.Repeat(pattern, 50000)[:rapid.IntRange(0, 50000).Draw(t, "size")]
		var stream bytes.Buffer
		w, got := newWire(&stream, &stream), make([]byte, len(want))
		w.sendContent(want)
		if err := errors.Join(w.out.Flush(), w.receiveContent(got)); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("the content differs, or: %v", err)
		}
	})
}

func TestParamsAreFlattened(t *testing.T) {
	for text, lines := range map[string][]string{
		`op_name: "nms" nms_param { run_mode: 0 iou_threshold: 0.1 }`: {
			"param iou_threshold float 0.10000000149011612", "default max_output_boxes int 100",
			"default mode text NMS_INDICES", "default pad_to_max_output_size bool 0",
		},
		`op_name: "batch_matmul_bcast"`:                      {"default is_transb bool 1"},
		`op_name: "fill" fill_param { value_hex: "a b\n%" }`: {"param value_hex text a%20b%0A%25"},
		`op_name: "activation" [opkiln.activation_param] { mode: ACTIVATION_ELU }`: {
			"param mode text ACTIVATION_ELU", "default coef float 0",
		},
		`op_name: "abs" [opkiln.activation_param] { mode: ACTIVATION_ELU }`: {"default activation_param.dim int -1"},
	} {
		call := absCall(0)
		if err := prototext.Unmarshal([]byte(text), call.Node); err != nil {
			t.Fatal(err)
		}
		call.Op = catalog.Find(call.Node.GetOpName())
		sent := strings.Split(string(loadRequest(t, call)), "\n")
		for _, line := range lines {
			if !slices.Contains(sent, line) {
				t.Errorf("%s: no line %q in %q", text, line, sent)
			}
		}
	}
}

func TestMirroredTransfersOnlyAfterARefill(t *testing.T) {
	for _, n := range []int{1, 1 << 18} {
		call, transfers := absCall(n), 0
		y := call.Out[0].Bytes()
		kernel := Mirrored(call, func(_ int, transfer bool) (time.Duration, error) {
			if transfer {
				transfers++
				copy(y, call.In[0].Bytes())
			}
			return 0, nil
		})
		for round := range 3 {
			poison.Fill(y, poison.Guard)
			for range 4 {
				if _, err := kernel(1); err != nil || transfers != round+1 {
					t.Fatalf("%d transfers in round %d: %v", transfers, round, err)
				}
			}
		}
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add("motd\r\nopkiln-backend 1\r\nok A GPU\nalgorithm a 0 b%20c why not\nok\nok\nfault k 100%\nok 5\n1234end\nok 7\n")
	f.Add("opkiln-backend 1\nerror %0\ndeclined\nfatal x\n")
	f.Fuzz(func(t *testing.T, answers string) {
		c := conversation{wire: newWire(strings.NewReader(answers), io.Discard), stderr: new(excerpt), loaded: map[int]context.Context{}}
		p, _ := pack(absCall(1))
		_ = c.greet()
		_, _ = c.device()
		_, _ = c.algorithms(p)
		_ = c.load(t.Context(), 1, p)
		for _, transfer := range []bool{true, false} {
			if elapsed, _ := c.run(1, 1, transfer, p); elapsed < 0 {
				t.Errorf("took %v", elapsed)
			}
		}
	})
}

// idle accepts any call, and does nothing.
type idle struct{}

func (idle) Name() string { return "idle" }

func (idle) Load(context.Context, *catalog.Call) (Kernel, error) {
	return func(int) (time.Duration, error) { return 0, nil }, nil
}

func FuzzRequests(f *testing.F) {
	f.Add(append(loadRequest(f, absCall(2)), "run 1 1\nfill 250 127\nrun 1 1\ndata\n12345678time 1 9\nfree 1\ndevice\n"...))
	f.Add([]byte("algorithms 0 abs\ninput null\nfixed 8 0 1 0 0\noutput int8 ARRAY 0 0\nend\n"))
	large := regexp.MustCompile(`buffer .*[\d%]{7}`)
	f.Fuzz(func(t *testing.T, requests []byte) {
		if large.Match(requests) {
			t.Skip("it may ask for much memory")
		}
		if err := serve(idle{}, bytes.NewReader(requests), io.Discard); err != nil && strings.HasPrefix(err.Error(), "panic") {
			t.Error(err)
		}
	})
}
