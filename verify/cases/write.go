package cases

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/opkiln/opkiln/internal/atomicfile"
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
