// Width times every operator in several dtypes, layouts and sizes, against a peer or else the roofline,
// and prints the worst gaps first. It judges no result. docs/performance.md says how to use it.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/verify/backend"
)

var (
	vs      = flag.String("vs", "", "the peer, a `backend` as opkiln names it")
	sizes   = flag.String("size", "", "only these, of tiny,usual,large")
	dtypes  = flag.String("dtype", "", "only these, such as float32,float16")
	layouts = flag.String("layout", "", "only contiguous, or only strided")
	threads = flag.Int("threads", 2, "for each side")
	turn    = flag.Duration("turn", 12*time.Millisecond, "for how long one side is timed at a stretch")
	all     = flag.Bool("all", false, "also print what is not flagged")
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: width [FLAGS] [FAMILY | OPERATOR | OPERATOR/VARIANT]...")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(names []string) (err error) {
	w := stopwatch{Backend: backend.CPU(*threads), roofline: machine.NewRoofline(*threads), turn: *turn}
	if *vs != "" {
		// The peer then reuses freed memory, and does not pay for page faults.
		if err := cmp.Or(os.Setenv("MALLOC_MMAP_MAX_", "0"), os.Setenv("MALLOC_TRIM_THRESHOLD_", "2147483647")); err != nil {
			return err
		}
		if w.peer, err = backend.Open(*vs, *threads); err != nil {
			return err
		}
		if program, ok := w.peer.(io.Closer); ok {
			defer func() { err = errors.Join(err, program.Close()) }()
		}
	}
	chosen := slices.DeleteFunc([]int{tiny, usual, large}, func(size int) bool { return !passes(*sizes, sizeNames[size]) })
	var timings []*timing
	for _, s := range allSeries() {
		if passes(strings.Join(names, ","), s.name, s.op.Name, s.op.Family) && passes(*dtypes, s.dtype.String()) && passes(*layouts, s.layout()) {
			more, failure := w.sweep(s, chosen)
			if timings = append(timings, more...); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s, %v, %s: %w", s.name, s.dtype, s.layout(), failure))
			}
		}
	}
	if len(timings) == 0 {
		return cmp.Or(err, errors.New("no case matches"))
	}
	return errors.Join(err, report(os.Stdout, timings, *all))
}

// passes reports whether a list with commas is empty, or has one of the words.
func passes(list string, words ...string) bool {
	return list == "" || slices.ContainsFunc(strings.Split(list, ","), func(word string) bool { return slices.Contains(words, word) })
}
