package opinfo

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

const (
	scaleINI = `[Scale]
input0.name=x
input0.dtype=float16, float
input0.format=NC1HWC0,ND
input0.paramType=required
input0.reshapeType=NC
input0.novel=1
output0.name=y
output0.dtype=float16,float
output0.format=NC1HWC0,ND
output0.paramType=dynamic
attr.list=sizes
attr_sizes.type=listInt
attr_sizes.value=all
attr_sizes.paramType=optional
attr_sizes.defaultValue=[1, 2]
coreType.value=Vector
needCheckSupport.flag=true
`
	scaleOld = `{"op_name": "Scale", "inputs": [{"index": 0, "name": "x", "param_type": "required", "reshape_type": "NC", "novel": "1"}], ` +
		`"outputs": [{"index": 0, "name": "y", "param_type": "dynamic"}], ` +
		`"attr": [{"name": "sizes", "param_type": "optional", "type": "listInt", "value": "all", "default_value": "1,2"}], ` +
		`"dtype_format": [[["float16", "NC1HWC0"], ["float16", "NC1HWC0"]], [["float32", "DefaultFormat"], ["float32", "DefaultFormat"]]], ` +
		`"imply_type": "TBE", "need_check_supported": true, "coreType.value": "Vector"}` + "\n"
	scaleGen = `{"op": "Scale",
 "input_desc": [{"name": "x", "type": ["F16_5HD", "F32_Default"]}],
 "output_desc": [{"name": "y", "format": "ND", "type": ["fp16", "fp32"]}],
 "attr": [{"name": "sizes", "param_type": "optional", "type": "list_int", "default_value": [1, 2]}]}`
	aicpuINI = "[Join]\nopInfo.engine = DNN_VM_AICPU\ndynamic_input0.name=x\ndynamic_input0.type=DT_FLOAT,DT_BF16\n" +
		"input1.name=axis\ninput1.type=DT_INT32,DT_INT64\noutput0.name=y\noutput0.type=DT_BF16,DT_FLOAT\n"
	patchJSON = `{"SkipNodes": ["Gone"], "NodeAttrMap": {"Scale": {"sizes": "ksize"}}, "AttrDefaultValue": {"Scale": {"sizes": "3,3"}},
"InputOrders": {"Scale": [0]}, "SkipDynamicCompileStatic": ["Scale"], "FallbackOps": {"Join": [1]}}`
)

