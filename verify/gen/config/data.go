package config

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
)

// Case draws or reads the entry's inputs, and makes its case as if read from path. Call it once.
func (e *Entry) Case(path string) (*cases.Case, error) {
	described, err := cases.New(path, e.Node, cases.Options{})
	if err != nil {
		return nil, err
	}
	if err := machine.CheckMemory(path+": the case", footprint(described)); err != nil {
		return nil, err
	}
	data := make([]*tensor.Tensor, len(e.inputs))
	for i, s := range e.inputs {
		t := described.Inputs[i]
		// Drawn anew, 8- and 16-bit integers would be fitted to a format by the operator, and not be those of the config.
		isCodes := t.DType == tensor.Int8 || t.DType == tensor.Int16
		if t.Null || !bool(s.store || s.nans || s.infs) && s.file == "" && !isCodes {
			continue
		}
		if data[i], err = s.load(t, e.folder); err != nil {
			return nil, err
		}
	}
	return described.WithInputs(data)
}

// footprint estimates the memory for making a case, whose thresholds come from several runs in float32 or wider.
func footprint(c *cases.Case) (bytes int64) {
	const copies = 4
	for _, t := range slices.Concat(c.Inputs, c.Outputs) {
		bytes += copies * int64(t.Span) * int64(max(t.DType.Size(), tensor.Float32.Size()))
	}
	return bytes
}

func (s *source) load(t *cases.Tensor, folder string) (*tensor.Tensor, error) {
	buffer, err := tensor.New(t.DType, t.Span)
	switch {
	case err != nil:
	case s.file != "":
		if err = readNumbers(buffer, folder, s.file); err != nil {
			err = fmt.Errorf("%v: file_name %.200q: %w", t, s.file, err)
		}
	default:
		_, err = t.Load(nil, buffer.Bytes(), numfmt.FitNone)
	}
	if err != nil {
		return nil, err
	}
	s.spoil(buffer)
	return tensor.FromBytes(t.DType, buffer.Bytes(), t.Shape, t.Strides)
}

// spoil overwrites a quarter of the floats, and one more, with what the config asks for.
func (s *source) spoil(buffer *tensor.Tensor) {
	var values []float64
	if s.nans {
		values = append(values, math.NaN())
	}
	if s.infs {
		values = append(values, math.Inf(1), math.Inf(-1))
	}
	part := buffer.DType().Part()
	if values == nil || !part.IsFloat() {
		return
	}
	n := len(buffer.Bytes()) / part.Size()
	for i, left := 0, n/4+1; i < n && left > 0; i++ {
		if s.random.Int(0, n-i-1) < left {
			left--
			tensor.Encode(buffer.Bytes()[i*part.Size():], part, values[left%len(values):][:1])
		}
	}
}

// readNumbers fills a buffer from a text file under folder, with white space between the numbers.
func readNumbers(buffer *tensor.Tensor, folder, name string) error {
	file, err := os.OpenInRoot(folder, name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	words, part := bufio.NewScanner(decoded(file)), buffer.DType().Part()
	words.Split(bufio.ScanWords)
	n, want := 0, len(buffer.Bytes())/part.Size()
	for ; words.Scan(); n++ {
		if n == want {
			return fmt.Errorf("got more than the %d numbers expected", want)
		}
		text, place := strings.TrimSuffix(words.Text(), ","), buffer.Bytes()[n*part.Size():]
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil && part.IsInteger() {
			tensor.Encode(place, part, []int64{whole})
		} else if value, err := strconv.ParseFloat(text, 64); err == nil {
			tensor.Encode(place, part, []float64{value})
		} else {
			return fmt.Errorf("number %d is %.40q", n+1, text)
		}
	}
	if err := words.Err(); err != nil || n == want {
		return err
	}
	return fmt.Errorf("got %d numbers, expected %d", n, want)
}
