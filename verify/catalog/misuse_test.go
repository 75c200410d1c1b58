package catalog

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/fence"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/draft"
)

var (
	misusedCases = flag.Int("misused-cases", 4, "how many cases of each operator TestMisuse draws")
	mutants      = flag.Int("mutants", 8, "in how many ways it spoils each")
)

// TestMisuse spoils generated cases with absurd values, parameters and shapes. Each must be refused with nothing
// written, or else give a result that depends on the values of its inputs alone.
func TestMisuse(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	var store compute.Scratch
	for _, op := range All() {
		t.Run(op.Family+"/"+op.Name, func(t *testing.T) {
			for seed := range *misusedCases {
				valid := validCall(t, op, seed)
				for i := 0; i < *mutants && valid != nil; i++ {
					m := newMutant(valid, seed<<16+i, &store)
					if !slices.Equal(op.traits(m.Node).Unread, op.traits(valid.Node).Unread) {
						continue // it now reads an input that was not loaded
					}
					if fault := m.fault(); fault != "" {
						t.Fatalf("case %d, %v to %v, where %q: %s", seed, m.In, m.Out, m.changes, fault)
					}
				}
			}
		})
	}
}

// validCall returns a generated case with its inputs loaded, or nil.
func validCall(t *testing.T, op *Op, seed int) *Call {
	drawn, err := op.Draw(draft.Recipe{Seed: uint64(seed), Set: map[string]int{draft.StridedChoice: 0}})
	if err != nil {
		return nil
	}
	file := drawn.Case
	traits := op.traits(file.Node)
	if len(traits.Unlisted) > 0 {
		return nil // the runner makes it one of the other cases
	}
	c := &Call{
		Op: op, Node: file.Node, Formats: make([]numfmt.Fixed, len(file.Inputs)),
		In: make([]*tensor.Tensor, len(file.Inputs)), Out: make([]*tensor.Tensor, len(file.Outputs)),
	}
	fits := slices.Concat(traits.Fit, make([]numfmt.FixedMode, len(c.In)))
	for i, in := range file.Inputs {
		if !in.Null && !slices.Contains(traits.Unread, i) {
			c.In[i] = tensor.Must(tensor.FromBytes(in.DType, make([]byte, in.SpanBytes()), in.Shape, in.Strides))
			if c.Formats[i], err = in.Load(nil, c.In[i].Bytes(), fits[i]); err != nil {
				t.Fatal(err)
			}
		}
	}
	for i, out := range file.Outputs {
		if !out.Null {
			c.Out[i] = tensor.Must(tensor.New(out.DType, out.Shape...))
		}
	}
	return c
}

// laidOutAs copies t to the start of some memory, with its axes in the given order, or row-major for nil.
func laidOutAs(t *tensor.Tensor, memory []byte, order []int) *tensor.Tensor {
	var strides []int
	if order != nil && t.Len() > 0 {
		strides = make([]int, len(order))
		stride := 1
		for _, axis := range slices.Backward(order) {
			strides[axis], stride = stride, stride*t.Shape()[axis]
		}
	}
	laid := tensor.Must(tensor.FromBytes(t.DType(), memory[:t.Len()*t.DType().Size()], t.Shape(), strides))
	if err := tensor.Copy(nil, laid, t); err != nil {
		panic(err)
	}
	return laid
}

// A setting is a way to make a call that must not change its results.
type setting struct {
	name     string
	threads  int
	fill     byte // of the outputs and of temporary memory
	permuted bool
	aliased  bool // an output starts where an input does
}

