package opinfo

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestRealFilesRoundTrip(t *testing.T) {
	packed := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for name, entries := range map[string]int{
		"mindspore/op_info-2022-07.config": 742, "mindspore/op_info-r2.2-aicpu.config": 424, "mindspore/op_info-r2.2-other.config": 141,
		"mindspore/super_bar_config-r2.2.json": 0, "cann/cust_aicpu_kernel.ini": 259,
		"cann/aic-ascend910-ops-info.ini": 616, "cann/aic-ascend910-ops-info.json": 616, "cann/aic-ascend310-ops-info.ini": 445, "cann/aic-ascend310-ops-info.json": 445,
		"msopgen/add_custom.json": 1, "msopgen/IR_json.json": 1, "msopgen/MS_json.json": 1, "msopgen/MatmulLeakyReluCustom.json": 1,
		"msopgen/IR_json-st.json": 1, "msopgen/conv2_d.ini": 1,
	} {
		t.Run(name, func(t *testing.T) {
			text := upstream(t, name)
			r := parse(t, text)
			written, losses := encode(t, r, r.Dialect)
			if len(r.Entries) != entries || losses != nil || packed(written) != packed(text) {
				t.Errorf("%d entries; lost %v, or the text differs", len(r.Entries), losses)
			}
			// The model holds it all too, without the text that it was read from.
			for _, e := range r.Entries {
				e.source, e.flaws = nil, nil
			}
			written, losses = encode(t, r, r.Dialect)
			if d := Diff(parse(t, text), parse(t, written)); losses != nil || d != nil {
				t.Errorf("lost %v, changed %v", losses, d)
			}
		})
	}
}

func TestRealINIsEqualTheirTwins(t *testing.T) {
	for chip, strays := range map[string]int{"910": 0, "310": 4} {
		ini, twin := parse(t, upstream(t, "cann/aic-ascend"+chip+"-ops-info.ini")), upstream(t, "cann/aic-ascend"+chip+"-ops-info.json")
		if got, _ := encode(t, ini, CANNJSON); got != strings.ReplaceAll(twin, ` ":" `, `":"`) || !json.Valid([]byte(got)) {
			t.Errorf("%s differs from its twin", chip)
		}
		equal(t, len(slices.DeleteFunc(ini.Lint(), func(f Finding) bool { return f.Rule != StraySpace })), strays)
	}
}

func TestRealPatchList(t *testing.T) {
	p := parse(t, upstream(t, "mindspore/super_bar_config-r2.2.json")).Patch
	equal(t, []int{len(p.NodeAttrMap), len(p.InputOrders), len(p.SkipNodes)}, []int{64, 20, 42})
	index := NewIndex(p.Apply(parse(t, upstream(t, "cann/aic-ascend910-ops-info.ini"))))
	if index["Cast"] != nil || index["ReduceSumD"][0].Attrs[0].Name != "axis" || *index["MaxPool3D"][0].Attrs[3].Default != "0,0,0" {
		t.Error("the patch is not applied")
	}
}
