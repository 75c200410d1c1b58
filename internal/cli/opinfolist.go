package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/opinfo"
)

type entryJSON struct {
	Name      string         `json:"name"`
	Imply     opinfo.Imply   `json:"imply_type"`
	Processor string         `json:"processor,omitempty"`
	File      string         `json:"file"`
	Line      int            `json:"line"`
	Dialect   opinfo.Dialect `json:"dialect"`
	Pattern   string         `json:"pattern"`
	Dynamic   bool           `json:"dynamic_shapes"`
	Overruled bool           `json:"overruled,omitempty"`
	Inputs    []string       `json:"inputs"`
	Outputs   []string       `json:"outputs"`
	Attrs     []string       `json:"attrs"`
	DTypes    []string       `json:"dtypes"`
	Formats   []string       `json:"formats"`
	Rows      int            `json:"rows"`
	TypeSets  bool           `json:"type_sets,omitempty"`
	Table     []opinfo.Row   `json:"table,omitempty"`
}

type opInfoList struct {
	registryFlags
	ops             opPatterns
	dtypes, formats []string
	rows            bool
}

func newOpInfoList() *cobra.Command {
	var l opInfoList
	cmd := &cobra.Command{
		Use:   "list FILE...",
		Short: "Print a line for each entry",
		Example: `  opkiln opinfo list examples/opinfo/ops.ini
  opkiln opinfo list examples/opinfo/ops.ini --op 'Max*' --dtype float16 --format NC1HWC0 --rows`,
		Args: takes("FILE..."),
		RunE: l.run,
	}
	l.declare(cmd)
	l.ops.declare(cmd)
	cmd.Flags().StringSliceVar(&l.dtypes, "dtype", nil, "only entries that have one of these `DTYPES`")
	cmd.Flags().StringSliceVar(&l.formats, "format", nil, "only entries that list one of these `FORMATS`; with --dtype, for the same tensor and row")
	cmd.Flags().BoolVar(&l.rows, "rows", false, "print each entry's rows too")
	return cmd
}

func (l *opInfoList) run(cmd *cobra.Command, paths []string) error {
	if err := l.ops.check(); err != nil {
		return err
	}
	for i := range l.dtypes {
		l.dtypes[i], _ = opinfo.DTypeName(l.dtypes[i])
	}
	for i := range l.formats {
		l.formats[i], _ = opinfo.FormatName(l.formats[i])
	}
	registries, err := l.read(paths)
	if err != nil {
		return err
	}
	entries := []entryJSON{}
	for _, r := range registries {
		if r.Patch != nil {
			complain(cmd, fmt.Sprintf("%s is a patch list for --patch: %d attribute maps, %d input orders, %d skipped operators",
				r.Path, len(r.Patch.NodeAttrMap), len(r.Patch.InputOrders), len(r.Patch.SkipNodes)))
		}
		overruled := r.Overruled()
		for _, e := range r.Entries {
			if l.ops.match(e.Name) && l.admits(e) {
				entries = append(entries, l.describe(e, overruled[e] != nil))
			}
		}
	}
	return l.print(cmd, struct {
		Version int         `json:"version"`
		Ops     []entryJSON `json:"ops"`
	}{1, entries}, func() string { return registryTable(entries) })
}

func (l *opInfoList) admits(e *opinfo.Entry) bool {
	among := func(wanted []string, names ...string) bool {
		return wanted == nil || slices.ContainsFunc(names, func(name string) bool {
			return slices.ContainsFunc(wanted, func(w string) bool { return w == name || slices.Contains(opinfo.DTypeSet(name), w) })
		})
	}
	if l.dtypes == nil || l.formats == nil {
		return among(l.dtypes, e.DTypes()...) && among(l.formats, e.Formats()...)
	}
	return slices.ContainsFunc(slices.Concat(slices.Concat(e.Rows(), e.DynamicRows())...), func(c opinfo.Cell) bool {
		return among(l.dtypes, c.DType) && among(l.formats, c.Format)
	})
}

func (l *opInfoList) describe(e *opinfo.Entry, overruled bool) entryJSON {
	labels := func(params []opinfo.Param) []string {
		names := []string{}
		for _, p := range params {
			names = append(names, p.Name+map[opinfo.ParamType]string{opinfo.Optional: "?", opinfo.Dynamic: "..."}[p.Type])
		}
		return names
	}
	rows := e.Rows()
	entry := entryJSON{
		e.Name, e.Imply, e.Processor, e.Path, e.Line, e.Dialect, e.Pattern().String(), e.DynamicShapeSupport, overruled,
		labels(e.Inputs), labels(e.Outputs), []string{}, e.DTypes(), e.Formats(), len(rows), e.TypeSets, nil,
	}
	for _, a := range e.Attrs {
		entry.Attrs = append(entry.Attrs, a.Name)
	}
	if l.rows {
		entry.Table = rows
	}
	return entry
}

func registryTable(entries []entryJSON) string {
	var lines [][]string
	for _, e := range entries {
		formats, rows := e.Formats, counted(e.Rows, "row", "rows")
		if e.Pattern != opinfo.Common.String() {
			formats = append(slices.Clone(formats), "("+e.Pattern+")")
		}
		if e.TypeSets {
			rows = "type sets"
		}
		if e.Overruled {
			rows = "overruled"
		}
		lines = append(lines, []string{
			e.Name, strings.TrimSpace(e.Imply.String() + " " + e.Processor), rows,
			strings.TrimSpace(strings.Join(e.Inputs, ", ") + " -> " + strings.Join(e.Outputs, ", ") + "  " + strings.Join(e.DTypes, ",") + "  " + strings.Join(formats, ",")),
		})
	}
	var text strings.Builder
	for line := range strings.Lines(table("", lines)) {
		text.WriteString(line)
		for k, row := range entries[0].Table {
			text.WriteString(printableLine("  %d: %s", k, row.Text(len(entries[0].Inputs))))
		}
		entries = entries[1:]
	}
	return text.String()
}
