// Package tensorfile reads and writes tensors in the file formats of other tools.
//
// Opening a file reads only its headers, and checks them against its size. So a caller learns
// what a tensor needs before spending it, and can work through one that fits no memory.
// docs/tensor-files.md describes the formats.
package tensorfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensorfile/debugbuf"
	"github.com/opkiln/opkiln/verify/cases"
)

// A Format is a kind of file.
type Format string

// The formats. The first four can also be written.
const (
	Raw          Format = "raw"
	NPY          Format = "npy"
	NPZ          Format = "npz"
	Safetensors  Format = "safetensors"
	Case         Format = "case"
	OperatorDump Format = "operator dump"
	DebugBuffer  Format = "kernel debug buffer"
)

// FormatOf returns the format that a path's extension, in any letter case, stands for, or "" if none.
func FormatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".bin", ".raw":
		return Raw
	case ".npy":
		return NPY
	case ".npz":
		return NPZ
	case ".safetensors":
		return Safetensors
	case ".pb", ".prototxt":
		return Case
	}
	return ""
}

// Options say what a file does not say of itself.
type Options struct {
	// DType is that of a raw file. It also names the elements of a NumPy array of the same size
	// that has a void type, or that holds as integers the bits of a type that NumPy lacks.
	DType tensor.DType
	// Shape is that of a raw file. If it is nil, the file is a vector.
	Shape []int
	// DataFolders are where a case may keep data files, besides its own folder.
	DataFolders []string
}

var (
	// ErrNoDType is the cause when the data needs Options.DType.
	ErrNoDType = errors.New("the dtype must be given")
	// ErrPickle is the cause when the data is a Python pickle.
	ErrPickle = errors.New("a pickle can run any code, so it is not read; save the tensors with numpy.save or safetensors")
)

// A File is an open file of tensors. It and its entries are safe for concurrent use, and their
// errors start with its path.
type File struct {
	Path    string
	Format  Format
	Entries []*Entry // in the order of their data
	// Records are the calls of printf, DumpTensor and the like in a debug buffer, also in one that
	// is a workspace of an operator dump.
	Records []*debugbuf.Record
	// Warnings tell what is odd about the file but does not stop it from being read.
	Warnings []string
	// DataFiles are where the tensors of a case may lie, outside it.
	DataFiles []string

	closer io.Closer
	loops  map[string]int // how often each core has dumped each tag
}

// Open lists the tensors of the file at path.
func Open(path string, options Options) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe would block
		return nil, fmt.Errorf("%s: not a regular file", path)
	}
	if FormatOf(path) == Case {
		c, err := cases.Read(path, cases.Options{DataFolders: options.DataFolders})
		if err != nil {
			return nil, err
		}
		return listCase(c), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f, err := read(path, file, info.Size(), options)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	f.closer = file
	return f, nil
}

// read lists the tensors of any file but a case.
func read(path string, content io.ReaderAt, size int64, options Options) (*File, error) {
	f, data := &File{Path: path}, io.NewSectionReader(content, 0, size)
	var err error
	if f.Format, err = recognize(path, data, options); err == nil {
		err = readers[f.Format](f, data, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

var readers = map[Format]func(*File, *io.SectionReader, Options) error{
	Raw:          (*File).readRaw,
	NPY:          (*File).readNPY,
	NPZ:          (*File).readNPZ,
	Safetensors:  (*File).readSafetensors,
	OperatorDump: (*File).readDump,
	DebugBuffer:  (*File).readDebugBuffer,
}

// Close releases the file. Its entries cannot be read after that.
func (f *File) Close() error {
	if f.closer == nil {
		return nil
	}
	return f.closer.Close()
}

// Entry returns the tensor of that name. An empty name stands for the file's only tensor.
func (f *File) Entry(name string) (*Entry, error) {
	if name == "" && len(f.Entries) == 1 {
		return f.Entries[0], nil
	}
	if i := slices.IndexFunc(f.Entries, func(e *Entry) bool { return e.Name == name }); i >= 0 {
		return f.Entries[i], nil
	}
	const shown = 8
	var names []string
	for _, e := range f.Entries[:min(shown, len(f.Entries))] {
		names = append(names, e.Name)
	}
	if name == "" {
		return nil, fmt.Errorf("%s: holds %d tensors, so one must be named, such as %q", f.Path, len(f.Entries), names)
	}
	return nil, fmt.Errorf("%s: none of its %d tensors is called %q; they begin with %q", f.Path, len(f.Entries), name, names)
}

// stem names the tensor of a file that gives it no name.
func stem(path string) string {
	if FormatOf(path) != "" {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	return filepath.Base(path)
}

func (f *File) readRaw(data *io.SectionReader, options Options) error {
	width := int64(options.DType.Size())
	if width == 0 {
		return fmt.Errorf("%d bytes with no known header: %w", data.Size(), ErrNoDType)
	}
	e := &Entry{Name: stem(f.Path), DType: options.DType, Shape: slices.Clone(options.Shape)}
	if e.Shape == nil {
		if data.Size()%width != 0 {
			return fmt.Errorf("%d bytes are no whole number of %v elements", data.Size(), e.DType)
		}
		e.Shape = []int{int(data.Size() / width)}
	}
	f.add(e, inPlace(data))
	return e.check(data.Size())
}
