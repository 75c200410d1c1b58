package layout

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data) // never fails
	return data
}

func copyElement(bits int, dst []byte, to int, src []byte, from int) {
	if bits == 4 {
		dst[to/2] = dst[to/2]&^(15<<(to%2*4)) | src[from/2]>>(from%2*4)&15<<(to%2*4)
		return
	}
	copy(dst[to*bits/8:][:bits/8], src[from*bits/8:])
}

func eachIndex(shape []int, visit func(position int, index []int)) {
	index := make([]int, len(shape))
	for position := range strided.Count(shape) {
		visit(position, index)
		strided.Next(index, shape)
	}
}

// positions returns where each plain element lies, by definition.
func positions(spec Spec) (all []int) {
	eachIndex(spec.Shape, func(_ int, index []int) { all = append(all, must(Position(define(spec, index)))) })
	return all
}

func checkMoves(t rapid.TB, spec Spec, places []int) {
	l := must(New(spec))
	plain, stored := noise(l.PlainBytes()), noise(l.StoredBytes())
	packed, unpacked := make([]byte, len(stored)), make([]byte, len(plain))
	for i, place := range places {
		copyElement(spec.Bits, packed, place, plain, i)
		copyElement(spec.Bits, unpacked, i, stored, place)
	}
	got := noise(len(stored))
	if err := l.Pack(nil, got, plain); err != nil || !bytes.Equal(got, packed) {
		t.Fatalf("%+v: Pack differs; error %v", spec, err)
	}
	var stream bytes.Buffer
	if err := l.PackTo(nil, &stream, plain); err != nil || !bytes.Equal(stream.Bytes(), packed) {
		t.Fatalf("%+v: PackTo differs; error %v", spec, err)
	}
	got = noise(len(plain))
	if err := l.Unpack(nil, got, stored); err != nil || !bytes.Equal(got, unpacked) {
		t.Fatalf("%+v: Unpack differs; error %v", spec, err)
	}
	got = noise(len(plain))
	if err := l.ReadBox(nil, got, bytes.NewReader(stored), make([]int, len(spec.Shape)), spec.Shape); err != nil || !bytes.Equal(got, unpacked) {
		t.Fatalf("%+v: ReadBox differs; error %v", spec, err)
	}
}

func TestLayoutsFollowTheirDefinitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := drawSpec(t)
		if spec.Format == FractalZC04 && strings.Contains(spec.Reshape, "W") && strings.Index(spec.Reshape, "H") > strings.Index(spec.Reshape, "W") {
			t.Skip("refused")
		}
		l, places := must(New(spec)), positions(spec)
		checkMoves(t, spec, places)

		var origin, size []int
		for _, n := range spec.Shape {
			start := rapid.IntRange(0, n-1).Draw(t, "start")
			origin, size = append(origin, start), append(size, rapid.IntRange(1, n-start).Draw(t, "length"))
		}
		shape, at := define(spec, origin)
		if index, position, err := l.Locate(origin...); err != nil || !slices.Equal(l.StoredShape(), shape) ||
			!slices.Equal(index, at) || position != must(Position(shape, at)) {
			t.Fatalf("%v lies at %v of %v, want %v of %v; error %v", origin, index, l.StoredShape(), at, shape, err)
		}
		for _, position := range []int{must(Position(shape, at)), rapid.IntRange(0, strided.Count(shape)-1).Draw(t, "position")} {
			index, ok, err := l.Element(position)
			if want := slices.Index(places, position); err != nil || ok != (want >= 0) || ok && must(Position(spec.Shape, index)) != want {
				t.Fatalf("position %d holds %v, %v, want element %d; error %v", position, index, ok, want, err)
			}
		}

		stored, got, want := noise(l.StoredBytes()), noise(bytesOf(size, spec.Bits)), make([]byte, bytesOf(size, spec.Bits))
		eachIndex(size, func(i int, index []int) {
			inWhole := slices.Clone(index)
			for axis := range index {
				inWhole[axis] += origin[axis]
			}
			copyElement(spec.Bits, want, i, stored, places[must(Position(spec.Shape, inWhole))])
		})
		if err := l.ReadBox(nil, got, bytes.NewReader(stored), origin, size); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("the box %v at %v differs; error %v", size, origin, err)
		}
	})
}

func TestTensorsOfManyTiles(t *testing.T) {
	for _, spec := range []Spec{
		{Format: NC1HWC0, Plain: NCHW, Shape: []int{2, 45, 37, 41}, Bits: 8, C0: 32},
		{Format: NC1HWC0, Plain: NHWC, Shape: []int{1, 190, 200, 3}, Bits: 128, C0: 32},
		{Format: FractalZ, Plain: NCHW, Shape: []int{130, 121, 3, 3}, Bits: 16, C0: 16},
		{Format: FractalZ, Plain: NCHW, Shape: []int{700, 3, 3, 3}, Bits: 32, C0: 16, Groups: 70},
		{Format: FractalZC04, Plain: NHWC, Shape: []int{700, 7, 7, 3}, Bits: 64, C0: 16},
		{Format: FractalNZ, Plain: ND, Shape: []int{301, 515}, Bits: 64, C0: 8},
		{Format: FractalZ, Plain: ND, Shape: []int{301, 515}, Bits: 4, C0: 64},
	} {
		spec.Groups, spec.Reshape = max(spec.Groups, 1), spec.Plain.axes()
		checkMoves(t, spec, positions(spec))
	}
}

