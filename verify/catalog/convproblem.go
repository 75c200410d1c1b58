package catalog

import (
	"fmt"

	"github.com/opkiln/opkiln/ops/dense"
)

var convKinds = map[string]dense.ConvKind{
	"convolution_forward":         dense.ConvForward,
	"convolution_backward_input":  dense.ConvInputGradient,
	"convolution_backward_filter": dense.ConvFilterGradient,
}

// IsConvolution reports whether the operator of that name is a convolution or one of its gradients.
func IsConvolution(name string) bool {
	_, found := convKinds[name]
	return found
}

// ConvProblem returns what a tuner stores its choice for c under, as dense.ConvProblem does.
func (c *Call) ConvProblem() (string, error) {
	kind, found := convKinds[c.Op.Name]
	if !found {
		return "", fmt.Errorf("%s is not a convolution", c.Op.Name)
	}
	params, err := ConvParams(kind, c)
	if err != nil {
		return "", err
	}
	problem, err := dense.ConvProblem(kind, c.Out[0], c.In[0], c.In[1], params)
	return problem, c.Op.Explain(err)
}
