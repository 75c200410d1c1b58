// Package minsum finds the values of discrete variables that make a sum of tables least.
//
// It eliminates one variable after another, the cheapest first. That is exact, and takes linear time on graphs of
// small treewidth. Where a table would grow too large, it holds a variable at a known value and goes on;
// a local search then improves the result.
package minsum

import "slices"

// Forbidden is the cost of values that do not go together. Sums stop there.
const Forbidden = 1<<62 - 1

// Add sums two costs.
func Add(a, b int64) int64 { return min(a+b, Forbidden) }

const (
	// MaxTable is the most entries that a table may have.
	MaxTable = 1 << 22
	// Tables up to freeTable are always made. Larger ones share a budget of additions.
	freeTable, budget = 1 << 11, 1 << 26
)

// A Problem is variables and tables. Value 0 of every variable must make a solution, the one to beat.
type Problem struct {
	sizes  []int
	tables []*table
}

// A table has a cost for each combination of values, with those of the last variable adjacent.
type table struct {
	vars  []int
	costs []int64 // nil once it is part of another table
}

// Variable adds one with so many values, and returns its number.
func (p *Problem) Variable(values int) int {
	p.sizes = append(p.sizes, values)
	return len(p.sizes) - 1
}

// Size returns how many entries a table of the variables has, or more than MaxTable.
func (p *Problem) Size(vars []int) int {
	size := 1
	for _, v := range vars {
		size = min(size*p.sizes[v], MaxTable+1)
	}
	return size
}

// Costs adds a table of distinct variables for the caller to fill. The values of the last variable are adjacent.
func (p *Problem) Costs(vars []int) []int64 {
	t := &table{slices.DeleteFunc(slices.Clone(vars), func(v int) bool { return p.sizes[v] == 1 }), make([]int64, p.Size(vars))}
	p.tables = append(p.tables, t)
	return t.costs
}

// Table adds a cost that depends on distinct variables.
func (p *Problem) Table(vars []int, cost func(values []int) int64) {
	costs, values := p.Costs(vars), make([]int, len(vars))
	for i := range costs {
		costs[i] = cost(values)
		for k := len(vars) - 1; k >= 0; k-- {
			if values[k]++; values[k] < p.sizes[vars[k]] {
				break
			}
			values[k] = 0
		}
	}
}
