package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/hunt"
	"github.com/opkiln/opkiln/verify/report"
	"github.com/opkiln/opkiln/verify/runner"
)

type huntCommand struct {
	drawFlags
	backends    backendFlags
	shrink      int
	looseNaNInf bool
	json        string
	out         *narration
	results     *report.Text
	found       huntReport
}

// A huntReport is the JSON of a hunt.
type huntReport struct {
	Version int        `json:"version"`
	Backend string     `json:"backend"`
	Seed    uint64     `json:"seed"`
	Fixed   bool       `json:"fixed"`
	Ops     []huntedOp `json:"ops"`
}

type huntedOp struct {
	Op          string        `json:"op"`
	Passed      int           `json:"passed"`
	Weak        int           `json:"weak"`
	Failed      int           `json:"failed"`
	Declined    int           `json:"declined"`
	WhyDeclined string        `json:"why_declined,omitempty"`
	Error       string        `json:"error,omitempty"`
	Groups      []huntedGroup `json:"groups"`
}

type huntedGroup struct {
	Cause    string       `json:"cause"`
	Count    int          `json:"count"`
	Unshrunk int          `json:"unshrunk"`
	Cases    []huntedCase `json:"cases"`
}

type huntedCase struct {
	Path      string           `json:"path"`
	Status    runner.Status    `json:"status"`
	Message   string           `json:"message,omitempty"`
	Faults    []runner.Finding `json:"faults,omitempty"`
	Diagnosis []runner.Finding `json:"diagnosis,omitempty"`
	Case      *caseOutline     `json:"case"`
}

func newHunt() *cobra.Command {
	var h huntCommand
	cmd := &cobra.Command{
		Use:   "hunt [OP...]",
		Short: "Generate cases, test them, and shrink the failures",
		Long: `Test a backend on generated cases of the named operators, or of all. Failures are
grouped by cause, shrunk for as long as they keep that cause, and written as case
files. Cases that the backend declines are counted, and are no failures.

Derived thresholds come from the errors of the cpu backend, so hunt on cpu with --fixed.`,
		Example: `  opkiln hunt matmul --backend exec:./my_kernels --count 500 -o findings
  opkiln hunt --backend cuda --dtype float16 --json hunt.json
  opkiln hunt --fixed`,
		RunE: h.run,
	}
	h.backends.declare(cmd, "cpu")
	h.declare(cmd, 100, "findings")
	flags := cmd.Flags()
	flags.IntVar(&h.shrink, "shrink", hunt.DefaultShrink, "search for at most `N` minimal cases of each cause")
	flags.BoolVar(&h.looseNaNInf, "loose-nan-inf", false, "let NaN and infinity stand for each other")
	declareJSONReport(flags, &h.json)
	cobra.CheckErr(flags.MarkHidden("data-folder")) // no case is read
	return cmd
}

func (h *huntCommand) operators(names []string) (ops []*catalog.Op, err error) {
	if h.shrink < 1 {
		return nil, fmt.Errorf("--shrink is %d, expected 1 or more", h.shrink)
	}
	if err := cmp.Or(h.resolve(), checkFinalJSONPath(h.json), checkNotInput("--json", h.json, h.backends.tuned)); err != nil {
		return nil, err
	}
	for _, name := range names {
		op, err := h.operator(name)
		if err != nil {
			return nil, err
		}
		ops = append(ops, op)
	}
	if ops == nil {
		ops = slices.DeleteFunc(slices.Clone(catalog.All()), func(op *catalog.Op) bool { return !h.Covers(op) })
	}
	return ops, nil
}

func (h *huntCommand) run(cmd *cobra.Command, names []string) error {
	ops, err := h.operators(names)
	if err != nil {
		return err
	}
	r, err := h.backends.runner()
	defer h.backends.close()
	if err != nil {
		return err
	}
	if remote, ok := r.Backend.(backend.Remote); ok { // one that cannot start would fail every case alike
		if _, err := remote.Device(cmd.Context()); err != nil {
			return failure(err)
		}
	}
	r.Judge.LooseNaNInf = h.looseNaNInf
	h.begin(cmd)
	hunter := &hunt.Hunter{Runner: *r, Cases: h.Options, Count: h.count, Shrink: h.shrink}
	if err = h.huntAll(cmd, hunter, ops); err == nil && h.json != "" {
		err = writeJSON(cmd, h.json, h.found)
	}
	if err != nil {
		return failure(err)
	}
	return h.conclude(cmd)
}