// A blank is a file of zeros that counts what is read from it.
type blank struct{ reads, bytes atomic.Int64 }

func (b *blank) ReadAt(p []byte, _ int64) (int, error) {
	b.reads.Add(1)
	b.bytes.Add(int64(len(p)))
	return len(p), nil
}

func TestBoxesTakeFewReads(t *testing.T) {
	for _, spec := range []Spec{
		{Format: FractalNZ, Shape: []int{3001, 3001}},
		{Format: FractalNZ, Shape: []int{16, 600000}},
		{Format: FractalNZ, Shape: []int{600000, 16}},
		{Format: FractalZ, Shape: []int{1000, 1000, 3, 3}},
		{Format: NC1HWC0, Shape: []int{1, 30, 600, 600}},
		{Format: HWCN, Shape: []int{1000, 1000, 3, 3}},
	} {
		spec.Bits = 8
		l, file, covered, buffer := must(New(spec)), new(blank), 0, make([]byte, 2<<20)
		for origin, shape := range Boxes(spec.Shape, len(buffer), l) {
			if err := l.ReadBox(nil, buffer[:strided.Count(shape)], file, origin, shape); err != nil {
				t.Fatal(err)
			}
			covered += strided.Count(shape)
		}
		if size := int64(l.StoredBytes()); covered != l.PlainBytes() || file.bytes.Load() > 4*size || file.reads.Load() > size/1024 {
			t.Errorf("%+v: %d elements in %d reads of %d bytes, from %d", spec, covered, file.reads.Load(), file.bytes.Load(), size)
		}
	}
}

