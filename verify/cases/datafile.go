package cases

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

// DataFiles lists the files that loading the tensors may read, each with and without .zst.
func (c *Case) DataFiles() (paths []string) {
	for _, t := range c.tensors() {
		if t.Origin == FromFile {
			plain := strings.TrimSuffix(c.locate(t.Message.GetPath()), ".zst")
			paths = append(paths, plain, plain+".zst")
		}
	}
	return paths
}

// locate turns a tensor's path into one from the working folder.
func (c *Case) locate(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(c.Path), name)
}

// fileSizes returns the lengths that the tensor's data file may have. An output's holds its elements
// in order, or else is the dump of a device's buffer, with the gaps of the strides.
func (t *Tensor) fileSizes() []int {
	switch {
	case t.role == input:
		return []int{t.SpanBytes()}
	case t.Span == t.Len || t.DType == tensor.Int31:
		return []int{t.Len * t.DType.Size()}
	default:
		return []int{t.Len * t.DType.Size(), t.SpanBytes()}
	}
}

// loadFile returns the content of the tensor's data file, in buffer if it fits.
func (t *Tensor) loadFile(buffer []byte) ([]byte, error) {
	name, sizes := t.Message.GetPath(), t.fileSizes()
	twin, compressed := strings.CutSuffix(name, ".zst")
	if !compressed {
		twin += ".zst"
	}
	file, size, err := t.owner.openData(name)
	if errors.Is(err, fs.ErrNotExist) {
		name, compressed = twin, !compressed
		if file, size, err = t.owner.openData(name); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("path %q: %w, with or without .zst", t.Message.GetPath(), fs.ErrNotExist)
		}
	}
	if err == nil {
		defer func() { _ = file.Close() }()
		if compressed {
			buffer, err = decompress(buffer, file, sizes)
		} else if err = checkSize(size, sizes); err == nil {
			if buffer, err = room(buffer, int(size)); err == nil {
				_, err = io.ReadFull(file, buffer)
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("path %q: %w", name, err)
	}
	return buffer, nil
}

// room returns buffer with a new length, or a larger one if there is the memory.
func room(buffer []byte, size int) ([]byte, error) {
	if size <= cap(buffer) {
		return buffer[:size], nil
	}
	if err := machine.CheckMemory("the data", int64(size)); err != nil {
		return nil, err
	}
	return memory.Alloc(size), nil
}

func checkSize(size int64, allowed []int) error {
	if slices.ContainsFunc(allowed, func(n int) bool { return int64(n) == size }) {
		return nil
	}
	var expected []string
	for _, n := range allowed {
		expected = append(expected, strconv.Itoa(n))
	}
	return fmt.Errorf("%d bytes of data, expected %s", size, strings.Join(expected, " or "))
}

// decompress stops at the largest of sizes, however much the stream holds.
func decompress(buffer []byte, file io.Reader, sizes []int) ([]byte, error) {
	const usualWindow = 128 << 20 // what the zstd command accepts unasked
	buffer, err := room(buffer, slices.Max(sizes))
	if err != nil {
		return nil, err
	}
	stream, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(max(usualWindow, len(buffer)))))
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	w := cappedWriter{buffer[:0], slices.Max(sizes)}
	n, err := stream.WriteTo(&w)
	if err != nil {
		return nil, err
	}
	return w.data, checkSize(n, sizes)
}

// A cappedWriter appends to data, up to a limit.
type cappedWriter struct {
	data  []byte
	limit int
}

func (w *cappedWriter) Write(b []byte) (int, error) {
	if len(b) > w.limit-len(w.data) {
		return 0, fmt.Errorf("more than the expected %d bytes of data", w.limit)
	}
	w.data = append(w.data, b...)
	return len(b), nil
}

// openData opens a regular file under the case's folder or a data folder, and returns its size.
// Cases come from strangers, and what they name may be copied into an output.
func (c *Case) openData(name string) (*os.File, int64, error) {
	target, err := realPath(c.locate(name))
	if err != nil {
		return nil, 0, err
	}
	for _, folder := range append([]string{filepath.Dir(c.Path)}, c.options.DataFolders...) {
		if folder, err = realPath(folder); err != nil {
			continue // a folder that is not there holds nothing
		}
		inside, err := filepath.Rel(folder, target)
		if err != nil || !filepath.IsLocal(inside) {
			continue
		}
		info, err := os.Stat(target)
		if err != nil {
			return nil, 0, err
		}
		if !info.Mode().IsRegular() { // opening a pipe would block
			return nil, 0, errors.New("not a regular file")
		}
		file, err := os.OpenInRoot(folder, inside)
		return file, info.Size(), err
	}
	return nil, 0, ErrOutsideFolders
}

// ErrOutsideFolders is the cause when a tensor's path leads where [Options] do not allow.
var ErrOutsideFolders = errors.New("outside the case's folder and the allowed data folders")

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
