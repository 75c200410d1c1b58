package tensorfile

import (
	"cmp"
	"fmt"
	"io"

	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// An Output is a tensor to be written.
type Output struct {
	Name  string // matters in formats that hold several tensors
	DType tensor.DType
	Shape []int
	// Fill writes all the elements, little-endian and in row-major order. It is called once.
	Fill func(w io.Writer) error
}

// From returns the output that writes t, which may have any strides.
func From(name string, t *tensor.Tensor) Output {
	return Output{name, t.DType(), t.Shape(), func(w io.Writer) (err error) {
		dense := t
		if !t.IsContiguous() || t.Device() != nil {
			if dense, err = t.To(nil); err != nil {
				return err
			}
		}
		_, err = w.Write(dense.Bytes())
		return err
	}}
}

// Write saves tensors at path, whole or not at all, in the format of the extension: raw if it
// stands for none. Raw and .npy files hold exactly one tensor.
func Write(path string, outputs ...Output) error {
	if namesPickle(path) {
		return fmt.Errorf("%s: pickles are not written; PyTorch reads .safetensors and .npy files", path)
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		if err := Encode(w, cmp.Or(FormatOf(path), Raw), outputs...); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
}

// Encode is Write to a stream.
func Encode(w io.Writer, format Format, outputs ...Output) error {
	named := map[string]bool{}
	for _, o := range outputs {
		if _, _, err := tensor.Extent(o.DType, o.Shape, nil); err != nil {
			return err
		}
		if named[o.Name] {
			return fmt.Errorf("two tensors are called %q", o.Name)
		}
		named[o.Name] = true
	}
	switch {
	case format == NPZ:
		return writeNPZ(w, outputs)
	case format == Safetensors:
		return writeSafetensors(w, outputs)
	case format != Raw && format != NPY:
		return fmt.Errorf("tensors cannot be written as a %s; the formats are .npy, .npz, .safetensors and raw .bin", format)
	case len(outputs) != 1:
		return fmt.Errorf("the %s format holds one tensor, not %d; .npz and .safetensors hold any number", format, len(outputs))
	case format == NPY:
		return outputs[0].writeNPY(w)
	}
	return outputs[0].writeRaw(w)
}

func (o Output) size() int64 { return int64(strided.Count(o.Shape)) * int64(o.DType.Size()) }

// writeRaw writes the elements, and makes sure that they are as many as a header has promised.
func (o Output) writeRaw(w io.Writer) error {
	counted := &countingWriter{Writer: w}
	if err := o.Fill(counted); err != nil {
		return err
	}
	if counted.n != o.size() {
		return fmt.Errorf("%v%v takes %d bytes, but %d were written", o.DType, o.Shape, o.size(), counted.n)
	}
	return nil
}

type countingWriter struct {
	io.Writer
	n int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.n += int64(n)
	return n, err
}
