// Package gen makes fair and demanding cases from the generators in the catalog.
//
// A case is fair if rounding alone cannot fail a correct kernel, and demanding if wrong answers do fail.
// Values are dealt again until both hold. Only the float64 reference has a say in that, so a fault of the
// kernel under test never hides its own case.
package gen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/draft"
	"github.com/opkiln/opkiln/verify/runner"
)

// Options say which cases to make. The zero value is ready to use.
type Options struct {
	Seed uint64
	// Fixed gives each dtype's fixed thresholds in place of derived ones.
	Fixed bool
	// DTypes, if not empty, restricts the dtype of the main operand.
	DTypes []tensor.DType
	// Contiguous leaves out strides.
	Contiguous bool
	// Format is that of the files; the zero value is text.
	Format cases.Format
}

// A Case stores its inputs and has its thresholds. Its Path is relative, as in abs/abs_1_0007.pb.
type Case struct {
	*cases.Case
	// Recipe gives this case again, and Choices are all that it made. Both are zero for a case from a config.
	Recipe  draft.Recipe
	Choices []draft.Choice
	// Weak tells that a wrong answer passes. Warnings say which, and whatever else is amiss.
	Weak     bool
	Warnings []string
	// A config may ask for a stored baseline, and for the data in files of its own.
	WantsBaseline, Split bool
}

// Save writes the case at its Path under a folder, and returns where that is.
func (c *Case) Save(folder string) (string, error) {
	target := filepath.Join(folder, c.Path)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return "", err
	}
	if c.Split {
		return target, c.WriteSplit(target)
	}
	return target, c.Write(target)
}

// Covers reports whether op has a generator and a dtype that the options allow.
func (o Options) Covers(op *catalog.Op) bool { return op.Generate != nil && len(o.dtypes(op)) > 0 }

func (o Options) dtypes(op *catalog.Op) []tensor.DType {
	return slices.DeleteFunc(slices.Clone(op.DTypes), func(d tensor.DType) bool { return len(o.DTypes) > 0 && !slices.Contains(o.DTypes, d) })
}

// Generate makes the case of an operator that has the given index. No case depends on another.
func (o Options) Generate(ctx context.Context, op *catalog.Op, index int) (*Case, error) {
	const structures, structuresIfWeak = 20, 3
	if !o.Covers(op) {
		return nil, fmt.Errorf("%s has no generator for the dtypes %v", op.Name, o.DTypes)
	}
	seeds := draft.NewRand(o.Seed, fmt.Sprint(op.Name, " ", index))
	var best *Case
	for try := 0; try < structures && (best == nil || best.Weak && try < structuresIfWeak); try++ {
		recipe := draft.Recipe{Seed: seeds.Uint64(), DTypes: o.dtypes(op)}
		if o.Contiguous {
			recipe.Set = map[string]int{draft.StridedChoice: 0}
		}
		c, err := o.deal(ctx, op, recipe)
		if err != nil {
			return nil, err
		}
		best = cmp.Or(c, best)
	}
	if best == nil {
		return nil, fmt.Errorf("generating %s: no fair case in %d tries", op.Name, structures)
	}
	best.Path = o.path(op.Name, op.Name, index)
	return best, nil
}

func (o Options) path(folder, stem string, index int) string {
	return filepath.Join(folder, fmt.Sprintf("%s_%d_%04d%s", stem, o.Seed, index, o.Format.Extension()))
}

// deal returns the first deal of a recipe that is fair and demanding, or else one that is only fair, or else nil.
func (o Options) deal(ctx context.Context, op *catalog.Op, recipe draft.Recipe) (fair *Case, _ error) {
	const deals = 4
	for ; recipe.Deal < deals; recipe.Deal++ {
		c, err := o.Build(ctx, op, recipe)
		if errors.Is(err, draft.ErrRejected) {
			continue
		}
		if err == nil {
			err = c.probe(ctx)
		}
		if err != nil {
			return nil, err
		}
		if fair = c; !c.Weak {
			break
		}
	}
	return fair, nil
}

// Build makes the case of one recipe. The error matches draft.ErrRejected if that would not be fair.
func (o Options) Build(ctx context.Context, op *catalog.Op, recipe draft.Recipe) (*Case, error) {
	drawn, err := op.Draw(recipe)
	if err != nil {
		return nil, err
	}
	s := &study{op: op, file: drawn.Case, exact: drawn.Exact}
	s.chooseFormulas(o.Fixed)
	if err := s.measure(ctx, !o.Fixed); err != nil {
		return nil, err
	}
	if !s.isFair() {
		return nil, draft.ErrRejected
	}
	s.setThresholds(o.Fixed)
	return &Case{Case: drawn.Case, Recipe: recipe, Choices: drawn.Choices}, nil
}

var reference, working = &runner.Runner{Backend: backend.Reference(0)}, &runner.Runner{Backend: backend.CPU(0)}

// testReference judges the reference by a case.
func testReference(ctx context.Context, c *cases.Case) (*runner.Result, error) {
	result := reference.TestCase(ctx, c)
	if result == nil {
		return nil, ctx.Err()
	}
	return result, result.Err
}

// probe finds out whether a wrong answer passes.
func (c *Case) probe(ctx context.Context) error {
	result, err := testReference(ctx, c.Case)
	if err != nil {
		return err
	}
	for _, w := range result.Warnings {
		if w.Kind == "weak" {
			c.Weak, c.Warnings = true, append(c.Warnings, "weak: "+w.Message)
		}
	}
	return nil
}

// StoreBaseline runs the case on a backend, and stores the outputs as its baseline.
// The error matches errors.ErrUnsupported if the backend declines.
func (c *Case) StoreBaseline(ctx context.Context, b backend.Backend) error {
	inputs, outputs, err := (&runner.Runner{Backend: b}).Evaluate(ctx, c.Case)
	if err != nil {
		return err
	}
	stored, err := c.WithData(inputs, nil, outputs)
	if err != nil {
		return err
	}
	c.Case = stored
	result, err := testReference(ctx, stored)
	if err == nil && result.Status == runner.Fail {
		c.Warnings = append(c.Warnings, "the stored baseline differs from the float64 reference by more than the thresholds")
	}
	return err
}
