package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/tensorfile"
)

const (
	maxDrawnBytes  = 1 << 30
	maxTilingBytes = 1 << 20
)

// kernelArgs has an argument for each of a kernel's parameters, or nil where none is given yet.
type kernelArgs struct {
	params []*ir.Value
	values []any
	random *rand.Rand
}

// give takes NAME=VALUE, NAME.FIELD=VALUE, or a VALUE for the first parameter that has none.
func (a *kernelArgs) give(text string) error {
	target, value, named := strings.Cut(text, "=")
	name, field, _ := strings.Cut(target, ".")
	i := a.index(name)
	if !named {
		i, field, value = slices.Index(a.values, nil), "", text
	}
	if i < 0 {
		return fmt.Errorf("%s: there is no parameter for it", text)
	}
	var err error
	switch t := a.params[i].Type; {
	case t.Kind == ir.StructKind:
		err = a.giveFields(i, field, value)
	case field != "":
		err = errors.New("only a struct has fields")
	case a.values[i] != nil:
		err = errors.New("the parameter is given twice")
	case t.Kind == ir.PointerKind:
		a.values[i], err = a.buffer(a.params[i], value)
	default:
		var bits uint64
		bits, err = parseScalar(t.Elem, value)
		a.values[i] = sim.Packed{bits}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", text, err)
	}
	return nil
}

func (a *kernelArgs) index(name string) int {
	return indexOfName(a.params, name, func(p *ir.Value) string { return p.Name })
}

// indexOfName ignores case and underscores if it must, since pyasc spells a field one way in Python and another in MLIR.
func indexOfName[T any](list []T, name string, nameOf func(T) string) int {
	if i := slices.IndexFunc(list, func(x T) bool { return nameOf(x) == name }); i >= 0 {
		return i
	}
	bare := func(s string) string { return strings.ReplaceAll(s, "_", "") }
	return slices.IndexFunc(list, func(x T) bool { return strings.EqualFold(bare(nameOf(x)), bare(name)) })
}

func parseScalar(t tensor.DType, text string) (uint64, error) {
	if x, err := strconv.ParseInt(text, 10, 64); err == nil {
		return ir.Literal(t, x)
	}
	if x, err := strconv.ParseUint(text, 0, 64); err == nil {
		return ir.Literal(t, x)
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return ir.Literal(t, x)
	}
	if x, err := strconv.ParseBool(text); err == nil {
		return ir.Literal(t, x)
	}
	return 0, fmt.Errorf("expected a number of type %v", t)
}

// leavesOf returns a struct's scalars, each under its path.
func leavesOf(t ir.Type, prefix string) (leaves []ir.Field) {
	for _, f := range t.Fields {
		if f.Name = prefix + f.Name; f.Type.Fields == nil {
			leaves = append(leaves, f)
		}
		leaves = append(leaves, leavesOf(f.Type, f.Name+".")...)
	}
	return leaves
}

func (a *kernelArgs) giveFields(i int, field, value string) error {
	leaves := leavesOf(a.params[i].Type, "")
	if a.values[i] == nil {
		a.values[i] = make(sim.Packed, len(leaves))
	}
	words, _ := a.values[i].(sim.Packed)
	var set func(path string, x any) error
	set = func(path string, x any) (err error) {
		if object, ok := x.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(object)) {
				err = cmp.Or(err, set(strings.TrimPrefix(path+"."+key, "."), object[key]))
			}
			return err
		}
		at := indexOfName(leaves, path, func(f ir.Field) string { return f.Name })
		if at < 0 {
			return fmt.Errorf("%s has no field %q", a.params[i].Type.Name, path)
		}
		if words[at], err = parseScalar(leaves[at].Type.Elem, fmt.Sprint(x)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}
	if field != "" {
		return set(field, value)
	}
	object, err := readObject(value)
	return cmp.Or(err, set("", object))
}

// readObject decodes a JSON object, or the file that has one.
func readObject(text string) (object map[string]any, err error) {
	var source io.Reader = strings.NewReader(text)
	if !strings.HasPrefix(text, "{") {
		file, err := os.Open(text)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }() // only read
		source = io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxTilingBytes)
	}
	decoder := json.NewDecoder(source)
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return nil, fmt.Errorf("expected a JSON object of at most 1 MiB: %w", err)
	}
	return object, nil
}

