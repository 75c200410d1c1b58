// Package refused has one kernel for each kind of Go that cannot be translated. Its comment is the message.
package refused

import (
	"math"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
)

type (
	closure   struct{ N int }
	global    struct{ N int }
	recursive struct{ N int }
	library   struct{ X float64 }
	text      struct{ N int }
	escape    struct{ N int }
	through   struct{ N int }
	deferred  struct{ N int }
	dangling  struct{ N int }
	aliased   struct{ N int }
	row       [4]int
	growing   struct{ S []int }
	compared  struct{ A, B [2]int }
)

var counter int

func factorial(n int) int { return n * factorial(n-1) } // which is recursive

func (k *closure) Run(*gpu.Thread)    { _ = func() {} } // (func() literal)
func (k *global) Run(*gpu.Thread)     { counter++ }     // counter
func (k *recursive) Run(*gpu.Thread)  { _ = factorial(k.N) }
func (k *library) Run(*gpu.Thread)    { _ = math.Gamma(k.X) } // math.Gamma, which has no GPU version
func (k *text) Run(*gpu.Thread)       { var s string; _ = s } // the type string
func (k *deferred) Run(t *gpu.Thread) { defer t.Sync() }      // this kind of statement
func (k *growing) Run(*gpu.Thread)    { _ = append(k.S, 1) }  // append
func (k *compared) Run(*gpu.Thread)   { _ = k.A == k.B }      // == on a struct or an array

func addressOf(n int) *int { return &n } // a pointer as a result

func (k *dangling) Run(*gpu.Thread)  { _ = addressOf(k.N) }
func (k *aliased) Run(t *gpu.Thread) { _ = gpu.Shared[row](t) } // as shared memory

func (k *escape) Run(*gpu.Thread) {
	for range k.N {
		switch {
		default:
			break // break here
		}
	}
}

func (k *through) Run(*gpu.Thread) {
	switch k.N {
	case 1:
		fallthrough // fallthrough here
	default:
	}
}
