package backend

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/verify/internal/poison"
)

// This file holds the words and lines of the protocol, which docs/protocol.md defines.

const (
	greeting = "opkiln-backend"
	version  = "1"

	maxLine = 1 << 20
	// wireBuffer holds a small case whole, so that it takes one system call. Larger tensors bypass it.
	wireBuffer = 64 << 10
)

// A wire is one end of a conversation. An error in writing shows only when it is flushed.
type wire struct {
	in  *bufio.Reader
	out *bufio.Writer
}

func newWire(r io.Reader, w io.Writer) *wire {
	return &wire{bufio.NewReaderSize(r, wireBuffer), bufio.NewWriterSize(w, wireBuffer)}
}

// send writes a line. Each value is a word, and a slice of int is a word for each element.
func (w *wire) send(verb string, values ...any) {
	b := append(w.out.AvailableBuffer(), verb...)
	for _, value := range values {
		switch v := value.(type) {
		case string:
			b = appendEscaped(append(b, ' '), v)
		case []int:
			for _, n := range v {
				b = strconv.AppendInt(append(b, ' '), int64(n), 10)
			}
		default:
			b = fmt.Append(append(b, ' '), v)
		}
	}
	w.write(append(b, '\n'))
}

func (w *wire) write(data []byte) { _, _ = w.out.Write(data) }

func (w *wire) read(data []byte) error {
	_, err := io.ReadFull(w.in, data)
	return err
}

func appendEscaped(b []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c <= ' ' || c == '%' {
			b = fmt.Appendf(b, "%%%02X", c)
		} else {
			b = append(b, c)
		}
	}
	return b
}

// unescape takes a % that starts no escape as it is, since people write messages.
func unescape(word string) string {
	if !strings.Contains(word, "%") {
		return word
	}
	var text []byte
	for i := 0; i < len(word); i++ {
		c := word[i]
		if c == '%' && i+2 < len(word) {
			if code, err := strconv.ParseUint(word[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		text = append(text, c)
	}
	return string(text)
}

// A nonsense is a line that the protocol does not allow where it came.
type nonsense string

func (n nonsense) Error() string {
	return fmt.Sprintf("broke the protocol with the line %.80q", string(n))
}

// A line is read word by word. The first bad word sets err.
type line struct {
	whole, verb, rest string
	err               error
}

// receive returns the next line that is not blank.
func (w *wire) receive() (*line, error) {
	var long []byte
	for size := 0; ; {
		part, err := w.in.ReadSlice('\n')
		long, size = append(long, part...), size+len(part)
		switch {
		case size > maxLine || errors.Is(err, io.EOF) && len(long) > 0:
			return nil, nonsense(long)
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil:
			return nil, err
		}
		if long = bytes.TrimRight(bytes.TrimPrefix(long, []byte("\ufeff")), "\r\n"); len(long) > 0 {
			l := &line{whole: string(long)}
			l.verb, l.rest, _ = strings.Cut(l.whole, " ")
			return l, nil
		}
	}
}

// expect reads a line that must be the given word.
func (w *wire) expect(verb string) error {
	l, err := w.receive()
	if err == nil && l.verb != verb {
		return nonsense(l.whole)
	}
	return err
}

func (l *line) require(ok bool) {
	if !ok {
		l.err = nonsense(l.whole)
	}
}

func (l *line) word() (word string) {
	word, l.rest, _ = strings.Cut(l.rest, " ")
	return unescape(word)
}

// text returns all that is left of the line.
func (l *line) text() string { return unescape(l.rest) }

func (l *line) number(least, most int) int {
	n, err := strconv.Atoi(l.word())
	l.require(err == nil && least <= n && n <= most)
	return min(max(n, least), most)
}

func (l *line) numbers(count, least, most int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = l.number(least, most)
	}
	return numbers
}

// sendContent sends what an output holds before a run. That is mostly poison, which need not travel.
func (w *wire) sendContent(data []byte) {
	if len(data) >= 2 && bytes.Equal(data[2:], data[:len(data)-2]) {
		w.send("fill", data[0], data[1])
		return
	}
	w.send("data")
	w.write(data)
}

func (w *wire) receiveContent(data []byte) error {
	l, err := w.receive()
	if err != nil {
		return err
	}
	if l.verb == "data" {
		return w.read(data)
	}
	l.require(l.verb == "fill")
	poison.Fill(data, []byte{byte(l.number(0, 255)), byte(l.number(0, 255))})
	return l.err
}
