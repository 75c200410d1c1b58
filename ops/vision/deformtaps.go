package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
)

// A deformation is the sampling of a deformable convolution. It stands for a matrix of
// columns, with all channels of all taps for each output pixel, of which only parts ever exist.
type deformation[T simd.Float] struct {
	DeformConvParams
	cx      *compute.Context
	kernels *simd.Kernels[T]

	height, width, channels     int
	outHeight, outWidth, pixels int // of the result; pixels counts through all images
	taps                        int
	ci, co                      int // channels of a group
	offsetChannels              int // of an offset group

	reach           [][2]float64 // from an output's position to each tap, in y and x
	x, offset, mask []T
	zeros           []T // as many as there are channels
}

func newDeformation[T simd.Float](c *call.Call, in *DeformConvInputs, p *DeformConvParams) deformation[T] {
	x, w, out := in.X.Shape(), in.Weight.Shape(), in.Offset.Shape()
	d := deformation[T]{
		DeformConvParams: *p, cx: c.Context, kernels: simd.For[T](),
		height: x[1], width: x[2], channels: x[3], outHeight: out[1], outWidth: out[2], pixels: out[0] * out[1] * out[2],
		taps: w[1] * w[2], ci: w[3], co: w[0] / p.Groups, offsetChannels: x[3] / p.OffsetGroups,
		x: call.Values[T](c, in.X), offset: call.Values[T](c, in.Offset),
	}
	if in.Mask != nil {
		d.mask = call.Values[T](c, in.Mask)
	}
	if d.pixels > 0 {
		d.reach, d.zeros = scratch.Take[[2]float64](&c.Frame, d.taps), scratch.Zeros[T](&c.Frame, d.channels)
	}
	for tap := range d.reach {
		d.reach[tap] = [2]float64{float64(tap/w[2]*p.Dilation[0] - p.Pad[0]), float64(tap%w[2]*p.Dilation[1] - p.Pad[2])}
	}
	return d
}

// A cornerList holds some bilinear samples, by pixel and then by tap.
type cornerList[T simd.Float] struct {
	rows      []int32 // the four pixels of each sample; −1 is off the map
	weights   []T     // of those, times the mask
	fractions [][2]T  // U and V
}

func newCornerList[T simd.Float](frame *scratch.Frame, samples int) cornerList[T] {
	return cornerList[T]{scratch.Take[int32](frame, 4*samples), scratch.Take[T](frame, 4*samples), scratch.Take[[2]T](frame, samples)}
}

func (l *cornerList[T]) part(first, count int) cornerList[T] {
	return cornerList[T]{l.rows[4*first:][:4*count], l.weights[4*first:][:4*count], l.fractions[first:][:count]}
}

// sampleAt returns the place in the mask of a pixel's first tap in an offset group.
func (d *deformation[T]) sampleAt(pixel, group int) int {
	return (pixel*d.OffsetGroups + group) * d.taps
}

// list fills l with the samples of an offset group. Their coordinates are float64 for
// either T: both then pick the same corners, and an offset keeps its precision far from the origin.
func (d *deformation[T]) list(l cornerList[T], group int, pixels, taps stretch) {
	height, width, reach := d.height, d.width, d.reach[taps.first:taps.end()]
	image, row, col := pixels.first/d.outWidth/d.outHeight, pixels.first/d.outWidth%d.outHeight, pixels.first%d.outWidth
	for pixel, n := pixels.first, 0; pixel < pixels.end(); pixel++ {
		y, x, origin, first := float64(row*d.Stride[0]), float64(col*d.Stride[1]), image*height*width, d.sampleAt(pixel, group)+taps.first
		offsets := d.offset[2*first:][:2*len(reach)]
		for i, to := range reach {
			at, _ := geom.PaddedAt(y+to[0]+float64(offsets[2*i]), x+to[1]+float64(offsets[2*i+1]), height, width)
			rows, weights := (*[4]int32)(l.rows[4*n:]), (*[4]T)(l.weights[4*n:])
			if uint(at.Top) < uint(max(height, 1)-1) && uint(at.Left) < uint(max(width, 1)-1) {
				corner := int32(origin + at.Top*width + at.Left)
				rows[0], rows[1], rows[2], rows[3] = corner, corner+1, corner+int32(width), corner+int32(width)+1
			} else {
				for corner := range rows {
					if rows[corner] = int32(at.Pixel(corner, height, width)); rows[corner] >= 0 {
						rows[corner] += int32(origin)
					}
				}
			}
			share := 1.0
			if d.mask != nil {
				share = float64(d.mask[first+i])
			}
			w := at.Weights()
			weights[0], weights[1], weights[2], weights[3] = T(share*w[0]), T(share*w[1]), T(share*w[2]), T(share*w[3])
			l.fractions[n][0], l.fractions[n][1] = T(at.U), T(at.V)
			n++
		}
		if col++; col == d.outWidth {
			if col, row = 0, row+1; row == d.outHeight {
				row, image = 0, image+1
			}
		}
	}
}

// eachOffsetGroup cuts some channels where the offset group changes.
func (d *deformation[T]) eachOffsetGroup(channels stretch, visit func(group int, channels stretch)) {
	for first := channels.first; first < channels.end(); {
		group := first / d.offsetChannels
		end := min(channels.end(), (group+1)*d.offsetChannels)
		visit(group, stretch{first, end - first})
		first = end
	}
}

// sample sets some channels of columns [pixels, taps, C]. It lists the samples in room.
func (d *deformation[T]) sample(columns []T, room *cornerList[T], pixels, taps, channels stretch) {
	l := room.part(0, pixels.count*taps.count)
	d.eachOffsetGroup(channels, func(group int, own stretch) {
		d.list(l, group, pixels, taps)
		d.kernels.GatherValues(columns[own.first:], fromChannel(d.x, own.first), d.channels, d.zeros[:own.count], 4, l.rows, l.weights)
	})
}
