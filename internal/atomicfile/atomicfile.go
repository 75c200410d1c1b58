// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"bufio"
	"cmp"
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
// A file that is replaced keeps its permissions, and a read-only one is refused.
func Write(path string, fill func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err != nil {
		return replace(path, nil, fill)
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if own, err := stream.Stat(); err == nil && os.SameFile(old, own) {
			return buffered(stream, fill)
		}
	}
	switch {
	case !old.Mode().IsRegular():
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(buffered(file, fill), file.Close())
	case old.Mode()&0o222 == 0: // renaming would ask only the folder
		return &fs.PathError{Op: "replace", Path: path, Err: errors.New("the file is read-only")}
	}
	// Replace what a link points to, not the link.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	return replace(path, old, fill)
}

// WriteBytes is Write for content that is at hand.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// replace writes a file beside path, and renames it. old describes the file at path, if there is one.
func replace(path string, old fs.FileInfo, fill func(io.Writer) error) error {
	temp := filepath.Join(filepath.Dir(path), ".opkiln-"+strconv.FormatUint(rand.Uint64(), 36)+".tmp")
	perm := fs.FileMode(0o666)
	if old != nil {
		perm = old.Mode().Perm()
	}
	file, name, err := create(temp, perm)
	if err == nil {
		if old != nil {
			_ = file.Chmod(perm) // past the umask; a file system that has no permissions may refuse
		}
		if err = buffered(disguised{file, path}, fill); err == nil {
			err = cmp.Or(file.Sync(), name()) // unsynced, a crash could leave the new name on an empty file
		}
		err = cmp.Or(err, file.Close())
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // the first error is the one to report
	}
	return blame(err, temp, path)
}

// blame puts the name that the user knows into an error about a temporary file.
func blame(err error, temp, path string) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == temp {
		pathErr.Path = path
	}
	return err
}

// A disguised file tells of its errors under path, before fill can copy their text.
type disguised struct {
	file *os.File
	path string
}

func (r disguised) Write(p []byte) (int, error) {
	n, err := r.file.Write(p)
	return n, blame(err, r.file.Name(), r.path)
}

// createNamed makes a file that has its name from the start.
func createNamed(path string, perm fs.FileMode) (file *os.File, name func() error, err error) {
	file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	return file, func() error { return nil }, err
}

func buffered(file io.Writer, fill func(io.Writer) error) error {
	w := bufio.NewWriterSize(file, 64<<10)
	if err := fill(w); err != nil {
		return err
	}
	return w.Flush()
}
