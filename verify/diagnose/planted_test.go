package diagnose

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
)

// TestPlantedPatternsAreNamed plants each kind at random. A few plantings are too faint, or by chance fit another kind.
func TestPlantedPatternsAreNamed(t *testing.T) {
	anyType := append([]tensor.DType{tensor.Int16, tensor.Int32, tensor.Int64}, floatTypes...)
	wide := []tensor.DType{tensor.Float32, tensor.Float64}
	for _, c := range []struct {
		name, kind string
		plant      func(tensortest.Rand) *specimen
	}{
		{"along an axis", Tail, func(r tensortest.Rand) *specimen {
			s := draw(r, 1, 5, 40, anyType...)
			size, step := s.axis()
			k := 1 + r.IntN(size/2)
			s.spoil(func(i int) bool { return i/step%size >= size-k })
			return s
		}},
		{"of the whole", Tail, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 3, 6, anyType...)
			k := 1 + r.IntN(4)
			s.spoil(func(i int) bool { return i >= len(s.b)-k })
			return s
		}},
		{"half of it wrong", Tail, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 20, 30, anyType...)
			size, step := s.axis()
			s.spoil(func(i int) bool { return i/step%size >= size-3 && r.Coin() })
			return s
		}},
		{"edge tiles", Tail, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 9, 15, anyType...)
			rows, columns := s.shape[len(s.shape)-2], s.shape[len(s.shape)-1]
			s.spoil(func(i int) bool { return i%columns >= 8 || i/columns%rows >= 8 })
			return s
		}},
		{"one slice", Band, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 8, 16, anyType...)
			size, step := s.axis()
			k := r.IntN(size - 1)
			s.spoil(func(i int) bool { return i/step%size == k })
			return s
		}},
		{"blocks", Periodic, func(r tensortest.Rand) *specimen {
			length, every := tensortest.Pick(r, 1, 2, 3, 8), 2+r.IntN(3)
			s := draw(r, 1, 4*length*every, 6*length*every, anyType...)
			size, step := s.axis()
			phase := r.IntN(every)
			s.spoil(func(i int) bool { return i/step%size/length%every == phase })
			return s
		}},
		{"any order", Transposed, func(r tensortest.Rand) *specimen {
			s := draw(r, 2+r.IntN(2), 2, 6, anyType...)
			order := r.Perm(len(s.shape))
			for slices.IsSorted(order) {
				order = r.Perm(len(s.shape))
			}
			s.r = rearranged(s.b, s.shape, order...)
			return s
		}},
		{"NC1HWC0", Blocked, func(r tensortest.Rand) *specimen {
			n, c1, h, w, c0 := 1+r.IntN(2), 2+r.IntN(2), 2+r.IntN(3), 1+r.IntN(3), tensortest.Pick(r, 4, 16)
			s := draw(r, 1, 1, 1, anyType...).resized(n, c1*c0, h, w)
			s.r = rearranged(s.b, []int{n, c1, c0, h, w}, 0, 1, 3, 4, 2)
			return s
		}},
		{"FRACTAL_NZ, padded", Blocked, func(r tensortest.Rand) *specimen {
			m, n := 2+r.IntN(40), 17+r.IntN(40)
			s := draw(r, 1, 1, 1, anyType...).resized(m, n)
			m1, n1 := (m+15)/16, (n+15)/16
			padded := make([]float64, m1*n1*256)
			for i, b := range s.b {
				padded[i/n*n1*16+i%n] = b
			}
			s.r = rearranged(padded, []int{m1, 16, n1, 16}, 2, 0, 1, 3)[:m*n]
			return s
		}},
		{"either way", Shifted, func(r tensortest.Rand) *specimen {
			s := draw(r, 1, 6, 20, anyType...)
			size, step := s.axis()
			by := tensortest.Pick(r, -2, -1, 1, 2)
			for i := range s.r {
				if s.r[i] = s.value(); i/step%size >= by && i/step%size-by < size {
					s.r[i] = s.b[i-by*step]
				}
			}
			return s
		}},
		{"any factor", Scaled, func(r tensortest.Rand) *specimen {
			s, factor := draw(r, 1, 6, 20, anyType...), tensortest.Pick(r, -1, 2, 0.5, 1.5+r.Float64())
			s.each(func(b float64) float64 { return b * factor })
			return s
		}},
		{"one element", Scaled, func(r tensortest.Rand) *specimen {
			s, factor := draw(r, 1, 1, 1, wide...), tensortest.Pick(r, -1, 2, 0.5, math.Ln10)
			s.each(func(b float64) float64 { return b * factor })
			return s
		}},
		{"any addend", Offset, func(r tensortest.Rand) *specimen {
			s := draw(r, 1, 8, 20, anyType...)
			addend := math.Round(s.value())
			s.each(func(b float64) float64 { return b + addend })
			return s
		}},
		{"here and there", Zeros, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 10, 20, anyType...)
			s.each(func(b float64) float64 { return tensortest.Pick(r, b, 0) })
			return s
		}},
		{"directed", BiasedRounding, func(r tensortest.Rand) *specimen {
			s, round := draw(r, 2, 7, 12, tensor.Float16, tensor.BFloat16, tensor.Float32), tensortest.Pick(r, math.Trunc, math.Floor, math.Ceil)
			s.threshold = 0
			for i := range s.b {
				s.b[i] = s.value()
				s.r[i] = KeepBits(s.b[i], formats[s.dtype].bits, round)
			}
			return s
		}},
		{"narrow values", LowPrecision, func(r tensortest.Rand) *specimen {
			s, bits := draw(r, 1, 1, 8, wide...), tensortest.Pick(r, 8, 11)
			s.each(func(b float64) float64 { return KeepBits(b, bits, math.RoundToEven) })
			return s
		}},
		{"narrow sums", LowPrecision, func(r tensortest.Rand) *specimen {
			s := draw(r, 2, 3, 5, tensor.Float16, tensor.Float32)
			s.terms = 200 + r.IntN(200)
			for i := range s.b {
				s.b[i], s.r[i] = 0, 0
				for range s.terms {
					term := r.NormFloat64()
					s.b[i], s.r[i] = s.b[i]+term, KeepBits(s.r[i]+term, 11, math.RoundToEven)
				}
				s.b[i], s.r[i] = 0.7*s.b[i], 0.7*s.r[i]
			}
			return s
		}},
	} {
		t.Run(c.kind+"/"+c.name, func(t *testing.T) {
			const plantings, mayMiss = 100, 3
			missed := 0
			for seed := range plantings {
				s := c.plant(tensortest.NewRand(seed))
				if got := s.examine(t).Patterns(); got[0].Kind != c.kind {
					t.Logf("seed %d, %v%v: %v", seed, s.dtype, s.shape, got)
					missed++
				}
			}
			if missed > mayMiss {
				t.Errorf("%d of %d plantings were not named", missed, plantings)
			}
		})
	}
}

