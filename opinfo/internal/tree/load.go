package tree

import (
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load reads a file, but no more of it than it takes for Decode to refuse it.
func Load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	return data, errors.Join(err, file.Close())
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode turns the content of a file into UTF-8 whose lines end in "\n".
func Decode(data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", Errorf(1, "the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", Errorf(1, "%v", err)
	}
	text, line := string(data), 1
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	if max(strings.Count(text, ","), strings.Count(text, "\n")) > maxValues {
		return "", Errorf(1, "the file has more than %d values or lines", maxValues)
	}
	for content := range strings.Lines(text) {
		if !utf8.ValidString(content) || strings.Contains(content, "\x00") {
			return "", Errorf(line, "this is not UTF-8 text")
		}
		line++
	}
	return text, nil
}
