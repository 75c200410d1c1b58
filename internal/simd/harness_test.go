package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// A trial compares one table with the plain one, on guarded memory.
type trial struct {
	*testing.T
	*rand.Rand
	table, plain *Table
	atEnd        bool
}

// allTables returns every table that this processor can run, from the fastest to
// the one in plain Go.
func allTables() (tables []*Table) {
	sets := supportedSets()
	for i := range len(sets) + 1 {
		tables = append(tables, newTable(sets[i:]))
	}
	return tables
}

// eachTable runs test for every table, with buffers flush against either guard page.
func eachTable(t *testing.T, test func(trial)) {
	tables := allTables()
	for _, table := range tables {
		for _, atEnd := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/atEnd=%v", table.Level, atEnd), func(t *testing.T) {
				test(trial{t, rand.New(rand.NewPCG(1, 2)), table, tables[len(tables)-1], atEnd})
			})
		}
	}
}

// longest is above every unrolled loop and its tails.
const longest = 150

func draw[T any](tr trial, n int, value func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value()
	}
	return guarded(tr.T, tr.atEnd, values)
}

// wholes draws small integers, whose sums of products are exact in any order.
func wholes[T Float](tr trial, n int) []T {
	return draw(tr, n, func() T { return T(tr.IntN(17) - 8) })
}

func normals[T Float](tr trial, n int) []T {
	return draw(tr, n, func() T { return T(4 * tr.NormFloat64()) })
}

// expectClose accepts an error of tolerance·max(1, |want|), and NaN for NaN.
func expectClose[T Float](tr trial, got, want []T, tolerance float64, what ...any) {
	tr.Helper()
	for i := range want {
		g, w := float64(got[i]), float64(want[i])
		if g != w && !(math.IsNaN(g) && math.IsNaN(w)) && !(math.Abs(g-w) <= tolerance*max(1, math.Abs(w))) {
			tr.Fatalf("%v: value %d of %d is %v, want %v", what, i, len(want), g, w)
		}
	}
}
