package cuda

import (
	"github.com/opkiln/opkiln/cuda/internal/cublas"
	"github.com/opkiln/opkiln/cuda/internal/cudnn"
	"github.com/opkiln/opkiln/cuda/internal/cufft"
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/cuda/internal/dynlib"
	"github.com/opkiln/opkiln/cuda/internal/nvrtc"
)

// A Library is one of NVIDIA's, as this process finds it.
type Library struct {
	Name, Path string
	Err        error // why it could not be loaded, and how to point at it
}

// Libraries loads every library that a Device may need, the driver first.
func Libraries() (all []Library) {
	for _, l := range []*dynlib.Library{driver.Library, nvrtc.Library, cublas.Library, cudnn.Library, cufft.Library} {
		err := l.Load()
		all = append(all, Library{l.Name, l.Path(), err})
	}
	return all
}
