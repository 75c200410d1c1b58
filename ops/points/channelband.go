package points

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// tilePoints is how many points are turned at a time.
const tilePoints = 256

// A channelBand is some channels of one cloud's points. A point's channels lie as far apart as there are points.
type channelBand[T simd.Float] struct {
	values               simd.Stream[T]
	first, points, width int
}

// move copies between the band's points from lo up to hi and rows, which has one for each: into the band if store is set.
func (b *channelBand[T]) move(cx *compute.Context, rows []T, lo, hi int, store bool) {
	if b.values.Half == nil {
		turn(rows, b.values.Values[b.first+lo:], b.points, hi-lo, b.width, store)
		return
	}
	frame := work.Frame(cx)
	defer frame.Close()
	halves := scratch.Take[uint16](&frame, tilePoints*b.width)
	turned := simd.Stream[T]{Halves: halves, Half: b.values.Half}
	for at := lo; at < hi; at += tilePoints {
		count := min(tilePoints, hi-at)
		tile := rows[(at-lo)*b.width:][:count*b.width]
		if store {
			turned.Write(0, tile)
		}
		if turn(halves, b.values.Halves[b.first+at:], b.points, count, b.width, store); !store {
			turned.CopyTo(tile, 0)
		}
	}
}

// turn copies to rows [points, width] from channels [width, points], whose rows start stride apart, or the other way if store is set.
func turn[E any](rows, channels []E, stride, points, width int, store bool) {
	size := memory.SizeOf[E]()
	dst := strided.View{Bytes: memory.Cast[byte](rows), Width: size, Strides: strided.Dims{width, 1}}
	src := strided.View{Bytes: memory.Cast[byte](channels), Width: size, Strides: strided.Dims{1, stride}}
	if store {
		dst, src = src, dst
	}
	if points > 0 {
		strided.Copy([]int{points, width}, dst, src)
	}
}
