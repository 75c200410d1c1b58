package catalog

import (
	"fmt"

	"github.com/opkiln/opkiln/verify/draft"
)

// Draw runs the operator's generator on a recipe. The error matches draft.ErrRejected if another deal may do.
func (op *Op) Draw(r draft.Recipe) (*draft.Drawn, error) {
	if op.Generate == nil {
		return nil, fmt.Errorf("%s has no generator", op.Name)
	}
	g := draft.New(op.Name, op.DTypes, r)
	op.Generate(g)
	traits := op.traits(g.Node)
	drawn, err := g.Finish(traits.InPlace, traits.Shared)
	if err != nil {
		return nil, fmt.Errorf("generating %s: %w", op.Name, err)
	}
	return drawn, nil
}
