package simd

import (
	"math"
	"math/cmplx"
)

// MaxRadix is the longest transform that a kernel holds in registers.
const MaxRadix = 20

// An FFTPass lays out Count × Width/2 short transforms, or butterflies, in each row. Complex numbers are pairs of values, and
// distances count values. The butterfly at (row, p, q) has its input 0 at row·SrcRow + p·SrcStep + q, and input j another
// SrcWrap + j·SrcStride from there. Butterflies are forward transforms: reading the inputs backwards makes them inverse ones.
//
// A kernel may prefetch into L1 what lies SrcAhead beyond each input and DstAhead beyond each output, unless they are 0.
type FFTPass = struct {
	Count, Width                                  int
	SrcRow, SrcStep, SrcStride, SrcWrap, SrcAhead int
	DstRow, DstStep, DstStride, DstAhead          int
}

// Butterflies is a kernel for one radix r. Meanwhile it may prefetch into L2 from the
// addresses nextDst and nextSrc on, step bytes for each vector of butterflies.
type Butterflies[T Float] func(dst, src, twiddles []T, scale T, pass *FFTPass, rows int, nextDst, nextSrc, step uintptr)

// An FFTMirror lays out Rows × Width/2 pairs of complex numbers: the one q values into a row, and the one Span − q into it.
type FFTMirror = struct{ Rows, Width, Span, SrcRow, DstRow int }

// FFTKernels are the primitives of Fourier transforms. The radices that a table lacks are nil.
type FFTKernels[T Float] struct {
	// Radix writes output k at row·DstRow + p·DstStep + k·DstStride + q. It multiplies those from 1 on by twiddle
	// p·(r−1) + k−1 or, if there are no twiddles, all by scale. A butterfly may overwrite its own inputs.
	Radix [MaxRadix + 1]Butterflies[T]

	// FirstRadix takes a Count of 1, and no scale. It writes the outputs of each butterfly side by side, from
	// row·DstRow + q·r on. Each butterfly has its own twiddles: for each vector of butterflies, r−1 whole vectors.
	FirstRadix [MaxRadix + 1]Butterflies[T]

	// Mirror turns the spectrum of a real sequence into that of its values taken in pairs, or back. For a pair (a, b), with
	// s = scale·(a + conj b) and t = (a − conj b) times the twiddle at q, it writes (s + t, conj(s − t)). Width is Lanes or more.
	Mirror func(dst, src, twiddles []T, scale T, layout FFTMirror)

	// MulComplex multiplies len(dst)/2 complex numbers. dst may be a.
	MulComplex func(dst, a, b []T)

	// FromReal makes a complex number of each value of src. RealParts takes the real parts of len(dst) numbers.
	FromReal, RealParts func(dst, src []T)

	// TransposeComplex moves the complex number at r·srcStride + 2c to c·dstStride + 2r. rows and cols are multiples of Lanes/2.
	TransposeComplex func(dst []T, dstStride int, src []T, srcStride, rows, cols int)

	AbreastKernels[T]
}

func plainFFT[T Float]() FFTKernels[T] {
	k := FFTKernels[T]{Mirror: MirrorGo[T], MulComplex: mulComplexGo[T], TransposeComplex: TransposeComplexGo[T]}
	k.FromReal, k.RealParts, k.AbreastKernels = fromRealGo[T], realPartsGo[T], plainAbreast[T](plainLanes)
	for _, r := range []int{2, 3, 4, 5, 7} {
		k.Radix[r], k.FirstRadix[r], k.RadixInPlace[r] = radixGo[T](r), firstRadixGo[T](r, plainLanes), radixInPlaceGo[T](r, plainLanes)
	}
	return k
}

// Complex returns the number whose parts are values[i] and values[i+1].
func Complex[T Float](values []T, i int) complex128 {
	return complex(float64(values[i]), float64(values[i+1]))
}

// SetComplex is the reverse of Complex.
func SetComplex[T Float](values []T, i int, z complex128) {
	values[i], values[i+1] = T(real(z)), T(imag(z))
}

func scaled(z complex128, by float64) complex128 { return complex(real(z)*by, imag(z)*by) }

// A butterfly is a forward transform of a few numbers. It holds their roots of unity.
type butterfly struct {
	radix    int
	cos, sin [MaxRadix]float64
}

func newButterfly(radix int) (b butterfly) {
	b.radix = radix
	for j := range radix {
		b.sin[j], b.cos[j] = math.Sincos(2 * math.Pi * float64(j) / float64(radix))
	}
	return b
}

