package gen

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/opkiln/opkiln/verify/gen/config"
	"github.com/opkiln/opkiln/verify/judge"
)

// FromConfig makes one case of a config. Of the options it heeds Seed, for the name, and Fixed, for a config
// that states no thresholds. The data is as the config asks, so a weak or unfair case is only flagged.
func (o Options) FromConfig(ctx context.Context, from *config.Config, index int) (*Case, error) {
	entry, err := from.Entry(index)
	if err != nil {
		return nil, err
	}
	// Errors of a case start with its path, which is thus best the place in the config.
	file, err := entry.Case(from.Place(index))
	if err != nil {
		return nil, err
	}
	c := &Case{Case: file, WantsBaseline: entry.Stored, Split: entry.Split}
	for _, key := range entry.Ignored {
		c.Warnings = append(c.Warnings, fmt.Sprintf("op_params: %s has no %.60q, so it is ignored", from.Op.Name, key))
	}
	if len(file.Node.EvaluationThreshold) == 0 {
		if err := o.derive(ctx, &study{op: from.Op, file: file}, c); err != nil {
			return nil, err
		}
	}
	if err := c.probe(ctx); err != nil {
		return nil, err
	}
	name := filepath.Base(from.Path)
	c.Path = o.path(from.Op.Name, strings.TrimSuffix(name, filepath.Ext(name)), index)
	return c, nil
}

// derive sets thresholds for the criteria that a case names, or else for the usual ones.
func (o Options) derive(ctx context.Context, s *study, c *Case) error {
	for _, criterion := range c.Node.EvaluationCriterion {
		formula, err := judge.ParseFormula(criterion.String())
		if err != nil || formula > judge.Diff4 {
			return fmt.Errorf("%s: there is no rule to derive a threshold for %v; state one", c.Path, criterion)
		}
		s.formulas = append(s.formulas, formula)
	}
	c.Node.EvaluationCriterion = nil // the case cannot run with criteria that lack thresholds
	if s.formulas == nil {
		s.chooseFormulas(o.Fixed)
	}
	if err := s.measure(ctx, !o.Fixed); err != nil {
		return err
	}
	if s.setThresholds(o.Fixed); !s.isFair() {
		c.Warnings = append(c.Warnings, "the data is ill-conditioned or near a decision, so a correct kernel may fail")
	}
	return nil
}
