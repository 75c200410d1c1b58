package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/report"
	"github.com/opkiln/opkiln/verify/runner"
)

// gtestZoo is where mluop_gtest, run in its build folder, looks for cases unless told.
const gtestZoo = "../../test/mlu_op_gtest/pb_gtest/src/zoo"

// choose lists the cases to run, in order, for all shards.
func (t *tester) choose(cmd *cobra.Command, paths []string) ([]runner.Source, error) {
	const mostRuns = 10_000_000
	g := &t.gtest
	all, err := t.find(cmd, paths)
	if err != nil {
		return nil, err
	}
	if t.console || g.list || g.filter != "" || g.sample > 0 || g.shuffle || g.repeat > 1 {
		t.names = nameTests(all, t.read)
	}
	found, matches := len(all), parseFilter(g.filter)
	if g.filter != "" {
		all = slices.DeleteFunc(all, func(s runner.Source) bool { return !matches(t.names[s.Path].String()) })
		if len(all) == 0 && found > 0 {
			return nil, &exit{exitUsage, fmt.Errorf("none of %d tests matches the filter %q; --gtest_list_tests has their names", found, g.filter)}
		}
	}
	if g.sample > 0 || g.shuffle {
		all = t.draw(cmd, all)
	}
	if len(all) < found {
		complain(cmd, fmt.Sprintf("only %d of %d cases are selected", len(all), found))
	}
	if g.repeat > 1 && len(all) > mostRuns/g.repeat {
		return nil, fmt.Errorf("--gtest_repeat asks for more than %d runs", mostRuns)
	}
	return slices.Repeat(all, g.repeat), nil
}

// find lists the cases under the paths, and those of the first of the three flags that is given.
func (t *tester) find(cmd *cobra.Command, paths []string) (absent []runner.Source, err error) {
	g, folder := &t.gtest, ""
	switch _, errZoo := os.Stat(gtestZoo); {
	case g.casePath != "":
		paths = append(paths, g.casePath)
	case g.casesList != "":
		if paths, absent, err = appendListed(paths, g.casesList); err != nil {
			return nil, &exit{exitUsage, err}
		}
	case g.casesDir != "":
		folder = g.casesDir
	case len(paths) > 0:
	case !t.console:
		return nil, errors.New("PATH is missing")
	case errZoo != nil:
		return nil, errors.New("name the cases with --cases_dir, --cases_list or --case_path")
	default:
		folder = gtestZoo
	}
	if folder != "" {
		paths = append(paths, folder)
	}
	all, err := discover(cmd, paths)
	all = slices.DeleteFunc(all, func(s runner.Source) bool {
		inside, errRel := filepath.Rel(folder, s.Path)
		invalid := folder != "" && errRel == nil && filepath.IsLocal(inside) && strings.Contains(inside, "invalid")
		if invalid {
			complain(cmd, "skipped "+s.Path+": its name says that it is invalid")
		}
		return invalid
	})
	return append(all, absent...), err
}

// appendListed adds the paths in a list. One that leads nowhere costs only its own case.
func appendListed(paths []string, list string) (_ []string, absent []runner.Source, err error) {
	const maxListSize = 64 << 20
	file, err := os.Open(list)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxListSize+1))
	if len(text) > maxListSize {
		return nil, nil, fmt.Errorf("%s: a list of cases may have at most %d MiB", list, maxListSize>>20)
	}
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if _, err := os.Stat(line); err != nil {
			absent = append(absent, runner.Source{Path: line, Err: err})
		} else {
			paths = append(paths, line)
		}
	}
	return paths, absent, err
}

func nameTests(all []runner.Source, read cases.Options) map[string]report.TestName {
	names, seen := map[string]report.TestName{}, map[string]int{}
	for _, source := range all {
		op := operatorOf(source.Path, read)
		names[source.Path] = report.TestName{Op: op, Index: seen[op]}
		seen[op]++
	}
	return names
}

// operatorOf goes by the nearest folder that is named after an operator, as that needs no reading, and else by the file.
func operatorOf(path string, read cases.Options) string {
	for _, folder := range slices.Backward(strings.Split(filepath.Dir(path), string(filepath.Separator))) {
		if catalog.Find(folder) != nil {
			return folder
		}
	}
	if file, err := cases.Read(path, read); err == nil {
		return file.OpName()
	}
	return "unknown"
}

// parseFilter reads GoogleTest's patterns: globs with * and ?, joined by colons, and after a dash those that exclude.
func parseFilter(filter string) (matches func(name string) bool) {
	globs := func(text string) *regexp.Regexp {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(text, "?"))
		return regexp.MustCompile(`(?s)^(?:` + strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".", ":", "|").Replace(quoted) + `)$`)
	}
	positive, negative, _ := strings.Cut(filter, "-")
	wanted, unwanted := globs(cmp.Or(positive, "*")), globs(negative)
	return func(name string) bool { return wanted.MatchString(name) && !unwanted.MatchString(name) }
}

// draw obeys --rand_n and --gtest_shuffle.
func (t *tester) draw(cmd *cobra.Command, all []runner.Source) []runner.Source {
	g := &t.gtest
	seed := 1 + rand.Uint32N(99999)
	if t.shard.Count > 0 { // all shards must draw alike
		seed = 1
	}
	seed = cmp.Or(g.seed, seed)
	complain(cmd, fmt.Sprint("drawing with --gtest_random_seed=", seed))
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })

	taken := map[string]int{}
	all = slices.DeleteFunc(all, func(s runner.Source) bool {
		op := t.names[s.Path].Op
		taken[op]++
		return g.sample > 0 && taken[op] > g.sample
	})
	if !g.shuffle {
		slices.SortFunc(all, func(a, b runner.Source) int { return strings.Compare(a.Path, b.Path) })
	}
	return all
}

func (t *tester) listTests(cmd *cobra.Command, all []runner.Source) error {
	slices.SortStableFunc(all, func(a, b runner.Source) int { return strings.Compare(t.names[a.Path].Op, t.names[b.Path].Op) })
	var text strings.Builder
	for i, source := range all {
		name := t.names[source.Path]
		if i == 0 || name.Op != t.names[all[i-1].Path].Op {
			text.WriteString(report.Printable(name.Suite()) + ".\n")
		}
		text.WriteString("  " + name.Test() + "  # GetParam() = " + report.Printable(source.Path) + "\n")
	}
	_, err := io.WriteString(cmd.OutOrStdout(), text.String())
	return err
}