// buffer takes FILL:N, FILL:N:DTYPE, or a file.
func (a *kernelArgs) buffer(param *ir.Value, text string) (*tensorArg, error) {
	fill, rest, _ := strings.Cut(text, ":")
	if fill != "random" && fill != "zeros" && fill != "unwritten" {
		return loadTensorArg(param, text)
	}
	count, name, typed := strings.Cut(rest, ":")
	dtype, err := param.Type.Elem, error(nil)
	if typed {
		if dtype, err = tensor.ParseDType(name); err != nil {
			return nil, err
		}
	}
	n, err := strconv.Atoi(count)
	if most := maxDrawnBytes / dtype.Size(); err != nil || n < 0 || n > most {
		return nil, fmt.Errorf("expected %s:N, where N is from 0 to %d elements", fill, most)
	}
	t, err := tensor.New(dtype, n)
	if err == nil && fill == "random" {
		err = a.draw(t)
	}
	return &tensorArg{t, fill == "unwritten"}, err
}

// draw gives floats from 0 to 1, integers from 0 to 7, and either truth value.
func (a *kernelArgs) draw(t *tensor.Tensor) error {
	dtype, values := t.DType(), make([]float64, 4096)
	format, next := dtype.Format(), a.random.Float64
	switch {
	case dtype == tensor.Bool:
		format, next = numfmt.U8, func() float64 { return float64(a.random.IntN(2)) }
	case format == 0 || dtype.IsComplex():
		return fmt.Errorf("%v cannot be drawn; give a file", dtype)
	case format.IsInteger():
		next = func() float64 { return float64(a.random.IntN(8)) }
	}
	for chunk := range slices.Chunk(t.Bytes(), format.Size(len(values))) {
		for i := range values {
			values[i] = next()
		}
		tensor.Encode(chunk, dtype, values[:format.Count(len(chunk))])
	}
	return nil
}

// A tensorArg is an argument in GM.
type tensorArg struct {
	*tensor.Tensor
	unwritten bool
}

// loadTensorArg takes a file's only tensor, or the one with the parameter's name.
func loadTensorArg(param *ir.Value, path string) (*tensorArg, error) {
	var options tensorfile.Options
	if format := tensorfile.FormatOf(path); format == "" || format == tensorfile.Raw || param.Type.Elem == tensor.BFloat16 {
		options.DType = param.Type.Elem
	}
	file, err := tensorfile.Open(path, options)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // only read
	name := param.Name
	if len(file.Entries) == 1 {
		name = ""
	}
	entry, err := file.Entry(name)
	if err != nil {
		return nil, err
	}
	t, err := entry.Load()
	if err == nil && !t.IsContiguous() {
		t, err = t.To(nil)
	}
	return &tensorArg{Tensor: t}, err
}

// forLaunch returns the arguments as the simulator takes them.
func (a *kernelArgs) forLaunch() []any {
	args := slices.Clone(a.values)
	for i, arg := range args {
		if t, ok := arg.(*tensorArg); ok {
			args[i] = sim.Buffer{DType: t.DType(), Bytes: t.Bytes(), Fresh: t.unwritten}
		}
	}
	return args
}

// usage lists the parameters, and how to give them.
func (a *kernelArgs) usage() string {
	var rows [][]string
	for _, p := range a.params {
		how := "%[1]s=NUMBER"
		switch p.Type.Kind {
		case ir.PointerKind:
			how = "%[1]s=FILE, %[1]s=random:N, %[1]s=zeros:N or %[1]s=unwritten:N"
		case ir.StructKind:
			how = `%[1]s.FIELD=NUMBER, %[1]s='{"FIELD": NUMBER}' or %[1]s=FILE.json; the fields are`
			for _, leaf := range leavesOf(p.Type, "") {
				how += " " + strings.ReplaceAll(leaf.Name, "%", "%%")
			}
		}
		rows = append(rows, []string{p.Name, p.Type.String(), fmt.Sprintf(how, p.Name)})
	}
	return "The kernel takes:\n" + table("  ", rows)
}
