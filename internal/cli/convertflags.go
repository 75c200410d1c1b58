package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/tensorfile"
)

type convertFlags struct {
	given func(flag string) bool

	read      tensorfile.Options
	shape     []int
	tensors   []string
	extension string

	change     layout.Conversion
	keepLayout bool

	cast     tensor.DType
	rounding numfmt.Rounding
	chip     numfmt.Chip

	locate, element []int
}

var chips = map[string]numfmt.Chip{
	"a2": numfmt.AtlasA2, "a3": numfmt.AtlasA2, "950": numfmt.Ascend950,
	"200i": numfmt.Atlas200IA2, "310p": numfmt.AtlasInference, "inference": numfmt.AtlasInference, "training": numfmt.AtlasTraining,
}

var extensions = []string{"npy", "bin", "safetensors"}

func (f *convertFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags, f.given = false, flags.Changed
	flags.Var(reads(&f.read.DType, tensor.ParseDType), "dtype", "the `TYPE` of a raw input's elements")
	flags.Var(reads(&f.shape, parseNumbers), "shape", "the shape of a raw input, as `D,...`")
	flags.StringArrayVar(&f.tensors, "tensor", nil, "take only the tensor of this `NAME`; may be repeated")
	flags.StringArrayVar(&f.read.DataFolders, "data-folder", nil, "let a case read data files under `FOLDER` too")
	flags.StringVar(&f.extension, "extension", "", "the `KIND` of the files in a folder: npy (default), bin or safetensors")

	flags.Var(reads(&f.change.From, layout.Parse), "from", "the input's `LAYOUT`, in place of one that the file records")
	flags.Var(reads(&f.change.To, layout.Parse), "to", "the result's `LAYOUT`")
	flags.Var(reads(&f.change.Shape, parseNumbers), "to-shape", "the result's shape, as `D,...`; needed to leave a blocked layout")
	flags.IntVar(&f.change.C0, "c0", 0, "blocks of `N` channels (default 16; 32 for 1-byte types, 64 for 4-bit ones)")
	flags.IntVar(&f.change.Groups, "groups", 0, "a FRACTAL_Z filter of `G` groups")
	flags.StringVar(&f.change.Reshape, "reshape-type", "", "the `AXES` of a tensor of low rank, such as NC")
	flags.BoolVar(&f.keepLayout, "keep-layout", false, "do not undo a layout that the file records")

	flags.Var(reads(&f.cast, tensor.ParseDType), "cast", "the result's `TYPE`")
	flags.Var(reads(&f.rounding.Mode, numfmt.ParseRoundMode), "round", "the rounding `MODE`: rint (default), floor, ceil, round, trunc, odd or hybrid")
	flags.Var(reads(&f.rounding.Overflow, parseOverflow), "saturate", "clamp what overflows: `BOOL` (default true for integers only)")
	flags.Lookup("saturate").NoOptDefVal = "true"
	flags.Var(reads(&f.chip, parseChip), "chip", "cast as this `CHIP` does, or refuse: "+strings.Join(slices.Sorted(maps.Keys(chips)), ", "))

	flags.Var(reads(&f.locate, parseNumbers), "locate", "say where the plain element at `I,...` is stored")
	flags.Var(reads(&f.element, parseNumbers), "element", "say which plain element is stored at `I,...`, or at one position")
	cmd.MarkFlagsMutuallyExclusive("locate", "element")

	var layouts []string
	for _, format := range layout.Formats() {
		layouts = append(layouts, format.String())
	}
	suggest(cmd, "from", layouts...)
	suggest(cmd, "to", layouts...)
	suggest(cmd, "round", "rint", "floor", "ceil", "round", "trunc", "odd", "hybrid")
	suggest(cmd, "chip", slices.Sorted(maps.Keys(chips))...)
	suggest(cmd, "extension", extensions...)
}

// asks reports whether the command only says where an element lies.
func (f *convertFlags) asks() bool { return f.given("locate") || f.given("element") }

func (f *convertFlags) changesLayout() bool {
	return f.given("from") || f.given("to") || f.given("to-shape")
}

// check refuses flags that would have no effect.
func (f *convertFlags) check(cmd *cobra.Command, args []string) error {
	first := func(flags ...string) string {
		if at := slices.IndexFunc(flags, f.given); at >= 0 {
			return flags[at]
		}
		return ""
	}
	switch ofLayout, ofCast := first("c0", "groups", "reshape-type"), first("round", "saturate", "chip"); {
	case ofLayout != "" && !f.changesLayout():
		return fmt.Errorf("--%s needs --from or --to", ofLayout)
	case ofCast != "" && !f.given("cast"):
		return fmt.Errorf("--%s needs --cast", ofCast)
	case f.keepLayout && f.changesLayout():
		return errors.New("--keep-layout does not go with --from, --to or --to-shape")
	case f.given("c0") && f.change.C0 < 1, f.given("groups") && f.change.Groups < 1:
		return errors.New("--c0 and --groups must be at least 1")
	case f.extension != "" && (!slices.Contains(extensions, f.extension) || len(args) != 2 || !isFolder(args[1])):
		return errors.New("--extension takes npy, bin or safetensors, and OUT must be a folder")
	case f.asks() && len(args) == 0 && (!f.given("dtype") || !f.given("shape")):
		return errors.New("--locate and --element need IN, or --dtype and --shape")
	case f.asks() && len(args) == 0:
		return nil
	case f.asks(), len(args) < 2 && !f.changesLayout() && !f.given("cast"):
		return takes("IN")(cmd, args)
	}
	return takes("IN", "OUT")(cmd, args)
}

// parseNumbers reads a shape or an index, as in 2,3 or [2 3]. Nothing at all is a scalar's.
func parseNumbers(text string) ([]int, error) {
	numbers := []int{}
	for field := range strings.FieldsSeq(strings.ReplaceAll(strings.Trim(text, "[]() "), ",", " ")) {
		n, err := strconv.Atoi(field)
		if err != nil || n < 0 {
			return nil, errors.New("expected whole numbers, as in 2,3,4")
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

func parseOverflow(text string) (numfmt.Overflow, error) {
	switch saturate, err := strconv.ParseBool(text); {
	case err != nil:
		return 0, errors.New("expected true or false")
	case saturate:
		return numfmt.Saturate, nil
	}
	return numfmt.NoSaturate, nil
}

func parseChip(text string) (numfmt.Chip, error) {
	chip, ok := chips[strings.ToLower(text)]
	if !ok {
		return 0, fmt.Errorf("expected one of %s", strings.Join(slices.Sorted(maps.Keys(chips)), ", "))
	}
	return chip, nil
}
