// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// Write gives fill a buffered writer, and moves what it wrote to path if all went well.
// Otherwise whatever was at path stays. A device or a pipe, such as /dev/stdout, is written in place.
func Write(path string, fill func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return write(path, 0, 0, fill)
	}
	perm := fs.FileMode(0o666)
	if err == nil {
		perm = old.Mode().Perm()
		// Replace what a link points to, not the link.
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	temp := filepath.Join(filepath.Dir(path), "."+strconv.FormatUint(rand.Uint64(), 36)+".tmp")
	if err = write(temp, os.O_CREATE|os.O_EXCL, perm, fill); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // the first error is the one to report
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == temp {
			pathErr.Path = path
		}
	}
	return err
}

func write(path string, flags int, perm fs.FileMode, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, perm)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 64<<10)
	if err = fill(w); err == nil {
		err = w.Flush()
	}
	return errors.Join(err, file.Close())
}
