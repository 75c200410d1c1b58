package numfmt_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

type vectors struct {
	Casts []struct {
		Src, Dst string
		In       []string
		Out      map[string][]string
	}
	DeqS16 []struct {
		Scale, Word string
		Offset      int16
		Signed      bool
		In, Out     []int16
	} `json:"deq_s16"`
	DeqS32 []struct {
		Scale string
		In    []int32
		Out   []string
	} `json:"deq_s32_f16"`
	Quant []struct {
		Scale, Offset string
		In            []string
		Out           []int8
	} `json:"quant_f32_s8"`
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func readVectors() (v vectors) {
	check(json.Unmarshal(must(os.ReadFile("../../testdata/formats/rounding.json")), &v))
	return v
}

func hex(text string) uint64       { return must(strconv.ParseUint(text, 16, 64)) }
func hexFloat(text string) float32 { return math.Float32frombits(uint32(hex(text))) }

func hexBytes(f numfmt.Format, texts []string) []byte {
	data := make([]byte, f.Size(len(texts)))
	for i, text := range texts {
		f.Store(data, i, hex(text))
	}
	return data
}

func castAll(to numfmt.Format, src []byte, from numfmt.Format, r numfmt.Rounding) []byte {
	dst := make([]byte, to.Size(from.Count(len(src))))
	check(numfmt.Cast(dst, to, src, from, r))
	return dst
}

func TestGoldenCasts(t *testing.T) {
	synonyms := map[numfmt.RoundMode][]numfmt.RoundMode{
		numfmt.CastRint: {numfmt.CastNone, numfmt.CastEven}, numfmt.CastTrunc: {numfmt.CastZero},
	}
	groups := readVectors().Casts
	if len(groups) == 0 {
		t.Fatal("no vectors")
	}
	for _, g := range groups {
		to, from := must(tensor.ParseDType(g.Dst)).Format(), must(tensor.ParseDType(g.Src)).Format()
		for column, wants := range g.Out {
			name, overflow, _ := strings.Cut(column, "/")
			named := must(numfmt.ParseRoundMode(name))
			for _, mode := range append(synonyms[named], named) {
				r := numfmt.Rounding{Mode: mode, Overflow: numfmt.NoSaturate, Integral: to == from}
				if overflow == "sat" {
					r.Overflow = numfmt.Saturate
				}
				results := castAll(to, hexBytes(from, g.In), from, r)
				for i, want := range wants {
					for _, got := range []uint64{to.Load(results, i), numfmt.CastOne(hex(g.In[i]), to, from, r)} {
						if want == "nan" && math.IsNaN(to.Value(got)) {
							continue
						}
						if want == "nan" || (got != hex(want) && (to != from || to.Value(got) != to.Value(hex(want)))) {
							t.Errorf("%v %s to %v, %v/%s: got %x, want %s", from, g.In[i], to, mode, overflow, got, want)
						}
					}
				}
			}
		}
	}
}

func TestGoldenCastDequant(t *testing.T) {
	v := readVectors()
	for _, g := range v.DeqS16 {
		word := numfmt.NewScaleWord(hexFloat(g.Scale), g.Offset, g.Signed)
		if uint64(word) != hex(g.Word) || word.Offset() != int(g.Offset) || word.Signed() != g.Signed {
			t.Errorf("word is %x, want %s", word, g.Word)
		}
		got := make([]byte, 64)
		check(numfmt.CastDequant(got, g.In, true, word))
		for i, want := range g.Out {
			if at := i / 16 * 32; got[at+16+i%16] != byte(want) || got[at+i%16] != 0 {
				t.Errorf("word %s turns %d into %d, want %d", g.Word, g.In[i], got[at+16+i%16], want)
			}
		}
	}
	for _, g := range v.DeqS32 {
		q, got := must(numfmt.Deq.Requant(numfmt.F16, numfmt.S32, numfmt.ScaleWord(hex(g.Scale)))), make([]byte, 2*len(g.In))
		check(q.Apply(got, memory.Cast[byte](g.In)))
		if !slices.Equal(got, hexBytes(numfmt.F16, g.Out)) {
			t.Errorf("scale %s: got %x, want %s", g.Scale, memory.Cast[uint16](got), g.Out)
		}
	}
}

func TestGoldenAscendQuant(t *testing.T) {
	for _, g := range readVectors().Quant {
		got := make([]int8, len(g.In))
		check(numfmt.AscendQuant(got, hexBytes(numfmt.F32, g.In), numfmt.F32, []float32{hexFloat(g.Scale)}, []float32{hexFloat(g.Offset)}))
		if !slices.Equal(got, g.Out) {
			t.Errorf("scale %s, offset %s: got %d, want %d", g.Scale, g.Offset, got, g.Out)
		}
	}
}
