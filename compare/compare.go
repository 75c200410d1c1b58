// Package compare judges tensor files, dumps, and folders of them against each other.
//
// It pairs the tensors, undoes their layouts, and gives them piece by piece to the judge and the
// diagnosis that test cases get, so its memory does not grow with their size. docs/compare.md has the rules.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/tensorfile"
	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

// Storage says of one side what its files do not.
type Storage struct {
	DType      tensor.DType  // as in tensorfile.Options
	Shape      []int         // of a raw file, as stored
	Format     layout.Format // in place of the one that is recorded
	C0, Groups int           // as in layout.Spec
}

// A Pairing is a way to find a tensor's partner.
type Pairing string

// The pairings. The zero value goes by name, or by order if no name is shared and the counts are equal.
const (
	ByName  Pairing = "name"
	ByOrder Pairing = "order"
)

// Options adjust a comparison. The zero value is ready to use.
type Options struct {
	// Actual's dtype and shape also serve an expected file that is raw.
	Expected, Actual Storage
	// Plain and Shape are the format and the shape in which tensors are compared.
	Plain layout.Format
	Shape []int

	Pairing Pairing
	Tensor  string // if set, the only one to compare
	// AllowMissing lets an expected tensor go without a partner. An actual one always may.
	AllowMissing bool

	Criteria []judge.Criterion // nil means DefaultCriteria, or those of a case
	Judge    judge.Options
	// MinCosine and MaxULP, if set, must hold as well as the criteria.
	MinCosine *float64
	MaxULP    *uint64

	Pictures    bool
	Threads     int
	DataFolders []string
}

// A Comparison is a list of pairs that are ready to be judged.
type Comparison struct {
	// Names has that of each result, in order: of execution where the files tell it.
	Names []string
	// Notes tell what was assumed or passed over.
	Notes []string

	options          Options
	expected, actual *side
	pairs            []pair
}

// Open lists and pairs the tensors under two paths, each a file or a folder. If expected is a case,
// its outputs are judged as if a kernel had written the actual tensors.
func Open(expected, actual string, options Options) (_ *Comparison, err error) {
	options.Judge.Similarity = true
	c := &Comparison{options: options}
	c.expected = &side{path: expected, storage: options.Expected, spare: options.Actual, folders: options.DataFolders}
	c.actual = &side{path: actual, storage: options.Actual, folders: options.DataFolders}
	if err := c.actual.list(); err != nil {
		return nil, err
	}
	if c.isCase() {
		c.Names, c.Notes = []string{expected}, c.actual.notes
		return c, nil
	}
	if err := c.expected.list(); err != nil {
		return nil, err
	}
	c.Notes = slices.Concat(c.expected.notes, c.actual.notes)
	if err := c.pair(); err != nil {
		return nil, err
	}
	for _, p := range c.pairs {
		c.Names = append(c.Names, p.name)
	}
	return c, nil
}

// Files lists those that hold the tensors of both sides.
func (c *Comparison) Files() (paths []string) {
	for _, it := range slices.Concat(c.expected.items, c.actual.items) {
		paths = append(paths, it.path)
	}
	return slices.Compact(paths)
}

func (c *Comparison) isCase() bool { return tensorfile.FormatOf(c.expected.path) == tensorfile.Case }

// Results judges the pairs one after the other, until ctx is cancelled. One that fails never stops the rest.
func (c *Comparison) Results(ctx context.Context) iter.Seq[*runner.Result] {
	return func(yield func(*runner.Result) bool) {
		defer c.expected.close()
		defer c.actual.close()
		if c.isCase() {
			if result := c.judgeCase(ctx); result != nil {
				yield(result)
			}
			return
		}
		cx := &compute.Context{Threads: c.options.Threads, Cancel: ctx}
		for _, p := range c.pairs {
			if result := c.result(cx, p); ctx.Err() != nil || !yield(result) {
				return
			}
		}
	}
}

func (c *Comparison) result(cx *compute.Context, p pair) *runner.Result {
	r := &runner.Result{Path: p.name, Op: "compare", Status: runner.Error, StoredBaseline: true, Compared: &runner.Compared{}}
	if p.expected != nil {
		r.Compared.Expected, r.Err = p.expected.path, p.expected.err
	}
	if p.actual != nil {
		r.Compared.Actual, r.Err = p.actual.path, cmp.Or(r.Err, p.actual.err)
	}
	switch {
	case r.Err != nil:
	case p.expected == nil:
		r.Status, r.Err = runner.Unjudged, fmt.Errorf("only in %s", c.actual.path)
	case p.actual == nil:
		if r.Err = fmt.Errorf("only in %s", c.expected.path); c.options.AllowMissing {
			r.Status = runner.Unjudged
		} else {
			r.Err = fmt.Errorf("%w: %w", r.Err, ErrMissing)
		}
	default:
		if r.Err = c.judgePair(cx, p, r); r.Err != nil {
			r.Status = runner.Error
		}
	}
	return r
}

var (
	// ErrMissing is the cause when an expected tensor has no partner.
	ErrMissing = errors.New("no actual tensor pairs with it")
	// ErrWhich is the cause when a lone tensor could pair with several, and Options.Tensor names none of them.
	ErrWhich = errors.New("one of them must be named")
	// ErrShapes is the cause when two tensors cannot be brought to one shape.
	ErrShapes = errors.New("the shapes do not match")
)
