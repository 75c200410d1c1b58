package diagnose

import (
	"fmt"
	"math"
	"math/cmplx"
)

// namedFactors are those that a wrong base or unit brings in.
var namedFactors = []struct {
	name  string
	value float64
}{{"ln 2", math.Ln2}, {"ln 10", math.Ln10}, {"log10 2", math.Ln2 / math.Ln10}, {"√2", math.Sqrt2}}

// plainFactors proposes factors so common that one element can be enough to show them.
func (f *Failure) plainFactors() []theory {
	list := []theory{f.scaling(-1, "-1")}
	for _, k := range []float64{2, 3, 4, 8, 9, 16} {
		list = append(list, f.scaling(complex(k, 0), fmt.Sprint(k)), f.scaling(complex(1/k, 0), fmt.Sprint("1/", k)))
	}
	for _, k := range namedFactors {
		list = append(list, f.scaling(complex(k.value, 0), k.name), f.scaling(complex(1/k.value, 0), "1/"+k.name))
	}
	return list
}

// fittedConstants proposes the factor, and the addend, that suit the probes best.
func (f *Failure) fittedConstants() (list []theory) {
	var aligned, excess complex128
	var mass, count, reach float64
	for _, i := range f.probes {
		if b, r := f.expected(i), f.got(i); finite(b) && finite(r) {
			if size := cmplx.Abs(b); size > 0 {
				aligned, mass = aligned+r*cmplx.Conj(b/complex(size, 0)), mass+size
			}
			excess, reach, count = excess+r-b, reach+max(magnitude(b), magnitude(r)), count+1
		}
	}
	if factor := aligned / complex(mass, 0); factor != 0 && finite(factor) && magnitude(factor-1) > lastBits*f.format.epsilon() {
		list = append(list, f.scaling(factor, text(factor)))
	}
	if addend := excess / complex(count, 0); addend != 0 && finite(addend) {
		th := theory{
			kind: Offset, rounds: true, partial: true, gain: 1,
			predict: func(i int) (complex128, bool) { return f.expected(i) + addend, true },
			words:   func() string { return "is the baseline plus " + text(addend) },
		}
		if f.format.isFloat {
			th.slack = f.format.epsilon() * reach / count // the error of the addend itself
		}
		list = append(list, th)
	}
	for i := range list {
		list[i].fitted = true
	}
	return list
}

func (f *Failure) scaling(factor complex128, name string) theory {
	th := theory{
		kind: Scaled, rounds: true, partial: true, gain: cmplx.Abs(factor),
		words: func() string { return "is the baseline times " + name },
		predict: func(i int) (complex128, bool) {
			b := f.expected(i)
			if imag(factor) == 0 { // a complex product would turn an infinity into NaN
				return complex(real(b)*real(factor), imag(b)*real(factor)), true
			}
			return b * factor, true
		},
	}
	if !f.format.isFloat && real(factor) != math.Round(real(factor)) {
		th.slack = 1
	}
	return th
}

func text(v complex128) string {
	if imag(v) == 0 {
		return fmt.Sprintf("%.5g", real(v))
	}
	return fmt.Sprintf("%.5g", v)
}
