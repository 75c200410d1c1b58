package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/opkiln/opkiln/compare"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/judge"
)

// A comparer holds the flags of compare.
type comparer struct {
	reports
	options  compare.Options
	within   []judge.Criterion // from --threshold
	criteria []string
	read     cases.Options
	threads  uint16
}

func (c *comparer) declare(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &c.options
	flags.SortFlags = false
	declareStorage(flags, &o.Actual, "", "ACTUAL")
	flags.Var(reads(&o.Plain, layout.Parse), "to", "compare in the plain `LAYOUT`, such as NHWC (default: what the files imply)")
	flags.Var(reads(&o.Shape, parseNumbers), "to-shape", "compare in the plain shape `D,…` (default: what the files imply)")
	declareStorage(flags, &o.Expected, "expected-", "EXPECTED")

	flags.Var(reads(&c.within, func(text string) ([]judge.Criterion, error) {
		threshold, err := parseLimit(text, 0, math.MaxFloat64)
		return compare.Within(threshold), err
	}), "threshold", "hold DIFF1 and DIFF2 to `X` (default: by dtype)")
	flags.StringSliceVar(&c.criteria, "criterion", nil, "judge by `NAME=X`, as in DIFF3_2=1e-3, and not by the defaults; may be repeated")
	flags.Var(reads(&o.MinCosine, func(text string) (*float64, error) {
		cosine, err := parseLimit(text, -1, 1)
		return &cosine, err
	}), "min-cosine", "also fail below a cosine similarity of `X`")
	flags.Var(reads(&o.MaxULP, func(text string) (*uint64, error) {
		n, err := strconv.ParseUint(text, 10, 64)
		return &n, errors.Unwrap(err)
	}), "max-ulp", "also fail if a float is off by more than `N` units in the last place")
	declareJudge(cmd, &o.Judge)

	flags.Var(reads(&o.Pairing, parsePairing), "pair", "pair tensors only `BY` name, or only by order")
	suggest(cmd, "pair", string(compare.ByName), string(compare.ByOrder))
	flags.BoolVar(&o.AllowMissing, "allow-missing", false, "do not fail for an expected tensor that has no partner")
	flags.Uint16Var(&c.threads, "threads", 0, "use at most `N` threads (default: one per core)")
	declareDataFolders(cmd, &c.read)
	wholeRun(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&o.Tensor, "tensor", "", "compare only the tensor called `NAME`")
		c.reports.declare(flags)
		c.declareQuiet(flags)
	})
}

func declareStorage(flags *pflag.FlagSet, s *compare.Storage, prefix, side string) {
	flags.Var(reads(&s.DType, tensor.ParseDType), prefix+"dtype", "a raw "+side+" has elements of dtype `T`")
	flags.Var(reads(&s.Shape, parseNumbers), prefix+"shape", "a raw "+side+" is stored with the shape `D,…`")
	flags.Var(reads(&s.Format, layout.Parse), prefix+"from", side+" is in `LAYOUT`, such as FRACTAL_NZ")
	flags.IntVar(&s.C0, prefix+"c0", 0, "the blocks of "+side+" are `N` long")
	flags.IntVar(&s.Groups, prefix+"groups", 0, side+" is a FRACTAL_Z filter of `G` groups")
}

func (c *comparer) resolve() (compare.Options, error) {
	o := c.options
	o.Pictures, o.Threads, o.DataFolders = c.wantPictures(), int(c.threads), c.read.DataFolders
	o.Criteria = c.within
	for _, text := range c.criteria {
		name, limit, _ := strings.Cut(text, "=")
		formula, errName := judge.ParseFormula(strings.ToUpper(name))
		threshold, errLimit := parseLimit(limit, 0, math.MaxFloat64)
		if errName != nil || errLimit != nil {
			return o, fmt.Errorf("--criterion %.40q: expected NAME=X, with a name such as DIFF1 or DIFF3_2 and a threshold of 0 or more", text)
		}
		// A formula that is named takes the place of what --threshold says of it.
		o.Criteria = slices.DeleteFunc(o.Criteria, func(c judge.Criterion) bool { return c.Formula == formula })
		o.Criteria = append(o.Criteria, judge.Within(threshold, formula)...)
	}
	return o, nil
}

func parseLimit(text string, least, most float64) (float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || !(least <= x && x <= most) {
		return 0, fmt.Errorf("expected a number from %g to %.3g", least, most)
	}
	return x, nil
}

func parsePairing(text string) (compare.Pairing, error) {
	if by := compare.Pairing(strings.ToLower(text)); by == compare.ByName || by == compare.ByOrder {
		return by, nil
	}
	return "", errors.New("expected name or order")
}
