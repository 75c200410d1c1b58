package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/opinfo"
)

type differenceJSON struct {
	Name       string          `json:"name"`
	Kind       string          `json:"kind"`
	RowsGained []string        `json:"rows_gained,omitempty"`
	RowsLost   []string        `json:"rows_lost,omitempty"`
	Keys       []opinfo.Change `json:"keys,omitempty"`
}

type differencesJSON struct {
	Version int              `json:"version"`
	Gained  []differenceJSON `json:"gained"`
	Lost    []differenceJSON `json:"lost"`
	Changed []differenceJSON `json:"changed"`
}

func newOpInfoDiff() *cobra.Command {
	var flags registryFlags
	var ops opPatterns
	var check bool
	cmd := &cobra.Command{
		Use:     "diff A B",
		Short:   "Show the operators and rows that B has gained and lost",
		Example: `  opkiln opinfo diff examples/opinfo/ops.ini examples/opinfo/next.config`,
		Args:    takes("A", "B"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := ops.check(); err != nil {
				return err
			}
			registries, err := flags.read(paths)
			if err != nil {
				return err
			}
			all, shrunk := differencesJSON{1, []differenceJSON{}, []differenceJSON{}, []differenceJSON{}}, false
			for _, d := range opinfo.Diff(registries[0], registries[1]) {
				list := &all.Changed
				if d.Old == nil {
					list = &all.Gained
				} else if d.New == nil {
					list = &all.Lost
				}
				if e := d.Entry(); ops.match(e.Name) {
					*list, shrunk = append(*list, differenceJSON{e.Name, e.Kind(), d.RowsGained, d.RowsLost, d.Changes}), shrunk || d.New == nil || d.RowsLost != nil
				}
			}
			if err = flags.print(cmd, all, all.text); err == nil && check && shrunk {
				return &exit{status: exitFailed}
			}
			return err
		},
	}
	flags.declare(cmd)
	ops.declare(cmd)
	cmd.Flags().BoolVar(&check, "fail-on-loss", false, "exit with status 1 if B has lost an operator or a row")
	return cmd
}

func (all differencesJSON) text() string {
	var text strings.Builder
	gained, lost := 0, 0
	for i, list := range [][]differenceJSON{all.Gained, all.Lost, all.Changed} {
		for _, d := range list {
			text.WriteString(printableLine("%c %s (%s)", "+-~"[i], d.Name, d.Kind))
			for _, row := range d.RowsGained {
				text.WriteString(printableLine("    + %s", row))
			}
			for _, row := range d.RowsLost {
				text.WriteString(printableLine("    - %s", row))
			}
			for _, c := range d.Keys {
				text.WriteString(printableLine("    %s: %s, was %s", c.Key, cmp.Or(c.New, "unset"), cmp.Or(c.Old, "unset")))
			}
			gained, lost = gained+len(d.RowsGained), lost+len(d.RowsLost)
		}
	}
	return text.String() + fmt.Sprintf("Operators: %d gained, %d lost, %d changed. Their rows: %d gained, %d lost.\n",
		len(all.Gained), len(all.Lost), len(all.Changed), gained, lost)
}
