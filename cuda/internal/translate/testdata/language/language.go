// Package language has a kernel that uses each construct where C++ differs from Go.
package language

import (
	"math"
	"math/bits"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/geom"
)

// Results is how many values each thread writes.
const Results = 21

// Tour computes from two inputs for each thread.
type Tour[T geom.Float] struct {
	In    []T
	Out   []float64
	Twist int  `gpu:"fixed"`
	Odd   bool `gpu:"fixed"`
}

type inner struct{ class, this int32 }

func (i *inner) bump()     { i.class++ }
func (i inner) sum() int32 { i.this *= 2; return i.class + i.this }

type outer struct {
	inner
	small uint8
	cells [3]int16
}

type kind uint8

func (k kind) next() kind { return k + 200 }

func divide(a, b int) (quotient, rest int, exact bool) {
	if quotient, rest = a/b, a%b; rest != 0 {
		return
	}
	return quotient, 0, true
}

func forwarded(a int) (int, int, bool) { return divide(a, 7) }

func mean[N uint8 | int32](a, b N) N { return (a + b) / 2 }

func number(b bool) int {
	if b {
		return 1
	}
	return 0
}

func loops(n int) (total int) {
	for i := range n {
		switch i % 4 {
		case 0, 1:
			for j := 0; ; j++ {
				if j > i {
					break
				}
				total += j
			}
		default:
			total++
		case 2:
			continue
		}
		i, n = i+5, 0 // neither moves the range on
		total += i
	}
	cells := [4]int{1, 2}
	for i, v := range cells { // over a copy
		cells[(i+1)%len(cells)] += v
	}
	return total + cells[2] + cells[3]
}

func (k *Tour[T]) Run(t *gpu.Thread) {
	out := k.Out[t.Global()*Results:][:Results]
	x, y := k.In[2*t.Global()], k.In[2*t.Global()+1]
	n := t.Global()*37 - 500

	out[0], out[1] = float64(min(x, y)), float64(max(x, y, -0.5))
	out[2] = float64(T(x*0.1) + y/3 - -x)
	out[3] = float64(n>>2 + n&0xf0 | 1<<k.Twist ^ n&^5)
	q, r, exact := forwarded(n)
	out[4], out[5] = float64(q*100+r), float64(number(exact != k.Odd))
	q, r = r, q
	if q := q + 1; q > 3 {
		out[6] = float64(q)
	} else if r := r * 2; r < 0 {
		out[6] = float64(r)
	} else {
		out[6] = float64(q - r)
	}

	o := outer{inner: inner{this: int32(n)}, small: uint8(n)}
	o.bump()
	pointer := &o
	pointer.bump()
	at := 0
	at, o.cells[at] = 2, int16(n)*300
	out[7], out[8] = float64(pointer.sum()+o.this), float64(o.cells[0]/7+o.cells[at])
	out[9], out[10], out[11] = float64((o.small+200)/3), float64(^o.small>>1), float64(kind(n).next())
	out[12] = float64(loops(t.Index % 9))
	out[13] = float64(uint64(n)*math.MaxUint64>>40) + float64(bits.OnesCount32(uint32(n))+bits.TrailingZeros32(uint32(n)&0x30))
	var sum T
	for _, v := range k.In[t.Index : t.Index+3] {
		sum += v
	}
	out[14], out[15] = float64(sum), float64(len(k.In[n&7:]))
	out[16] = float64(geom.NewBox(0, 0, x, 2, 1).IoU(geom.NewBox(1, 1, 3, y, 1), 1))

	row := gpu.Shared[[64]T](t)
	row[t.Index] = x
	t.Sync()
	out[17], out[18] = float64(row[63-t.Index]), float64(gpu.Shuffle(t, y, t.Lane()^5))
	out[20] = float64(mean(o.small, 200))
	out[19] = float64(t.Ballot(x > y))
}
