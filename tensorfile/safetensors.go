package tensorfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/opkiln/opkiln/tensor"
)

const (
	maxSafetensorsHeader = 100_000_000 // the format's own limit
	maxSafetensorsValues = 1 << 22     // each takes far more memory than text
	safetensorsMetadata  = "__metadata__"
)

var safetensorsDTypes = map[string]tensor.DType{
	"BOOL": tensor.Bool, "I8": tensor.Int8, "I16": tensor.Int16, "I32": tensor.Int32, "I64": tensor.Int64,
	"U8": tensor.Uint8, "U16": tensor.Uint16, "U32": tensor.Uint32, "U64": tensor.Uint64,
	"F16": tensor.Float16, "BF16": tensor.BFloat16, "F32": tensor.Float32, "F64": tensor.Float64, "C64": tensor.Complex64,
	"F8_E4M3": tensor.Float8E4M3FN, "F8_E5M2": tensor.Float8E5M2, "F8_E8M0": tensor.Float8E8M0, "F4": tensor.Float4E2M1x2,
}

// A safetensor is one item of the header.
type safetensor struct {
	name    string
	DType   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

func (f *File) readSafetensors(data *io.SectionReader, _ Options) error {
	header, start, err := readPrefixed(data, maxSafetensorsHeader)
	if err != nil {
		return err
	}
	items, err := parseSafetensors(header)
	if err != nil {
		return fmt.Errorf("safetensors header: %w", err)
	}
	slices.SortStableFunc(items, func(a, b safetensor) int { return slices.Compare(a.Offsets, b.Offsets) })
	at := int64(0)
	for _, item := range items {
		begin, end := item.Offsets[0], item.Offsets[1]
		switch {
		case begin != at || end < begin:
			return fmt.Errorf("tensor %.200q lies at %v, but must start at %d, with no gap or overlap", item.name, item.Offsets, at)
		case end > data.Size()-start:
			return fmt.Errorf("truncated: tensor %.200q ends at byte %d of the data, of %d in all", item.name, end, data.Size()-start)
		}
		e := &Entry{Name: item.name, DType: safetensorsDTypes[item.DType], Shape: item.Shape}
		if e.DType == tensor.Invalid {
			e.Err = fmt.Errorf("dtype %.20q is not supported", item.DType)
		} else if err := cmp.Or(e.setShape(item.Shape, end-begin), e.check(end-begin)); err != nil {
			return fmt.Errorf("tensor %.200q: %w", item.name, err)
		}
		f.add(e, inPlace(io.NewSectionReader(data, start+begin, end-begin)))
		at = end
	}
	if start+at != data.Size() {
		return fmt.Errorf("the tensors take %d bytes, but there are %d", at, data.Size()-start)
	}
	return nil
}

// readPrefixed returns a header that follows its length in 64 bits, and where it ends.
func readPrefixed(data *io.SectionReader, limit int64) (header []byte, end int64, err error) {
	prefix, err := readAt(data, 0, 8, "the header's length")
	if err != nil {
		return nil, 0, err
	}
	length := int64(binary.LittleEndian.Uint64(prefix))
	if length > limit {
		return nil, 0, fmt.Errorf("the header claims %d bytes, above the limit of %d", length, limit)
	}
	header, err = readAt(data, 8, length, "the header")
	return header, 8 + length, err
}

// parseSafetensors goes token by token, as a map would hide a name that comes twice.
func parseSafetensors(header []byte) ([]safetensor, error) {
	if bytes.Count(header, []byte(",")) > maxSafetensorsValues {
		return nil, fmt.Errorf("more than %d values", maxSafetensorsValues)
	}
	decoder := json.NewDecoder(bytes.NewReader(header))
	if open, _ := decoder.Token(); open != json.Delim('{') || !json.Valid(header) {
		return nil, errors.New("not a JSON object")
	}
	var items []safetensor
	for named := map[string]bool{}; decoder.More(); {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		item := safetensor{name: fmt.Sprint(key)}
		if item.name == safetensorsMetadata {
			if err := decoder.Decode(new(json.RawMessage)); err != nil {
				return nil, err
			}
			continue
		}
		if err := decoder.Decode(&item); err != nil || item.Shape == nil || len(item.Offsets) != 2 {
			return nil, fmt.Errorf("tensor %.200q needs a dtype, a shape and two data_offsets", item.name)
		}
		if named[item.name] {
			return nil, fmt.Errorf("two tensors are called %.200q", item.name)
		}
		named[item.name], items = true, append(items, item)
	}
	return items, nil
}

// writeSafetensors puts wider elements first, which keeps every tensor aligned for readers that map the file.
func writeSafetensors(w io.Writer, outputs []Output) error {
	outputs = slices.Clone(outputs)
	slices.SortStableFunc(outputs, func(a, b Output) int { return cmp.Compare(b.DType.Size(), a.DType.Size()) })
	items, at := map[string]safetensor{}, int64(0)
	for _, o := range outputs {
		item := safetensor{Shape: append([]int{}, o.Shape...), Offsets: []int64{at, at + o.size()}}
		for name, dtype := range safetensorsDTypes {
			if dtype == o.DType {
				item.DType = name
			}
		}
		if last := len(o.Shape) - 1; o.DType.IsPacked() && last >= 0 { // the format counts numbers
			item.Shape[last] *= 2
		}
		if item.DType == "" || o.Name == safetensorsMetadata || o.DType.IsPacked() && len(o.Shape) == 0 {
			return fmt.Errorf("safetensors cannot hold a %v tensor called %q; .npz can", o.DType, o.Name)
		}
		items[o.Name], at = item, at+o.size()
	}
	header, err := json.Marshal(items)
	if err != nil {
		return err
	}
	header = append(header, bytes.Repeat([]byte{' '}, -len(header)&7)...)
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, o := range outputs {
		if err := o.writeRaw(w); err != nil {
			return err
		}
	}
	return nil
}
