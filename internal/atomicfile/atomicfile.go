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
// Otherwise whatever was at path stays. A device, a pipe, or the process's own output is written in place.
func Write(path string, fill func(io.Writer) error) error {
	old, err := os.Stat(path)
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if own, errOwn := stream.Stat(); err == nil && errOwn == nil && os.SameFile(old, own) {
			return buffered(stream, fill)
		}
	}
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
	if err = buffered(file, fill); err == nil && flags&os.O_CREATE != 0 {
		err = file.Sync() // or a crash could leave the new name on an empty file
	}
	return errors.Join(err, file.Close())
}

func buffered(file *os.File, fill func(io.Writer) error) error {
	w := bufio.NewWriterSize(file, 64<<10)
	if err := fill(w); err != nil {
		return err
	}
	return w.Flush()
}
