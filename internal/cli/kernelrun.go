package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensorfile"
)

type kernelRun struct {
	source         kernelSource
	save           []string
	autoSync       bool
	timeline, json string
}

func newKernelRun() *cobra.Command {
	var k kernelRun
	cmd := &cobra.Command{
		Use:   "run {NAME | FILE.mlir [ARG...]}",
		Short: "Simulate a kernel with every check, and estimate the load on its pipes",
		Example: `  opkiln kernel run softmax --dtype float16 --size 1000
  opkiln kernel run matmul --timeline matmul.json
  opkiln kernel run examples/scale.mlir x=random:8192 y=unwritten:8192 n=8192 --save y=y.npy`,
		Args: takes("NAME..."),
		RunE: k.run,
	}
	k.source.declare(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&k.save, "save", nil, "after a file's kernel has run, write a buffer to a tensor file, as `NAME=FILE`")
	flags.BoolVar(&k.autoSync, "auto-sync", true, "take the vendor's compiler to synchronise the vector and scalar pipes")
	flags.StringVar(&k.timeline, "timeline", "", "write each instruction's time to `FILE`, which Perfetto opens")
	flags.StringVar(&k.json, "json", "", "write a JSON report to `FILE`; with -, to standard output, and the text to standard error")
	return cmd
}

func declareChip(cmd *cobra.Command, chip **ir.Chip) {
	chips := map[string]*ir.Chip{"a2": ir.A2, "310p": ir.Inference, "950": ir.Ascend950}
	*chip = ir.A2
	cmd.Flags().Var(&parsed[*ir.Chip]{value: chip, text: "a2", parse: func(name string) (*ir.Chip, error) {
		if chip := chips[strings.ToLower(name)]; chip != nil {
			return chip, nil
		}
		return nil, errors.New("expected a2, 310p or 950")
	}}, "chip", "the target `CHIP`: a2, 310p or 950")
	suggest(cmd, "chip", "a2", "310p", "950")
}

// checkOutputs makes sure that no output takes the place of another, or of a file that an argument names.
func (k *kernelRun) checkOutputs(args []string) error {
	inputs := slices.Clone(args)
	for _, arg := range args {
		_, value, _ := strings.Cut(arg, "=")
		inputs = append(inputs, value)
	}
	outputs := [][2]string{{"--json", k.json}, {"--timeline", k.timeline}}
	for _, text := range k.save {
		_, path, _ := strings.Cut(text, "=")
		outputs = append(outputs, [2]string{"--save", path})
	}
	for i, out := range outputs {
		flag, path := out[0], out[1]
		for _, other := range outputs[:i] {
			if other[0] != flag && path != "" && other[1] != "" && sameTarget(other[1], path) { // saved buffers may share a file
				return fmt.Errorf("%s and %s both write to %s", other[0], flag, path)
			}
		}
		if err := checkNotInput(flag, path, inputs...); err != nil {
			return err
		}
	}
	return nil
}

func (k *kernelRun) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(checkFinalJSONPath(k.json), checkReportPath("timeline", k.timeline), k.checkOutputs(args)); err != nil {
		return err
	}
	trial, err := k.source.open(cmd, args)
	if err != nil {
		return err
	}
	cx, config := &compute.Context{Cancel: cmd.Context()}, &trial.Config
	assumed, err := trial.complete(cmd)
	if err != nil {
		return err
	}
	saved, err := k.toSave(&trial.args)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if k.json == "-" || k.timeline == "-" {
		out = cmd.ErrOrStderr()
	}
	config.ManualSync, config.Timeline, config.Output = !k.autoSync, k.timeline != "", out

	report, err := trial.Run(cx)
	if report == nil || err != nil && len(report.Findings) == 0 {
		return trial.failure(err)
	}
	var wrong error
	if report.Finished {
		wrong = trial.Judge()
	}
	outcome := outcomeOf(trial, report, wrong)
	outcome.Assumed = assumed
	_, err = io.WriteString(out, outcome.String())
	for path, outputs := range saved {
		if report.Finished {
			err = cmp.Or(err, tensorfile.Write(path, outputs...))
		}
	}
	if err == nil && k.timeline != "" {
		err = writeTo(cmd, k.timeline, report.WriteTimeline)
	}
	if err == nil && k.json != "" {
		err = writeJSON(cmd, k.json, outcome)
	}
	if err == nil && outcome.Status != "pass" {
		return &exit{status: exitFailed}
	}
	return failure(err)
}

