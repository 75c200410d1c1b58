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
)

// loadFile reads the file that path names into dst, and returns its length, which must be one of sizes.
func (t *Tensor) loadFile(dst []byte, sizes ...int) (n int, err error) {
	name := t.Message.GetPath()
	twin, compressed := strings.CutSuffix(name, ".zst")
	if !compressed {
		twin += ".zst"
	}
	file, size, err := t.owner.openData(name)
	if errors.Is(err, fs.ErrNotExist) {
		name, compressed = twin, !compressed
		if file, size, err = t.owner.openData(name); errors.Is(err, fs.ErrNotExist) {
			return 0, fmt.Errorf("path %q: %w, with or without .zst", t.Message.GetPath(), fs.ErrNotExist)
		}
	}
	if err == nil {
		defer func() { _ = file.Close() }()
		if compressed {
			n, err = decompress(dst, file, sizes)
		} else if err = checkSize(size, sizes); err == nil {
			n, err = io.ReadFull(file, dst[:size])
		}
	}
	if err != nil {
		return 0, fmt.Errorf("path %q: %w", name, err)
	}
	return n, nil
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

// decompress stops just past the end of dst, however much the stream holds.
func decompress(dst []byte, file io.Reader, sizes []int) (int, error) {
	const usualWindow = 128 << 20 // what the zstd command accepts unasked
	stream, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(max(usualWindow, len(dst)))))
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	w := fixedWriter{rest: dst}
	n, err := stream.WriteTo(&w)
	if errors.Is(err, io.ErrShortBuffer) {
		return 0, fmt.Errorf("more than the expected %d bytes of data", len(dst))
	} else if err != nil {
		return 0, err
	}
	return int(n), checkSize(n, sizes)
}

// A fixedWriter fills a slice, and refuses to go beyond it.
type fixedWriter struct{ rest []byte }

func (w *fixedWriter) Write(b []byte) (int, error) {
	n := copy(w.rest, b)
	if w.rest = w.rest[n:]; n < len(b) {
		return n, io.ErrShortBuffer
	}
	return n, nil
}

// openData opens a regular file under the case's folder or a data folder, and returns its size.
// Cases come from strangers, and what they name may be copied into an output.
func (c *Case) openData(name string) (*os.File, int64, error) {
	home := filepath.Dir(c.Path)
	if !filepath.IsAbs(name) {
		name = filepath.Join(home, name)
	}
	target, err := realPath(name)
	if err != nil {
		return nil, 0, err
	}
	for _, folder := range append([]string{home}, c.options.DataFolders...) {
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
