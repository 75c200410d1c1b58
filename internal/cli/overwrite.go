package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
)

// The checks in this file keep an output from costing the user a file.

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
	return checkNotInput("the output", out, in)
}