// toSave returns the buffers that --save names, by their files.
func (k *kernelRun) toSave(args *kernelArgs) (map[string][]tensorfile.Output, error) {
	saved := map[string][]tensorfile.Output{}
	for _, text := range k.save {
		name, path, _ := strings.Cut(text, "=")
		var buffer *tensorArg
		if i := args.index(name); i >= 0 {
			buffer, _ = args.values[i].(*tensorArg)
		}
		if buffer == nil || path == "" {
			return nil, fmt.Errorf("--save %s: expected NAME=FILE, where NAME is a buffer of a file's kernel", text)
		}
		saved[path] = append(saved[path], tensorfile.From(name, buffer.Tensor))
	}
	return saved, nil
}

type kernelOutcome struct {
	Version  int             `json:"version"`
	Kernel   string          `json:"kernel"`
	Chip     string          `json:"chip"`
	Blocks   int             `json:"blocks"`
	Status   string          `json:"status"`
	Wrong    string          `json:"wrong_result,omitempty"`
	Findings []kernelFinding `json:"findings"`
	Cycles   int64           `json:"cycles"`
	Pipes    []pipeLoad      `json:"pipes"`
	Assumed  []string        `json:"assumed,omitempty"`
}

type kernelFinding struct {
	Kind      sim.Kind `json:"kind"`
	File      string   `json:"file"`
	Line      int      `json:"line"`
	OtherFile string   `json:"other_file,omitempty"`
	OtherLine int      `json:"other_line,omitempty"`
	Message   string   `json:"message"`

	// Where a line of MLIR came from.
	SourceFile string `json:"source_file,omitempty"`
	SourceLine int    `json:"source_line,omitempty"`
}

// A pipeLoad is a pipe's work on the core where it has most.
type pipeLoad struct {
	Pipe   string `json:"pipe"`
	Cycles int64  `json:"cycles"`
}

func outcomeOf(c *chosenKernel, r *sim.Report, wrong error) *kernelOutcome {
	o := &kernelOutcome{1, c.Kernel.Name, c.Config.Chip.Name, c.Config.Blocks, "pass", "", []kernelFinding{}, r.Cycles, []pipeLoad{}, nil}
	if wrong != nil {
		o.Status, o.Wrong = "fail", wrong.Error()
	}
	for _, f := range r.Findings {
		var source ir.Pos
		if c.module != nil {
			source = c.module.Origin(f.Pos)
		}
		o.Status, o.Findings = "fail", append(o.Findings, kernelFinding{
			f.Kind, f.Pos.File, f.Pos.Line, f.Other.File, f.Other.Line, c.annotate(f.Error()), source.File, source.Line,
		})
	}
	for pipe := range ir.Pipes {
		var most int64
		for _, core := range r.Cores {
			most = max(most, core.Busy[pipe])
		}
		if most > 0 {
			o.Pipes = append(o.Pipes, pipeLoad{ir.Pipe(pipe).String(), most})
		}
	}
	return o
}

func (o *kernelOutcome) String() string {
	var faults, loads [][]string
	for _, f := range o.Findings {
		faults = append(faults, []string{f.Message})
	}
	if o.Wrong != "" {
		faults = append(faults, []string{o.Wrong})
	}
	for _, p := range o.Pipes {
		loads = append(loads, []string{p.Pipe, strconv.FormatInt(p.Cycles, 10), fmt.Sprintf("%d%%", 100*p.Cycles/max(o.Cycles, 1))})
	}
	text := describeAssumed(o.Assumed) + table("", [][]string{{strings.ToUpper(o.Status), fmt.Sprintf("%s on %s, blocks: %d", o.Kernel, o.Chip, o.Blocks)}}) + table("      ", faults)
	if loads == nil {
		return text
	}
	return text + fmt.Sprintf("The cost model gives %d cycles. Each pipe's greatest load:\n", o.Cycles) + table("  ", loads)
}
