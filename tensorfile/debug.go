package tensorfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensorfile/debugbuf"
)

// readDebugBuffer names tensors as the vendor's tool names its files: by core, tag and how often those came before.
func (f *File) readDebugBuffer(data *io.SectionReader, _ Options) error {
	buffer, err := debugbuf.Read(data)
	if err != nil {
		return err
	}
	f.Records, f.Warnings = append(f.Records, buffer.Records...), append(f.Warnings, buffer.Warnings...)
	if f.loops == nil {
		f.loops = map[string]int{}
	}
	for _, record := range buffer.Records {
		if record.Tensor == nil {
			continue
		}
		call := fmt.Sprintf("core_%d_index_%d", record.Core, record.Tensor.Tag)
		e := &Entry{Name: fmt.Sprint(call, "_loop_", f.loops[call]), DType: record.Tensor.DType}
		f.loops[call]++
		size := record.Data().Size()
		switch {
		case e.DType == tensor.Invalid:
			e.Err = errors.New("its dtype is not supported")
		case record.Tensor.Shape == nil || e.setShape(record.Tensor.Shape, size) != nil:
			e.Shape = []int{int(size) / e.DType.Size()} // a kernel may dump only the start of a tensor
		}
		f.add(e, inPlace(record.Data()))
	}
	return nil
}
