package job

import "github.com/opkiln/opkiln/internal/conv"

// Conv runs a convolution or, with List, only sets Candidates: the device's own choice, and then its others.
type Conv struct {
	Problem    *conv.Problem
	List       bool
	Candidates []conv.Candidate
}
