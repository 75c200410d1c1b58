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

	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/judge"
)

func declareDataFolders(cmd *cobra.Command, read *cases.Options) {
	cmd.Flags().StringArrayVar(&read.DataFolders, "data-folder", nil, "let cases read data files under `FOLDER` too, not only under their own")
}

// declareJSON is for a command whose JSON says the same as its text.
func declareJSON(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "json", "", "write JSON to `FILE`, or - for standard output")
}

// declareJSONReport is for one that goes on with its text beside the JSON.
func declareJSONReport(flags *pflag.FlagSet, path *string) {
	flags.StringVar(path, "json", "", "write a JSON report to `FILE`; with -, to standard output, and the text to standard error")
}

var completeCases = cobra.FixedCompletions([]string{"pb", "prototxt"}, cobra.ShellCompDirectiveFilterFileExt)

func suggest(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// takes checks that the arguments are as many as the names; a last name that ends in "..." repeats.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing", strings.TrimSuffix(names[len(args)], "..."))
		case len(args) > len(names) && !strings.HasSuffix(names[len(names)-1], "..."):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// parsed is a flag whose value a function reads.
type parsed[T any] struct {
	value *T
	parse func(string) (T, error)
	text  string
}

// reads returns the flag that gives value what parse makes of its text.
func reads[T any](value *T, parse func(string) (T, error)) *parsed[T] {
	return &parsed[T]{value: value, parse: parse}
}

func (p *parsed[T]) String() string { return p.text }
func (p *parsed[T]) Type() string   { return "string" }

func (p *parsed[T]) Set(text string) (err error) {
	p.text = text
	*p.value, err = p.parse(text)
	return err
}

func parseMode(text string) (judge.Mode, error) {
	for _, mode := range []judge.Mode{judge.Default, judge.Upstream} {
		if text == mode.String() {
			return mode, nil
		}
	}
	return 0, errors.New("expected default or upstream")
}

// parseSize reads bytes, or binary multiples as in 512M, 1.5G and 8GiB.
func parseSize(text string) (int64, error) {
	digits := strings.TrimRight(text, "KMGTiBkmgtb")
	unit := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text[len(digits):]), "B"), "I")
	power := slices.Index([]string{"", "K", "M", "G", "T"}, unit)
	n, err := strconv.ParseFloat(digits, 64)
	if n = math.Ldexp(n, 10*power); err == nil && power >= 0 && n >= 1 && n < math.MaxInt64 {
		return int64(n), nil
	}
	return 0, errors.New("expected a size such as 512M or 8G")
}

const wholeRunKey = "whole-run"

// wholeRun adds flags that concern a run as a whole, and so are left out of the command that repeats one case.
func wholeRun(flags *pflag.FlagSet, declare func(*pflag.FlagSet)) {
	added := pflag.NewFlagSet("", pflag.ContinueOnError)
	declare(added)
	added.VisitAll(func(f *pflag.Flag) { f.Annotations = map[string][]string{wholeRunKey: {}} })
	flags.AddFlagSet(added)
}
