// Package cases reads and writes operator test cases in the format of MLU-OPS:
// one [schema.Node] per .prototxt or .pb file.
//
// Reading a case parses everything but the tensors' values, and notes where in the file those lie.
// Loading a tensor decodes them from there straight into the caller's buffer. So a caller learns how
// much memory a case needs before spending any, and no second copy of the data ever exists.
package cases

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

// Format is an encoding of a case.
type Format uint8

// The encodings.
const (
	Text   Format = iota // .prototxt
	Binary               // .pb
)

// FormatOf returns the format that a file's extension, in any letter case, stands for.
func FormatOf(path string) (Format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".prototxt":
		return Text, nil
	case ".pb":
		return Binary, nil
	}
	return 0, fmt.Errorf("%s: a case file must end in .prototxt or .pb", path)
}

// Extension returns the extension of files in the format.
func (f Format) Extension() string { return [...]string{Text: ".prototxt", Binary: ".pb"}[f] }

// Options adjust reading. The zero value is ready to use.
type Options struct {
	// DataFolders are where a tensor's path may lead, besides the case's own folder.
	DataFolders []string
}

// A Case is one call of an operator. Its methods, and those of its tensors, are safe for concurrent
// use, and their errors start with its path. It holds no open file, but a large file must stay
// unchanged while its case is in use.
type Case struct {
	Path string
	// Node holds all but the value_* fields of the inputs and outputs. Parameters and thresholds may
	// be edited before writing; tensors may not.
	Node            *schema.Node
	Inputs, Outputs []*Tensor

	options Options
	source  source

	mu       sync.Mutex
	warnings []string
}

// Read reads the case file at path.
func Read(path string, options Options) (*Case, error) {
	format, err := FormatOf(path)
	if err != nil {
		return nil, err
	}
	src, err := fileSource(path)
	if err != nil {
		return nil, err
	}
	return parse(path, format, src, options)
}

// Parse is Read for a file whose content is at hand. The case keeps data.
func Parse(path string, data []byte, options Options) (*Case, error) {
	format, err := FormatOf(path)
	if err != nil {
		return nil, err
	}
	return parse(path, format, source{data: data, size: int64(len(data))}, options)
}

// New makes a case of a copy of node, as if it had been read from path.
func New(path string, node *schema.Node, options Options) (*Case, error) {
	c := &Case{Path: path, Node: proto.CloneOf(node), options: options}
	return c.bind(&index{})
}

func parse(path string, format Format, src source, options Options) (*Case, error) {
	c := &Case{Path: path, options: options, source: src}
	node, values, err := scan(format, src)
	if err != nil {
		return nil, c.wrap(err)
	}
	c.Node = node
	return c.bind(values)
}

// bind checks c.Node, and describes its tensors.
func (c *Case) bind(values *index) (*Case, error) {
	if c.Node == nil || c.Node.OpName == nil {
		return nil, c.wrap(errors.New("op_name is missing"))
	}
	err := c.checkFields(c.Node.ProtoReflect(), "")
	if err == nil {
		c.Inputs, err = c.describeAll(input, c.Node.Input, values[input])
	}
	if err == nil {
		c.Outputs, err = c.describeAll(output, c.Node.Output, values[output])
	}
	if err != nil {
		return nil, c.wrap(err)
	}
	c.warnOfOverriddenThresholds()
	return c, nil
}

// OpName returns the name of the operator.
func (c *Case) OpName() string { return c.Node.GetOpName() }

// StoredBaseline reports whether the outputs hold the expected values. Otherwise a reference
// implementation is to compute them.
func (c *Case) StoredBaseline() bool {
	if c.Node.Device != nil {
		return c.Node.GetDevice() != schema.Device_CPU
	}
	return c.Node.GetTestParam().GetBaselineDevice() != schema.Device_CPU
}

// Tie returns how the case rounds values to fixed-point codes.
func (c *Case) Tie() numfmt.Tie {
	switch c.Node.GetHandleParam().GetRoundMode() {
	case schema.QuantizeRoundMode_ROUND_TO_EVEN:
		return numfmt.TieToEven
	case schema.QuantizeRoundMode_ROUND_HALF_UP:
		return numfmt.TieUp
	default:
		return numfmt.TieAwayFromZero
	}
}

// Warnings returns what is odd about the case but does not stop it from running.
// Loading tensors can add to the list.
func (c *Case) Warnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.warnings)
}

func (c *Case) warnf(format string, args ...any) {
	const maxWarnings = 100
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := fmt.Sprintf(format, args...); len(c.warnings) < maxWarnings && !slices.Contains(c.warnings, w) {
		c.warnings = append(c.warnings, w)
	}
}

// wrap puts the file, and the line if there is one, before err.
func (c *Case) wrap(err error) error {
	if err == nil {
		return nil
	}
	if at, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s:%d: %w", c.Path, at.line, err)
	}
	return fmt.Errorf("%s: %w", c.Path, err)
}

// A lineError is a fault at a known line of a text file.
type lineError struct {
	line int
	error
}

func (e *lineError) Unwrap() error { return e.error }
