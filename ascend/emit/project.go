package emit

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

//go:embed templates
var templateFiles embed.FS

// Project returns the files, by their paths, of a program that repeats a launch on a device: the kernel,
// its launcher main.asc, CMakeLists.txt, and the inputs as input/NAME.bin. It runs the launch in the
// simulator, fails at a finding, and gives what that wrote as expected/NAME.bin.
func Project(cx *compute.Context, launch simbackend.Launch) (map[string][]byte, error) {
	k, chip := launch.Kernel, cmp.Or(launch.Config.Chip, ir.A2)
	p, err := printKernel(k, chip)
	if err != nil {
		return nil, err
	}
	h := &host{
		Kernel: cpp.KernelName(k), Arch: chip.Arch, Blocks: cmp.Or(launch.Config.Blocks, 1), ManualSync: launch.Config.ManualSync,
		printer: p, scope: hostScope(p),
	}
	before := make([][][]byte, len(launch.Args))
	for i, arg := range launch.Args {
		for _, b := range buffersOf(arg) {
			before[i] = append(before[i], bytes.Clone(b.Bytes))
		}
	}
	if _, err := sim.Run(cx, k, launch.Config, launch.Args...); err != nil {
		return nil, err
	}
	for i, param := range k.Params {
		if list, ok := launch.Args[i].(sim.List); ok {
			h.list(param, list, before[i])
		} else if param.Type.Kind == ir.PointerKind {
			h.pass(param, h.buffer(param, p.names[param], buffersOf(launch.Args[i])[0], before[i][0]))
		} else if err := h.constant(param, launch.Args[i]); err != nil {
			return nil, err
		}
	}
	return h.files()
}

// buffersOf returns an argument's memory: one buffer, or one for each tensor of a list.
func buffersOf(arg any) (buffers []sim.Buffer) {
	if list, ok := arg.(sim.List); ok {
		for _, t := range list.Tensors {
			b := buffersOf(t)[0]
			b.Fresh = list.Fresh
			buffers = append(buffers, b)
		}
		return buffers
	}
	b, _ := arg.(sim.Buffer)
	if t, ok := arg.(*tensor.Tensor); ok && t != nil && t.IsContiguous() && t.Device() == nil {
		b = sim.Buffer{DType: t.DType(), Bytes: t.Bytes()}
	}
	return []sim.Buffer{b}
}

// A host is what the templates need to know of a launch.
type host struct {
	Kernel       string
	Arch, Blocks int
	ManualSync   bool
	HasLists     bool
	Buffers      []*hostBuffer
	Constants    []string // statements that set the scalars, tilings and lists
	Args         []string

	printer *printer
	scope   *cpp.Scope
}

type hostBuffer struct {
	Name, File    string
	DType         tensor.DType
	Bytes         []byte
	Input, Output bool

	before []byte
}

// hostScope has the names that main.asc declares or sees.
func hostScope(p *printer) *cpp.Scope {
	var scope cpp.Scope
	for name := range strings.FieldsSeq("stream numBlocks deviceId Check Fail DeviceBuffer") {
		scope.Take(name)
	}
	for _, record := range p.records {
		scope.Take(record.Name)
	}
	return &scope
}

// buffer declares memory in GM, and returns its name. Arguments that share their bytes also do so on the device.
func (h *host) buffer(param *ir.Value, name string, arg sim.Buffer, before []byte) string {
	b := &hostBuffer{DType: arg.DType, Bytes: arg.Bytes, before: before}
	file := name
	for _, other := range h.Buffers {
		if memory.Overlap(other.Bytes, b.Bytes) {
			b = other
		} else if strings.EqualFold(other.File, file+".bin") { // as many file systems compare
			file += fmt.Sprintf("-%d", len(h.Buffers))
		}
	}
	if b.Name == "" {
		b.Name, b.File = h.scope.Take(name), file+".bin"
		h.Buffers = append(h.Buffers, b)
	}
	b.Input = b.Input || !arg.Fresh
	b.Output = (b.Output || arg.Fresh || !bytes.Equal(before, b.Bytes)) && !h.printer.isSystemWorkspace(param)
	return b.Name
}

