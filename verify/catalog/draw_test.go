package catalog

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/draft"
)

// TestGenerators draws cases of each operator, also with lowered choices as shrinking does.
func TestGenerators(t *testing.T) {
	const seeds = 40
	for _, op := range All() {
		if op.Generate == nil {
			continue
		}
		t.Run(op.Name, func(t *testing.T) {
			t.Parallel()
			rejected, seen := 0, map[tensor.DType]bool{}
			for seed := range seeds {
				recipe := draft.Recipe{Seed: uint64(seed), Set: map[string]int{draft.DTypeChoice: seed % len(op.DTypes)}}
				drawn := checkRecipe(t, op, recipe)
				if drawn == nil {
					rejected++
					continue
				}
				for _, x := range slices.Concat(drawn.Case.Inputs, drawn.Case.Outputs) {
					seen[x.DType] = true
				}
				random := draft.NewRand(recipe.Seed, "lower")
				for _, choice := range drawn.Choices {
					recipe.Set[choice.Name] = random.Int(0, 1) * random.Int(0, choice.Value)
				}
				checkRecipe(t, op, recipe)
			}
			if rejected > seeds/4 {
				t.Errorf("%d of %d recipes were rejected", rejected, seeds)
			}
			for _, dtype := range op.DTypes {
				if !seen[dtype] {
					t.Errorf("no case has %v", dtype)
				}
			}
		})
	}
}

// checkRecipe checks that the case of a recipe runs after a write and a read, and for some, that it is always the same.
func checkRecipe(t *testing.T, op *Op, recipe draft.Recipe) *draft.Drawn {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatalf("%+v: %v", recipe, err)
		}
	}
	drawn, err := op.Draw(recipe)
	if errors.Is(err, draft.ErrRejected) {
		return nil
	}
	must(err)
	var first, second bytes.Buffer
	must(drawn.Case.Encode(&first, cases.Binary))
	if recipe.Seed%4 == 0 {
		again, err := op.Draw(recipe)
		must(err)
		if must(again.Case.Encode(&second, cases.Binary)); !bytes.Equal(first.Bytes(), second.Bytes()) {
			t.Fatalf("%+v gave two cases", recipe)
		}
	}
	read, err := cases.Parse("case.pb", first.Bytes(), cases.Options{})
	must(err)
	must(runCase(op, read))
	if warnings := read.Warnings(); warnings != nil {
		t.Fatalf("%+v: %q", recipe, warnings)
	}
	return drawn
}

func runCase(op *Op, c *cases.Case) error {
	traits, err := op.Check(c)
	if err != nil {
		return err
	}
	call := &Call{Op: op, Node: c.Node, Formats: make([]numfmt.Fixed, len(c.Inputs))}
	allocate := func(x *cases.Tensor) *tensor.Tensor {
		return tensor.Must(tensor.FromBytes(x.DType, tensor.Must(tensor.New(x.DType, x.Span)).Bytes(), x.Shape, x.Strides))
	}
	fits := append(slices.Clone(traits.Fit), make([]numfmt.FixedMode, len(c.Inputs))...)
	for i, in := range c.Inputs {
		if call.In = append(call.In, nil); in.Null || slices.Contains(traits.Unread, i) {
			continue
		}
		call.In[i] = allocate(in)
		if call.Formats[i], err = in.Load(nil, call.In[i].Bytes(), fits[i]); err != nil {
			return err
		}
	}
	for _, out := range c.Outputs {
		call.Out = append(call.Out, allocate(out))
	}
	kernel, err := op.Bind(call)
	if err != nil {
		return err
	}
	return kernel(nil)
}
