package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/opkiln/opkiln/verify/report"
)

// terminalWidth returns the columns of the terminal that w is, or 0 if it is none or takes no escape sequences.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // 0 on failure
	return width
}

func wantsColour(w io.Writer) bool { return os.Getenv("NO_COLOR") == "" && terminalWidth(w) > 0 }

// A progress bar is the last line of a terminal. It is drawn only between results, never by a timer,
// so that it does not disturb a benchmark. Off a terminal it does nothing.
type progress struct {
	out          io.Writer
	total, cells int
}

func newProgress(out io.Writer, total int) progress {
	const roomForCounts, longest = 40, 40
	cells := min(terminalWidth(out)-roomForCounts, longest)
	if cells <= 0 || total < 2 {
		return progress{out: io.Discard}
	}
	return progress{out, total, cells}
}

func (p progress) draw(s *report.Summary) {
	if p.cells == 0 {
		return
	}
	done := p.total - s.NotRun
	full := p.cells * done / p.total
	line := fmt.Sprintf("%s%s %d/%d", strings.Repeat("█", full), strings.Repeat("░", p.cells-full), done, p.total)
	if bad := s.Fail + s.Error; bad > 0 {
		line += fmt.Sprintf(", %d failed", bad)
	}
	_, _ = io.WriteString(p.out, line) // a lost bar is no failure
}

func (p progress) erase() { _, _ = io.WriteString(p.out, "\r\x1b[K") }
