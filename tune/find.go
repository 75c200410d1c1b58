package tune

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/tune/xla"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/runner"
)

const (
	headSize    = 64 << 10 // tells a file of autotune results from a case with the same extension
	maxDumpSize = 1 << 30
)

// Find returns the problems in case files, HLO text, XLA's autotune results, and folders. A folder gives the
// convolution cases at any depth, and the optimised modules directly in it. Instructions that are the same
// problem become one. A problem that cannot be read has its Err set; skipped is as for [runner.Discover].
func Find(paths []string, read cases.Options) (problems []*Problem, skipped []string, err error) {
	sources, skipped, err := runner.Discover(paths)
	if err != nil {
		return nil, nil, err
	}
	named := map[string]bool{}
	for _, path := range paths {
		named[filepath.Clean(path)] = true
		entries, _ := os.ReadDir(path) // fails for a file, and Discover has reported any other cause
		for _, entry := range entries {
			name := strings.ToLower(entry.Name())
			if strings.HasSuffix(name, "after_optimizations.txt") || strings.HasSuffix(name, ".hlo") {
				sources = append(sources, runner.Source{Path: filepath.Join(path, entry.Name())})
			}
		}
	}
	f := finder{read: read, merged: map[[sha256.Size]byte]*Problem{}}
	visited := map[string]bool{}
	for _, source := range sources {
		if visited[source.Path] {
			continue
		}
		visited[source.Path] = true
		if source.Err == nil {
			source.Err = f.visit(source.Path, named[source.Path])
		}
		if source.Err != nil {
			p := newProblem(source)
			p.Files, f.problems = []string{source.Path}, append(f.problems, p)
		}
	}
	return f.problems, skipped, nil
}

type finder struct {
	read     cases.Options
	problems []*Problem
	merged   map[[sha256.Size]byte]*Problem
}

// visit adds the problems in one file. One that the user named must have some.
func (f *finder) visit(path string, named bool) error {
	_, notCase := cases.FormatOf(path)
	if notCase == nil {
		head, err := readText(path, headSize)
		if err != nil {
			return err
		}
		if !xla.IsResults(head) {
			return f.visitCase(path, named)
		}
	}
	data, err := readDump(path)
	var convs []xla.Conv
	separator := ":"
	switch {
	case err != nil:
		return err
	case xla.IsResults(data[:min(len(data), headSize)]):
		separator = "#"
		if convs, err = xla.ParseResults(data); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	default:
		convs = xla.ParseHLO(string(data))
	}
	if len(convs) == 0 && named {
		return fmt.Errorf("%s: %w: it has no convolution, as HLO text or autotune results", path, errors.ErrUnsupported)
	}
	for _, c := range convs {
		if p := f.add(fmt.Sprint(path, separator, c.Place), &c); len(p.Files) == 0 || p.Files[len(p.Files)-1] != path {
			p.Files = append(p.Files, path)
		}
	}
	return nil
}

func (f *finder) visitCase(path string, named bool) error {
	c, err := cases.Read(path, f.read)
	if err == nil && (named || catalog.IsConvolution(c.OpName())) {
		f.problems = append(f.problems, FromCase(c))
	}
	return err
}

func (f *finder) add(place string, c *xla.Conv) *Problem {
	p := fromConv(place, c)
	if p.Err == nil {
		if first := f.merged[p.digest()]; first != nil {
			p = first
			p.Count++
		} else {
			f.merged[p.digest()] = p
		}
	}
	if p.Count == 1 {
		f.problems = append(f.problems, p)
	}
	if c.Config != nil {
		p.AddConfig(*c.Config)
	}
	timed := ""
	if c.RunTime > 0 {
		timed = fmt.Sprintf("XLA measured %v on %.200s", c.RunTime, cmp.Or(c.Device, "an unnamed device"))
	}
	for _, note := range []string{timed, c.Note} {
		if note != "" && len(p.Notes) < maxNotes && !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
	return p
}

const maxNotes = 8

// readDump goes by a file's size before it reads any. A pipe has none.
func readDump(path string) (data []byte, err error) {
	const copies = 5 // twice while it is read, then as text, with plain line ends, and in lower case
	info, err := os.Stat(path)
	if err == nil && info.Size() <= maxDumpSize {
		if err = machine.CheckMemory(path+": the dump", copies*info.Size()); err == nil {
			data, err = readText(path, maxDumpSize+1)
		}
	}
	if err == nil && max(info.Size(), int64(len(data))) > maxDumpSize {
		err = fmt.Errorf("%s: a dump may have at most %d MiB", path, maxDumpSize>>20)
	}
	return data, err
}

// readText reads at most limit bytes. It decodes text that has a byte-order mark, and leaves all else as it is.
func readText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit))
	return data, errors.Join(err, file.Close())
}
