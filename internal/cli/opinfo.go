package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/opinfo"
)

func newOpInfo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "opinfo",
		Short: "Read, check and convert operator registries, and explain kernel selection",
		Long: `Work with the files in which MindSpore and CANN list what each kernel accepts:
MindSpore's JSON, CANN's .ini and .json, and msopgen's JSON. A file's content
tells its dialect.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newOpInfoList(), newOpInfoLint(), newOpInfoConvert(), newOpInfoExport(), newOpInfoDiff(), newOpInfoSelect(), newOpInfoCases())
	return cmd
}

// registryFlags are what the commands of opinfo share.
type registryFlags struct{ jsonPath, patchPath string }

func (f *registryFlags) declare(cmd *cobra.Command) {
	declareJSON(cmd, &f.jsonPath)
	cmd.Flags().StringVar(&f.patchPath, "patch", "", "apply MindSpore's patch list in `FILE`, such as super_bar_config.json")
}

// check keeps --json from costing a file.
func (f *registryFlags) check(inputs ...string) error {
	if f.jsonPath == "" || f.jsonPath == "-" {
		return nil
	}
	return cmp.Or(f.checkReport("json", f.jsonPath, inputs), checkFinalJSONPath(f.jsonPath))
}

// checkReport catches "--json a.json b.json", where a forgotten value would cost a registry.
func (f *registryFlags) checkReport(flag, path string, inputs []string) error {
	if sameFile(f.patchPath, path) || slices.ContainsFunc(inputs, func(in string) bool { return sameFile(in, path) }) {
		return fmt.Errorf("--%s takes the file to write, but %s is an input", flag, path)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		r, err := opinfo.Read(path)
		namedSo := slices.Contains([]string{".ini", ".config"}, strings.ToLower(filepath.Ext(path))) // though it may be malformed
		if namedSo || err == nil && (r.Entries != nil || r.Patch != nil) {
			return fmt.Errorf("--%s takes the file to write, but %s is a registry", flag, path)
		}
	}
	return nil
}

func (f *registryFlags) read(paths []string) (registries []*opinfo.Registry, err error) {
	if err := f.check(paths...); err != nil {
		return nil, err
	}
	var patch *opinfo.Patch
	if f.patchPath != "" {
		if patch, err = opinfo.ReadPatch(f.patchPath); err != nil {
			return nil, failure(err)
		}
	}
	for _, path := range paths {
		r, err := opinfo.Read(path)
		if err != nil {
			return nil, failure(err)
		}
		if patch != nil {
			r = patch.Apply(r)
		}
		registries = append(registries, r)
	}
	return registries, nil
}

// print writes the JSON if that is asked for, and the text unless the JSON takes its place.
func (f *registryFlags) print(cmd *cobra.Command, value any, text func() string) (err error) {
	if f.jsonPath != "" {
		err = writeJSON(cmd, f.jsonPath, value)
	}
	if f.jsonPath != "-" && err == nil {
		_, err = io.WriteString(cmd.OutOrStdout(), text())
	}
	return failure(err)
}

// opPatterns match the names of operators, in any letter case. None match all.
type opPatterns []string

func (p *opPatterns) declare(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar((*[]string)(p), "op", nil, "only the operators with these `NAMES`, which may have * and ?")
}

func (p opPatterns) check() error {
	for _, pattern := range p {
		if _, err := path.Match(pattern, ""); errors.Is(err, path.ErrBadPattern) {
			return fmt.Errorf("--op %q: %w", pattern, err)
		}
	}
	return nil
}

func (p opPatterns) match(name string) bool {
	return len(p) == 0 || slices.ContainsFunc(p, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
		return matched
	})
}
