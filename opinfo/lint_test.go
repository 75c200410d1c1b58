package opinfo

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLint(t *testing.T) {
	for _, c := range []struct{ text, old, spoiled, want string }{
		{scaleINI, "", "", ""},
		{scaleGen, "", "", ""},
		{scaleINI, "input0.dtype=float16, float", "input0.dtype=float16,float,int8", "3 unequal-lists"},
		{scaleINI, "attr.list=", "attr.list = ", "12 stray-space"},
		{scaleINI, "output0.dtype=float16,", "output0.dtype=flaot16,", "9 unknown-dtype"},
		{scaleINI, "input0.format=NC1HWC0", "input0.format=NC1HWCO", "4 unknown-format"},
		{"[A]\ninput0.name=x\ninput0.paramType=required\ninput0.format=ND,ND\ninput0.dtype=float,float32\n", "", "", "5 repeated-row"},
		{scaleINI + scaleINI, "", "", "19 repeated-entry"},
		{scaleINI + "input2.name=z\n", "", "", "19 numbering"},
		{scaleINI, "[1, 2]", "[1, two]", "16 bad-default"},
		{scaleINI, "listInt\nattr_sizes.value=all", "str\nattr_sizes.value=SAME,VALID", "16 bad-default"},
		{scaleINI, "flag=true", "flag=yes", "18 bad-value"},
		{scaleINI, "flag=true", "flag=True", "18 bad-value"},
		{scaleINI, "=dynamic", "=many", "11 bad-value"},
		{scaleINI, "attr.list=sizes", "attr.list=size", "12 missing-key 13 missing-key"},
		{scaleINI, "output0.format=NC1HWC0,ND\n", "", "8 missing-key"},
		{scaleINI, "input0.dtype=float16, float", "input0.DType=\"float16, float\" # note", "3 spelling 3 comment 3 spelling"},
		{"# note\n" + scaleINI, "", "", "1 comment"},
		{aicpuINI + "output0.name=z\n", "", "", "2 stray-space 9 repeated-key"},
		{scaleOld + scaleOld, "", "", "2 repeated-entry"},
		{scaleOld, `"index": 0`, "\n\"index\": 1", "2 numbering"},
		{scaleOld, `[["float32", "DefaultFormat"], `, "\n[", "2 unequal-lists"},
		{scaleOld, `[["float32"`, "\n[[\"real\"", "2 unknown-dtype"},
		{scaleGen, `"ND"`, `["ND", "ND", "ND"]`, "3 unequal-lists"},
	} {
		var got []string
		for _, f := range parse(t, strings.Replace(c.text, c.old, c.spoiled, 1)).Lint() {
			got = append(got, fmt.Sprint(f.Line, " ", f.Rule))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q: got %v, want %s", c.spoiled, got, c.want)
		}
	}
}

