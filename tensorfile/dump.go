package tensorfile

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensorfile/debugbuf"
)

// maxDumpHeader leaves room for tens of thousands of tensors.
const maxDumpHeader = 4 << 20

// A Launch is the run of an operator that a dump records.
type Launch struct {
	Op           string // the operator's type and its name in the graph, joined by a dot
	Task, Stream int
	Time         uint64
}

var dumpName = regexp.MustCompile(`^([^.]+\..+?)\.(\d{1,10})(?:\.(\d{1,10}))?\.(\d{10,19})$`)

// ParseLaunch reads the name of an operator dump: TYPE.NAME.TASK.STREAM.TIME. Older ones have no stream.
func ParseLaunch(name string) (launch Launch, ok bool) {
	m := dumpName.FindStringSubmatch(filepath.Base(name))
	if m == nil {
		return launch, false
	}
	launch.Op = m[1]
	launch.Task, _ = strconv.Atoi(m[2])
	launch.Stream, _ = strconv.Atoi(m[3])
	launch.Time, _ = strconv.ParseUint(m[4], 10, 64)
	return launch, true
}

var dumpDTypes = map[uint64]tensor.DType{
	1: tensor.Float32, 2: tensor.Float16, 3: tensor.Int8, 4: tensor.Uint8, 5: tensor.Int16, 6: tensor.Uint16, 7: tensor.Int32,
	8: tensor.Int64, 9: tensor.Uint32, 10: tensor.Uint64, 11: tensor.Bool, 12: tensor.Float64, 16: tensor.Complex64, 17: tensor.Complex128,
	18: tensor.Int8, 19: tensor.Int16, 20: tensor.Int32, 21: tensor.Uint8, 22: tensor.Uint16, // quantised
	27: tensor.BFloat16, 28: tensor.Int4x2, 32: tensor.Complex32, 33: tensor.HiFloat8, 34: tensor.Float8E5M2, 35: tensor.Float8E4M3FN,
	36: tensor.Float8E8M0, 39: tensor.Float4E2M1x2, 40: tensor.Float4E1M2x2,
}

var dumpLayouts = map[uint64]string{
	0: "NCHW", 1: "NHWC", 2: "ND", 3: "NC1HWC0", 4: "FRACTAL_Z", 12: "NC1HWC0_C04", 13: "FRACTAL_Z_C04", 14: "CHWN", 16: "HWCN",
	25: "C1HWNCoC0", 27: "NDHWC", 28: "FRACTAL_ZZ", 29: "FRACTAL_NZ", 30: "NCDHW", 31: "DHWCN", 32: "NDC1HWC0", 33: "FRACTAL_Z_3D",
	34: "CN", 35: "NC", 36: "DHWNC", 38: "FRACTAL_ZN_LSTM", 43: "ND_RNN_BIAS", 44: "FRACTAL_ZN_RNN", 47: "NCL",
	40: "ND", // reserved, which the vendor's tools write for what was a .npy file
}

func dumpLayout(code uint64) string { return cmp.Or(dumpLayouts[code], fmt.Sprint("format ", code)) }

// dumpLists are the lists of DumpData in the order of their data, with the numbers of their items' fields.
var dumpLists = []struct {
	name                                       string
	field, size, plainShape, groups, graphNode protowire.Number
}{
	{name: "input", field: 4, size: 5, plainShape: 6, groups: 7},
	{name: "output", field: 3, size: 6, plainShape: 7, groups: 8, graphNode: 4},
	{name: "buffer", field: 5, size: 3},
	{name: "space", field: 8, size: 3},
}

func (f *File) readDump(data *io.SectionReader, options Options) error {
	header, at, err := readPrefixed(data, maxDumpHeader)
	if err != nil {
		return err
	}
	var malformed error
	dump := message{header, &malformed}
	for _, list := range dumpLists {
		for i, item := range dump.messages(list.field) {
			place, size := fmt.Sprint(list.name, ".", i), item.number(list.size)
			if size > uint64(data.Size()-at) {
				return fmt.Errorf("truncated: %s takes %d bytes from offset %d on, of %d in all", place, size, at, data.Size())
			}
			content := io.NewSectionReader(data, at, int64(size))
			at += int64(size)
			switch e := (&Entry{Name: place, Place: place, DType: tensor.Uint8, Shape: []int{int(size)}}); {
			case list.name == "space" && debugbuf.Recognize(content):
				if err := f.readDebugBuffer(content, options); err != nil {
					return fmt.Errorf("%s: %w", place, err)
				}
			case size == 0 && item.number(1) == 0: // an optional tensor that is absent
			case list.plainShape == 0:
				e.Scratch = true
				f.add(e, inPlace(content))
			default:
				e.PlainShape, e.Groups = item.child(list.plainShape).dims(), int(min(item.number(list.groups), math.MaxInt32))
				if node := item.child(list.graphNode); len(node.wire) > 0 {
					e.PlainLayout = dumpLayout(node.number(4))
				}
				e.Err = e.describeDumped(item, content.Size())
				f.add(e, inPlace(content))
			}
		}
	}
	if malformed != nil {
		return fmt.Errorf("the header is no DumpData message: %w", malformed)
	}
	if at < data.Size() {
		f.Warnings = append(f.Warnings, fmt.Sprintf("the header does not account for the last %d bytes", data.Size()-at))
	}
	return nil
}

// describeDumped reads the fields that inputs and outputs share.
func (e *Entry) describeDumped(item message, size int64) error {
	e.DType, e.Layout, e.Shape = dumpDTypes[item.number(1)], dumpLayout(item.number(2)), nil
	if e.DType == tensor.Invalid {
		return fmt.Errorf("data type %d is not supported", item.number(1))
	}
	return e.setShape(item.child(3).dims(), size)
}

// setShape takes a shape that counts numbers, not packed bytes, and that must fit in size bytes. Devices pad their buffers.
func (e *Entry) setShape(shape []int, size int64) error {
	e.Shape = slices.Clone(shape)
	if last := len(shape) - 1; e.DType.IsPacked() {
		if last < 0 || shape[last]%2 != 0 {
			return fmt.Errorf("shape %v of 4-bit numbers does not end in an even dimension", shape)
		}
		e.Shape[last] /= 2
	}
	return e.check(min(size, e.Size()))
}
