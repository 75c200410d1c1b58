package simd

import (
	"math"
	"slices"
	"testing"
)

// extremes is normals with now and then a value that a kernel must treat apart.
func extremes[T Float](tr trial, n int) []T {
	odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Inf(-1), 0, 100, -100}
	values := normals[T](tr, n)
	for i := range values {
		if tr.IntN(6) == 0 {
			values[i] = T(odd[tr.IntN(len(odd))])
		}
	}
	return values
}

// sameAsPlain runs a kernel of both tables on slices of every tail length, and compares all the slices.
func sameAsPlain[T Float](tr trial, name string, tolerance float64, fill func(trial, int) []T, run func(k *TrainKernels[T], s [][]T)) {
	tr.Helper()
	for n := 0; n < longest; n += 1 + n/18*7 {
		got, want := make([][]T, 7), make([][]T, 7)
		for i := range got {
			got[i] = fill(tr, n)
			want[i] = slices.Clone(got[i])
		}
		run(&kernelsOf[T](tr.table).TrainKernels, got)
		run(&kernelsOf[T](tr.plain).TrainKernels, want)
		expectClose(tr, slices.Concat(got...), slices.Concat(want...), tolerance, name, n)
	}
}

func TestTrainKernels(t *testing.T) {
	eachTable(t, testTrainKernels[float32])
	eachTable(t, testTrainKernels[float64])
}

func testTrainKernels[T Float](tr trial) {
	type kernels = TrainKernels[T]
	step := &[AdamFactors]T{0.5, 0.75, 0.25, 0.875, 0.125, 0.9375, 0.0625, 3, 1, math.MaxFloat32}
	sameAsPlain(tr, "AdamW", 1e-5, extremes, func(k *kernels, s [][]T) { k.AdamW(s[0], s[1], s[2], s[3], step) })
	sameAsPlain(tr, "AdamWFinite", 1e-5, extremes, func(k *kernels, s [][]T) { k.AdamWFinite(s[0], s[1], s[2], s[3], step) })
	sameAsPlain(tr, "LogAdd", 3e-7, extremes, func(k *kernels, s [][]T) { k.LogAdd(s[0], s[1], s[2]) })
	sameAsPlain(tr, "Transition", 2e-5, extremes, func(k *kernels, s [][]T) { k.Transition(s[0], s[1], s[2], s[3], 88) })
	sameAsPlain(tr, "Scale", 0, extremes, func(k *kernels, s [][]T) { k.Scale(s[0], s[1], 0.3) })
	sameAsPlain(tr, "Normalize", 0, wholes, func(k *kernels, s [][]T) { k.Normalize(s[0], s[1], s[2], s[3], s[4], 512) })
	sameAsPlain(tr, "NormalizeBack", 0, wholes, func(k *kernels, s [][]T) { k.NormalizeBack(s[0], s[1], s[2], s[3], s[4], s[5], s[6], 512) })
	sameAsPlain(tr, "Moments", 0, wholes, func(k *kernels, s [][]T) {
		wide := func(values []T) []float64 {
			converted := guarded(tr.T, tr.atEnd, make([]float64, len(values)))
			Convert(converted, values)
			return converted
		}
		sums, products, centre := wide(s[0]), wide(s[1]), wide(s[2])
		k.Moments(sums, products, centre, s[3], 512)
		k.CrossMoments(sums, products, centre, s[4], s[5], 512)
		Convert(s[0], sums)
		Convert(s[1], products)
	})
	for _, gamma := range []T{0, 0.5, 2} {
		sameAsPlain(tr, "Focal", 1e-6, extremes, func(k *kernels, s [][]T) {
			k.Focal(s[0], s[1], 0.75, gamma, 87)
			k.FocalSlope(s[2], s[3], -0.25, gamma, 87)
		})
	}
}

// A confident logit's loss is tiny, and must keep its digits all the same.
func TestFocalIsAccurateRelatively(t *testing.T) {
	testFocalAccuracy[float32](t, 5e-6)
	testFocalAccuracy[float64](t, 2e-14)
}

func testFocalAccuracy[T Float](t *testing.T, tolerance float64) {
	x := make([]T, 4000)
	for i := range x {
		x[i] = T(i)/100 - 20
	}
	eachTable(t, func(tr trial) {
		k, plain := kernelsOf[T](tr.table), kernelsOf[T](tr.plain)
		got, want := make([]T, len(x)), make([]T, len(x))
		for _, pair := range [][2]func(dst, x []T, scale, gamma, ceiling T){{k.Focal, plain.Focal}, {k.FocalSlope, plain.FocalSlope}} {
			for _, gamma := range []T{0, 1.5, 2, 3} {
				pair[0](got, x, 1, gamma, 87)
				pair[1](want, x, 1, gamma, 87)
				for i := range want {
					if math.Abs(float64(got[i]/want[i]-1)) > tolerance {
						tr.Fatalf("gamma %v at %v gives %v, want %v", gamma, x[i], got[i], want[i])
					}
				}
			}
		}
	})
}
