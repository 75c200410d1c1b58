package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/opinfo/selection"
)

type opInfoSelect struct {
	registryFlags
	options            selection.Options
	graphPath, dotPath string
	node               selection.Node
	inputs, outputs    []string
	why                bool
}

// maxExplained is the largest graph whose losing rows are shown unasked.
const maxExplained = 20

func newOpInfoSelect() *cobra.Command {
	var s opInfoSelect
	cmd := &cobra.Command{
		Use:   "select FILE... (--op NAME --input TENSOR... | --graph FILE)",
		Short: "Explain which row MindSpore would choose, and which conversions it would insert",
		Long: `Follow MindSpore 2.2's kernel selection on Ascend, for one node or a graph. For a
graph, also find the rows whose conversions move the fewest bytes.

A TENSOR is DTYPE:SHAPE, as in float16:8,32, and may go on with :FORMAT and
:weight. The exit status is 1 if a node has no row that fits.`,
		Example: `  opkiln opinfo select examples/opinfo/ops.ini --op MaxPool --input float32:1,3,8,8 --output float32:1,3,4,4
  opkiln opinfo select examples/opinfo/ops.ini --graph examples/opinfo/graph.json --dot plan.dot`,
		Args: takes("FILE..."),
		RunE: s.run,
	}
	s.declare(cmd)
	flags := cmd.Flags()
	flags.StringVar(&s.graphPath, "graph", "", "select for the graph in `FILE`")
	flags.StringVar(&s.node.Op, "op", "", "select for one node of the operator `NAME`")
	flags.StringArrayVar(&s.inputs, "input", nil, "give the node an input `TENSOR`")
	flags.StringArrayVar(&s.outputs, "output", nil, "give the node an output `TENSOR` (default: like the first input)")
	flags.IntSliceVar(&s.node.Axes, "axis", nil, "the `AXES` that the node reduces (default: all)")
	flags.BoolVar(&s.node.KeepDims, "keep-dims", false, "the node keeps the axes that it reduces")
	flags.IntSliceVar(&s.node.DynInputSizes, "dyn-input-sizes", nil, "the `LENGTHS` of the node's dynamic inputs")
	flags.BoolVar(&s.options.KeepPrecision, "keep-precision", false, "never reduce precision, as with enable_reduce_precision=False")
	flags.BoolVar(&s.options.ForceFloat32, "force-fp32", false, "prefer float32 to float16, as with precision_mode=force_fp32")
	flags.BoolVar(&s.options.NoHost, "no-host", false, "never fall back on a CPU kernel")
	flags.BoolVar(&s.why, "why", false, fmt.Sprintf("show why each other row lost (default: for up to %d nodes)", maxExplained))
	flags.StringVar(&s.dotPath, "dot", "", "draw the cheaper plan for Graphviz in `FILE`")
	cmd.MarkFlagsOneRequired("graph", "op")
	for _, name := range []string{"op", "input", "output", "axis", "keep-dims", "dyn-input-sizes"} {
		cmd.MarkFlagsMutuallyExclusive("graph", name)
	}
	return cmd
}

func (s *opInfoSelect) run(cmd *cobra.Command, paths []string) error {
	if s.dotPath == "-" || s.dotPath != "" && sameTarget(s.dotPath, s.jsonPath) {
		return fmt.Errorf("--dot takes a file of its own, but got %s", s.dotPath)
	}
	if err := cmp.Or(s.checkReport("dot", s.dotPath, append([]string{s.graphPath}, paths...)), s.check(s.graphPath)); err != nil {
		return err
	}
	graph, err := s.graph()
	if err != nil {
		return err
	}
	registries, err := s.read(paths)
	if err != nil {
		return err
	}
	greedy, err := selection.Select(opinfo.NewIndex(registries...), graph, s.options)
	if err != nil && s.graphPath == "" {
		return err
	} else if err != nil {
		return failure(err)
	}
	if !cmd.Flags().Changed("why") {
		s.why = len(graph.Nodes) <= maxExplained
	}
	plans := selectionReport{greedy, greedy.Minimize(), s.why}
	if s.dotPath != "" {
		if err := atomicfile.WriteBytes(s.dotPath, []byte(plans.best.Dot())); err != nil {
			return failure(err)
		}
	}
	if err := s.print(cmd, plans.json(), plans.text); err != nil {
		return err
	}
	if slices.ContainsFunc(greedy.Choices, func(c selection.Choice) bool { return c.Status == selection.NoFit }) {
		return &exit{status: exitFailed}
	}
	return nil
}

func (s *opInfoSelect) graph() (*selection.Graph, error) {
	if s.graphPath != "" {
		graph, err := selection.ReadGraph(s.graphPath)
		return graph, failure(err)
	}
	inputs, inputsErr := parseTensors("input", s.inputs)
	outputs, outputsErr := parseTensors("output", s.outputs)
	if err := errors.Join(inputsErr, outputsErr); err != nil {
		return nil, err
	}
	if outputs == nil && inputs == nil {
		return nil, errors.New("--op needs an --input or an --output")
	} else if outputs == nil {
		outputs = []selection.Tensor{{Name: "output0", DType: inputs[0].DType, Shape: inputs[0].Shape}}
	}
	node := s.node
	node.Name, node.Outputs = "node", outputs
	for _, t := range inputs {
		node.Inputs = append(node.Inputs, t.Name)
	}
	return &selection.Graph{Inputs: inputs, Nodes: []selection.Node{node}}, nil
}

func parseTensors(flag string, texts []string) (tensors []selection.Tensor, _ error) {
	for i, text := range texts {
		rest, weight := strings.CutSuffix(text, ":weight")
		parts := strings.Split(rest, ":")
		malformed := fmt.Errorf("--%s is %q, expected DTYPE:SHAPE[:FORMAT][:weight], as in float16:8,32", flag, text)
		if len(parts) != 2 && len(parts) != 3 {
			return nil, malformed
		}
		t := selection.Tensor{Name: fmt.Sprint(flag, i), DType: parts[0], Format: strings.Join(parts[2:], ""), Weight: weight}
		for field := range strings.FieldsFuncSeq(parts[1], func(r rune) bool { return strings.ContainsRune(",x[] ", r) }) {
			size, err := strconv.Atoi(field)
			if err != nil {
				return nil, malformed
			}
			t.Shape = append(t.Shape, size)
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}
