package layout

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/strided"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestGoldenVectors(t *testing.T) {
	var vectors struct {
		Cases []struct {
			From       string `json:"src_format"`
			To         string `json:"dst_format"`
			Width      int    `json:"elem_bytes"`
			Shape      []int  `json:"src_shape"`
			Result     []int  `json:"dst_shape"`
			C0, Groups int
			SHA256     string
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("../../testdata/formats/layouts.json")), &vectors); err != nil || len(vectors.Cases) == 0 {
		t.Fatal("no vectors:", err)
	}
	for _, v := range vectors.Cases {
		c := Conversion{From: must(Parse(v.From)), To: must(Parse(v.To)), C0: v.C0, Groups: v.Groups}
		if c.From.IsBlocked() && c.From != NC1HWC0 || !c.To.IsBlocked() {
			c.Shape, c.C0 = v.Result, 0
		}
		plan, err := NewPlan(c, 8*v.Width, v.Shape)
		if err != nil || !slices.Equal(plan.Shape(), v.Result) {
			t.Fatalf("%+v: plan %v, error %v", v, plan, err)
		}
		period := map[int]int{1: 251, 2: 65521, 4: 4294967291}[v.Width]
		src := make([]byte, strided.Count(v.Shape)*v.Width)
		for i := range src {
			src[i] = byte((1 + i/v.Width%period) >> (i % v.Width * 8))
		}
		dst := slices.Repeat([]byte{0xa5}, strided.Count(v.Result)*v.Width)
		err = plan.Run(nil, dst, src)
		if sum := sha256.Sum256(dst); err != nil || hex.EncodeToString(sum[:]) != v.SHA256 {
			t.Errorf("%+v: wrong result, error %v", v, err)
		}
	}
}
