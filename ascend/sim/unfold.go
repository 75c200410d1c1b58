package sim

import (
	"bytes"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/tensor"
)

// An unfolding is an image in the layout C1HWC0, seen as a matrix with a row for each place of a
// filter, and a column for each block of channels, tap and channel in turn.
type unfolding struct {
	fmatrix
	filter     plain.LoadData3DParamsV2
	outH, outW int
}

// unfolding returns that of the image in the registers, or nil if it is empty.
func (c *core) unfolding(p plain.LoadData3DParamsV2) *unfolding {
	u := &unfolding{fmatrix: loadSettings.of(c).images[api.FmatrixLeft], filter: p}
	if !u.set {
		c.fail(Uninitialised, nil, "takes the image's shape from SetFmatrix, which has not been called")
	}
	if c.within("l1H", u.h, 0, 32767) == 0 || c.within("l1W", u.w, 0, 32767) == 0 {
		return nil
	}
	spareH := u.h + u.pads[2] + u.pads[3] - p.DilationFilterH*(p.FilterH-1) - 1
	spareW := u.w + u.pads[0] + u.pads[1] - p.DilationFilterW*(p.FilterW-1) - 1
	if spareH < 0 || spareW < 0 {
		c.fail(BadArgument, nil, "has a filter that is larger than the padded image")
	}
	u.outH, u.outW = spareH/c.within("strideH", p.StrideH, 1, 63)+1, spareW/c.within("strideW", p.StrideW, 1, 63)+1
	return u
}

// A progression is the rows or columns that a load takes: runs, each padded to whole units, that start stride units apart.
type progression struct{ first, count, unit, times, stride int }

func (p progression) length() int { return arith.AlignUp(p.count, p.unit) * p.times }

// index returns the ith row or column, and whether it is more than padding.
func (p progression) index(i int) (int, bool) {
	padded := arith.AlignUp(p.count, p.unit)
	return p.first + i/padded*p.stride*p.unit + i%padded, i%padded < p.count
}

// unfold returns a window of the matrix. What lies beyond the matrix has no values.
func (u *unfolding) unfold(c *core, rows, cols progression) tile {
	elem, f := c.tensor(1).elem, &u.filter
	t := newTile(elem, rows.length(), cols.length())
	t.holes = bytes.Repeat([]byte{noValue}, len(t.data))
	corners, top, bottom := u.corners(rows)

	taps, channelBytes, pitch := f.FilterH*f.FilterW, bytesOf(elem, f.ChannelSize), t.pitch()
	padding, image, plane := loadSettings.of(c).padding, tile{}, -1
	for col := 0; col < t.cols; {
		k, _ := cols.index(col)
		at := bytesOf(elem, k)
		block := at / (taps * blockBytes)
		width := min(blockBytes, channelBytes-block*blockBytes) // the last channels are packed as tightly as they can be
		if width <= 0 || at%(taps*blockBytes)/width >= taps {
			col = arith.AlignUp(col+1, cols.unit)
			continue
		}
		if block != plane {
			line := u.w * width
			where := inRows(tensor.Uint8, max(bottom-top, 0), line, line).at(block*u.h*u.w*blockBytes + top*line)
			image, plane = c.carryTile(c.tensor(1).as(tensor.Uint8), where), block
		}
		tap := at % (taps * blockBytes) / width
		for _, corner := range corners {
			y, x := corner.y+tap/f.FilterW*f.DilationFilterH, corner.x+tap%f.FilterW*f.DilationFilterW
			to := corner.row*pitch + bytesOf(elem, col)
			data, holes := t.data[to:][:width], t.holes[to:][:width]
			switch from := ((y-top)*u.w + x) * width; {
			case y >= 0 && y < u.h && x >= 0 && x < u.w:
				copy(data, image.data[from:])
				if clear(holes); image.holes != nil {
					copy(holes, image.holes[from:])
				}
			case padding == nil:
				c.fail(Uninitialised, nil, "pads the image with the value from SetLoadDataPaddingValue, which has not been called")
			default:
				copy(data, padding)
				clear(holes)
			}
		}
		col += elem.Format().Count(width)
	}
	if bytes.IndexByte(t.holes, noValue) < 0 {
		t.holes = nil
	}
	return t
}

// A filterCorner is the pixel under the filter's first tap, for one row of a window.
type filterCorner struct{ row, y, x int }

// corners also returns the rows of the image that the filter meets there.
func (u *unfolding) corners(rows progression) (all []filterCorner, top, bottom int) {
	f := &u.filter
	top = u.h
	for row := range rows.length() {
		if m, ok := rows.index(row); ok && m < u.outH*u.outW {
			y := m/u.outW*f.StrideH - u.pads[2]
			all = append(all, filterCorner{row, y, m%u.outW*f.StrideW - u.pads[0]})
			top, bottom = min(top, y), max(bottom, y+f.DilationFilterH*(f.FilterH-1)+1)
		}
	}
	return all, max(top, 0), min(bottom, u.h)
}