// fault describes what the operator did wrong, or returns "".
func (m *mutant) fault() (fault string) {
	defer func() {
		if cause := recover(); cause != nil {
			fault = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	reference := m.r.IntN(4) == 0
	if p := m.Node.GetRoialignParam(); p.GetPoolMode() == 0 && p.GetSamplingRatio() > 1024 && p.GetSamplingRatio() <= geom.MaxSamples {
		return "" // valid, but millions of samples in each bin
	}
	want, fault, wantErr := m.run(setting{name: "plainly", threads: 1}, reference)
	if fault != "" {
		return fault
	}
	settings := []setting{{name: "on 5 threads", threads: 5}, {name: "with permuted axes", threads: 1, permuted: true}}
	if m.overwritesOutputs() {
		settings[0].name, settings[0].fill = "on 5 threads and used memory", 0x7b
		settings = append(settings, setting{name: "with an output on an input", threads: 1, aliased: true})
	}
	for _, s := range settings {
		got, fault, err := m.run(s, reference)
		if fault != "" {
			return fault
		}
		if (err == nil) != (wantErr == nil) {
			return fmt.Sprintf("%s, the error is %v and not %v", s.name, err, wantErr)
		}
		if s.permuted && m.Op.Family == "dense" {
			continue // the layout may choose the order of a sum
		}
		for i := range got {
			if !sameResult(got[i], want[i]) {
				return fmt.Sprintf("%s, output %d differs", s.name, i)
			}
		}
	}
	return ""
}

func (m *mutant) overwritesOutputs() bool {
	traits := m.Op.traits(m.Node)
	return len(traits.InPlace) == 0 && len(traits.Rows) == 0
}

// usedScratch returns temporary memory, the first of which holds a byte throughout.
func usedScratch(store *compute.Scratch, fill byte) *compute.Scratch {
	frame := scratch.Open(store)
	defer frame.Close()
	for _, size := range []int{1 << 16, 1 << 16, 1 << 16, 1 << 16, 1 << 17} {
		strided.Fill(scratch.Take[byte](&frame, size), fill)
	}
	return store
}

// sameResult takes all NaNs as alike.
func sameResult(a, b *tensor.Tensor) bool {
	return a == nil || bytes.Equal(a.Bytes(), b.Bytes()) || a.DType().IsFloat() && slices.EqualFunc(valuesOf(a), valuesOf(b), func(x, y float64) bool {
		return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
	})
}

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// run returns row-major outputs, or none with an error.
func (m *mutant) run(s setting, reference bool) (results []*tensor.Tensor, fault string, err error) {
	const mostAllocated = 256 << 20
	c := *m.Call
	c.In, c.Out = slices.Clone(c.In), slices.Clone(c.Out)
	ins, outs := m.tensors(c.In), m.tensors(c.Out)
	var shared [2]**tensor.Tensor
	var common []byte
	if s.aliased && len(ins) > 0 && len(outs) > 0 {
		shared = [2]**tensor.Tensor{tensortest.Pick(m.r, ins...), tensortest.Pick(m.r, outs...)}
		common = make([]byte, 16+max(len((*shared[0]).Bytes()), len((*shared[1]).Bytes())))
	}
	for _, place := range slices.Concat(outs, ins) {
		var order []int
		if s.permuted && m.r.Coin() {
			order = m.r.Perm((*place).Rank())
		}
		memory := common
		if !slices.Contains(shared[:], place) {
			var free func()
			memory, free = fence.Alloc(len((*place).Bytes()), s.threads == 1)
			defer free()
		}
		*place = laidOutAs(*place, memory, order)
	}
	for _, out := range outs {
		if s.fill != 0 {
			copy((*out).Bytes(), bytes.Repeat([]byte{s.fill}, len((*out).Bytes())))
		}
	}
	kernel, err := m.Op.Bind(&c)
	before := allocatedBytes()
	if err == nil {
		err = kernel(&compute.Context{Threads: s.threads, Reference: reference, Scratch: usedScratch(m.scratch, s.fill)})
	}
	if allocated := allocatedBytes() - before; allocated > mostAllocated {
		return nil, fmt.Sprintf("%s, it allocates %d MB", s.name, allocated>>20), err
	}
	for i, in := range c.In {
		if in != nil && &c.In[i] != shared[0] && !bytes.Equal(rowMajor(in).Bytes(), m.In[i].Bytes()) {
			return nil, fmt.Sprintf("%s, input %d changes", s.name, i), err
		}
	}
	for i, out := range c.Out {
		if err == nil {
			results = append(results, rowMajor(out))
		} else if out != nil && m.overwritesOutputs() && !s.aliased && bytes.Count(out.Bytes(), []byte{s.fill}) != len(out.Bytes()) {
			return nil, fmt.Sprintf("%s, output %d is written despite the error %q", s.name, i, err), err
		}
	}
	return results, "", err
}

func rowMajor(t *tensor.Tensor) *tensor.Tensor {
	if t == nil {
		return nil
	}
	return laidOutAs(t, make([]byte, t.Len()*t.DType().Size()), nil)
}
