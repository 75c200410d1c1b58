package plain

import (
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/ascend/api"
)

func TestDecodingCutsToTheFieldsWidth(t *testing.T) {
	got := DecodeMmadParams([]uint64{1<<16 + 3, 4, 5, 258, 0, 2, 0, math.MaxUint64, 0, 0, 0, 1})
	want := MmadParams{M: 3, N: 4, K: 5, UnitFlag: 2, CmatrixInitVal: true, FmOffset: -1, KDirectionAlign: true}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// Words are in the order of Values, through nested structs, enums and arrays.
func TestDecodingFollowsValues(t *testing.T) {
	wordAt := func(p api.Params, word uint64) []uint64 {
		values := p.Values()
		words := make([]uint64, len(values))
		words[slices.IndexFunc(values, func(v api.Value) bool { return v != nil })] = word
		return words
	}
	fixpipe := DecodeFixpipeParams(wordAt(api.FixpipeParams{QuantParams: api.QuantParams{QuantPre: api.QuantREQ8}}, 9))
	if fixpipe != (FixpipeParams{QuantParams: QuantParams{QuantPre: api.QuantREQ8}}) {
		t.Errorf("got %+v", fixpipe)
	}
	vdeq := DecodeVdeqInfo(wordAt(api.VdeqInfo{VdeqScale: [16]api.Value{7: 0.5}}, uint64(math.Float32bits(0.5))))
	if vdeq != (VdeqInfo{VdeqScale: [16]float32{7: 0.5}}) {
		t.Errorf("got %+v", vdeq)
	}
}
