package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/opinfo/claims"
)

// registryWriter is what convert and export share.
type registryWriter struct {
	registryFlags
	output  string
	dialect opinfo.Dialect
	strict  bool
}

func (w *registryWriter) declareOutput(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&w.output, "output", "o", "", "write the registry to `FILE`, or - for standard output")
	cmd.Flags().Var(reads(&w.dialect, opinfo.ParseDialect), "to", "write `DIALECT`: mindspore, cann-ini, cann-json or msopgen")
	suggest(cmd, "to", "mindspore", "cann-ini", "cann-json", "msopgen")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("output"), cmd.MarkFlagRequired("to")))
}

func newOpInfoConvert() *cobra.Command {
	var w registryWriter
	cmd := &cobra.Command{
		Use:     "convert IN -o OUT --to DIALECT",
		Short:   "Write a registry in another dialect, and say what that cannot hold",
		Example: `  opkiln opinfo convert examples/opinfo/ops.ini -o ops.config --to mindspore`,
		Args:    takes("IN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkNotInput("the output", w.output, args[0], w.patchPath); err != nil {
				return err
			}
			registries, err := w.read(args)
			if err != nil {
				return err
			}
			return w.write(cmd, registries[0])
		},
	}
	w.declare(cmd)
	w.declareOutput(cmd)
	cmd.Flags().BoolVar(&w.strict, "strict", false, "write nothing, and fail, if anything would be lost")
	return cmd
}

func newOpInfoExport() *cobra.Command {
	var w registryWriter
	cmd := &cobra.Command{
		Use:     "export -o OUT --to DIALECT",
		Short:   "Write opkiln's own operators as a registry",
		Example: `  opkiln opinfo export -o opkiln.ini --to cann-ini`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := w.check(); err != nil {
				return err
			}
			r, err := claims.Catalog()
			if err != nil {
				return failure(err)
			}
			return w.write(cmd, r)
		},
	}
	declareJSON(cmd, &w.jsonPath)
	w.declareOutput(cmd)
	return cmd
}

func (w *registryWriter) write(cmd *cobra.Command, r *opinfo.Registry) error {
	if w.jsonPath != "" && sameTarget(w.output, w.jsonPath) {
		return errors.New("--output and --json are the same")
	}
	data, losses, err := r.Encode(w.dialect)
	refused := w.strict && len(losses) > 0
	if err == nil && !refused {
		err = writeTo(cmd, w.output, func(out io.Writer) error {
			_, err := out.Write(data)
			return err
		})
	}
	if err != nil {
		return failure(err)
	}
	for _, line := range summarizeLosses(losses) {
		complain(cmd, fmt.Sprintf("%s cannot hold %s", w.dialect, line))
	}
	err = w.print(cmd, struct {
		Version int            `json:"version"`
		From    opinfo.Dialect `json:"from,omitempty"`
		To      opinfo.Dialect `json:"to"`
		Written bool           `json:"written"`
		Losses  []opinfo.Loss  `json:"losses"`
	}{1, r.Dialect, w.dialect, !refused, orEmpty(losses)}, func() string { return "" })
	if err == nil && refused {
		return failure(errors.New("nothing was written, as --strict allows no loss"))
	}
	return err
}

// summarizeLosses gives each kind a line, with its first place.
func summarizeLosses(losses []opinfo.Loss) (lines []string) {
	var firsts []opinfo.Loss
	counts := map[string]int{}
	for _, loss := range losses {
		if counts[loss.What]++; counts[loss.What] == 1 {
			firsts = append(firsts, loss)
		}
	}
	for _, first := range firsts {
		place := strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%s, line %d", first.Op, first.Line), ", "), ", line 0")
		if first.Detail != "" {
			place += fmt.Sprintf(": %.80s", first.Detail)
		}
		if more := counts[first.What] - 1; more > 0 {
			place += fmt.Sprintf("; and %d more", more)
		}
		lines = append(lines, first.What+" ("+place+")")
	}
	return lines
}