// TestNoiseHasNoPattern allows what the chances of the claims add up to. A claim that owns up to being luck does not count.
func TestNoiseHasNoPattern(t *testing.T) {
	dtypes := append([]tensor.DType{tensor.Int16, tensor.Int32}, floatTypes...)
	for name, spoil := range map[string]func(s *specimen){
		"everywhere": func(s *specimen) { s.spoil(func(int) bool { return true }) },
		"scattered": func(s *specimen) {
			share, one := s.Float64(), s.IntN(len(s.b))
			s.spoil(func(i int) bool { return i == one || s.Float64() < share })
		},
		"slight": func(s *specimen) {
			size := max(s.threshold, 1e-3) * (3 + 20*s.Float64())
			s.each(func(b float64) float64 { return b * (1 + size*s.NormFloat64()) })
		},
		"among zeros": func(s *specimen) {
			clear(s.b[:len(s.b)*2/3])
			s.each(func(b float64) float64 { return b * s.value() / 150 })
		},
	} {
		for size, hi := range map[string]int{"tiny": 3, "small": 8, "large": 24} {
			t.Run(name+"/"+size, func(t *testing.T) {
				const draws, mayInvent = 400, 4
				invented := 0
				for seed := range draws {
					rand := tensortest.NewRand(seed)
					s := draw(rand, 1+rand.IntN(2), hi/3, hi, dtypes...)
					spoil(s)
					if got := s.examine(t).Patterns()[0]; got.Kind != NoPattern && !strings.HasSuffix(got.Message, "may be chance") {
						t.Logf("seed %d, %v%v: %v", seed, s.dtype, s.shape, got)
						invented++
					}
				}
				if invented > mayInvent {
					t.Errorf("found a pattern in %d of %d draws", invented, draws)
				}
			})
		}
	}
}
