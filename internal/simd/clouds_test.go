package simd

import (
	"math"
	"slices"
	"testing"
)

func TestCuboids(t *testing.T) {
	eachTable(t, testCuboids[float32])
	eachTable(t, testCuboids[float64])
}

// Whole coordinates and right angles put many points on a face.
func testCuboids[T Float](tr trial) {
	k, plain := kernelsOf[T](tr.table), kernelsOf[T](tr.plain)
	for round := range 60 {
		count, boxes := round%6, 1+round%7
		blocks, cuboids, tags := wholes[T](tr, count*3*BlockLen), wholes[T](tr, boxes*CuboidFields), normals[T](tr, boxes)
		for box := range slices.Chunk(cuboids, CuboidFields) {
			sin, cos := math.Sincos(float64(tr.IntN(2)) * tr.NormFloat64())
			box[3], box[4], box[5], box[6], box[7] = box[3]+7, box[4]+7, box[5]+7, T(cos), T(sin)
		}
		if count > 0 {
			blocks[tr.IntN(len(blocks))], blocks[tr.IntN(len(blocks))] = T(math.NaN()), T(math.Inf(1))
		}
		masks, wantMasks := draw(tr, count, func() uint16 { return 0xAAAA }), make([]uint16, count)
		k.InCuboid(masks, blocks, cuboids[len(cuboids)-CuboidFields:])
		if plain.InCuboid(wantMasks, blocks, cuboids[len(cuboids)-CuboidFields:]); !slices.Equal(masks, wantMasks) {
			tr.Fatalf("InCuboid: got %x, want %x", masks, wantMasks)
		}
		labels := normals[T](tr, count*BlockLen)
		want := slices.Clone(labels)
		k.FirstCuboid(labels, blocks, cuboids, tags)
		plain.FirstCuboid(want, blocks, cuboids, tags)
		expectClose(tr, labels, want, 0, "FirstCuboid")
	}
}

func TestDetectorOutputs(t *testing.T) {
	eachTable(t, func(tr trial) {
		k, plain := &tr.table.F32, &tr.plain.F32
		axis := GridAxis[float32]{Reach: 1.2, Back: 0.1, Pitch: 0.5, Half: 0.01, Least: -1, Most: 3}.Array()
		for n := range longest {
			a, b, cells, confidences := normals[float32](tr, n), normals[float32](tr, n), wholes[float32](tr, n), normals[float32](tr, n)
			for _, special := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 200, -200}[:min(n, 5)] {
				a[tr.IntN(n)], b[tr.IntN(n)] = float32(special), float32(special)
			}
			for name, run := range map[string]func(k *Kernels[float32], first, second []float32){
				"BlendSigmoids": func(k *Kernels[float32], dst, _ []float32) { k.BlendSigmoids(dst, a, b, 0.3) },
				"ClassScores":   func(k *Kernels[float32], dst, _ []float32) { k.ClassScores(dst, a, confidences, -1) },
				"GridSides":     func(k *Kernels[float32], lo, hi []float32) { k.GridSides(lo, hi, a, b, cells, confidences, &axis, -1) },
			} {
				first, second := normals[float32](tr, n), normals[float32](tr, n)
				wantFirst, wantSecond := slices.Clone(first), slices.Clone(second)
				run(k, first, second)
				run(plain, wantFirst, wantSecond)
				expectClose(tr, first, wantFirst, 1e-6, name)
				expectClose(tr, second, wantSecond, 1e-6, name)
			}
		}
	})
}
