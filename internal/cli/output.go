package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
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

func checkJSONPath(path string) error { return checkReportPath("json", path) }

// checkFinalJSONPath is for a report that is written only once all the work is done.
func checkFinalJSONPath(path string) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("--json %s: %w", path, err)
	}
	return checkJSONPath(path)
}

// checkReportPath catches "--json a.pb b.pb", where a forgotten value would cost a case.
func checkReportPath(flag, path string) error {
	_, notCase := cases.FormatOf(path)
	var problem string
	switch info, err := os.Stat(path); {
	case notCase == nil:
		problem = "named like a case"
	case strings.HasPrefix(path, "-") && path != "-", catalog.Find(path) != nil:
		problem = "named like a flag or an operator"
	case err == nil && info.IsDir():
		problem = "a folder"
	default:
		return nil
	}
	return fmt.Errorf("--%s takes the file to write, or -, but %s is %s", flag, path, problem)
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// sameTarget reports whether two paths to write lead to one file, which need not exist yet.
func sameTarget(a, b string) bool {
	return sameFile(a, b) || filepath.Base(a) == filepath.Base(b) && sameFile(filepath.Dir(a), filepath.Dir(b))
}

// checkNotInput reports an error if out, which the user gave as what, is one of the inputs under any name.
func checkNotInput(what, out string, inputs ...string) error {
	written, err := os.Stat(out)
	if out == "-" || err != nil || !written.Mode().IsRegular() {
		return nil //nolint:nilerr // there is no file to lose
	}
	for _, in := range inputs {
		if read, err := os.Stat(in); err == nil && os.SameFile(read, written) {
			return fmt.Errorf("%s is an input; choose another name for %s", out, what)
		}
	}
	return nil
}

// checkCaseOutput reports an error unless out names a case file other than in.
func checkCaseOutput(in, out string) error {
	if _, err := cases.FormatOf(out); err != nil {
		return err
	}
	if sameFile(in, out) {
		return fmt.Errorf("%s is the input; choose another name for the output", out)
	}
	return nil
}
