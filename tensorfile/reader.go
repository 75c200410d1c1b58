package tensorfile

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// A Reader gives the elements of an entry, little-endian and in row-major order, however the
// file stores them. It is safe for concurrent use.
type Reader struct {
	entry  *Entry
	data   io.ReaderAt
	closer io.Closer
}

// Close releases what the reader holds.
func (r *Reader) Close() error {
	if r.closer == nil {
		return nil
	}
	return r.closer.Close()
}

// Stream returns all the elements, from the first on.
func (r *Reader) Stream() io.Reader {
	all := io.NewSectionReader(r, 0, r.entry.Size())
	if !r.entry.columnMajor {
		return all
	}
	// A read touches every column, so it had better be long. The wrapper keeps io.Copy from bypassing the buffer.
	return struct{ io.Reader }{bufio.NewReaderSize(all, int(min(r.entry.Size(), 16<<20)))}
}

// ReadAt implements io.ReaderAt.
func (r *Reader) ReadAt(p []byte, offset int64) (int, error) {
	e := r.entry
	if offset < 0 {
		return 0, e.blame(fmt.Errorf("negative offset %d", offset))
	}
	n := int(max(0, min(int64(len(p)), e.Size()-offset)))
	var err error
	switch {
	case n == 0:
	case e.columnMajor || e.bigEndian || e.nibbles != nil:
		err = r.readRearranged(p[:n], int(offset))
	default:
		err = e.blame(fill(p[:n], r.data, offset))
	}
	if err != nil {
		return 0, err
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// readRearranged reads the whole elements that p touches, box by box.
func (r *Reader) readRearranged(p []byte, offset int) error {
	shape, width := r.entry.Shape, r.entry.DType.Size()
	first, end := offset/width, (offset+len(p)+width-1)/width
	frame := scratch.Open(nil)
	defer frame.Close()
	whole := scratch.Take[byte](&frame, (end-first)*width)
	for at := first; at < end; {
		origin, size := strided.Run(shape, at, end-at)
		if err := r.ReadBox(whole[(at-first)*width:], origin[:len(shape)], size[:len(shape)]); err != nil {
			return err
		}
		at += strided.Count(size[:len(shape)])
	}
	copy(p, whole[offset%width:])
	return nil
}

// ReadBox puts at the start of dst, in row-major order, the elements whose index along each
// axis lies from origin up to origin + size.
func (r *Reader) ReadBox(dst []byte, origin, size []int) error {
	e := r.entry
	inside := len(origin) == len(e.Shape) && len(size) == len(e.Shape)
	for axis, n := range e.Shape {
		inside = inside && origin[axis] >= 0 && size[axis] >= 0 && size[axis] <= n-origin[axis]
	}
	bytes := strided.Count(size) * e.DType.Size()
	if !inside || len(dst) < bytes {
		return e.blame(fmt.Errorf("cannot read a box of %v at %v of %v into %d bytes", size, origin, e, len(dst)))
	}
	if dst = dst[:bytes]; bytes == 0 {
		return nil
	}
	var err error
	if e.columnMajor {
		err = r.readColumns(dst, origin, size)
	} else {
		err = r.readRuns(dst, e.Shape, origin, size)
	}
	if e.bigEndian {
		for scalar := range slices.Chunk(dst, e.DType.Part().Size()) {
			slices.Reverse(scalar)
		}
	}
	for i := 0; e.nibbles != nil && i < len(dst); i++ {
		dst[i] = e.nibbles[dst[i]&0xf]
	}
	return e.blame(err)
}

// readColumns reads a box of the transpose, which is row-major, and transposes it.
func (r *Reader) readColumns(dst []byte, origin, size []int) error {
	frame := scratch.Open(nil)
	defer frame.Close()
	stored, rows := scratch.Take[byte](&frame, len(dst)), dst
	if err := r.readRuns(stored, reversed(r.entry.Shape), reversed(origin), reversed(size)); err != nil {
		return err
	}
	dtype := r.entry.DType
	if memory.Address(dst)%uintptr(dtype.Part().Size()) != 0 {
		rows = scratch.Take[byte](&frame, len(dst))
		defer copy(dst, rows)
	}
	strides := make([]int, len(size))
	strided.RowMajor(strides, reversed(size))
	return tensor.Copy(nil, tensor.Must(tensor.FromBytes(dtype, rows, size, nil)),
		tensor.Must(tensor.FromBytes(dtype, stored, size, reversed(strides))))
}

func reversed(s []int) []int {
	s = slices.Clone(s)
	slices.Reverse(s)
	return s
}

const (
	smallGap  = 2 << 10  // reading through so many bytes costs less than a call to skip them
	sweepSize = 64 << 10 // the most that one call reads of runs with their gaps
)

// readRuns reads a box of a row-major array, which lies in the file as evenly spaced runs.
func (r *Reader) readRuns(dst []byte, shape, origin, size []int) error {
	strides, start := make([]int, len(shape)), 0
	strided.RowMajor(strides, shape)
	for axis := range strides {
		strides[axis] *= r.entry.DType.Size()
		start += origin[axis] * strides[axis]
	}
	run, axis := r.entry.DType.Size(), len(shape)-1
	for ; axis >= 0 && (strides[axis] == run || size[axis] == 1); axis-- {
		run *= size[axis]
	}
	if axis < 0 {
		return fill(dst, r.data, int64(start))
	}
	frame := scratch.Open(nil)
	defer frame.Close()
	step, together, sweep := strides[axis], 1, scratch.Take[byte](&frame, sweepSize)
	if step-run <= smallGap {
		together = max(1, sweepSize/step)
	}
	for index, more := make([]int, axis), true; more; more = strided.Next(index, size[:axis]) {
		at := start
		for outer, i := range index {
			at += i * strides[outer]
		}
		for left := size[axis]; left > 0; left -= together {
			n := min(left, together)
			if err := r.readSpaced(dst[:n*run], sweep, at, run, step); err != nil {
				return err
			}
			dst, at = dst[n*run:], at+n*step
		}
	}
	return nil
}

// readSpaced fills dst, in one call, with runs that start step bytes apart.
func (r *Reader) readSpaced(dst, sweep []byte, at, run, step int) error {
	n := len(dst) / run
	if n == 1 {
		return fill(dst, r.data, int64(at))
	}
	err := fill(sweep[:(n-1)*step+run], r.data, int64(at))
	for i := range n {
		copy(dst[i*run:][:run], sweep[i*step:])
	}
	return err
}
