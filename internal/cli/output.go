package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/verify/report"
)

// table aligns rows of any text in columns.
func table(indent string, rows [][]string) string {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = report.Printable(cell)
		}
		_, _ = fmt.Fprintln(w, strings.TrimRight(indent+strings.Join(cells, "\t"), "\t")) // a Builder cannot fail
	}
	_ = w.Flush()
	return aligned.String()
}

func writeJSON(cmd *cobra.Command, path string, value any) error {
	return writeTo(cmd, path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

// writeTo gives fill the file at path, which appears only once complete, or standard output for "-".
func writeTo(cmd *cobra.Command, path string, fill func(io.Writer) error) error {
	if path == "-" {
		return fill(cmd.OutOrStdout())
	}
	return atomicfile.Write(path, fill)
}

// counted writes a number with its noun, in the singular or the plural.
func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// printableLine formats a line that has text from a file in it.
func printableLine(format string, args ...any) string {
	return report.Printable(fmt.Sprintf(format, args...)) + "\n"
}

// countsOf lists the first count, and the others that are not 0.
func countsOf(counts []int, labels ...string) string {
	var parts []string
	for i, n := range counts {
		if i == 0 || n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", labels[i]))
		}
	}
	return strings.Join(parts, ", ")
}
