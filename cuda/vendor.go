package cuda

import (
	"cmp"
	"slices"

	"github.com/opkiln/opkiln/cuda/internal/cublas"
	"github.com/opkiln/opkiln/cuda/internal/cudnn"
	"github.com/opkiln/opkiln/cuda/internal/cufft"
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/internal/conv"
)

// A vendor is a machine that has NVIDIA's libraries. Its methods end the run if they fail.
type vendor interface {
	multiply(p cublas.Product)
	transformer(key fftKey) (workspace int, exec func(dst, src, workspace driver.Ptr, inverse bool) error)
	convolver(key convKey, choice *conv.Choice) (_ form, workspace int, exec func(cudnn.Buffers) error)
	candidates(key convKey) []conv.Candidate
}

func (r *run) vendor(library string) vendor {
	v, ok := r.machine.(vendor)
	if !ok {
		check(unsupported("%v has no %s", r.Device, library))
	}
	return v
}

func (c *card) multiply(p cublas.Product) {
	if c.blas == nil {
		c.blas = must(cublas.New(c.Context))
	}
	check(c.blas.Gemm(p))
}

func (c *card) transformer(key fftKey) (int, func(dst, src, workspace driver.Ptr, inverse bool) error) {
	plan := c.transforms.get(c, key, func() *cufft.Plan {
		return must(cufft.NewPlan(c.Context, cufft.Transform{Lengths: slices.Clone(key.lengths[3-key.rank:]), Batch: key.batch, In: key.in, Out: key.out}))
	})
	return plan.Workspace, plan.Exec
}

func (c *card) convolver(key convKey, choice *conv.Choice) (form, int, func(cudnn.Buffers) error) {
	if choice != nil {
		key.choice = configOf(choice).String()
	}
	plan := c.convolutions.get(c, key, func() *convPlan { return c.planConvolution(key, choice) })
	return plan.form, plan.Workspace, plan.Execute
}

// plans keeps a library's plans by problem, and starts afresh when it has too many.
type plans[K comparable, P interface{ Destroy() error }] map[K]P

const maxPlans = 256

func (p *plans[K, P]) get(c *card, key K, build func() P) P {
	plan, ok := (*p)[key]
	if !ok {
		if *p == nil || len(*p) == maxPlans {
			check(c.Synchronize())
			check(p.drop())
		}
		plan = build()
		(*p)[key] = plan
	}
	return plan
}

func (p *plans[K, P]) drop() (err error) {
	for _, plan := range *p {
		err = cmp.Or(err, plan.Destroy())
	}
	*p = plans[K, P]{}
	return err
}
