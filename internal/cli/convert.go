package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/tensorfile"
	"github.com/opkiln/opkiln/verify/report"
)

func newConvert() *cobra.Command {
	var flags convertFlags
	cmd := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Convert tensors between files, layouts and number formats",
		Long: `Convert the tensors of a .npy, .npz, .safetensors or raw file, a case, an Ascend
operator dump or a kernel's debug buffer. A layout that the file records is undone,
and what a kernel printed is shown.

OUT is a .npy, .npz or .safetensors file, a raw file of any other name, or a folder
that gets a file for each tensor. Without OUT, the tensors are listed.

A tensor leaves its layout, is cast, and takes its new layout, in that order.`,
		Example: `  opkiln convert x.npy x.bin --from NCHW --to NC1HWC0 --cast float16
  opkiln convert y.bin y.npy --dtype float16 --shape 3,2,16,16 --from FRACTAL_NZ --to ND --to-shape 17,35
  opkiln convert MatMul.fc1.2.5.1700000000000000 tensors/
  opkiln convert --dtype float16 --shape 2,19,5,5 --from NCHW --to NC1HWC0 --locate 1,17,2,3`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(cmd, args); err != nil {
				return err
			}
			if len(args) == 0 {
				return flags.answer(cmd, flags.describe(&tensorfile.Entry{DType: flags.read.DType, Shape: flags.shape}, true))
			}
			file, err := flags.open(args[0])
			if err != nil {
				return err
			}
			defer func() { _ = file.Close() }() // it was only read
			return flags.run(cmd, file, args[1:])
		},
	}
	flags.declare(cmd)
	return cmd
}

func (f *convertFlags) open(path string) (*tensorfile.File, error) {
	options := f.read
	if !options.DType.IsPacked() { // its shape counts numbers, which need not pair up row by row
		options.Shape = f.shape
	}
	file, err := tensorfile.Open(path, options)
	if errors.Is(err, tensorfile.ErrNoDType) {
		return nil, fmt.Errorf("%w: use --dtype, and --shape for a raw file", err)
	}
	return file, failure(err)
}

func (f *convertFlags) run(cmd *cobra.Command, file *tensorfile.File, out []string) error {
	for _, warning := range file.Warnings {
		complain(cmd, "warning: "+warning)
	}
	entries, err := f.choose(file)
	if err != nil {
		return err
	}
	f.rounding.Integral = f.roundsToWhole(entries)
	var jobs []*conversion
	for _, e := range entries {
		jobs = append(jobs, f.describe(e, file.Format == tensorfile.Raw))
	}
	if f.asks() {
		if len(jobs) != 1 {
			return fmt.Errorf("%s holds %d tensors; choose one with --tensor", file.Path, len(jobs))
		}
		return f.answer(cmd, jobs[0])
	}
	if err := printRecords(cmd, file); err != nil {
		return failure(err)
	}
	if len(out) == 0 {
		return failure(listEntries(cmd, entries))
	}
	if len(jobs) == 0 && len(file.Records) > 0 { // the kernel only printed
		complain(cmd, file.Path+" holds no tensors, so nothing is written")
		return nil
	}
	return f.write(cmd, file, out[0], jobs)
}

// choose returns the tensors that --tensor names, or else all but a dump's scratch memory.
func (f *convertFlags) choose(file *tensorfile.File) (entries []*tensorfile.Entry, err error) {
	if len(f.tensors) == 0 {
		return slices.DeleteFunc(slices.Clone(file.Entries), func(e *tensorfile.Entry) bool { return e.Scratch }), nil
	}
	for _, name := range f.tensors {
		e, err := file.Entry(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(entries, e) {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func printRecords(cmd *cobra.Command, file *tensorfile.File) error {
	for _, record := range file.Records {
		if record.Tensor != nil {
			continue
		}
		text, err := record.Text()
		if err != nil {
			complain(cmd, fmt.Sprintf("warning: %s: %v", file.Path, err))
		}
		for line := range strings.Lines(text) {
			if _, err := fmt.Fprintf(cmd.OutOrStdout(), "[core %d] %s\n", record.Core, report.Printable(strings.TrimRight(line, "\r\n"))); err != nil {
				return err
			}
		}
	}
	return nil
}

func listEntries(cmd *cobra.Command, entries []*tensorfile.Entry) error {
	var rows [][]string
	for _, e := range entries {
		row := []string{e.Name, e.String(), e.Layout}
		if e.Err != nil {
			row = []string{e.Name, e.Err.Error()}
		} else if e.PlainShape != nil {
			row = append(row, fmt.Sprintf("of %s%v", e.PlainLayout, e.PlainShape))
		}
		rows = append(rows, row)
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), table("", rows))
	return err
}
