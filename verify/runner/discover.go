package runner

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/verify/cases"
)

// A Source is a case file to run, or a folder that could not be searched for some.
type Source struct {
	Path string
	Err  error
	Case *cases.Case // if set, it is run in place of the file
}

// Discover lists the named files, and the case files at any depth under the named folders, in path order.
// It follows symbolic links, but enters no folder twice. skipped says what it passed over that might have held cases.
func Discover(paths []string) (sources []Source, skipped []string, err error) {
	s := search{entered: map[string]string{}}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, nil, err
		}
		if path = filepath.Clean(path); info.IsDir() {
			s.enter(path)
		} else {
			s.sources = append(s.sources, Source{Path: path})
		}
	}
	for len(s.links) > 0 { // after the real folders, so that a case goes by its plainest path
		link := s.links[0]
		s.links = s.links[1:]
		s.enter(link)
	}
	slices.SortFunc(s.sources, func(a, b Source) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(s.sources, func(a, b Source) bool { return a.Path == b.Path }), s.skipped, nil
}

type search struct {
	entered map[string]string // from a folder's true path to the one by which it was entered
	links   []string          // to folders, not yet followed
	sources []Source
	skipped []string
}

func (s *search) enter(dir string) {
	entries, err := s.list(dir)
	if err != nil {
		s.sources = append(s.sources, Source{Path: dir, Err: err})
	}
	for _, entry := range entries {
		s.visit(filepath.Join(dir, entry.Name()), entry.Type())
	}
}

// list returns the entries of a folder that has not been entered yet.
func (s *search) list(dir string) ([]fs.DirEntry, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return nil, err
	}
	first, again := s.entered[resolved]
	if !again {
		s.entered[resolved] = dir
		return os.ReadDir(dir)
	}
	if first != dir {
		s.skipped = append(s.skipped, fmt.Sprintf("%s: the same folder as %s", dir, first))
	}
	return nil, nil
}

func (s *search) visit(path string, mode fs.FileMode) {
	_, notCase := cases.FormatOf(path)
	if mode&fs.ModeSymlink != 0 {
		switch target, err := os.Stat(path); {
		case err != nil && notCase != nil:
			s.skipped = append(s.skipped, path+": a broken link")
			return
		case err != nil:
			s.sources = append(s.sources, Source{Path: path, Err: err})
			return
		case target.IsDir():
			s.links = append(s.links, path)
			return
		default:
			mode = target.Mode()
		}
	}
	switch {
	case mode.IsDir():
		s.enter(path)
	case notCase != nil:
	case mode.IsRegular():
		s.sources = append(s.sources, Source{Path: path})
	default:
		s.skipped = append(s.skipped, path+": not a regular file")
	}
}
