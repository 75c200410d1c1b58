package tensorfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/opkiln/opkiln/tensor"
)

const (
	// An archive is refused if it inflates both to more than bombSize and more than bombRatio-fold.
	bombSize, bombRatio = 1 << 30, 200
	// maxDeflateRatio is the most that the format can compress: 258 bytes in two bits.
	maxDeflateRatio = 1032
	// inflateInMemory is the largest member that does without a temporary file.
	inflateInMemory = 8 << 20
)

func (f *File) readNPZ(data *io.SectionReader, options Options) error {
	archive, err := zip.NewReader(data, data.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names are never used as paths
		return fmt.Errorf("truncated, or no .npz archive: %w", err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader) // quicker than the standard one
	if slices.ContainsFunc(archive.File, func(m *zip.File) bool { return strings.HasSuffix(m.Name, ".pkl") }) {
		return fmt.Errorf("an archive as torch.save writes it: %w", ErrPickle)
	}
	if err := checkMembers(archive.File, uint64(data.Size())); err != nil {
		return err
	}
	named := map[string]bool{}
	for _, member := range archive.File {
		name, isArray := strings.CutSuffix(member.Name, ".npy")
		if !isArray {
			f.Warnings = append(f.Warnings, fmt.Sprintf("member %.200q is no .npy array, and is left out", member.Name))
			continue
		}
		if named[name] {
			return fmt.Errorf("two arrays are called %.200q", name)
		}
		named[name] = true
		e := &Entry{Name: name}
		var start int64
		start, e.Err = e.readMemberHeader(member, options.DType)
		f.add(e, func() (io.ReaderAt, io.Closer, error) { return openMember(data, member, start) })
	}
	return nil
}

// checkMembers refuses sizes that cannot be true, members that share their data, and bombs.
func checkMembers(members []*zip.File, size uint64) error {
	var packed, inflated uint64
	for _, m := range members {
		ratio := uint64(maxDeflateRatio)
		if m.Method == zip.Store {
			ratio = 1
		}
		if m.CompressedSize64 > size-packed {
			return fmt.Errorf("up to member %.200q, the members claim more than the archive's %d bytes", m.Name, size)
		}
		if m.UncompressedSize64 > m.CompressedSize64*ratio {
			return fmt.Errorf("member %.200q claims %d bytes, which its %d cannot hold", m.Name, m.UncompressedSize64, m.CompressedSize64)
		}
		packed, inflated = packed+m.CompressedSize64, inflated+m.UncompressedSize64
	}
	if inflated > bombSize && inflated > bombRatio*size {
		return fmt.Errorf("its %d bytes would inflate to %d, like a zip bomb; if that is meant, unzip it and use the .npy files", size, inflated)
	}
	return nil
}

func (e *Entry) readMemberHeader(member *zip.File, given tensor.DType) (start int64, err error) {
	r, err := member.Open()
	if err != nil {
		return 0, err
	}
	defer func() { _ = r.Close() }()
	return e.readNPYHeader(r, int64(member.UncompressedSize64), given)
}

// openMember reads a member through, which checks its length and checksum, and returns its bytes from start on.
func openMember(archive io.ReaderAt, member *zip.File, start int64) (io.ReaderAt, io.Closer, error) {
	r, err := member.Open()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = r.Close() }()
	size := int64(member.UncompressedSize64) - start
	switch {
	case member.Method == zip.Store:
		offset, err := member.DataOffset()
		if err == nil {
			_, err = io.Copy(io.Discard, r)
		}
		return io.NewSectionReader(archive, offset+start, size), nil, err
	case size <= inflateInMemory:
		all, err := io.ReadAll(r)
		return io.NewSectionReader(bytes.NewReader(all), start, size), nil, err
	}
	file, err := os.CreateTemp("", "opkiln-*.npy")
	if err != nil {
		return nil, nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can lose its name, not even a killed process leaves it behind
	if _, err := io.Copy(file, r); err != nil {
		return nil, nil, errors.Join(err, temporary{file}.Close())
	}
	return io.NewSectionReader(file, start, size), temporary{file}, nil
}

// A temporary is a file that goes when it is closed.
type temporary struct{ *os.File }

func (t temporary) Close() error { return errors.Join(t.File.Close(), os.RemoveAll(t.Name())) }

// writeNPZ stores the arrays uncompressed, like numpy.savez.
func writeNPZ(w io.Writer, outputs []Output) error {
	const firstDate = 1<<5 | 1 // 1 January 1980, so that the same tensors give the same file
	archive := zip.NewWriter(w)
	for _, o := range outputs {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: o.Name + ".npy", ModifiedDate: firstDate}) //nolint:staticcheck // Modified would add a field
		if err == nil {
			err = o.writeNPY(member)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