func parse(t testing.TB, text string) *Registry {
	t.Helper()
	r, err := Parse("file", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func encode(t testing.TB, r *Registry, d Dialect) (string, []Loss) {
	t.Helper()
	data, losses, err := r.Encode(d)
	if err != nil {
		t.Fatal(err)
	}
	return string(data), losses
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func rowTexts(e *Entry) (texts []string) {
	for _, row := range e.Rows() {
		texts = append(texts, row.Text(len(e.Inputs)))
	}
	return texts
}

func TestDialectsReadAlike(t *testing.T) {
	ini := parse(t, scaleINI)
	e := ini.Entries[0]
	equal(t, rowTexts(e), []string{"float16 NC1HWC0 -> float16 NC1HWC0", "float32 DefaultFormat -> float32 DefaultFormat"})
	if !e.NeedCheckSupport || e.Imply != TBE || e.Outputs[0].Type != Dynamic || e.Inputs[0].ReshapeType != "NC" || e.Extra[0].Key != "coreType.value" {
		t.Errorf("got %+v", e)
	}
	spelling := strings.NewReplacer("param_type", "paramType", "default_value", "defaultValue", "need_check_supported", "needCheckSupport")
	for _, text := range []string{scaleOld, spelling.Replace(scaleOld), "[" + scaleOld + "]"} {
		if r := parse(t, text); r.Dialect != MindSpore || Diff(ini, r) != nil {
			t.Errorf("%s differs: %+v", text, Diff(ini, r))
		}
	}
	for _, d := range []Dialect{MindSpore, CANNJSON, CANNINI} {
		text, losses := encode(t, ini, d)
		if back := parse(t, text); losses != nil || back.Dialect != d || Diff(ini, back) != nil || back.Lint() != nil {
			t.Errorf("%s loses %v in\n%s", d, losses, text)
		}
	}
}

func TestMSOpGen(t *testing.T) {
	e := parse(t, scaleGen).Entries[0]
	equal(t, rowTexts(e), []string{"float16 NC1HWC0 -> float16 DefaultFormat", "float32 DefaultFormat -> float32 DefaultFormat"})
	equal(t, []string{e.Attrs[0].Type, *e.Attrs[0].Default}, []string{"listInt", "[1, 2]"})

	text, losses := encode(t, parse(t, scaleINI), MSOpGen)
	equal(t, losses, []Loss{{"Scale", 1, "needCheckSupport.flag", "needCheckSupport.flag = true"}, {"Scale", 1, "reshapeType", "input0.reshapeType = NC"}})
	if packed := strings.Join(strings.Fields(text), ""); !strings.Contains(packed, `"type":"list_int","default_value":[1,2]`) {
		t.Error(text)
	}
}

func TestTypeSets(t *testing.T) {
	r := parse(t, aicpuINI)
	if e := r.Entries[0]; e.Imply != AiCPU || e.Inputs[0].Type != Dynamic || len(e.Rows()) != 4 || e.Rows()[3][2].DType != "bfloat16" {
		t.Errorf("got %v", e.Rows())
	}
	if _, losses := encode(t, r, MindSpore); len(losses) != 1 || !strings.HasPrefix(losses[0].What, "type sets") {
		t.Errorf("got %v", losses)
	}
}

func TestInputsGoByNumber(t *testing.T) {
	text := "[Many]\n"
	for i := 11; i >= 0; i-- {
		text += fmt.Sprintf("input%d.name=x%d\n", i, i)
	}
	twin, _ := encode(t, parse(t, text), CANNJSON)
	if inputs := parse(t, twin).Entries[0].Inputs; len(inputs) != 12 || inputs[2].Name != "x2" || inputs[10].Name != "x10" {
		t.Errorf("got %v", inputs)
	}
}

func TestAChangedEntryKeepsUnknownKeys(t *testing.T) {
	for _, text := range []string{scaleINI, scaleOld} {
		r := parse(t, text)
		r.Entries[0].Inputs[0].DTypes[0] = "int8"
		written, losses := encode(t, r, r.Dialect)
		if losses != nil || !strings.Contains(written, "int8") || !strings.Contains(written, "novel") || !strings.Contains(written, "Vector") {
			t.Errorf("lost %v in\n%s", losses, written)
		}
	}
}

func resavings(text string) []string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return []string{
		"\ufeff" + text, wide, strings.TrimSpace(text), "\n" + strings.ReplaceAll(text, "\n", " \t\n\n  "),
		strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), strings.ReplaceAll(text, "=", " = "),
		strings.NewReplacer("float16", "FLOAT16", "NC1HWC0", "nc1hwc0", "required", "Required", "input0.", "INPUT0.", ".paramType", ".paramtype").Replace(text),
	}
}

func TestResavingsReadTheSame(t *testing.T) {
	for _, text := range []string{scaleINI, scaleOld, scaleGen, aicpuINI} {
		for _, resaved := range resavings(text) {
			if d := Diff(parse(t, text), parse(t, resaved)); d != nil {
				t.Errorf("%q: %+v", resaved, d)
			}
		}
	}
}

func TestMalformedFilesHaveALine(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "file:1: the file is empty",
		"[A]\n\ninput0.name\n": "file:3: got",
		"[A]\n[B\n":            "file:2: ",
		"\nx.y=1\n":            "file:2: \"x.y\" comes before",
		"[A]\nx.y=1\nx.y =2\n": "file:3: the key \"y\" is repeated from line 2",
		"[A]\nx.y=\xff\n":      "file:2: this is not UTF-8",
		scaleOld + scaleOld[:20] + "\n" + scaleOld:          "file:2: the line ends",
		scaleOld + scaleOld[:32] + "\n" + scaleOld:          "file:2: the line ends",
		scaleOld + "\n" + scaleOld[:90]:                     "file:3: the text ends",
		scaleOld + "7\n":                                    "file:2: an entry is 7",
		scaleOld + `{"op_name": "A"}`:                       `file:2: the entry has no "inputs"`,
		strings.Replace(scaleOld, "TBE", "TPU", 1):          "file:1: imply_type",
		"{\n\"A\": {\n\"x\": {\"y\": 1,}\n}}":               "file:3: invalid character '}'",
		"{\n\"A\": {\n\"x\": 1\n}}":                         "file:3: A.x is 1, expected an object",
		"[{\"op\": \"A\",\n\"attr\": {}}]":                  "file:2: attr is {}",
		"{\"InputOrders\": {\n\"A\": [0, 0]}}":              "file:2: InputOrders",
		"{\"FallbackOps\": {\n\"A\": \"x\"}}":               "file:2: FallbackOps",
		strings.Repeat("[\n", 99) + strings.Repeat("]", 99): "file:65: values nest",
		strings.Repeat(" ", tree.MaxBytes+1):                "file:1: the file is larger",
	} {
		_, err := Parse("file", []byte(text))
		if _, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestINIRefusesTextThatWouldBecomeKeys(t *testing.T) {
	for _, spoiled := range []string{strings.Replace(scaleOld, `"Scale"`, `"A]\n[B"`, 1), strings.Replace(scaleOld, "Vector", `a\nopFile.value=Null`, 1)} {
		if data, _, err := parse(t, spoiled).Encode(CANNINI); err == nil {
			t.Errorf("wrote %s", data)
		}
	}
}

func TestPatch(t *testing.T) {
	r := parse(t, scaleINI+"dynamicCompileStatic.flag=true\n[Gone]\n"+aicpuINI)
	patched := parse(t, patchJSON).Patch.Apply(r).Entries
	if scale := patched[0]; len(patched) != 2 || scale.Attrs[0].Name != "ksize" || *scale.Attrs[0].Default != "3,3" || scale.DynamicCompileStatic ||
		scale.InputOrder == nil || !slices.Equal(patched[1].DroppedInputs, []int{1}) || r.Entries[0].Attrs[0].Name != "sizes" {
		t.Errorf("got %+v", patched)
	}
}

func FuzzParse(f *testing.F) {
	twin, _ := encode(f, parse(f, scaleINI), CANNJSON)
	for _, text := range []string{scaleINI, twin, scaleOld, scaleGen, aicpuINI, patchJSON} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := Parse("file", data)
		if fault, ok := errors.AsType[*Error](err); err != nil {
			if !ok || fault.Line < 1 {
				t.Fatalf("no line in %v", err)
			}
			return
		}
		r.Lint()
		for _, d := range Dialects {
			written, _, err := r.Encode(d)
			if err != nil || len(r.Entries) == 0 || d != r.Dialect {
				continue
			}
			if back, err := Parse("file", written); err != nil || Diff(r, back) != nil {
				t.Fatalf("%s reads back differently: %v", written, err)
			}
		}
	})
}

// manyEntries renames copies of one entry.
func manyEntries(text string, n int) []byte {
	var all []byte
	for i := range n {
		all = append(all, strings.Replace(text, "Scale", fmt.Sprint("Scale", i), 1)...)
	}
	return all
}

func BenchmarkRegistry(b *testing.B) {
	for _, text := range []string{scaleINI, scaleOld} {
		for _, n := range []int{5000, 50000} {
			data := manyEntries(text, n)
			r, twin := parse(b, string(data)), parse(b, string(data))
			for _, job := range []struct {
				name string
				run  func()
			}{{"read", func() { parse(b, string(data)) }}, {"lint", func() { r.Lint() }}, {"diff", func() { Diff(r, twin) }}} {
				b.Run(fmt.Sprintf("%s/%s/%d", r.Dialect, job.name, n), func(b *testing.B) {
					b.SetBytes(int64(len(data)))
					for b.Loop() {
						job.run()
					}
				})
			}
		}
	}
}

// upstream returns the content of a real file, if those are beside the checkout.
func upstream(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../shared/upstream/op-info/" + name)
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("the registries of MindSpore and CANN are not beside the checkout")
	} else if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
