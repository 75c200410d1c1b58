package kernels

import (
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/geom"
)

// Windows is the geometry of CARAFE. Coarse pixels are those of its input, and fine ones those of its result.
type Windows struct {
	Lanes                           int `gpu:"fixed"`
	Images, Height, Width, Channels int // coarse
	Side, Groups, Scale             int
}

// A window is the coarse pixels that a fine one sums.
type window struct{ image, top, left int }

func (w *Windows) around(fine int) window {
	row := fine / (w.Width * w.Scale) / w.Scale
	return window{row / w.Height, row%w.Height - w.Side/2, fine%(w.Width*w.Scale)/w.Scale - w.Side/2}
}

// tap returns where the channels of a pixel of a window start, or −1 if it is off the map.
func (w *Windows) tap(v window, i, j int) int {
	if pixel := geom.PixelAt(v.top+i, v.left+j, w.Height, w.Width); pixel >= 0 {
		return (v.image*w.Height*w.Width + pixel) * w.Channels
	}
	return -1
}

// weights returns where the mask of a fine pixel starts, for a channel.
func (w *Windows) weights(fine, channel int) int {
	return (fine*w.Groups + channel/(w.Channels/w.Groups)) * w.Side * w.Side
}

// Reassemble is the forward pass. A thread has Lanes channels of a fine pixel.
type Reassemble[T Float] struct {
	Windows      Windows
	Dst, X, Mask gpu.Array
}

func (k *Reassemble[T]) Run(t *gpu.Thread) {
	w := &k.Windows
	first := t.Global() * w.Lanes
	fine, channel := first/w.Channels, first%w.Channels
	v, weights := w.around(fine), w.weights(fine, channel)
	if v.image >= w.Images {
		return
	}
	var sum [gpu.MaxLanes]T
	for i := 0; i < w.Side; i++ {
		for j := 0; j < w.Side; j++ {
			at := w.tap(v, i, j)
			addScaled(&sum, gpu.Load[T](k.Mask, weights+i*w.Side+j), padded[T](k.X, at, at+channel, w.Lanes))
		}
	}
	gpu.StoreLanes(k.Dst, first, w.Lanes, sum)
}

// ReassembleBackward is the gradient of the input, gathered from the windows that hold each coarse pixel.
type ReassembleBackward[T Float] struct {
	Windows         Windows
	Dst, Grad, Mask gpu.Array
}

func (k *ReassembleBackward[T]) Run(t *gpu.Thread) {
	w := &k.Windows
	first := t.Global() * w.Lanes
	coarse, channel := first/w.Channels, first%w.Channels
	image, row, col := coarse/w.Width/w.Height, coarse/w.Width%w.Height, coarse%w.Width
	if image >= w.Images {
		return
	}
	var sum [gpu.MaxLanes]T
	reach, group, fineWidth := w.Side/2, w.weights(0, channel), w.Width*w.Scale
	for y := max(row-reach, 0); y <= min(row+reach, w.Height-1); y++ {
		for x := max(col-reach, 0); x <= min(col+reach, w.Width-1); x++ {
			corner, tap := ((image*w.Height+y)*fineWidth+x)*w.Scale, group+(row-y+reach)*w.Side+col-x+reach
			for i := 0; i < w.Scale; i++ {
				for j := 0; j < w.Scale; j++ {
					fine := corner + i*fineWidth + j
					weight := gpu.Load[T](k.Mask, fine*w.Groups*w.Side*w.Side+tap)
					addScaled(&sum, weight, gpu.LoadLanes[T](k.Grad, fine*w.Channels+channel, w.Lanes))
				}
			}
		}
	}
	gpu.StoreLanes(k.Dst, first, w.Lanes, sum)
}

// MaskGradient is the gradient of the mask. A team of threads has one group of a fine pixel.
type MaskGradient[T Float] struct {
	Windows      Windows
	Team         int `gpu:"fixed"`
	Teams        int
	Dst, Grad, X gpu.Array
}

func (k *MaskGradient[T]) Run(t *gpu.Thread) {
	w := &k.Windows
	team, member, active := t.Global()/k.Team, t.Index%k.Team, t.Global()/k.Team < k.Teams
	fine, width := team/w.Groups, w.Channels/w.Groups
	v, first := w.around(fine), team%w.Groups*width
	for i := 0; i < w.Side; i++ {
		for j := 0; j < w.Side; j++ {
			var dot T
			at := w.tap(v, i, j)
			for channel := first + member*w.Lanes; active && channel < first+width; channel += k.Team * w.Lanes {
				dot = addDot(dot, gpu.LoadLanes[T](k.Grad, fine*w.Channels+channel, w.Lanes), padded[T](k.X, at, at+channel, w.Lanes), w.Lanes)
			}
			if dot = teamSum(t, dot, k.Team); active && member == 0 {
				gpu.Store(k.Dst, (team*w.Side+i)*w.Side+j, dot)
			}
		}
	}
}