// transform sets y to the transform of x.
func (b *butterfly) transform(y, x *[MaxRadix]complex128) {
	r := b.radix
	switch r {
	case 2:
		y[0], y[1] = x[0]+x[1], x[0]-x[1]
	case 4:
		even, odd, near, far := x[0]+x[2], x[1]+x[3], x[0]-x[2], x[1]-x[3]
		far = complex(imag(far), -real(far))
		y[0], y[1], y[2], y[3] = even+odd, near+far, even-odd, near-far
	default:
		for k := 0; 2*k <= r; k++ { // outputs k and r−k share their products
			cosines, sines := x[0], complex128(0)
			for j, angle := 1, k; j < r; j++ {
				cosines += scaled(x[j], b.cos[angle])
				sines += scaled(x[j], b.sin[angle])
				if angle += k; angle >= r {
					angle -= r
				}
			}
			sines = complex(imag(sines), -real(sines))
			y[(r-k)%r], y[k] = cosines-sines, cosines+sines
		}
	}
}

func gatherComplex[T Float](x []complex128, src []T, at int, pass *FFTPass) {
	x[0] = Complex(src, at)
	for j := 1; j < len(x); j++ {
		x[j] = Complex(src, at+pass.SrcWrap+j*pass.SrcStride)
	}
}

func radixGo[T Float](r int) Butterflies[T] {
	b := newButterfly(r)
	return func(dst, src, twiddles []T, scale T, pass *FFTPass, rows int, _, _, _ uintptr) {
		var x, y [MaxRadix]complex128
		for i := range rows * pass.Count {
			row, p := i/pass.Count, i%pass.Count
			for q := 0; q < pass.Width; q += 2 {
				gatherComplex(x[:r], src, row*pass.SrcRow+p*pass.SrcStep+q, pass)
				b.transform(&y, &x)
				for k, z := range y[:r] {
					if len(twiddles) == 0 {
						z = scaled(z, float64(scale))
					} else if k > 0 {
						z *= Complex(twiddles, 2*(p*(r-1)+k-1))
					}
					SetComplex(dst, row*pass.DstRow+p*pass.DstStep+k*pass.DstStride+q, z)
				}
			}
		}
	}
}

func firstRadixGo[T Float](r, lanes int) Butterflies[T] {
	b := newButterfly(r)
	return func(dst, src, twiddles []T, _ T, pass *FFTPass, rows int, _, _, _ uintptr) {
		var x, y [MaxRadix]complex128
		for row := range rows {
			for q := 0; q < pass.Width; q += 2 {
				gatherComplex(x[:r], src, row*pass.SrcRow+q, pass)
				b.transform(&y, &x)
				lane := q & (lanes - 1)
				for k, z := range y[:r] {
					if k > 0 {
						z *= Complex(twiddles, (q-lane)*(r-1)+(k-1)*lanes+lane)
					}
					SetComplex(dst, row*pass.DstRow+q*r+2*k, z)
				}
			}
		}
	}
}

func mirrored[T Float](a, b, twiddle complex128, scale T) (near, far complex128) {
	b = cmplx.Conj(b)
	s, t := scaled(a+b, float64(scale)), (a-b)*twiddle
	return s + t, cmplx.Conj(s - t)
}

// MirrorGo is FFTKernels.Mirror for any Width.
func MirrorGo[T Float](dst, src, twiddles []T, scale T, layout FFTMirror) {
	for row := range layout.Rows {
		to, from := dst[row*layout.DstRow:], src[row*layout.SrcRow:]
		for q := 0; q < layout.Width; q += 2 {
			near, far := mirrored(Complex(from, q), Complex(from, layout.Span-q), Complex(twiddles, q), scale)
			SetComplex(to, q, near)
			SetComplex(to, layout.Span-q, far)
		}
	}
}

func mulComplexGo[T Float](dst, a, b []T) {
	for i := 0; i < len(dst); i += 2 {
		SetComplex(dst, i, Complex(a, i)*Complex(b, i))
	}
}

func fromRealGo[T Float](dst, src []T) {
	for i, v := range src {
		dst[2*i], dst[2*i+1] = v, 0
	}
}

func realPartsGo[T Float](dst, src []T) {
	for i := range dst {
		dst[i] = src[2*i]
	}
}

// TransposeComplexGo is FFTKernels.TransposeComplex for any rows and cols.
func TransposeComplexGo[T Float](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	for c := range cols {
		for r := range rows {
			*(*[2]T)(dst[c*dstStride+2*r:]) = [2]T(src[r*srcStride+2*c:])
		}
	}
}
