package kernels

import (
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/geom"
)

// Attention is what both directions of deformable attention read. A row is one head of one query.
type Attention[T Float] struct {
	Value, Shapes, Starts, Locations, Weights gpu.Array
	Lanes                                     int `gpu:"fixed"`
	Rows, ImageRows                           int
	Pixels, Heads, Channels, Levels, Points   int
	Report                                    Report
}

// level returns level l, which must follow so many pixels. If it does not, it has none.
func (a *Attention[T]) level(l, start int) geom.Level {
	level := geom.Level{
		Height: int(gpu.Load[int32](a.Shapes, 2*l)), Width: int(gpu.Load[int32](a.Shapes, 2*l+1)), Start: int(gpu.Load[int32](a.Starts, l)),
	}
	if !level.Follows(start, a.Pixels) {
		a.Report.raise(BadLevel, l)
		return geom.Level{Start: start}
	}
	return level
}

// origin returns where a row's channels lie in the first pixel of its image.
func (a *Attention[T]) origin(row int) int {
	return (row/a.ImageRows*a.Pixels*a.Heads + row%a.Heads) * a.Channels
}

func (a *Attention[T]) sample(point int, level geom.Level) geom.Padded[T] {
	x, y := gpu.Load[T](a.Locations, 2*point), gpu.Load[T](a.Locations, 2*point+1)
	s, _ := geom.PaddedAt(geom.Located(y, level.Height), geom.Located(x, level.Width), level.Height, level.Width)
	return s
}

// Attend is the forward pass. A thread has Lanes channels of a row.
type Attend[T Float] struct {
	In  Attention[T]
	Dst gpu.Array
}

func (k *Attend[T]) Run(t *gpu.Thread) {
	a := &k.In
	first := t.Global() * a.Lanes
	row := first / a.Channels
	if row >= a.Rows {
		return
	}
	var sum [gpu.MaxLanes]T
	origin, start, point := a.origin(row)+first%a.Channels, 0, row*a.Levels*a.Points
	for l := 0; l < a.Levels; l++ {
		level := a.level(l, start)
		for end := point + a.Points; point < end; point++ {
			s := a.sample(point, level)
			weight := gpu.Load[T](a.Weights, point)
			for corner, share := range s.Weights() {
				pixel := s.Pixel(corner, level.Height, level.Width)
				addScaled(&sum, weight*share, padded[T](a.Value, pixel, origin+(start+pixel)*a.Heads*a.Channels, a.Lanes))
			}
		}
		start += level.Height * level.Width
	}
	gpu.StoreLanes(k.Dst, first, a.Lanes, sum)
}

// AttendBackward adds to the gradient of the values, and writes the other two. A team of threads has a row.
type AttendBackward[T Float] struct {
	In                               Attention[T]
	Team                             int `gpu:"fixed"`
	Grad, GradLocations, GradWeights gpu.Array
	Sums                             []T
}

func (k *AttendBackward[T]) Run(t *gpu.Thread) {
	a := &k.In
	// Threads past the last row repeat it without writing, as a warp exchanges values whole.
	row, member, active := min(t.Global()/k.Team, a.Rows-1), t.Index%k.Team, t.Global()/k.Team < a.Rows
	origin, start, point := a.origin(row), 0, row*a.Levels*a.Points
	for l := 0; l < a.Levels; l++ {
		level := a.level(l, start)
		for end := point + a.Points; point < end; point++ {
			s := a.sample(point, level)
			weight := gpu.Load[T](a.Weights, point)
			var dots [4]T // of the gradient with each corner
			for channel := member * a.Lanes; active && channel < a.Channels; channel += k.Team * a.Lanes {
				grad := gpu.LoadLanes[T](k.Grad, row*a.Channels+channel, a.Lanes)
				var values [4][gpu.MaxLanes]T
				for corner := range values { // all loads first, as none may pass an addition
					pixel := s.Pixel(corner, level.Height, level.Width)
					values[corner] = padded[T](a.Value, pixel, origin+(start+pixel)*a.Heads*a.Channels+channel, a.Lanes)
				}
				for corner, share := range s.Weights() {
					if pixel := s.Pixel(corner, level.Height, level.Width); pixel >= 0 {
						gpu.AddLanes(k.Sums, origin+(start+pixel)*a.Heads*a.Channels+channel, a.Lanes, scaled(weight*share, grad))
					}
					dots[corner] = addDot(dots[corner], grad, values[corner], a.Lanes)
				}
			}
			value, dy, dx := s.Slopes(dots)
			value, dy, dx = teamSum(t, value, k.Team), teamSum(t, dy, k.Team), teamSum(t, dx, k.Team)
			if active && member == 0 {
				gpu.Store(k.GradWeights, point, value)
				gpu.Store(k.GradLocations, 2*point, T(level.Width)*weight*dx)
				gpu.Store(k.GradLocations, 2*point+1, T(level.Height)*weight*dy)
			}
		}
		start += level.Height * level.Width
	}
}
