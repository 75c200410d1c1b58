package sim

import (
	"bytes"
	"iter"

	"github.com/opkiln/opkiln/tensor"
)

const (
	fractalRows      = 16
	fractalSize      = fractalRows * blockBytes
	noValue     byte = 0xff // in a tile's holes
)

// A tile is a row-major matrix on its way between the cube's memories.
type tile struct {
	elem       tensor.DType
	rows, cols int
	data       []byte
	holes      []byte // noValue for each byte of data that has none; nil if all have
}

// bytesOf counts numbers of 4 bits singly.
func bytesOf(elem tensor.DType, n int) int { return elem.Format().Size(n) }

// perBlock is the vendor's C0.
func perBlock(elem tensor.DType) int { return elem.Format().Count(blockBytes) }

func newTile(elem tensor.DType, rows, cols int) tile {
	return tile{elem: elem, rows: rows, cols: cols, data: make([]byte, rows*bytesOf(elem, cols))}
}

func (t tile) pitch() int { return bytesOf(t.elem, t.cols) }

// rearranged returns a tile of another shape, whose data and holes move fills from those of t.
func (t tile) rearranged(rows, cols int, move func(to, from []byte)) tile {
	out := newTile(t.elem, rows, cols)
	move(out.data, t.data)
	if t.holes != nil {
		out.holes = make([]byte, len(out.data))
		move(out.holes, t.holes)
	}
	return out
}

func (t tile) transposed() tile {
	format := t.elem.Format()
	toPitch, fromPitch := format.Count(format.Size(t.rows)), format.Count(t.pitch())
	return t.rearranged(t.cols, t.rows, func(to, from []byte) {
		for r := range t.rows {
			for c := range t.cols {
				format.Store(to, c*toPitch+r, format.Load(from, r*fromPitch+c))
			}
		}
	})
}

// part returns a rectangle of t. Whatever of it lies outside t has no values.
func (t tile) part(row, col, rows, cols int) tile {
	pitch, skip := bytesOf(t.elem, cols), bytesOf(t.elem, col)
	if t.holes == nil && (row+rows > t.rows || col+cols > t.cols) {
		t.holes = make([]byte, len(t.data))
	}
	return t.rearranged(rows, cols, func(to, from []byte) {
		fill(to, tensor.Uint8, uint64(noValue))
		for r := range min(rows, t.rows-row) {
			copy(to[r*pitch:][:pitch], from[(row+r)*t.pitch():][skip:t.pitch()])
		}
	})
}

// A placement says where a matrix lies in a tensor: in strips of so many columns, and groups of 16 rows.
type placement struct {
	rows, cols, width int
	offset            int // this and the pitches are in bytes
	row, group, strip int
}

// inFractals places a matrix in fractals of 16 rows by 32 bytes. The distances count fractals.
func inFractals(elem tensor.DType, rows, cols, group, strip int) placement {
	return placement{rows: rows, cols: cols, width: perBlock(elem), row: blockBytes, group: group * fractalSize, strip: strip * fractalSize}
}

// inStrips is the layout Nz, with strips that start so many bytes apart.
func inStrips(elem tensor.DType, rows, cols, width, strip int) placement {
	row := bytesOf(elem, width)
	return placement{rows: rows, cols: cols, width: width, row: row, group: fractalRows * row, strip: strip}
}

// inRows is the layout ND, with rows that start so many elements apart.
func inRows(elem tensor.DType, rows, cols, pitch int) placement {
	row := bytesOf(elem, pitch)
	return placement{rows: rows, cols: cols, width: max(cols, 1), row: row, group: fractalRows * row}
}

func (p placement) at(offset int) placement {
	p.offset += offset
	return p
}

