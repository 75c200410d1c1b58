// Package minsum finds the values of discrete variables that make a sum of tables least.
//
// It eliminates one variable after another, the cheapest first. That is exact, and takes linear time on graphs of
// small treewidth. Where a table would grow too large, it holds a variable at a known value and goes on.
package minsum

import (
	"container/heap"
	"encoding/binary"
	"maps"
	"slices"
)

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

// Table adds a cost that depends on distinct variables.
func (p *Problem) Table(vars []int, cost func(values []int) int64) {
	t, values := &table{costs: make([]int64, p.Size(vars))}, make([]int, len(vars))
	for i := range t.costs {
		t.costs[i] = cost(values)
		for k := len(vars) - 1; k >= 0; k-- {
			if values[k]++; values[k] < p.sizes[vars[k]] {
				break
			}
			values[k] = 0
		}
	}
	t.vars = slices.DeleteFunc(slices.Clone(vars), func(v int) bool { return p.sizes[v] == 1 })
	p.tables = append(p.tables, t)
}

// Solve returns values that cost no more than all zeros, and whether they are proved least.
// Among equal values of a variable it takes the lowest. It uses the problem up.
func (p *Problem) Solve() (values []int, least bool) {
	n := len(p.sizes)
	s := &solver{Problem: p, scopes: map[string]*table{}, touching: make([][]*table, n), neighbours: make([]map[int]bool, n), weights: make([]int, n), left: budget}
	for v := range n {
		s.neighbours[v] = map[int]bool{}
	}
	for _, t := range p.tables {
		s.link(t)
	}
	for v := range n {
		s.requeue(v)
	}
	for least = true; s.queue.Len() > 0; {
		switch next := heap.Pop(&s.queue).(turn); {
		case next.weight != s.weights[next.v]: // stale
		case next.weight <= freeTable || next.weight <= MaxTable && s.afford(next):
			s.eliminate(next.v)
		default:
			least = false
			s.hold(s.busiestNear(next.v))
		}
	}
	values = make([]int, n)
	for _, r := range slices.Backward(s.replies) {
		at := 0
		for _, v := range r.given {
			at = at*p.sizes[v] + values[v]
		}
		values[r.v] = int(r.best[at])
	}
	return values, least
}

type solver struct {
	*Problem
	touching   [][]*table
	scopes     map[string]*table
	neighbours []map[int]bool
	weights    []int   // the size of the table that eliminating a variable takes; 0 once it is gone
	sums       []int64 // scratch
	queue      turns
	replies    []reply
	left       int // of the budget
}

// A reply is the best value of an eliminated variable for all values of those that were its neighbours.
type reply struct {
	v     int
	given []int
	best  []int32
}

// link adds a table to the graph, or to one of the same variables.
func (s *solver) link(t *table) {
	var scope []byte
	for _, v := range t.vars {
		scope = binary.AppendUvarint(scope, uint64(v))
	}
	if twin := s.scopes[string(scope)]; twin != nil && twin.costs != nil {
		for i, cost := range t.costs {
			twin.costs[i] = Add(twin.costs[i], cost)
		}
		return
	}
	s.scopes[string(scope)] = t
	for _, v := range t.vars {
		s.touching[v] = append(s.touching[v], t)
		for _, other := range t.vars {
			if other != v {
				s.neighbours[v][other] = true
			}
		}
	}
}

func (s *solver) requeue(v int) {
	weight := s.sizes[v]
	for other := range s.neighbours[v] {
		if weight = min(weight*s.sizes[other], MaxTable+1); weight > MaxTable {
			break
		}
	}
	s.weights[v] = weight
	heap.Push(&s.queue, turn{weight, v})
}

// live returns the tables of a variable.
func (s *solver) live(v int) []*table {
	s.touching[v] = slices.DeleteFunc(s.touching[v], func(t *table) bool { return t.costs == nil })
	return s.touching[v]
}

func (s *solver) afford(next turn) bool {
	work := next.weight * (len(s.live(next.v)) + 1)
	if work > s.left {
		return false
	}
	s.left -= work
	return true
}

// remove takes a variable out of the graph, and puts tables that lack it in the place of its own.
func (s *solver) remove(v int, replacements ...*table) {
	for _, t := range s.touching[v] {
		t.costs = nil
	}
	for _, t := range replacements {
		s.link(t)
	}
	for other := range s.neighbours[v] {
		delete(s.neighbours[other], v)
		s.requeue(other)
	}
	s.weights[v], s.touching[v], s.neighbours[v] = 0, nil, nil
}

func (s *solver) eliminate(v int) {
	given := slices.Sorted(maps.Keys(s.neighbours[v]))
	vars := append(slices.Clone(given), v)
	s.sums = slices.Grow(s.sums[:0], s.weights[v])[:s.weights[v]]
	sums := s.sums
	clear(sums)
	for _, t := range s.live(v) {
		s.accumulate(sums, vars, t)
	}
	message, best := &table{given, make([]int64, 0, s.Size(given))}, make([]int32, 0, s.Size(given))
	for costs := range slices.Chunk(sums, s.sizes[v]) {
		lowest := slices.Min(costs)
		message.costs, best = append(message.costs, lowest), append(best, int32(slices.Index(costs, lowest)))
	}
	s.replies = append(s.replies, reply{v, given, best})
	s.remove(v, message)
}

// accumulate adds t to a table of vars. Any other variable of t has the value 0.
func (s *solver) accumulate(sums []int64, vars []int, t *table) {
	strides, values := make([]int, len(vars)), make([]int, len(vars))
	for k, stride := len(t.vars)-1, 1; k >= 0; k-- {
		if i := slices.Index(vars, t.vars[k]); i >= 0 {
			strides[i] = stride
		}
		stride *= s.sizes[t.vars[k]]
	}
	at, length, step := 0, 1, 0
	if last := len(vars) - 1; last >= 0 {
		length, step = s.sizes[vars[last]], strides[last]
	}
	for ; len(sums) > 0; sums = sums[length:] {
		for i, sum := range sums[:length] {
			sums[i] = Add(sum, t.costs[at+i*step])
		}
		for k := len(vars) - 2; k >= 0; k-- {
			if values[k]++; values[k] < s.sizes[vars[k]] {
				at += strides[k]
				break
			}
			at, values[k] = at-(values[k]-1)*strides[k], 0
		}
	}
}

// busiestNear returns the one with the most neighbours of v and its own. It keeps v in the queue.
func (s *solver) busiestNear(v int) int {
	s.requeue(v)
	busiest := v
	for other := range s.neighbours[v] {
		if more := len(s.neighbours[other]) - len(s.neighbours[busiest]); more > 0 || more == 0 && other < busiest {
			busiest = other
		}
	}
	return busiest
}

// hold fixes a variable at 0.
func (s *solver) hold(v int) {
	var slimmer []*table
	for _, t := range s.live(v) {
		vars := slices.DeleteFunc(slices.Clone(t.vars), func(other int) bool { return other == v })
		slimmer = append(slimmer, &table{vars, make([]int64, s.Size(vars))})
		s.accumulate(slimmer[len(slimmer)-1].costs, vars, t)
	}
	s.remove(v, slimmer...)
}