func TestDefaults(t *testing.T) {
	for text, want := range map[string]string{
		"listListInt [[1,2], []]": "[[1, 2], []]", "listInt (1, -2)": "[1, -2]", "listInt []": "[]", "listStr a,b": `["a", "b"]`,
		"float 1": "1.0", "float 1e-5": "1e-05", "bool False": "false", "int 1.5": "", "listListInt [1]": "", "bool 1": "",
	} {
		kind, value, _ := strings.Cut(text, " ")
		if got, err := (&Attr{Type: kind, Default: &value}).DefaultValue(); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func TestFunction(t *testing.T) {
	for name, want := range map[string]string{"Conv2DBackpropInput": "conv2d_backprop_input", "BNInfer": "b_n_infer", "ApplyAdagradDAD": "apply_adagrad_da_d"} {
		equal(t, (&Entry{Name: name}).Function(), want)
	}
}

func TestKeys(t *testing.T) {
	entry := func(rest string) string {
		return `{"op_name": "A", "inputs": [], "outputs": [], "attr": [], ` + rest + "}\n"
	}
	r := parse(t, entry(`"imply_type": "TBE"`)+entry(`"imply_type": "TBE", "dynamic_shape": true`)+entry(`"imply_type": "TBE"`)+
		entry(`"imply_type": "AKG", "processor": "CUDA"`)+entry(`"imply_type": "AKG", "processor": "AiCore"`)+entry(`"target": "GPU"`))
	index := NewIndex(r, parse(t, "[A]\ndynamicShapeSupport.flag=true\n[B]\n[B]\n[C]\nopFile.value=Null"))
	equal(t, []int{
		index.Find("A", TBE, "", false).Line, index.Find("A", TBE, "", true).Line, index.Find("A", AKG, "GPU", false).Line,
		index.Find("A", AKG, "Ascend", true).Line, index.Find("A", Undecided, "", false).Line, index.Find("B", TBE, "", false).Line,
	}, []int{1, 2, 4, 5, 6, 4})
	if index.Find("C", TBE, "", false) != nil || CustomImply("aot", "Ascend") != BiSheng || CustomImply("aot", r.Entries[5].Target) != GPU {
		t.Error("a Null or custom entry is wrong")
	}
}

func TestRegisterRefuses(t *testing.T) {
	var r Registry
	update := func() *Builder { return New("Update", TBE).Input("x", Required).Output("x", Required) }
	if err := r.Register(update().Row(Cell{"fp16", "ND"})); err != nil {
		t.Fatal(err)
	}
	equal(t, r.Entries[0].InPlace(), map[int]int{0: 0})
	if err := r.Register(update().Row(Cell{"int8", "ND"})); !errors.Is(err, ErrRegistered) {
		t.Errorf("got %v", err)
	}
	for _, b := range []*Builder{update().Row(Cell{"fp17", "ND"}), update().Row(Cell{}, Cell{}, Cell{}), update().Row(Cell{"int8", "ND"}).OptionalAttr("n", "int", "x")} {
		if e, err := b.Entry(); err == nil {
			t.Errorf("built %+v", e)
		}
	}
}

func TestBuiltEntriesSurviveEveryDialect(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, n := New(rapid.StringMatching(`[A-Z][a-z0-9é"]{0,5}`).Draw(t, "name"), TBE), rapid.IntRange(1, 12).Draw(t, "inputs")
		for i := range n {
			b.Input(fmt.Sprint("x", i), rapid.SampledFrom([]ParamType{Required, Optional, Dynamic}).Draw(t, "type"))
		}
		b.Output("y", Required).OptionalAttr("k", "listFloat", "0.5, 2").Attr("mode", "str")
		for _, dtype := range rapid.SliceOfNDistinct(rapid.SampledFrom(allTypes), 1, 5, rapid.ID).Draw(t, "dtypes") {
			b.Row(Cell{dtype, rapid.SampledFrom(append([]string{"ND", "NCHW"}, specialFormats...)).Draw(t, "format")})
		}
		first := new(Registry)
		if err := first.Register(b); err != nil {
			t.Fatal(err)
		}
		r := first
		for _, d := range rapid.Permutation(Dialects).Draw(t, "dialects") {
			data, losses, err := r.Encode(d)
			if err == nil {
				r, err = Parse("file", data)
			}
			if err != nil || losses != nil || r.Lint() != nil || Diff(first, r) != nil {
				t.Fatalf("%v, lost %v in\n%s", err, losses, data)
			}
		}
	})
}

func ExampleBuilder() {
	var r Registry
	err := r.Register(New("Scale", TBE).Input("x", Required).Output("y", Required).
		Row(Cell{"float16", "NC1HWC0"}).Row(Cell{"float32", "ND"}))
	data, losses, _ := r.Encode(CANNINI)
	fmt.Print(err, " ", losses, "\n", string(data))
	// Output:
	// <nil> []
	// [Scale]
	// input0.name=x
	// input0.dtype=float16,float
	// input0.format=NC1HWC0,ND
	// input0.paramType=required
	// output0.name=y
	// output0.dtype=float16,float
	// output0.format=NC1HWC0,ND
	// output0.paramType=required
}

func TestDiffPairsEntriesByKind(t *testing.T) {
	aicpu, dynamic := strings.Replace(scaleOld, "TBE", "AiCPU", 1), strings.Replace(scaleOld, "need_check_supported", "dynamic_shape", 1)
	var got []string
	for _, d := range Diff(parse(t, scaleOld+dynamic+aicpu), parse(t, strings.ReplaceAll(aicpu, "float32", "int8")+dynamic)) {
		got = append(got, fmt.Sprint(d.Entry().Kind(), " ", d.Entry().Line, " ", d.New != nil, d.RowsGained, len(d.RowsLost)))
	}
	equal(t, got, []string{"TBE 1 false [] 0", "AiCPU 1 true [int8 DefaultFormat -> int8 DefaultFormat] 1"})
}
