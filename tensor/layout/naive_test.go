package layout

import (
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// A point has a number for each named axis: an index, or a size.
type point struct{ n, c, d, h, w int }

func (p *point) axis(letter rune) *int {
	return map[rune]*int{'N': &p.n, 'C': &p.c, 'D': &p.d, 'H': &p.h, 'W': &p.w}[letter]
}

func pointOf(letters string, values []int, missing int) point {
	p := point{missing, missing, missing, missing, missing}
	for i, letter := range letters {
		*p.axis(letter) = values[i]
	}
	return p
}

func up(n, block int) int { return (n + block - 1) / block }

func lcm(a, b int) int { return a * b / gcd(a, b) }

// define returns the stored shape, and the stored index of one element, with each format written out.
func define(spec Spec, index []int) (shape, at []int) {
	c0, rank := spec.C0, len(index)
	if spec.Plain == ND {
		if spec.Format == ChannelLast {
			return slices.Concat(spec.Shape[:1], spec.Shape[2:], spec.Shape[1:2]), slices.Concat(index[:1], index[2:], index[1:2])
		}
		rows, cols, r, k := spec.Shape[rank-2], spec.Shape[rank-1], index[rank-2], index[rank-1]
		switch spec.Format {
		case FractalNZ:
			shape, at = []int{up(cols, c0), up(rows, 16), 16, c0}, []int{k / c0, r / 16, r % 16, k % c0}
		case FractalZ:
			shape, at = []int{up(rows, c0), up(cols, 16), 16, c0}, []int{r / c0, k / 16, k % 16, r % c0}
		default:
			shape, at = []int{up(rows, c0), up(cols, c0), c0, c0}, []int{r / c0, k / c0, r % c0, k % c0}
		}
		return slices.Concat(spec.Shape[:rank-2], shape), slices.Concat(index[:rank-2], at)
	}
	s, i := pointOf(spec.Reshape, spec.Shape, 1), pointOf(spec.Reshape, index, 0)
	c1, n1, area, pixel := up(s.c, c0), up(s.n, 16), s.h*s.w, i.h*s.w+i.w
	switch spec.Format {
	case NC1HWC0, NC1HWC0C04:
		return []int{s.n, c1, s.h, s.w, c0}, []int{i.n, i.c / c0, i.h, i.w, i.c % c0}
	case NDC1HWC0:
		return []int{s.n, s.d, c1, s.h, s.w, c0}, []int{i.n, i.d, i.c / c0, i.h, i.w, i.c % c0}
	case FractalZ:
		each := s.n / spec.Groups
		e := min(lcm(lcm(s.c, c0)/s.c, lcm(each, 16)/each), spec.Groups)
		g := i.n / each
		c, n := g%e*s.c+i.c, g%e*each+i.n%each
		c1 = up(e*s.c, c0)
		return []int{up(spec.Groups, e) * c1 * area, up(e*each, 16), 16, c0}, []int{(g/e*c1+c/c0)*area + pixel, n / 16, n % 16, c % c0}
	case FractalZ3D:
		return []int{s.d * c1 * area, n1, 16, c0}, []int{(i.d*c1+i.c/c0)*area + pixel, i.n / 16, i.n % 16, i.c % c0}
	case FractalZC04:
		return []int{up(4*area, 16), n1, 16, 16}, []int{(4*pixel + i.c) / 16, i.n / 16, i.n % 16, (4*pixel + i.c) % 16}
	case C1HWNCoC0:
		return []int{c1, s.h, s.w, s.n, c0, c0}, []int{i.c / c0, i.h, i.w, i.n, i.c % c0, i.c % c0}
	case NCHT:
		return []int{s.n, c1, area, c0}, []int{i.n, i.c / c0, pixel, i.c % c0}
	case NDCHT:
		return []int{s.n, s.d, c1, area, c0}, []int{i.n, i.d, i.c / c0, pixel, i.c % c0}
	case CHNT:
		return []int{c1, area, 16 * n1, c0}, []int{i.c / c0, pixel, i.n, i.c % c0}
	case DCHNT:
		return []int{s.d, c1, area, 16 * n1, c0}, []int{i.d, i.c / c0, pixel, i.n, i.c % c0}
	case HCNT:
		return []int{area, c1, 16 * n1, c0}, []int{pixel, i.c / c0, i.n, i.c % c0}
	}
	if spec.Format == spec.Plain {
		return spec.Shape, index
	}
	if !strings.Contains(spec.Format.String(), "W") {
		s.h, i.h = area, pixel
	}
	for _, letter := range spec.Format.String() {
		shape, at = append(shape, *s.axis(letter)), append(at, *i.axis(letter))
	}
	return shape, at
}

// drawSpec returns a spec with nothing left to a default. Its Reshape names the axes at any rank.
func drawSpec(t *rapid.T) Spec {
	spec := Spec{
		Format: rapid.SampledFrom(slices.DeleteFunc(Formats(), func(f Format) bool { return f == Default || f == ND })).Draw(t, "format"),
		Bits:   rapid.SampledFrom([]int{4, 8, 16, 32, 64, 128}).Draw(t, "bits"),
		C0:     rapid.SampledFrom([]int{16, 32, 8, 3, 1}).Draw(t, "c0"),
		Groups: 1,
	}
	if rapid.IntRange(0, 4).Draw(t, "favour") == 0 {
		spec.Format = FractalZ
	}
	long, short := rapid.IntRange(1, 40), rapid.IntRange(1, 3)
	if spec.Format.Plain() == ND || spec.Format == FractalZ && rapid.IntRange(0, 3).Draw(t, "matrix") == 0 {
		spec.Plain, spec.Shape = ND, append(rapid.SliceOfN(short, 0, 2).Draw(t, "batch"), long.Draw(t, "R"), long.Draw(t, "K"))
		return spec
	}
	plains := []Format{NCHW, NHWC, HWCN, CHWN, NCH, NHC, HNC, HCN}
	if strings.Contains(spec.Format.String(), "D") {
		plains = append(plains, NCDHW, NDHWC, DHWCN, DHWNC, NCDH, NDHC, DHCN)
	}
	spec.Plain = rapid.SampledFrom(plains).Draw(t, "plain")
	size := point{long.Draw(t, "N"), long.Draw(t, "C"), short.Draw(t, "D"), short.Draw(t, "H"), short.Draw(t, "W")}
	spec.Reshape = spec.Plain.String()
	switch {
	case spec.Format == NC1HWC0C04:
		spec.C0 = 4
	case spec.Format == FractalZC04:
		spec.C0, size.c = 16, 1+size.c%4
	case spec.Format == FractalZ && rapid.Bool().Draw(t, "grouped"):
		spec.Groups = long.Draw(t, "groups")
		size.n, size.c = spec.Groups*(1+size.n%9), 1+size.c%9
	case rapid.Bool().Draw(t, "lifted"):
		letters := rapid.Permutation([]byte(spec.Reshape)).Draw(t, "axes")
		spec.Reshape = string(letters[:rapid.IntRange(0, len(letters)-1).Draw(t, "rank")])
	}
	for _, letter := range spec.Reshape {
		spec.Shape = append(spec.Shape, *size.axis(letter))
	}
	return spec
}
