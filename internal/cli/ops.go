package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/verify/catalog"
)

func newOps() *cobra.Command {
	var jsonPath string
	cmd := &cobra.Command{
		Use:   "ops [OP]",
		Short: "List the operators, or describe one",
		Example: `  opkiln ops
  opkiln ops matmul
  opkiln ops --json -`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeOps,
		RunE: func(cmd *cobra.Command, args []string) error {
			ops, text := catalog.All(), listOps
			if len(args) == 1 {
				op := catalog.Find(args[0])
				if op == nil {
					return &exit{exitUsage, fmt.Errorf("unknown operator %q; 'opkiln ops' lists them", args[0])}
				}
				ops, text = []*catalog.Op{op}, describeOp
			}
			entries := make([]catalog.Description, len(ops))
			for i, op := range ops {
				entries[i] = op.Describe()
			}
			if jsonPath == "" {
				_, err := io.WriteString(cmd.OutOrStdout(), text(entries))
				return failure(err)
			}
			if err := checkJSONPath(jsonPath); err != nil {
				return err
			}
			return failure(writeJSON(cmd, jsonPath, struct {
				Version int                   `json:"version"`
				Ops     []catalog.Description `json:"ops"`
			}{1, entries}))
		},
	}
	declareJSON(cmd, &jsonPath)
	return cmd
}

func completeOps(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, op := range catalog.All() {
			names = append(names, cobra.CompletionWithDesc(op.Name, op.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func listOps(ops []catalog.Description) string {
	var rows [][]string
	for _, op := range ops {
		rows = append(rows, []string{op.Name, op.Family, op.Summary})
	}
	return table("", rows)
}

func describeOp(ops []catalog.Description) string {
	op := ops[0]
	text := fmt.Sprintf("%s: %s\n\n%s\n", op.Name, op.Summary, op.Contract)
	section := func(title string, rows [][]string) {
		if rows != nil {
			text += "\n" + title + ":\n" + table("  ", rows)
		}
	}
	operands := func(list []catalog.Operand) (rows [][]string) {
		for _, o := range list {
			rows = append(rows, []string{o.Label(), o.Shape})
		}
		return rows
	}
	section("Inputs", operands(op.Inputs))
	section("Outputs", operands(op.Outputs))
	var params [][]string
	for _, p := range op.Fields {
		params = append(params, []string{p.Name, p.Type, p.Default})
		for _, value := range p.Values {
			if value != p.Default {
				params = append(params, []string{"", "", "or " + value})
			}
		}
	}
	section("Parameters in "+op.Params+", with their defaults", params)
	section("Dtypes", [][]string{{strings.Join(op.DTypes, ", ")}})
	section("Criteria for a case that has none", [][]string{{strings.Join(op.Criteria, ", ")}})
	return text
}
