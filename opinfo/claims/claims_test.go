package claims

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/runner"
)

var cpu = &runner.Runner{Backend: backend.CPU(0)}

func TestCatalog(t *testing.T) {
	r, err := Catalog()
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range opinfo.Dialects {
		data, losses, err := r.Encode(d)
		if err != nil {
			t.Fatal(err)
		}
		back, err := opinfo.Parse("export", data)
		if err != nil || len(back.Entries) != len(catalog.All()) || back.Lint() != nil {
			t.Fatalf("%s: %v, %v", d, err, back.Lint())
		}
		if i := slices.IndexFunc(losses, func(l opinfo.Loss) bool { return l.What != "imply_type" && l.What != "value" }); i >= 0 {
			t.Errorf("%s loses %v", d, losses[i])
		}
	}
	index := opinfo.NewIndex(r)
	for name, want := range map[string]string{
		"unique":              "float32 -> int32, float32, int32, int32",
		"gather_nd":           "float16, int64 -> float16",
		"convolution_forward": "int8 NCHW, int8 HWCN, float32, float32 NCHW -> float32 NCHW",
	} {
		e := index[name][0]
		if !slices.ContainsFunc(e.Rows(), func(row opinfo.Row) bool {
			return strings.ReplaceAll(row.Text(len(e.Inputs)), " DefaultFormat", "") == want
		}) {
			t.Errorf("%s lacks %s", name, want)
		}
	}
	for _, e := range r.Entries {
		all, err := Of(e, e.Name)
		if err == nil {
			_, err = all[0].Case(t.Context(), 1)
		}
		if err != nil {
			t.Errorf("%s: %v", e.Name, err)
		}
	}
}

func claimOf(t *testing.T, name string, inputs int, cells ...opinfo.Cell) Claim {
	t.Helper()
	b := opinfo.New(name, opinfo.TBE).Output("y", opinfo.Required).Row(cells...)
	for range inputs {
		b.Input("x", opinfo.Required)
	}
	e, err := b.Entry()
	if err != nil {
		t.Fatal(err)
	}
	all, err := Of(e, name)
	if err != nil {
		t.Fatal(err)
	}
	return all[0]
}

func TestEveryMappingMakesCasesThatPass(t *testing.T) {
	for name, m := range mappings {
		for _, format := range []string{"ND", "NC1HWC0", "FRACTAL_NZ"} {
			cells := slices.Repeat([]opinfo.Cell{{DType: "float16", Format: format}}, m.inputs+1)
			if name == "GatherNd" {
				cells[1] = opinfo.Cell{DType: "int64", Format: "ND"}
			}
			claim := claimOf(t, name, m.inputs, cells...)
			made, err := claim.Case(t.Context(), 1)
			if err != nil {
				t.Errorf("%s in %s: %v", name, format, err)
				continue
			}
			_, outputs, err := claim.OnDevice(t.Context(), made)
			if result := cpu.TestCase(t.Context(), made.Case); err != nil || result.Status != runner.Pass || (outputs == nil) != (format == "ND") ||
				made.Inputs[0].DType != tensor.Float16 || len(made.Inputs) != m.inputs && m.op != "add_n" && m.op != "concat" {
				t.Errorf("%s in %s: %v, %v", name, format, result.Status, err)
			}
		}
	}
}

func TestBlockedTensorsHoldTheCase(t *testing.T) {
	claim := claimOf(t, "Sub", 2, opinfo.Cell{DType: "float32", Format: "NC1HWC0"})
	made, err := claim.Case(t.Context(), 7)
	if err != nil {
		t.Fatal(err)
	}
	inputs, outputs, err := claim.OnDevice(t.Context(), made)
	if err != nil {
		t.Fatal(err)
	}
	// A kernel that knows nothing but blocks gets the expected result.
	a, b := tensor.Data[float32](inputs[0]), tensor.Data[float32](inputs[1])
	for i, y := range tensor.Data[float32](outputs[0]) {
		if y != a[i]-b[i] {
			t.Fatalf("element %d is %v, want %v", i, y, a[i]-b[i])
		}
	}
	plain, _, _ := cpu.Evaluate(t.Context(), made.Case)
	back, err := layout.Transform(nil, nil, inputs[0], layout.Conversion{From: layout.NC1HWC0, To: layout.NCHW, Shape: plain[0].Shape()})
	if err != nil || !bytes.Equal(back.Bytes(), plain[0].Bytes()) || plain[0].Shape()[1]%16 == 0 {
		t.Errorf("%v does not hold %v with padding: %v", inputs[0], plain[0], err)
	}
}

func TestRowsThatWeCannotCompute(t *testing.T) {
	for name, dtype := range map[string]string{"Div": "int32", "MatMul": "int8", "Add": "qint8"} {
		if _, err := claimOf(t, name, 2, opinfo.Cell{DType: dtype, Format: "ND"}).Case(t.Context(), 1); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := Of(&opinfo.Entry{}, "AddRowRanges"); !errors.Is(err, ErrUnmapped) {
		t.Errorf("got %v", err)
	}
}
