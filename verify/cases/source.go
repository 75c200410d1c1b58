package cases

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// smallFile is the size up to which keeping a file is cheaper than opening it again.
const smallFile = 256 << 10

var errChanged = errors.New("the file has changed since it was read")

// A source gives the bytes of a case file again and again.
type source struct {
	size int64
	data []byte      // the whole file, or else
	path string      // where it is
	info fs.FileInfo // and what it looked like
}

func fileSource(path string) (source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return source{}, err
	}
	if !info.Mode().IsRegular() {
		return source{}, fmt.Errorf("%s: not a regular file", path)
	}
	if info.Size() <= smallFile {
		data, err := os.ReadFile(path)
		return source{size: int64(len(data)), data: data}, err
	}
	path, err = filepath.Abs(path)
	return source{size: info.Size(), path: path, info: info}, err
}

// use calls f with the file open.
func (s source) use(f func(io.ReaderAt) error) error {
	if s.path == "" {
		return f(bytes.NewReader(s.data))
	}
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() != s.size || !info.ModTime().Equal(s.info.ModTime()) {
		return errChanged
	}
	return f(file)
}
