package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/opkiln/opkiln/verify/cases"
)

func newCase() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "case",
		Short: "Show and convert case files",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newCaseShow(), newCaseConvert())
	return cmd
}

func newCaseConvert() *cobra.Command {
	var read cases.Options
	cmd := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Convert a case between .pb and .prototxt",
		Long: `Convert a case to the format that OUT's extension names. If OUT is in another
folder, the content of the case's data files goes into it.`,
		Example:           "  opkiln case convert dump.pb dump.prototxt",
		Args:              takes("IN", "OUT"),
		ValidArgsFunction: completeCases,
		RunE: func(_ *cobra.Command, args []string) error {
			if err := checkCaseOutput(args[0], args[1]); err != nil {
				return err
			}
			c, err := cases.Read(args[0], read)
			if err != nil {
				return failure(err)
			}
			if err := checkNotInput("the output", args[1], c.DataFiles()...); err != nil {
				return err
			}
			return failure(c.Write(args[1]))
		},
	}
	declareDataFolders(cmd, &read)
	return cmd
}

func newCaseShow() *cobra.Command {
	var full bool
	var jsonPath string
	cmd := &cobra.Command{
		Use:   "show CASE",
		Short: "Print a case",
		Long:  "Print a case's operator, tensors, parameters and criteria, without the values.",
		Example: `  opkiln case show examples/nms.prototxt
  opkiln case show --full dump.pb | less`,
		Args:              takes("CASE"),
		ValidArgsFunction: completeCases,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkJSONPath(jsonPath); err != nil {
				return err
			}
			c, err := cases.Read(args[0], cases.Options{})
			if err != nil {
				return failure(err)
			}
			switch err := checkNotInput("--json", jsonPath, append(c.DataFiles(), args[0])...); {
			case err != nil:
				return err
			case full:
				return failure(c.Encode(cmd.OutOrStdout(), cases.Text))
			case jsonPath != "":
				return failure(writeJSON(cmd, jsonPath, outline(c)))
			}
			return failure(outline(c).print(cmd.OutOrStdout()))
		},
	}
	cmd.Flags().BoolVar(&full, "full", false, "print the whole case as .prototxt, values included")
	cmd.Flags().StringVar(&jsonPath, "json", "", "write JSON to `FILE`, or - for standard output")
	cmd.MarkFlagsMutuallyExclusive("full", "json")
	return cmd
}

// A caseOutline is all of a case but its values.
type caseOutline struct {
	Version  int               `json:"version"`
	Op       string            `json:"op"`
	Baseline string            `json:"baseline"`
	Inputs   []tensorOutline   `json:"inputs"`
	Outputs  []tensorOutline   `json:"outputs"`
	Params   map[string]string `json:"params"`
	Warnings []string          `json:"warnings,omitempty"`
}

type tensorOutline struct {
	ID       string   `json:"id"`
	DType    string   `json:"dtype"`
	Shape    []int    `json:"shape"`
	Strides  []int    `json:"strides,omitempty"`
	OnChip   string   `json:"onchip_dtype,omitempty"`
	Data     string   `json:"data,omitempty"`
	Criteria []string `json:"criteria,omitempty"`
}

func outline(c *cases.Case) *caseOutline {
	o := &caseOutline{Version: 1, Op: c.OpName(), Baseline: "ref", Params: map[string]string{}, Warnings: c.Warnings()}
	if c.StoredBaseline() {
		o.Baseline = "stored"
	}
	for _, t := range c.Inputs {
		o.Inputs = append(o.Inputs, outlineTensor(t))
	}
	for _, t := range c.Outputs {
		o.Outputs = append(o.Outputs, outlineTensor(t))
	}
	thresholds, err := c.Thresholds(false)
	if err != nil {
		o.Warnings = append(o.Warnings, err.Error())
	}
	for i, limits := range thresholds.Outputs {
		for _, limit := range limits {
			text := fmt.Sprintf("%v <= %g", limit.Criterion, limit.Real)
			if limit.Imag != limit.Real {
				text += fmt.Sprintf(" (imag %g)", limit.Imag)
			}
			o.Outputs[i].Criteria = append(o.Outputs[i].Criteria, text)
		}
	}
	for field, value := range c.Node.ProtoReflect().Range {
		if name := string(field.Name()); strings.HasSuffix(name, "_param") && name != "test_param" {
			o.Params[name] = fieldsOf(value.Message())
		}
	}
	return o
}

func outlineTensor(t *cases.Tensor) tensorOutline {
	o := tensorOutline{ID: t.ID, DType: t.DType.String(), Shape: append([]int{}, t.Shape...), Strides: t.Strides}
	if onChip := t.Message.GetOnchipDtype(); t.Message.OnchipDtype != nil && onChip != t.Message.GetDtype() && cases.DType(onChip).Size() > 0 {
		o.OnChip = cases.DType(onChip).String()
	}
	switch {
	case t.Null:
		o.DType = "null"
	case t.Origin == cases.FromValues:
		o.Data = "stored"
	case t.Origin == cases.FromFile:
		o.Data = "file " + t.Message.GetPath()
	case t.Origin == cases.FromRandom:
		o.Data = "random " + fieldsOf(t.Message.GetRandomData().ProtoReflect())
	}
	return o
}

// fieldsOf prints the fields that are set in a flat message on one line, in the order of the schema.
func fieldsOf(m protoreflect.Message) string {
	var words []string
	for i, fields := 0, m.Descriptor().Fields(); i < fields.Len(); i++ {
		if f := fields.Get(i); m.Has(f) {
			words = append(words, fmt.Sprintf("%s=%v", f.Name(), plain(f, m.Get(f))))
		}
	}
	return strings.Join(words, " ")
}

func plain(f protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch v := value.Interface().(type) {
	case protoreflect.List:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(f, v.Get(i))
		}
		return items
	case protoreflect.Message:
		return "{" + fieldsOf(v) + "}"
	case protoreflect.EnumNumber:
		if named := f.Enum().Values().ByNumber(v); named != nil {
			return named.Name()
		}
	}
	return value.Interface()
}

func (o *caseOutline) print(w io.Writer) error {
	rows := [][]string{{"op", o.Op}, {"baseline", o.Baseline}}
	for i, t := range o.Inputs {
		rows = append(rows, []string{fmt.Sprintf("input[%d]", i), t.String()})
	}
	for i, t := range o.Outputs {
		rows = append(rows, []string{fmt.Sprintf("output[%d]", i), t.String()})
	}
	for _, name := range slices.Sorted(maps.Keys(o.Params)) {
		rows = append(rows, []string{name, o.Params[name]})
	}
	for _, warning := range o.Warnings {
		rows = append(rows, []string{"warning", warning})
	}
	_, err := io.WriteString(w, table("", rows))
	return err
}

func (t tensorOutline) String() string {
	facts := []string{fmt.Sprintf("%q %s%v", t.ID, t.DType, t.Shape)}
	if t.Strides != nil {
		facts = append(facts, fmt.Sprint("strides ", t.Strides))
	}
	if t.OnChip != "" {
		facts = append(facts, t.OnChip+" on chip")
	}
	if t.Data != "" {
		facts = append(facts, t.Data)
	}
	return strings.Join(append(facts, t.Criteria...), ", ")
}