// spans yields the matrix's bytes: its whole strips and groups, and then the rest.
func (p placement) spans(elem tensor.DType) iter.Seq[span] {
	return func(yield func(span) bool) {
		groups, strips := p.rows/fractalRows, p.cols/p.width
		for _, across := range [...][3]int{{0, strips, p.width}, {strips, 1, p.cols % p.width}} {
			for _, down := range [...][3]int{{0, groups, fractalRows}, {groups, 1, p.rows % fractalRows}} {
				s := run(p.offset+across[0]*p.strip+down[0]*p.group, bytesOf(elem, across[2])).times(down[2], p.row)
				if s.isEmpty() || across[1] == 0 || down[1] == 0 {
					continue
				}
				if p.group == fractalRows*p.row {
					s.inner.count, down[1] = down[1]*down[2], 1
				}
				// Two levels are enough: where groups lie apart, the rows of a whole strip touch.
				if s = s.merged().times(across[1], p.strip); down[1] > 1 {
					s = s.merged().times(down[1], p.group)
				}
				if !yield(s) {
					return
				}
			}
		}
	}
}

// A stripRow is one row of one strip.
type stripRow struct{ placed, dense, bytes int }

func (p placement) pieces(elem tensor.DType) iter.Seq[stripRow] {
	return func(yield func(stripRow) bool) {
		pitch, width := bytesOf(elem, p.cols), bytesOf(elem, p.width)
		for r := range p.rows {
			placed := p.offset + r/fractalRows*p.group + r%fractalRows*p.row
			for done := 0; done < pitch; done, placed = done+width, placed+p.strip {
				if !yield(stripRow{placed, r*pitch + done, min(width, pitch-done)}) {
					return
				}
			}
		}
	}
}

// readTile reads a matrix, all of which must have values.
func (c *core) readTile(v view, p placement) tile {
	for s := range p.spans(v.elem) {
		c.read(v, s)
	}
	return p.gather(v)
}

// carryTile reads a matrix whose padding may lack values, and notes where it does.
func (c *core) carryTile(v view, p placement) tile {
	whole := true
	for s := range p.spans(v.elem) {
		c.glance(v, s)
		for lo, hi := range s.merged().runs() {
			v.visitHoles(lo, hi, func(int, int) { whole = false })
		}
	}
	t := p.gather(v)
	if !whole {
		t.holes = make([]byte, len(t.data))
		for piece := range p.pieces(v.elem) {
			v.visitHoles(piece.placed, piece.placed+piece.bytes, func(lo, hi int) {
				fill(t.holes[piece.dense+lo-piece.placed:][:hi-lo], tensor.Uint8, uint64(noValue))
			})
		}
	}
	return t
}

// visitHoles visits the runs without values between two bytes of v.
func (v view) visitHoles(lo, hi int, visit func(lo, hi int)) {
	if v.preset && !v.tracked {
		return
	}
	v.update(v.addr+lo, v.addr+hi, func(seg *segment, addr int) {
		if !seg.defined {
			visit(addr-v.addr, addr&^(pageBytes-1)+int(seg.end)-v.addr)
		}
	})
}

func (p placement) gather(v view) tile {
	t := newTile(v.elem, p.rows, p.cols)
	for piece := range p.pieces(v.elem) {
		copy(t.data[piece.dense:][:piece.bytes], v.bytes[v.addr+piece.placed:])
	}
	return t
}

// writeTile writes t, which has the placement's shape. Its holes stay holes.
func (c *core) writeTile(v view, p placement, t tile) {
	for s := range p.spans(v.elem) {
		c.write(v, s)
	}
	for piece := range p.pieces(v.elem) {
		c.put(v, v.bytes[v.addr+piece.placed:], t.data[piece.dense:][:piece.bytes])
		if t.holes != nil {
			c.spoilHoles(v, piece.placed, t.holes[piece.dense:][:piece.bytes])
		}
	}
}

func (c *core) spoilHoles(v view, offset int, holes []byte) {
	for lo := bytes.IndexByte(holes, noValue); lo >= 0; lo = bytes.IndexByte(holes, noValue) {
		hi := lo
		for hi < len(holes) && holes[hi] == noValue {
			hi++
		}
		c.spoil(v, run(offset+lo, hi-lo))
		offset, holes = offset+hi, holes[hi:]
	}
}
