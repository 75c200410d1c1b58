package ascend_test

import (
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/autosync"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func TestBilinearInterpolation(t *testing.T) {
	type half = numfmt.Float16
	const blocks, lanes, pitch = 32, 100, 144
	kernel := simtest.Trace(t, ascend.Vector, "k(x, z, eachBlock, room)", func(k *ascend.Builder, x, z ascend.GlobalTensor[half], eachBlock, room ascend.Int) {
		src, dst := ascend.NewLocalTensor[half](k, ascend.VecIn, 0, 16*blocks), ascend.NewLocalTensor[half](k, ascend.VecOut, 1024, 2*pitch)
		offsets, tmp := ascend.NewLocalTensor[uint32](k, ascend.VecCalc, 2048, blocks), ascend.NewLocalTensor[uint8](k, ascend.VecCalc, 4096, room)
		ascend.DataCopy[half, half](src, x, 16*blocks)
		for i := range blocks {
			offsets.SetValue(i, 32*(blocks-1-i))
		}
		weights := src.From(0)
		weights.SetBufferLen(2 * blocks)
		ascend.Duplicate(dst, 0, 2*pitch)
		ascend.BilinearInterpolation(dst, src, offsets, weights, lanes, 2, eachBlock.Ne(0), 1, pitch, 2, tmp)
		ascend.DataCopy[half, half](z, dst, 2*pitch)
	})
	if err := autosync.Insert(kernel, ir.A2); err != nil {
		t.Fatal(err)
	}
	x, z := make([]half, 16*blocks), make([]half, 2*pitch)
	at := func(i int) float64 { return float64(i%13 + 1) }
	for i := range x {
		x[i] = numfmt.ToFloat16(at(i))
	}
	for eachBlock, blocksPerWeight := range []int{8, 1} {
		simtest.Run(t, kernel, sim.Config{}, sim.Input(x), sim.Output(z), eachBlock, 2048)
		for i, got := range z {
			want, lane := 0.0, i%pitch
			for term := 0; term < 2 && lane < lanes; term++ {
				block := (i/pitch*2+term)*8 + lane/16
				want += at(block/blocksPerWeight) * at((blocks-1-block)*16+lane%16)
			}
			if got != numfmt.ToFloat16(want) {
				t.Fatalf("with a weight for %d blocks, element %d is %v, expected %v", blocksPerWeight, i, got, want)
			}
		}
	}
	if _, err := sim.Run(nil, kernel, sim.Config{}, sim.Input(x), sim.Output(z), 0, 2016); err == nil || !strings.Contains(err.Error(), "needs 2048 bytes") {
		t.Errorf("too little scratch memory gives %v", err)
	}
}
