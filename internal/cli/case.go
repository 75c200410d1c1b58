package cli

import (
	"github.com/spf13/cobra"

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
	declareJSON(cmd, &jsonPath)
	cmd.MarkFlagsMutuallyExclusive("full", "json")
	return cmd
}
