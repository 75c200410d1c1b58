package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/opinfo"
)

func newOpInfoLint() *cobra.Command {
	var flags registryFlags
	var ignored []string
	cmd := &cobra.Command{
		Use:   "lint FILE...",
		Short: "Report faults, each with its file and line",
		Long: `Report lists of unequal length, stray spaces in keys, unknown dtypes and formats,
repeated rows and sections, gaps in numbering, and bad defaults and values.
The exit status is 1 if there is any finding.`,
		Example: `  opkiln opinfo lint examples/opinfo/ops.ini
  opkiln opinfo lint examples/opinfo/ops.ini --ignore repeated-row --json -`,
		Args: takes("FILE..."),
		RunE: func(cmd *cobra.Command, paths []string) error {
			for _, rule := range ignored {
				if !slices.Contains(opinfo.Rules, opinfo.Rule(rule)) {
					return fmt.Errorf("--ignore: unknown rule %q; expected one of %v", rule, opinfo.Rules)
				}
			}
			if err := flags.check(paths...); err != nil {
				return err
			}
			findings := []opinfo.Finding{}
			for _, path := range paths {
				findings = append(findings, lintFile(path)...)
			}
			findings = slices.DeleteFunc(findings, func(f opinfo.Finding) bool { return slices.Contains(ignored, string(f.Rule)) })
			err := flags.print(cmd, struct {
				Version  int              `json:"version"`
				Findings []opinfo.Finding `json:"findings"`
			}{1, findings}, func() string {
				var text strings.Builder
				for _, f := range findings {
					text.WriteString(printableLine("%v", f))
				}
				return text.String() + counted(len(findings), "finding", "findings") + " in " + counted(len(paths), "file", "files") + "\n"
			})
			if err == nil && len(findings) > 0 {
				return &exit{status: exitFailed}
			}
			return err
		},
	}
	declareJSON(cmd, &flags.jsonPath)
	cmd.Flags().StringSliceVar(&ignored, "ignore", nil, "leave out the findings of these `RULES`")
	return cmd
}

// lintFile makes a finding of a file that cannot be read, so that the others are still checked.
func lintFile(path string) []opinfo.Finding {
	r, err := opinfo.Read(path)
	if err == nil {
		return r.Lint()
	}
	finding := opinfo.Finding{Path: path, Rule: "unreadable", Message: err.Error()}
	if fault, ok := errors.AsType[*opinfo.Error](err); ok {
		finding.Line, finding.Message = fault.Line, fault.Cause
	}
	return []opinfo.Finding{finding}
}
