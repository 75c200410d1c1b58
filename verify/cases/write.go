package cases

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// Write saves the case at path, whole or not at all, in the format of the extension. In another
// folder the paths of data files would lead nowhere, so there it saves [Case.Inlined] instead.
func (c *Case) Write(path string) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	hasPath := func(t *Tensor) bool { return t.Message.Path != nil }
	if slices.ContainsFunc(c.tensors(), hasPath) && !sameFolder(c.Path, path) {
		if c, err = c.Inlined(nil); err != nil {
			return err
		}
	}
	return atomicfile.Write(path, func(w io.Writer) error { return c.Encode(w, format) })
}

// WriteSplit is Write, with the stored values of each tensor in a data file beside the case.
func (c *Case) WriteSplit(path string) error {
	node := proto.CloneOf(c.Node)
	messages := slices.Concat(node.Input, node.Output)
	for i, t := range c.tensors() {
		if t.Null || !t.Stored() {
			continue
		}
		data, err := t.storedBytes()
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%s_%s%d", strings.TrimSuffix(path, filepath.Ext(path)), t.role, t.position)
		if err := atomicfile.WriteBytes(name, data); err != nil {
			return err
		}
		messages[i].Path = new(filepath.Base(name))
	}
	bare, err := New(path, node, c.options)
	if err != nil {
		return err
	}
	return bare.Write(path)
}

func (t *Tensor) storedBytes() ([]byte, error) {
	if t.role == input {
		data := memory.Alloc(t.SpanBytes())
		_, err := t.Load(nil, data, numfmt.FitNone)
		return data, err
	}
	baseline, err := t.LoadBaseline(nil)
	if err != nil {
		return nil, err
	}
	return baseline.Bytes(), nil
}

func sameFolder(a, b string) bool {
	first, errA := os.Stat(filepath.Dir(a))
	second, errB := os.Stat(filepath.Dir(b))
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// Encode writes the case to w, with paths as they are. The same case always gives the same bytes.
func (c *Case) Encode(w io.Writer, format Format) error {
	out := bufio.NewWriter(w)
	encode := c.encodeText
	if format == Binary {
		encode = c.encodeBinary
	}
	if err := c.source.use(func(file io.ReaderAt) error { return encode(out, file) }); err != nil {
		return c.wrap(err)
	}
	return out.Flush()
}
