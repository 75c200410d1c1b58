package layout

import (
	"io"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// pieceBytes is the most that PackTo writes at a time.
const pieceBytes = 16 << 20

// PackTo is Pack to a stream. It holds only a piece of the stored tensor at a time, unless elements have 4 bits.
func (l *Layout) PackTo(cx *compute.Context, w io.Writer, plain []byte) error {
	if err := l.checkPlain(plain); err != nil || l.StoredBytes() == 0 {
		return err
	}
	frame := work.Frame(cx)
	defer frame.Close()
	if l.bits == 4 || len(plain) == 0 {
		stored := scratch.Take[byte](&frame, l.StoredBytes())
		if err := l.Pack(cx, stored, plain); err != nil {
			return err
		}
		_, err := w.Write(stored)
		return err
	}
	stored, rank := l.storedOrder(), len(l.axes)
	pieces := cut(l.canvas(), rank, stored.unit, pieceBytes/width(l.bits), stored)
	buffer := scratch.Take[byte](&frame, strided.Count(pieces.tile[:rank])*width(l.bits))
	m := mover{Layout: l, parts: l.parts(boxOf(nil, l.shape)), plain: plain, packing: true}
	for i := range pieces.count() {
		m.window = pieces.at(i)
		m.stored = buffer[:strided.Count(m.window.shape[:rank])*width(l.bits)]
		if err := m.run(cx); err != nil {
			return err
		}
		if _, err := w.Write(m.stored); err != nil {
			return err
		}
	}
	return nil
}
