package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/tensorfile"
	"github.com/opkiln/opkiln/verify/report"
)

// A target is a file to write, and the tensors that go in it.
type target struct {
	path string
	jobs []*conversion
}

// write converts what it can: a tensor that is refused does not hold up the others.
func (f *convertFlags) write(cmd *cobra.Command, file *tensorfile.File, out string, jobs []*conversion) error {
	in := file.Path
	if len(jobs) == 0 {
		return failure(fmt.Errorf("%s holds no tensors", in))
	}
	if _, err := os.Stat(out); err != nil && len(jobs) > 1 && filepath.Ext(out) == "" {
		out += "/"
	}
	format := tensorfile.FormatOf(out)
	if len(jobs) > 1 && !isFolder(out) && format != tensorfile.NPZ && format != tensorfile.Safetensors {
		return fmt.Errorf("%s holds %d tensors: write a folder/, .npz or .safetensors, or choose one with --tensor", in, len(jobs))
	}
	var ready []*conversion
	for _, job := range jobs {
		switch {
		case job.err == nil:
			ready = append(ready, job)
		case len(jobs) == 1:
			return job.refusal(in)
		default:
			complain(cmd, job.refusal(in).Error())
		}
	}
	targets := []target{{out, ready}}
	if isFolder(out) || len(ready) == 0 {
		targets = filesIn(out, cmp.Or(f.extension, "npy"), ready)
	}
	for _, t := range targets {
		if err := checkNotInput("the output", t.path, append([]string{in}, file.DataFiles...)...); err != nil {
			return err
		}
	}
	for _, t := range targets {
		if err := t.write(cmd, isFolder(out)); err != nil {
			return failure(err)
		}
	}
	if len(ready) < len(jobs) {
		return failure(fmt.Errorf("%d of %d tensors were left out", len(jobs)-len(ready), len(jobs)))
	}
	return nil
}

func (t target) write(cmd *cobra.Command, makeFolder bool) error {
	if makeFolder {
		if err := os.MkdirAll(filepath.Dir(t.path), 0o777); err != nil {
			return err
		}
	}
	var outputs []tensorfile.Output
	for _, job := range t.jobs {
		outputs = append(outputs, job.output(cmd.Context()))
	}
	if err := tensorfile.Write(t.path, outputs...); err != nil {
		return err
	}
	for _, job := range t.jobs { // not on standard output, which may be the file
		cmd.PrintErrln(report.Printable(fmt.Sprintf("%s: %s %v", t.path, job.entry.Name, job)))
	}
	return nil
}

// filesIn gives each tensor a file of its own in the folder, whatever its name holds, also where letter case is ignored.
func filesIn(folder, extension string, jobs []*conversion) (targets []target) {
	const longest = 200 // bytes; file systems allow 255
	taken := map[string]int{}
	for _, job := range jobs {
		name := strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
				return r
			}
			return '_'
		}, strings.TrimLeft(job.entry.Name, "."))
		if name = strings.ToValidUTF8(name[:min(len(name), longest)], ""); !filepath.IsLocal(name) {
			name = "_" + name
		}
		key := strings.ToLower(name)
		if taken[key]++; taken[key] > 1 {
			name += fmt.Sprint("~", taken[key])
		}
		targets = append(targets, target{filepath.Join(folder, name+"."+extension), []*conversion{job}})
	}
	return targets
}
