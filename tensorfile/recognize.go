package tensorfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensorfile/debugbuf"
)

// recognize tells a file's format by its first bytes, or else by its name.
func recognize(path string, data *io.SectionReader, options Options) (Format, error) {
	head, err := readAt(data, 0, min(data.Size(), 32), "the header")
	if err != nil {
		return "", err
	}
	named := FormatOf(path)
	_, launched := ParseLaunch(path)
	// Elements can look like a short magic number, and a file with a dtype is meant to be elements.
	described := options.DType != tensor.Invalid && (named == Raw || named == "")
	switch {
	case bytes.HasPrefix(head, []byte(npyMagic)):
		return NPY, nil
	case named == Safetensors:
		return named, nil
	case bytes.HasPrefix(head, []byte("PK\x03\x04")) && (!described || named == ""):
		return NPZ, nil
	case namesPickle(path), !described && isPickle(head):
		return "", ErrPickle
	case named == NPY || named == NPZ || named == Raw && described:
	case dumpVersion.Match(head[min(8, len(head)):]):
		return OperatorDump, nil
	case debugbuf.Recognize(data):
		return DebugBuffer, nil
	case launched && !described:
		return OperatorDump, nil
	}
	return cmp.Or(named, Raw), nil
}

// dumpVersion is the first field of an operator dump's header.
var dumpVersion = regexp.MustCompile(`^\x0a\x03\d\.\d`)

func namesPickle(path string) bool {
	return slices.Contains([]string{".pkl", ".pickle", ".pt", ".pth", ".ckpt"}, strings.ToLower(filepath.Ext(path)))
}

// isPickle knows the start of protocols 2 to 5: a frame, or what PyTorch and NumPy begin with.
func isPickle(head []byte) bool {
	return slices.ContainsFunc([]string{"\x80\x04\x95", "\x80\x05\x95", "\x80\x02\x8a\x0al\xfc", "\x80\x02cnumpy", "\x80\x03cnumpy"},
		func(start string) bool { return bytes.HasPrefix(head, []byte(start)) })
}

// readAt returns n bytes from offset on, which it allocates only if the data has them.
func readAt(data *io.SectionReader, offset, n int64, what string) ([]byte, error) {
	if n < 0 || n > data.Size()-offset {
		return nil, fmt.Errorf("truncated: %s takes %d bytes from offset %d on, of %d in all", what, uint64(n), offset, data.Size())
	}
	b := make([]byte, n)
	return b, fill(b, data, offset)
}

// fill reads all of b.
func fill(b []byte, data io.ReaderAt, offset int64) error {
	n, err := data.ReadAt(b, offset)
	switch {
	case n == len(b):
		return nil
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return err
}
