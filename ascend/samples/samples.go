// Package samples holds Ascend C kernels to learn from and to start from, a file for each.
// Each is right for any size and tail. They leave it to the vendor's compiler, as is its default, to
// order the vector pipe after itself and the scalar pipe with the others.
package samples

import (
	"cmp"
	"slices"

	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/tensor"
)

// A Sample is a kernel, with the host's code that launches it.
type Sample struct {
	Name, Summary string
	DTypes        []tensor.DType // of the main input; the first is the default
	// Binders has the catalog's operators that the sample implements, if any.
	Binders simbackend.Kernels

	// trial draws inputs, and works out what the kernel should make of them.
	trial func(d *draw) Trial
}

var all []*Sample

func register(s Sample) {
	all = append(all, &s)
	slices.SortFunc(all, func(a, b *Sample) int { return cmp.Compare(a.Name, b.Name) })
}

// All returns the samples, by name. Callers must not change them.
func All() []*Sample { return all }

// Backend returns the backend ascend-sim, which has every sample that is an operator of the catalog.
func Backend() simbackend.Kernels {
	kernels := simbackend.Kernels{}
	for _, s := range all {
		for op, bind := range s.Binders {
			kernels[op] = bind
		}
	}
	return kernels
}
