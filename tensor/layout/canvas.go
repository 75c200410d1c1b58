package layout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

const (
	fractalRows = 16 // the length of any block but the last
	fewChannels = 4  // the channels of a C04 format
)

// An axis is one of the canvas.
type axis struct {
	letter      byte
	size, block int // size counts the padding; block is 1 if the axis is not cut
}

// A digit is a stored dimension, before any are merged.
type digit struct {
	axis  int
	inner bool // the place within a block, rather than the block
}

// A diagonal cuts one plain axis into groups, and those into packs. Each group of a
// pack lies one step further on the canvas, so that they share no row and no column.
type diagonal struct {
	axis    int // of the plain tensor
	length  int // of a group along that axis
	perPack int // zero if there is no diagonal
	packs   int // the axis of the canvas that counts packs
	step    strided.Dims
}

// build reads the notation of a checked spec's format.
func build(spec Spec) (*Layout, error) {
	l := &Layout{format: spec.Format, bits: spec.Bits, shape: slices.Clone(spec.Shape), stored: []int{}}
	notation, letters, err := l.name(spec)
	if err != nil {
		return nil, err
	}
	if spec.Format.IsBlocked() {
		if l.c0, err = spec.blockLength(); err != nil {
			return nil, err
		}
	}
	dimensions := strings.Fields(notation)
	for _, dimension := range dimensions {
		for token := range strings.SplitSeq(dimension, ".") {
			l.addDigit(token)
		}
	}
	if len(l.digits) > strided.MaxRank {
		return nil, fmt.Errorf("its stored rank is above the limit of %d", strided.MaxRank)
	}
	if err := l.place(letters); err != nil {
		return nil, err
	}
	if err := l.arrange(spec, letters); err != nil {
		return nil, err
	}
	for i := range l.axes {
		a := &l.axes[i]
		a.size = work.Chunks(a.size, a.block) * a.block
	}
	all := l.digitBox(l.canvas())
	sizes := all.shape[:len(l.digits)]
	if err := checkShape(sizes, l.bits); err != nil {
		return nil, err
	}
	for _, dimension := range dimensions {
		merged := strings.Count(dimension, ".") + 1
		l.stored, sizes = append(l.stored, strided.Count(sizes[:merged])), sizes[merged:]
	}
	return l, nil
}

// name settles the plain format, and returns the notation to use and a letter for each plain axis.
func (l *Layout) name(spec Spec) (notation, letters string, err error) {
	d, rank := descriptions[spec.Format], len(spec.Shape)
	notation, l.plain = d.notation, spec.Plain
	if l.plain == ND && d.matrix != "" {
		notation = d.matrix
	} else if l.plain == Default || l.plain == ND {
		l.plain = d.plain
	}
	if l.plain == spec.Format {
		notation = "…"
	}
	if !strings.Contains(notation, "…") {
		letters, err = lift(l.plain, rank, spec.Reshape)
		return notation, letters, err
	}
	const unnamed = "abcdefghijkl"
	rest := unnamed[:max(rank-2, 0)]
	switch {
	case strings.Contains(notation, "K"):
		letters = rest + "RK"[max(2-rank, 0):]
	case strings.Contains(notation, "C") && rank >= 2:
		letters = "NC" + rest
	default:
		notation, letters, rest = "…", unnamed[:rank], unnamed[:rank]
	}
	return strings.Replace(notation, "…", strings.Join(strings.Split(rest, ""), " "), 1), letters, nil
}

// lift returns the letters of a plain tensor's axes, of which it may have fewer than its format.
func lift(plain Format, rank int, reshape string) (string, error) {
	axes := plain.axes()
	switch reshape = strings.ToUpper(reshape); {
	case rank == len(axes):
		return axes, nil
	case rank > len(axes):
		return "", fmt.Errorf("%v has %d axes, not %d", plain, len(axes), rank)
	case rank == len(reshape):
		for i, letter := range reshape {
			if !strings.ContainsRune(axes, letter) || strings.IndexRune(reshape, letter) != i {
				return "", fmt.Errorf("reshape type %q must name different axes of %v", reshape, plain)
			}
		}
		return reshape, nil
	case rank <= 1 || strings.HasPrefix(axes, "NC"):
		return axes[strings.IndexByte(axes, 'C'):][:rank], nil
	}
	return "", fmt.Errorf("a reshape type must say which %d axes of %v it has", rank, plain)
}

