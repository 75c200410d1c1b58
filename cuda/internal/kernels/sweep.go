package kernels

import (
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// MaxInputs is the most tensors that a Sweep reads.
const MaxInputs = 5

// An Operand is a tensor in a Sweep.
type Operand struct {
	Array   gpu.Array
	Strides [strided.MaxRank]int
	Packed  bool // each thread's lanes are neighbours, and aligned
}

// A Sweep deals an index space to threads, Lanes elements of a row to each. Its axes go fastest first.
type Sweep struct {
	Lanes             int  `gpu:"fixed"`
	Flat              bool `gpu:"fixed"` // one row, and every operand packed
	Rank              int
	Shape             [strided.MaxRank]int
	RowItems, Threads int
	Dst               Operand
	In                [MaxInputs]Operand
}

// A place is a thread's elements: where they start in each operand, and how many there are.
type place struct {
	dst   int
	in    [MaxInputs]int
	count int
}

func (s *Sweep) locate(item int) (p place) {
	if s.Flat {
		first := item * s.Lanes
		return place{first, [MaxInputs]int{first, first, first, first, first}, min(s.Lanes, s.Shape[0]-first)}
	}
	rest, index := item/s.RowItems, item%s.RowItems*s.Lanes
	p.count = min(s.Lanes, s.Shape[0]-index)
	for axis := range strided.MaxRank {
		if axis == s.Rank {
			break
		}
		if axis > 0 {
			rest, index = rest/s.Shape[axis], rest%s.Shape[axis]
		}
		p.dst += index * s.Dst.Strides[axis]
		for i := range MaxInputs {
			p.in[i] += index * s.In[i].Strides[axis]
		}
	}
	return p
}

func (s *Sweep) has(input int) bool { return s.In[input].Array.Type != tensor.Invalid }

// step returns the distance between a thread's lanes.
func (s *Sweep) step(x *Operand) int {
	if s.Flat {
		return 1
	}
	return x.Strides[0]
}

// read returns a thread's elements of every input, and zeros for those that are absent.
func read[T tensor.Working](s *Sweep, p place) (values [MaxInputs][gpu.MaxLanes]T) {
	whole := p.count == s.Lanes
	if whole && s.Flat { // with no branch between them, the loads wait for memory together
		for i := range MaxInputs {
			if s.has(i) {
				values[i] = gpu.LoadLanes[T](s.In[i].Array, p.in[i], s.Lanes)
			}
		}
		return values
	}
	for i := range MaxInputs {
		switch x := &s.In[i]; {
		case !s.has(i):
		case whole && x.Packed:
			values[i] = gpu.LoadLanes[T](x.Array, p.in[i], s.Lanes)
		default:
			for l := range gpu.MaxLanes {
				if l < s.Lanes && l < p.count {
					values[i][l] = gpu.Load[T](x.Array, p.in[i]+l*s.step(x))
				}
			}
		}
	}
	return values
}

func write[T tensor.Working](s *Sweep, p place, values [gpu.MaxLanes]T) {
	if p.count == s.Lanes && (s.Flat || s.Dst.Packed) {
		gpu.StoreLanes(s.Dst.Array, p.dst, s.Lanes, values)
		return
	}
	for l := range gpu.MaxLanes {
		if l < s.Lanes && l < p.count {
			gpu.Store(s.Dst.Array, p.dst+l*s.step(&s.Dst), values[l])
		}
	}
}
