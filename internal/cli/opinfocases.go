package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/opinfo/claims"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensorfile"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/gen"
)

type claimJSON struct {
	Name    string     `json:"name"`
	Op      string     `json:"op"`
	Row     int        `json:"row"`
	Dynamic bool       `json:"dynamic_shapes,omitempty"`
	Cells   opinfo.Row `json:"cells"`
	Path    string     `json:"path,omitempty"`
	Device  string     `json:"device_folder,omitempty"`
	Skipped string     `json:"skipped,omitempty"`
	text    string
}

type passedOverJSON struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

type opInfoCases struct {
	registryFlags
	ops        opPatterns
	as, folder string
	seed       uint64
	text       bool

	stems  map[string]int
	report struct {
		Version  int              `json:"version"`
		Cases    []claimJSON      `json:"cases"`
		Unmapped []passedOverJSON `json:"unmapped"`
	}
}

func newOpInfoCases() *cobra.Command {
	c := opInfoCases{stems: map[string]int{}}
	cmd := &cobra.Command{
		Use:   "cases FILE... -o FOLDER",
		Short: "Write a test case for each row that an entry claims",
		Long: `Write a case for each row of each entry that one of opkiln's operators computes.
A case file holds plain tensors, so a row in other formats also gets a folder
with the inputs and the expected outputs in those formats, as .npy files.

Entries go by the names that 'opkiln ops' lists, or by these in any letter case:
` + wrapped(claims.Mapped(), 78),
		Example: `  opkiln opinfo cases examples/opinfo/ops.ini -o claimed
  opkiln opinfo cases examples/opinfo/add_custom.json --as Add -o claimed`,
		Args: takes("FILE..."),
		RunE: c.run,
	}
	c.declare(cmd)
	c.ops.declare(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&c.folder, "output", "o", "", "write cases under `FOLDER`, in a folder for each operator")
	flags.StringVar(&c.as, "as", "", "take the entries for the operator `NAME`, whatever their own")
	flags.Uint64Var(&c.seed, "seed", 1, "draw from seed `S`")
	flags.BoolVar(&c.text, "text", false, "write .prototxt files, not .pb")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func wrapped(words []string, width int) string {
	lines := []string{""}
	for _, word := range words {
		if len(lines[len(lines)-1])+len(word) >= width {
			lines = append(lines, "")
		}
		lines[len(lines)-1] += " " + word
	}
	return strings.Join(lines, "\n")
}

func (c *opInfoCases) run(cmd *cobra.Command, paths []string) error {
	if err := c.ops.check(); err != nil {
		return err
	}
	registries, err := c.read(paths)
	if err != nil {
		return err
	}
	c.report.Version, c.report.Cases, c.report.Unmapped = 1, []claimJSON{}, []passedOverJSON{}
	for _, r := range registries {
		for _, e := range r.InForce() {
			if !c.ops.match(e.Name) {
				continue
			}
			all, err := claims.Of(e, cmp.Or(c.as, e.Name))
			if errors.Is(err, claims.ErrUnmapped) && c.as != "" {
				return fmt.Errorf("--as %s: %w", c.as, err)
			} else if err != nil {
				c.report.Unmapped = append(c.report.Unmapped, passedOverJSON{e.Name, err.Error()})
			} else if err := c.writeEntry(cmd.Context(), e, all); err != nil {
				return failure(err)
			}
		}
	}
	if err := c.print(cmd, c.report, c.summary); err != nil {
		return err
	}
	if c.written() == 0 {
		return &exit{exitUsage, errors.New("no case was written; --as names the operator that an entry computes")}
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_]`)

func (c *opInfoCases) writeEntry(ctx context.Context, e *opinfo.Entry, all []claims.Claim) error {
	name := fmt.Sprintf("%.80s", unsafeInName.ReplaceAllString(e.Name, "_"))
	stem := name
	if c.stems[strings.ToLower(name)]++; c.stems[strings.ToLower(name)] > 1 {
		stem = fmt.Sprint(name, "-", c.stems[strings.ToLower(name)])
	}
	for claim, err := range gen.InOrder(ctx, len(all), 0, func(i int) (claimJSON, error) { return c.writeClaim(ctx, all[i], filepath.Join(name, stem)) }) {
		if err != nil {
			return err
		}
		c.report.Cases = append(c.report.Cases, claim)
	}
	return ctx.Err()
}

func (c *opInfoCases) writeClaim(ctx context.Context, claim claims.Claim, stem string) (claimJSON, error) {
	line := claimJSON{Name: claim.Entry.Name, Op: claim.Op(), Row: claim.Number, Dynamic: claim.Dynamic, Cells: claim.Row, text: claim.Row.Text(len(claim.Entry.Inputs))}
	made, err := claim.Case(ctx, c.seed)
	if errors.Is(err, errors.ErrUnsupported) {
		line.Skipped = err.Error()
		return line, nil
	} else if err != nil {
		return line, err
	}
	if stem += fmt.Sprintf("_row%03d", claim.Number); claim.Dynamic {
		stem += "_dynamic"
	}
	if made.Path = stem + cases.Binary.Extension(); c.text {
		made.Path = stem + cases.Text.Extension()
	}
	if line.Path, err = made.Save(c.folder); err != nil {
		return line, err
	}
	inputs, outputs, err := claim.OnDevice(ctx, made)
	if err != nil || outputs == nil {
		return line, err
	}
	line.Device = filepath.Join(c.folder, stem)
	return line, errors.Join(saveArrays(filepath.Join(line.Device, "inputs"), "input", inputs), saveArrays(filepath.Join(line.Device, "expected"), "output", outputs))
}

func saveArrays(folder, role string, tensors []*tensor.Tensor) error {
	err := os.MkdirAll(folder, 0o777)
	for i, t := range tensors {
		if name := fmt.Sprint(role, i); t != nil && err == nil {
			err = tensorfile.Write(filepath.Join(folder, name+".npy"), tensorfile.From(name, t))
		}
	}
	return err
}

func (c *opInfoCases) written() (n int) {
	for _, claim := range c.report.Cases {
		if claim.Path != "" {
			n++
		}
	}
	return n
}

func (c *opInfoCases) summary() string {
	var text strings.Builder
	for _, claim := range c.report.Cases {
		if claim.Path != "" {
			text.WriteString(printableLine("%s: %s", claim.Path, claim.text))
		} else {
			text.WriteString(printableLine("skipped %s row %d, %s: %s", claim.Name, claim.Row, claim.text, claim.Skipped))
		}
	}
	for _, entry := range c.report.Unmapped {
		if entry.Reason != claims.ErrUnmapped.Error() {
			text.WriteString(printableLine("skipped %s: %s", entry.Name, entry.Reason))
		}
	}
	counts := []int{c.written(), len(c.report.Cases) - c.written(), len(c.report.Unmapped)}
	return text.String() + countsOf(counts, "written", "rows skipped", "entries without an operator of opkiln's") + "\n"
}