func (l *Layout) find(letter byte) int {
	return slices.IndexFunc(l.axes, func(a axis) bool { return a.letter == letter })
}

// axis returns an axis that the notation is known to have.
func (l *Layout) axis(letter byte) *axis { return &l.axes[l.find(letter)] }

func (l *Layout) addDigit(token string) {
	if l.find(token[0]) < 0 {
		l.axes = append(l.axes, axis{letter: token[0], size: 1, block: 1})
	}
	d := digit{l.find(token[0]), strings.HasSuffix(token, "0")}
	l.digits = append(l.digits, d)
	if d.inner {
		for i := range l.axes { // an earlier block is not the last after all
			if slices.Contains(l.digits, digit{i, true}) {
				l.axes[i].block = fractalRows
			}
		}
		l.axes[d.axis].block = l.c0
	}
}

// place gives each plain axis its axis of the canvas.
func (l *Layout) place(letters string) error {
	for i, letter := range []byte(letters) {
		if l.find('P') >= 0 && (letter == 'H' || letter == 'W') {
			letter = 'P'
		}
		at := l.find(letter)
		if at < 0 {
			return fmt.Errorf("it has no place for axis %c of %v", letter, l.plain)
		}
		l.source = append(l.source, at)
		l.axes[at].size *= l.shape[i]
	}
	if h, w := strings.IndexByte(letters, 'H'), strings.IndexByte(letters, 'W'); l.find('P') >= 0 && w >= 0 && h > w {
		return errors.New("axis H must come before W")
	}
	return nil
}

// arrange does what the notation cannot say: diagonals, and blocks of another length.
func (l *Layout) arrange(spec Spec, letters string) error {
	switch {
	case spec.Groups > 1 && l.format == FractalZ && l.find('G') >= 0:
		return l.group(spec.Groups, strings.IndexByte(letters, 'N'))
	case spec.Groups > 1:
		return errors.New("only a FRACTAL_Z filter can have groups")
	case l.format == C1HWNCoC0:
		l.axis('G').size = work.Chunks(l.axis('C').size, l.c0)
		l.axis('C').size, l.axis('O').size = l.c0, l.c0
		if at := strings.IndexByte(letters, 'C'); at >= 0 {
			l.diagonal = diagonal{axis: at, length: 1, perPack: l.c0, packs: l.find('G')}
			l.diagonal.step[l.find('C')], l.diagonal.step[l.find('O')] = 1, 1
		}
	case l.format == FractalZC04:
		if channels := l.axis('C').size; channels > fewChannels {
			return fmt.Errorf("it holds %d channels at most, not %d", fewChannels, channels)
		}
		l.axis('C').size, l.axis('P').block = fewChannels, l.c0/fewChannels
	case l.format == FractalZZ: // the graph engine's blocks are square, and Ascend C's have 16 rows
		rows := l.c0
		if rank := len(spec.Stored); rank >= 2 && spec.Stored[rank-2] == fractalRows {
			rows = fractalRows
		}
		l.axis('R').block = rows
	}
	return nil
}

// group packs as many of a filter's groups together as fill whole blocks both ways.
func (l *Layout) group(groups, filters int) error {
	n, c := l.axis('N'), l.axis('C')
	if n.size%groups != 0 || n.size == 0 {
		return fmt.Errorf("%d filters do not make %d groups", n.size, groups)
	}
	each := n.size / groups
	across, down := l.c0/gcd(c.size, l.c0), fractalRows/gcd(each, fractalRows)
	perPack := min(across*down/gcd(across, down), groups)
	l.diagonal = diagonal{axis: filters, length: each, perPack: perPack, packs: l.find('G')}
	l.diagonal.step[l.find('N')], l.diagonal.step[l.find('C')] = each, c.size
	l.axis('G').size, n.size, c.size = work.Chunks(groups, perPack), perPack*each, perPack*c.size
	return nil
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return cmp.Or(a, 1)
}
