// A backend in Go. Try: go build -o example example.go && opkiln hunt log --backend exec:./example
package main

import (
	"context"
	"log"
	"math"
	"time"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

type example struct{}

func (example) Name() string { return "example" }

func (example) Load(_ context.Context, c *catalog.Call) (backend.Kernel, error) {
	if c.Op.Name != "log" || c.In[0].DType() != tensor.Float32 || !c.In[0].IsContiguous() || !c.Out[0].IsContiguous() {
		return nil, backend.Decline("only log, of contiguous float32")
	}
	f := []func(float64) float64{math.Log, math.Log2, math.Log10}[c.Node.GetLogParam().GetLogBase()]
	x, y := tensor.Data[float32](c.In[0]), tensor.Data[float32](c.Out[0])
	return func(runs int) (time.Duration, error) {
		start := time.Now()
		for range runs {
			for i := range y {
				y[i] = float32(f(float64(x[i])))
			}
		}
		return time.Since(start), nil
	}, nil
}

func main() {
	if err := backend.Serve(example{}); err != nil {
		log.Fatal(err)
	}
}
