package debugbuf

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
)

func words(values ...uint32) []byte {
	b, _ := binary.Append(nil, binary.LittleEndian, values)
	return b
}

func record(t Type, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(words(uint32(t), uint32(len(body))), body...)
}

var (
	// The format lies 40 bytes on; then come -2, a float32, a float64, and a string 28 bytes from its slot.
	printed = append(words(40, 0, 0xfffffffe, 0xffffffff, math.Float32bits(1.5), 0, 0, 0x40040000, 28, 0), "%d %f %f %s 100%%\n\x00\x00hi\x00"...)
	halves  = words(0x40003c00, 0x44004200) // 1, 2, 3 and 4
)

func blocks() []byte {
	records := slices.Concat(record(TypeMeta, words(8|2<<16, 0)), record(TypeScalar, printed), record(TypeShape, words(2, 3, 2, 0, 0, 0, 0, 0, 0, 0)),
		record(TypeTensor, words(64, 1, 5, 0, 1, 0), halves), record(TypeSIMT, words(1)), record(TypeTimeStamp, words(9, 0, 100, 0, 16, 0)))
	block := slices.Concat(words(uint32(len(records)+40), 1, 2, 8, blockMagic, outOfRoom, 0, 0), records, make([]byte, 8))
	return slices.Concat(block, make([]byte, len(block)), words(32, 2, 2, 0, blockMagic, 0, 0, 0))
}

func ring() []byte {
	return slices.Concat(words(0, 4, 8, 0, ringMagic|1<<16), make([]byte, 36), record(TypeBufI, make([]byte, 16)), record(TypeAssert, words(4, 0), printed),
		record(TypeTensor, words(0, 1, 7, 0, 5|4<<16, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 6), halves), record(TypeSkip, make([]byte, 5000)),
		record(TypeSIMTPrintf, words(1, 0, 0, 2, 0, 0, 0, 0, 0, 0), printed), record(TypeTimeStamp, words(9, 4, 100, 0, 16, 0, 50, 0, 0, 0)),
		record(TypeBufO, make([]byte, 16)), record(TypeDefault))
}

func transcript(content []byte) (string, error) {
	b, err := Read(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	if err != nil {
		return "", err
	}
	all := strings.Join(b.Warnings, "")
	for _, r := range b.Records {
		text, err := r.Text()
		if all += text; err != nil {
			return all, err
		}
	}
	return all, nil
}

func TestBothGenerations(t *testing.T) {
	const line = "-2 1.500000 2.500000 hi 100%\n"
	for want, content := range map[string][]byte{
		"core 1 ran out of room, so its last records are missingMeta: cores=8, kind=AIV, task_ratio=0\n" + line +
			"DumpTensor: desc=5, addr=0x40, data_type=float16, position=UB, dump_size=4\nshape [3 2] holds 6 values, but 4 were dumped\n" +
			"[[1.000000,2.000000],\n[3.000000,4.000000],\n[-,-]]\nTimeStamp: id=9, cycle=100, pc=0x10\n": blocks(),
		line + "DumpTensor: desc=7, addr=0x0, data_type=float16, position=L0C, dump_size=3\n[1.000000, 2.000000, 3.000000]\n" +
			line + "TimeStamp: id=9, cycle=100, pc=0x10, entry_cycle=50\n": ring(),
	} {
		if got, err := transcript(content); got != want || err != nil {
			t.Errorf("%v; got\n%s\nwant\n%s", err, got, want)
		}
		if _, err := transcript(content[:100]); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Errorf("cut short: got %v", err)
		}
	}
}

func TestSprintfPrintsAsCDoes(t *testing.T) {
	got, err := Sprintf("%5d|%-4i|%lu|%#x|%p|%.2f|%e|%g|%5F|%c|%d|%.2s|%y", int8(-3), 7, -1, uint16(255), 16, float32(0.125), 1500.0, 1.0/3, math.Inf(-1), 'a', true, "abc")
	if want := "   -3|7   |18446744073709551615|0xff|0x10|0.12|1.500000e+03|0.333333| -INF|a|1|ab|%y"; got != want || err != nil {
		t.Errorf("%v; got %q, want %q", err, got, want)
	}
	for _, args := range [][]any{nil, {1.5}} {
		if _, err := Sprintf("%d", args...); err == nil {
			t.Errorf("%%d took %v", args)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(blocks())
	f.Add(bytes.Replace(ring(), record(TypeSkip, make([]byte, 5000)), nil, 1))
	f.Fuzz(func(t *testing.T, content []byte) {
		if text, _ := transcript(content); len(text) > maxText*(1+len(content)/16) {
			t.Errorf("%d bytes print %d", len(content), len(text))
		}
	})
}
