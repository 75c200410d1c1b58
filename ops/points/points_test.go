package points_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
)

// lidar draws a point of a scan: dense near the sensor, and mostly on the ground.
func lidar(r tensortest.Rand) []float64 {
	distance, angle, z := 2+66*math.Pow(r.Float64(), 2), 2.4*r.Float64()-1.2, -1.7+0.03*r.NormFloat64()
	if r.Float64() < 0.3 {
		z = -1.7 + 2.5*r.Float64()
	}
	return []float64{distance * math.Cos(angle), distance * math.Sin(angle), z}
}

func cube(r tensortest.Rand) []float64 {
	return []float64{4 * r.Float64(), 4 * r.Float64(), 4 * r.Float64()}
}

func coincident(tensortest.Rand) []float64 { return []float64{1, 0, 2} }

// kinds draw points that trouble an index: with ties, repeats, no extent, or no finite place.
var kinds = []func(r tensortest.Rand) []float64{
	lidar, cube, coincident,
	func(r tensortest.Rand) []float64 {
		return []float64{float64(r.IntN(5)), float64(r.IntN(5)), float64(r.IntN(3))}
	},
	func(r tensortest.Rand) []float64 { return []float64{1, float64(r.IntN(2000)) / 8, 2} },
	func(r tensortest.Rand) []float64 { return []float64{1 + 1e-9*r.Float64(), 1e-30 * r.Float64(), 2} },
	func(r tensortest.Rand) []float64 {
		p := cube(r)
		p[r.IntN(3)] = tensortest.Pick(r, math.NaN(), math.Inf(1), math.Inf(-1), 1e30, -3e38, 1e9, math.Copysign(0, -1))
		return p
	},
}

// clouds mixes two kinds of point, throughout or one after the other.
func clouds(r tensortest.Rand, dtype tensor.DType, batch, n int) *tensor.Tensor {
	var values []float64
	for range batch {
		usual, other, share, inOrder := tensortest.Pick(r, kinds...), tensortest.Pick(r, kinds...), tensortest.Pick(r, 0.02, 0.5), r.Coin()
		for i := range n {
			if inOrder && float64(i) < share*float64(n) || !inOrder && r.Float64() < share {
				values = append(values, other(r)...)
			} else {
				values = append(values, usual(r)...)
			}
		}
	}
	return r.Holding(dtype, values, batch, n, 3)
}

// eachQuery visits the squared distances from each query to its cloud, straight from the definition.
func eachQuery(queries, cloud *tensor.Tensor, visit func(squared []float64)) {
	round := func(v float64) float64 { return float64(float32(v)) }
	if queries.DType() == tensor.Float64 {
		round = func(v float64) float64 { return v }
	}
	from, to, squared := tensortest.Values(queries), tensortest.Values(cloud), make([]float64, cloud.Shape()[1])
	for i := range len(from) / 3 {
		for j := range squared {
			squared[j] = 0
			for axis := range 3 {
				delta := round(from[3*i+axis] - to[3*(i/queries.Shape()[1]*len(squared)+j)+axis])
				squared[j] = round(squared[j] + round(float64(delta*delta)))
			}
		}
		visit(squared)
	}
}

func drawSearch(r tensortest.Rand) (queries, cloud *tensor.Tensor) {
	dtype, batch := tensortest.Pick(r, append(tensortest.Floats[:4:4], tensor.Float32)...), tensortest.Pick(r, 0, 1, 1, 1, 1, 2)
	return clouds(r, dtype, batch, tensortest.Pick(r, 0, 1, 17, 130, 200, 333)), clouds(r, dtype, batch, tensortest.Pick(r, 0, 2, 17, 300, 1300, 1500, 2500))
}

func TestThreeNNFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 150, func(t *testing.T, r tensortest.Rand) {
		queries, known := drawSearch(r)
		var distances, indices []float64
		eachQuery(queries, known, func(squared []float64) {
			for range 3 {
				least, at := math.Inf(1), 0
				for j, d := range squared {
					if d < least {
						least, at = d, j
					}
				}
				if distances, indices = append(distances, least), append(indices, float64(at)); least < math.Inf(1) {
					squared[at] = math.NaN()
				}
			}
		})
		want := tensortest.Values(r.Holding(queries.DType(), distances, queries.Shape()...))
		for _, cx := range []*compute.Context{nil, {Reference: true}} {
			dst := points.Neighbours{SquaredDistances: r.Blank(queries.DType(), queries.Shape()...), Indices: r.Uniform(tensor.Int32, 5, 9, queries.Shape()...)}
			if _, err := points.ThreeNN(cx, dst, queries, known); err != nil {
				t.Fatal(err)
			}
			if tensortest.Close(t, dst.Indices, indices, 0); !slices.Equal(tensortest.Values(dst.SquaredDistances), want) {
				t.Errorf("the distances differ under %+v", cx)
			}
		}
	})
}

func TestBallQueryFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 200, func(t *testing.T, r tensortest.Rand) {
		centres, cloud := drawSearch(r)
		p := points.BallQueryParams{
			MinRadius: tensortest.Pick(r, 0, 0, 0.5, 1), MaxRadius: tensortest.Pick(r, 0, 0.25, 0.5, 1, 2, math.Inf(1)), Samples: tensortest.Pick(r, 0, 1, 5, 32, 100),
		}
		var want []float64
		eachQuery(centres, cloud, func(squared []float64) {
			var row []float64
			for j, d := range squared {
				if d == 0 || d >= p.MinRadius*p.MinRadius && d < p.MaxRadius*p.MaxRadius {
					row = append(row, float64(j))
				}
			}
			first := append(row, 0)[:1]
			want = append(want, slices.Concat(row, slices.Repeat(first, p.Samples))[:p.Samples]...)
		})
		for _, cx := range []*compute.Context{nil, {Reference: true}} {
			dst := r.Uniform(tensor.Int32, 5, 9, centres.Shape()[0], centres.Shape()[1], p.Samples)
			tensortest.Close(t, tensor.Must(points.BallQuery(cx, dst, centres, cloud, p)), want, 0)
		}
	})
}

func scan(n int, draw func(tensortest.Rand) []float64) *tensor.Tensor {
	r, values := tensortest.NewRand(n), []float32{}
	for range n {
		for _, v := range draw(r) {
			values = append(values, float32(v))
		}
	}
	return tensor.Must(tensor.Of(values, 1, n, 3))
}

func TestLargeCloudsOnAnyThreads(t *testing.T) {
	queries, cloud := scan(2500, lidar), scan(9000, lidar)
	for _, run := range []func(*compute.Context) (*tensor.Tensor, error){
		func(cx *compute.Context) (*tensor.Tensor, error) {
			found, err := points.ThreeNN(cx, points.Neighbours{}, queries, cloud)
			return found.Indices, err
		},
		func(cx *compute.Context) (*tensor.Tensor, error) {
			return points.BallQuery(cx, nil, queries, cloud, points.BallQueryParams{MaxRadius: 0.8, Samples: 8})
		},
	} {
		tensortest.SameOnAnyThreads(t, run)
		tensortest.Close(t, tensor.Must(run(nil)), tensortest.Values(tensor.Must(run(&compute.Context{Reference: true}))), 0)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := run(&compute.Context{Cancel: cancelled}); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call returned %v", err)
		}
	}
}

func TestBadArguments(t *testing.T) {
	cloud := tensor.Must(tensor.New(tensor.Float32, 2, 4, 3))
	for word, p := range map[string]points.BallQueryParams{"MinRadius": {MinRadius: -1}, "MaxRadius": {MaxRadius: math.NaN()}, "Samples": {Samples: -1}} {
		_, err := points.BallQuery(nil, nil, cloud, cloud, p)
		tensortest.Refused(t, err, "points.BallQuery", word)
	}
	for word, known := range map[string]*tensor.Tensor{
		"nil": nil, "float32": tensor.Must(tensor.New(tensor.Float16, 2, 4, 3)), "[2 * 3]": tensor.Must(tensor.New(tensor.Float32, 1, 4, 3)),
	} {
		_, err := points.ThreeNN(nil, points.Neighbours{}, cloud, known)
		tensortest.Refused(t, err, "points.ThreeNN: known", word)
	}
	_, err := points.ThreeNN(nil, points.Neighbours{Indices: cloud}, cloud, cloud)
	tensortest.Refused(t, err, "dst.Indices", "int32")
}

// benchmarkSearch has the sizes of a layer of PointNet++.
func benchmarkSearch(b *testing.B, search func(many, few *tensor.Tensor) error) {
	for name, draw := range map[string]func(tensortest.Rand) []float64{"lidar": lidar, "cube": cube, "coincident": coincident} {
		b.Run(name, func(b *testing.B) {
			many, few := scan(16384, draw), scan(4096, draw)
			for b.Loop() {
				if err := search(many, few); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkThreeNN(b *testing.B) {
	var dst points.Neighbours
	benchmarkSearch(b, func(many, few *tensor.Tensor) (err error) {
		dst, err = points.ThreeNN(nil, dst, many, few)
		return err
	})
}

func BenchmarkBallQuery(b *testing.B) {
	var dst *tensor.Tensor
	benchmarkSearch(b, func(many, few *tensor.Tensor) (err error) {
		dst, err = points.BallQuery(nil, dst, few, many, points.BallQueryParams{MaxRadius: 0.8, Samples: 32})
		return err
	})
}
