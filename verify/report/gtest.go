package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/verify/runner"
)

// A TestName is what mluop_gtest calls a case: its operator, and its number among that operator's.
type TestName struct {
	Op    string
	Index int
}

// Suite returns the part of the name before the dot.
func (n TestName) Suite() string { return n.Op + "/TestSuite" }

// Test returns the part of the name after the dot.
func (n TestName) Test() string { return fmt.Sprint("mluOp/", n.Index) }

func (n TestName) String() string { return n.Suite() + "." + n.Test() }

// GTest is the Reporter that writes GoogleTest's XML, which is a kind of JUnit's, or its JSON.
type GTest struct {
	Out  io.Writer
	Run  *Run
	JSON bool
	// Scratch is an empty file. The cases wait there, as the format has their counts first.
	Scratch interface {
		io.Writer
		io.ReaderAt
	}
	// Names has the tests' names by path. Without it, the cases of each operator are numbered as they come.
	Names map[string]TestName

	spool  *bufio.Writer
	size   int64 // of what is spooled
	seen   map[string]int
	suites map[string]*testSuite
}

// counts are the totals of a suite, or of all.
type counts struct {
	tests, failures, skipped int
	seconds                  float64
}

type testSuite struct {
	counts
	spans [][2]int64 // in the scratch file
}

type testCase struct {
	name, suite, path string
	seconds           float64
	failure, skipped  string // the reasons
	summary           string // one line of the failure
	properties        []property
}

// A dialect spells the parts of the report.
type dialect interface {
	begin(header []property, all counts) string
	beginSuite(name string, c counts, first bool) string
	test(c *testCase, first bool) string
	endSuite() string
	end() string
}

func (g *GTest) dialect() dialect {
	if g.JSON {
		return jsonDialect{}
	}
	return xmlDialect{}
}

// Add spools one result.
func (g *GTest) Add(r *runner.Result) error {
	if g.spool == nil {
		g.spool, g.seen, g.suites = bufio.NewWriter(g.Scratch), map[string]int{}, map[string]*testSuite{}
	}
	c := g.testCase(r)
	suite := cmp.Or(g.suites[c.suite], &testSuite{})
	g.suites[c.suite] = suite
	n, err := g.spool.WriteString(g.dialect().test(c, suite.tests == 0))
	if last := len(suite.spans) - 1; last < 0 || suite.spans[last][1] != g.size {
		suite.spans = append(suite.spans, [2]int64{g.size, g.size})
	}
	g.size += int64(n)
	suite.spans[len(suite.spans)-1][1] = g.size
	suite.add(counts{1, min(len(c.failure), 1), min(len(c.skipped), 1), c.seconds})
	return err
}

func (c *counts) add(more counts) {
	*c = counts{c.tests + more.tests, c.failures + more.failures, c.skipped + more.skipped, c.seconds + more.seconds}
}

func (g *GTest) testCase(r *runner.Result) *testCase {
	name, given := g.Names[r.Path]
	if !given {
		op := cmp.Or(r.Op, "unknown")
		name = TestName{op, g.seen[op]}
		g.seen[op]++
	}
	c := &testCase{name: name.Test(), suite: name.Suite(), path: r.Path, seconds: r.Elapsed.Seconds(), properties: properties(r)}
	switch {
	case failed(r):
		lines := (&Text{Run: g.Run}).details(r)
		c.failure = strings.Join(append([]string{Printable(r.Path)}, lines...), "\n")
		c.summary = Printable(r.Path) + ": " + strings.Join(lines[:min(len(lines), 1)], "")
		if len(r.Diagnosis) > 0 {
			c.summary += "; " + Printable(r.Diagnosis[0].Message)
		}
	case r.Status == runner.Unsupported: // the analysis of MLU-OPS takes all in a TestSuite for measurements
		c.suite, c.skipped = name.Op+"/Unsupported", cmp.Or(strings.Join(cause(r), " "), string(r.Status))
	}
	return c
}

// Close writes the report. Cases that an interrupt cut off make one failed test, so that the report cannot pass.
func (g *GTest) Close(s *Summary) error {
	if s.NotRun > 0 {
		if err := g.Add(&runner.Result{Path: "interrupted", Status: runner.Error, Err: fmt.Errorf("%s did not run", count(s.NotRun, "case"))}); err != nil {
			return err
		}
	}
	if g.spool != nil {
		if err := g.spool.Flush(); err != nil {
			return err
		}
	}
	var all counts
	for _, suite := range g.suites {
		all.add(suite.counts)
	}
	all.seconds = s.Seconds

	d, out := g.dialect(), bufio.NewWriter(g.Out) // which keeps the first error for Flush
	_, _ = out.WriteString(d.begin(g.header(), all))
	for i, name := range slices.Sorted(maps.Keys(g.suites)) {
		suite := g.suites[name]
		_, _ = out.WriteString(d.beginSuite(name, suite.counts, i == 0))
		for _, span := range suite.spans {
			if _, err := io.Copy(out, io.NewSectionReader(g.Scratch, span[0], span[1]-span[0])); err != nil {
				return err
			}
		}
		_, _ = out.WriteString(d.endSuite())
	}
	_, _ = out.WriteString(d.end())
	return out.Flush()
}

func (g *GTest) header() []property {
	r := g.Run
	header := []property{
		{"timestamp", r.Started.Format("2006-01-02T15:04:05")}, {"date", r.Started.Format("2006_01_02_15_04_05")},
		{"mlu_platform", cmp.Or(r.Device, r.Machine.CPU)}, {"mluop_version", "opkiln " + r.Opkiln}, {"backend", r.Backend},
	}
	if r.Shard != "" {
		header = append(header, property{"shard", r.Shard})
	}
	return header
}
