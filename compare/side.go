package compare

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensorfile"
)

// A side is the expected tensors, or the actual ones. It keeps one file open at most.
type side struct {
	path           string
	storage, spare Storage // the spare serves a file that cannot be read without it
	folders        []string

	items []*item
	notes []string
	file  *tensorfile.File
}

// An item is a tensor of a side, or a file that cannot be read.
type item struct {
	naming
	path  string
	index int // among the file's entries
	err   error
}

func (s *side) list() error {
	info, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	defer s.close()
	if !info.IsDir() {
		s.listFile(s.path, "")
		return nil
	}
	skipped := false
	err = fs.WalkDir(os.DirFS(s.path), ".", func(name string, entry fs.DirEntry, err error) error {
		path, hidden := filepath.Join(s.path, name), name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			s.items = append(s.items, &item{naming: naming{name: name}, path: path, err: fmt.Errorf("%s: %w", s.path, err)})
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case mayHoldTensors(path):
			s.listFile(path, name)
		case !skipped:
			skipped, s.notes = true, append(s.notes, "skipped what is no tensor file, such as "+path)
		}
		return nil
	})
	slices.SortStableFunc(s.items, func(a, b *item) int { return a.compare(&b.naming) })
	return err
}

// mayHoldTensors keeps logs and the like from being taken for raw files.
func mayHoldTensors(path string) bool {
	if tensorfile.FormatOf(path) != "" {
		return true
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return false
	}
	file, err := tensorfile.Open(path, tensorfile.Options{})
	if err == nil {
		_ = file.Close() // it was only read
	}
	return !errors.Is(err, tensorfile.ErrNoDType)
}

// listFile adds the tensors of a file. inFolder is its path within the side, or empty if it is the side.
func (s *side) listFile(path, inFolder string) {
	if err := s.open(path); err != nil {
		s.items = append(s.items, &item{naming: nameOf(path, inFolder, "", ""), path: path, err: err})
		return
	}
	for _, warning := range s.file.Warnings {
		s.notes = append(s.notes, path+": "+warning)
	}
	for i, e := range s.file.Entries {
		name := e.Name
		if s.file.Format == tensorfile.Raw || s.file.Format == tensorfile.NPY {
			name = ""
		}
		if !e.Scratch {
			s.items = append(s.items, &item{naming: nameOf(path, inFolder, name, e.Place), path: path, index: i})
		}
	}
}

// open makes path the open file. A raw one opens as a vector, of bytes if its dtype is not known yet.
func (s *side) open(path string) (err error) {
	if s.file != nil && s.file.Path == path {
		return nil
	}
	s.close()
	for _, dtype := range []tensor.DType{s.storage.DType, cmp.Or(s.storage.DType, s.spare.DType)} {
		s.file, err = tensorfile.Open(path, tensorfile.Options{DType: dtype, DataFolders: s.folders})
		if !errors.Is(err, tensorfile.ErrNoDType) {
			return err
		}
	}
	if tensorfile.FormatOf(path) != tensorfile.NPY {
		s.file, err = tensorfile.Open(path, tensorfile.Options{DType: tensor.Uint8})
	}
	return err
}

func (s *side) close() {
	if s.file != nil {
		_ = s.file.Close() // it was only read
		s.file = nil
	}
}