func TestShapes(t *testing.T) {
	for _, c := range []struct {
		spec Spec
		want []int
	}{
		{Spec{Format: NC1HWC0, Shape: []int{40}}, []int{1, 3, 1, 1, 16}},
		{Spec{Format: NC1HWC0, Shape: []int{8, 32}}, []int{1, 1, 32, 1, 16}},
		{Spec{Format: NC1HWC0, Shape: []int{8, 32}, Reshape: "NCH"}, []int{1, 1, 32, 1, 16}},
		{Spec{Format: NC1HWC0, Shape: []int{8, 32}, Reshape: "nc"}, []int{8, 2, 1, 1, 16}},
		{Spec{Format: NC1HWC0, Shape: []int{0, 3, 2, 2}}, []int{0, 1, 2, 2, 16}},
		{Spec{Format: NDC1HWC0, Shape: []int{20, 2, 3, 4}}, []int{1, 2, 2, 3, 4, 16}},
		{Spec{Format: NCHW, Shape: []int{8, 32}}, []int{8, 32}},
		{Spec{Format: FractalNZ, Shape: []int{40}}, []int{3, 1, 16, 16}},
		{Spec{Format: FractalNZ, Shape: []int{32}, Stored: []int{32}}, []int{32}},
		{Spec{Format: FractalNZ, Shape: []int{5, 20}, Stored: []int{3, 1, 16, 8}}, []int{3, 1, 16, 8}},
		{Spec{Format: FractalZ, Shape: []int{5, 20}, Stored: []int{1, 2, 16, 16}}, []int{1, 2, 16, 16}},
		{Spec{Format: FractalZ, Shape: []int{5, 20, 3, 3}, Stored: []int{2, 3, 3, 1, 16, 16}}, []int{18, 1, 16, 16}},
		{Spec{Format: FractalZZ, Shape: []int{20, 20}, Stored: []int{2, 1, 16, 32}}, []int{2, 1, 16, 32}},
	} {
		c.spec.Bits = 16
		if l, err := New(c.spec); err != nil || !slices.Equal(l.StoredShape(), c.want) {
			t.Errorf("%+v: got %v, %v; want %v", c.spec, l, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for cause, spec := range map[string]Spec{
		"has 4 axes, not 5":        {Format: NC1HWC0, Shape: []int{1, 2, 3, 4, 5}},
		"no place for axis D":      {Format: NC1HWC0, Plain: NCDHW, Shape: []int{1, 2, 3, 4, 5}},
		"different axes":           {Format: NC1HWC0, Shape: []int{2, 3}, Reshape: "CC"},
		"a reshape type must say":  {Format: NC1HWC0, Plain: NHWC, Shape: []int{2, 3}},
		"do not make 3 groups":     {Format: FractalZ, Shape: []int{8, 2, 1, 1}, Groups: 3},
		"only a FRACTAL_Z filter":  {Format: FractalNZ, Shape: []int{8, 2}, Groups: 2},
		"4 channels at most":       {Format: FractalZC04, Shape: []int{8, 5, 1, 1}},
		"stored as [1 2 16 16]":    {Format: FractalNZ, Shape: []int{20, 5}, Stored: []int{2, 1, 16, 16}},
		"C0 is 8, but":             {Format: FractalNZ, Shape: []int{1, 1}, Stored: []int{1, 1, 16, 16}, C0: 8},
		"C0 must be from 1":        {Format: FractalNZ, Shape: []int{1, 1}, C0: -1},
		"negative":                 {Format: FractalNZ, Shape: []int{-1, 1}},
		"above the limit of 17592": {Format: FractalNZ, Shape: []int{1 << 40, 1, 1}},
		"stored rank":              {Format: FractalNZ, Shape: slices.Repeat([]int{1}, 11)},
		"cannot be made from":      {Format: FractalNZ, Plain: NC1HWC0},
		"no such format":           {Format: 200},
	} {
		spec.Bits = 16
		if _, err := New(spec); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: got %v, want %q", spec, err, cause)
		}
	}
	l := must(New(Spec{Format: FractalNZ, Bits: 8, Shape: []int{2, 2}}))
	if err := l.ReadBox(nil, make([]byte, 4), bytes.NewReader(nil), []int{0, 0}, []int{2, 2}); !errors.Is(err, io.EOF) {
		t.Errorf("an empty file gave %v", err)
	}
}

func TestNames(t *testing.T) {
	const shapeTypes = "DEFAULT NHWC NC1HWC0 NHC NCHT ND FRACTAL_NZ HNC HCNT NDHWC FRACTAL_Z_3D NDHC DCHNT FRACTAL_Z NCDHW NDC1HWC0 " +
		"NCDH NDCHT NCHW NCH HWCN HCN CHNT DHWCN DHCN"
	names := map[string]Format{"DefaultFormat": Default, "FracZ": FractalZ, "ACL_FORMAT_FRACTAL_NZ": FractalNZ, "nz": FractalNZ, "5HD": NC1HWC0}
	for value, name := range strings.Fields(shapeTypes) {
		names[name] = Format(value)
	}
	for name, want := range names {
		if got, err := Parse(name); err != nil || got != want {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	if _, err := Parse("FRACTAL_ZN_RNN"); err == nil || !strings.Contains(err.Error(), "recurrent") {
		t.Errorf("got %v", err)
	}
}

// Any plan that is accepted runs, whatever its formats and shapes.
func TestPlansNeverPanic(t *testing.T) {
	formats, shapes := rapid.SampledFrom(Formats()), rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 16, 0, 3}), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			c := Conversion{From: formats.Draw(t, "from"), To: formats.Draw(t, "to"), Groups: rapid.IntRange(0, 2).Draw(t, "groups")}
			shape := shapes.Draw(t, "shape")
			if l, err := New(Spec{Format: c.From, Bits: 8, Shape: shape}); err == nil && c.From.IsBlocked() {
				c.Shape, shape = shape, l.StoredShape()
			}
			plan, err := NewPlan(c, 8, shape)
			if err != nil || strided.Count(plan.Shape())+strided.Count(shape) > 1<<16 {
				continue
			}
			if err := plan.Run(nil, make([]byte, strided.Count(plan.Shape())), make([]byte, strided.Count(shape))); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestTransformComposes(t *testing.T) {
	shape := []int{18, 20, 3, 2}
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Int4x2} {
		whole := must(tensor.FromBytes(dtype, noise(2*strided.Count(shape)*dtype.Size()), []int{18, 40, 3, 2}, nil))
		plain := must(whole.Slice(1, 3, 23))
		_, numbers := Numbers(dtype, shape)
		formats := []Format{NC1HWC0, FractalZ, C1HWNCoC0, FractalNZ, ChannelLast, NCHW}
		direct := func(f Format) *tensor.Tensor { return must(Transform(nil, nil, plain, Conversion{From: NCHW, To: f})) }
		for _, from := range formats {
			for _, to := range formats {
				c := Conversion{From: from, To: to, Shape: numbers}
				switch {
				case from == NC1HWC0 && to == FractalNZ:
					continue // a matrix, by definition
				case from == NC1HWC0 && to == FractalZ, !from.IsBlocked():
					c.Shape = nil
				}
				got, err := Transform(nil, nil, direct(from), c)
				if want := direct(to); err != nil || !slices.Equal(got.Shape(), want.Shape()) || !bytes.Equal(got.Bytes(), want.Bytes()) {
					t.Errorf("%v from %v to %v: got %v, %v; want %v", dtype, from, to, got, err, want)
				}
			}
		}
	}
}

func TestTransformInPlace(t *testing.T) {
	x := must(tensor.Of([]int16{1, 2, 3, 4, 5, 6}, 1, 2, 1, 3))
	got, err := Transform(nil, must(x.Reshape(1, 1, 3, 2)), x, Conversion{From: NCHW, To: NHWC})
	if err != nil || !slices.Equal(tensor.Data[int16](got), []int16{1, 4, 2, 5, 3, 6}) {
		t.Errorf("got %v, %v", tensor.Data[int16](got), err)
	}
}