// begin prepares both reports.
func (h *huntCommand) begin(cmd *cobra.Command) {
	h.found = huntReport{Version: 1, Backend: h.backends.name, Seed: h.Seed, Fixed: h.Fixed}
	repeat := []string{cmd.Root().Name(), "test", "--backend=" + h.backends.name}
	if h.looseNaNInf {
		repeat = append(repeat, "--loose-nan-inf")
	}
	h.out = narrate(cmd, h.json)
	h.results = &report.Text{Out: h.out, Run: &report.Run{Command: repeat}, Colour: wantsColour(h.out.out)}
}

func (h *huntCommand) huntAll(cmd *cobra.Command, hunter *hunt.Hunter, ops []*catalog.Op) error {
	for _, op := range ops {
		r, err := hunter.Hunt(cmd.Context(), op)
		entry := huntedOp{r.Op, r.Passed, r.Weak, r.Failed, r.Declined, r.WhyDeclined, "", []huntedGroup{}}
		line := countsOf([]int{r.Passed, r.Weak, r.Failed, r.Declined}, "passed", "of them weak", "failed", "declined")
		if r.Declined > 0 {
			line += fmt.Sprintf(" (%.100s)", report.Printable(r.WhyDeclined))
		}
		h.out.printf("%s: %s\n", op.Name, line)
		for _, g := range r.Groups {
			group, err := h.keep(g)
			if err != nil {
				return err
			}
			entry.Groups = append(entry.Groups, group)
		}
		if err != nil {
			entry.Error = err.Error()
		}
		if h.found.Ops = append(h.found.Ops, entry); cmd.Context().Err() != nil || h.out.halt() != nil {
			break
		}
		if err != nil {
			complain(cmd, entry.Error)
		}
	}
	return nil
}

// keep writes the cases of a group, and shows the smallest.
func (h *huntCommand) keep(g *hunt.Group) (huntedGroup, error) {
	group := huntedGroup{Cause: g.Cause, Count: g.Count, Unshrunk: g.Unshrunk}
	h.out.printf("\n%d × %s\n", g.Count, report.Printable(g.Cause))
	for i, f := range g.Minimal {
		path, err := f.Case.Save(h.folder)
		if err != nil {
			return group, err
		}
		result, message := *f.Result, ""
		if result.Err != nil {
			message = hunt.Message(f.Result)
			result.Err = errors.New(message)
		}
		result.Path, f.Case.Path = path, path
		shown := outline(f.Case.Case)
		group.Cases = append(group.Cases, huntedCase{path, result.Status, message, result.Faults, result.Diagnosis, shown})
		if i > 0 {
			h.out.printf("       also: %s  %s\n", report.Printable(path), typesOf(f.Case.Inputs))
			continue
		}
		var text strings.Builder
		if err := cmp.Or(h.results.Add(&result), shown.print(&text)); err != nil {
			return group, err
		}
		for line := range strings.Lines(text.String()) {
			h.out.printf("       %s", line)
		}
	}
	if g.Unshrunk > 0 {
		h.out.printf("       not shrunk: %d more\n", g.Unshrunk)
	}
	h.out.printf("\n")
	return group, nil
}

// typesOf tells a case from its fellows at a glance.
func typesOf(tensors []*cases.Tensor) string {
	var types []string
	for _, t := range tensors {
		if !t.Null {
			types = append(types, fmt.Sprintf("%v%v", t.DType, t.Shape))
		}
	}
	return strings.Join(types, ", ")
}

// conclude prints the totals, and returns how the program ends.
func (h *huntCommand) conclude(cmd *cobra.Command) error {
	var passed, failed, declined int
	broken := cmd.Context().Err() != nil
	for _, op := range h.found.Ops {
		passed, failed, declined = passed+op.Passed, failed+op.Failed, declined+op.Declined
		broken = broken || op.Error != ""
	}
	h.out.printf("in all: %s\n", countsOf([]int{passed, failed, declined}, "passed", "failed", "declined"))
	switch err := h.out.finish(); {
	case err != nil:
		return failure(err)
	case failed > 0 || broken:
		return &exit{status: exitFailed}
	case passed == 0:
		return &exit{exitUsage, errors.New("no case was judged")}
	}
	return nil
}