func (h *host) pass(param *ir.Value, buffer string) {
	h.Args = append(h.Args, fmt.Sprintf("%s.As<%s>()", buffer, cpp.Scalar(param.Type.Elem)))
}

// list passes tensors as ListTensorDesc reads them, in words of 64 bits: the byte at which the addresses start,
// each tensor's rank and index followed by its shape, and the addresses.
func (h *host) list(param *ir.Value, list sim.List, before [][]byte) {
	var shapes, addresses []string
	for i, b := range buffersOf(list) {
		shape := list.Tensors[i].Shape()
		shapes = append(shapes, fmt.Sprintf("%#x", uint64(i)<<32|uint64(len(shape))))
		for _, length := range shape {
			shapes = append(shapes, fmt.Sprint(length))
		}
		addresses = append(addresses, h.buffer(param, fmt.Sprintf("%s_%d", h.printer.names[param], i), b, before[i])+".Address()")
	}
	if len(list.Tensors[0].Shape()) == 0 { // such a list has only its count, and a mark
		shapes = []string{fmt.Sprintf("%#x", uint64(len(addresses))<<32), "0xffffffff"}
	}
	name := h.scope.Take(h.printer.names[param])
	h.HasLists, h.Constants = true, append(h.Constants, fmt.Sprintf("const DeviceBuffer %s(std::vector<uint64_t>{%d, %s, %s});",
		name, 8*(1+len(shapes)), strings.Join(shapes, ", "), strings.Join(addresses, ", ")))
	h.pass(param, name)
}

// constant passes a scalar or a tiling.
func (h *host) constant(param *ir.Value, arg any) error {
	words, err := sim.Words(param.Type, arg)
	if err != nil {
		return err
	}
	name := h.scope.Take(h.printer.names[param])
	h.Args = append(h.Args, name)
	declaration := h.printer.declarator(param.Type, name)
	if param.Type.Kind == ir.ScalarKind {
		h.Constants = append(h.Constants, fmt.Sprintf("const %s = %s;", declaration, cpp.Constant(&ir.Value{Type: param.Type, Bits: words[0]})))
		return nil
	}
	h.Constants = append(h.Constants, declaration+"{};")
	h.assign(name, param.Type, words)
	return nil
}

// assign sets each scalar at or below a path, and returns the words that are left.
func (h *host) assign(path string, t ir.Type, words []uint64) []uint64 {
	if t.Fields == nil {
		h.Constants = append(h.Constants, fmt.Sprintf("%s = %s;", path, cpp.Constant(&ir.Value{Type: t, Bits: words[0]})))
		return words[1:]
	}
	for i, f := range t.Fields {
		words = h.assign(path+h.printer.records.Member(t, i), f.Type, words)
	}
	return words
}

// Launch returns the statement that launches the kernel.
func (h *host) Launch() string {
	l := lines{indent: 2}
	l.line("%s<<<numBlocks, 0, stream>>>(%s);", h.Kernel, strings.Join(h.Args, ", "))
	return strings.TrimSpace(l.text.String())
}

func (h *host) files() (map[string][]byte, error) {
	templates := template.Must(template.ParseFS(templateFiles, "templates/*"))
	files := map[string][]byte{h.Kernel + ".asc": []byte(h.printer.text.String())}
	for _, name := range []string{"main.asc", "CMakeLists.txt"} {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, name+".tmpl", h); err != nil {
			return nil, err
		}
		files[name] = text.Bytes()
	}
	for _, b := range h.Buffers {
		if b.Input {
			files["input/"+b.File] = b.before
		}
		if b.Output {
			files["expected/"+b.File] = bytes.Clone(b.Bytes)
		}
	}
	return files, nil
}
