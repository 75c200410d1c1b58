package minsum

import (
	"container/heap"
	"encoding/binary"
	"maps"
	"slices"
)

// Solve returns values that cost no more than all zeros, and whether they are proved least.
// Among equal values of a variable it takes the lowest.
func (p *Problem) Solve() (values []int, least bool) {
	n := len(p.sizes)
	s := &solver{Problem: p, scopes: make(map[string]*table, len(p.tables)), touching: make([][]*table, n), neighbours: make([]map[int]bool, n), weights: make([]int, n), left: budget}
	for v := range n {
		s.neighbours[v] = map[int]bool{}
	}
	for _, t := range p.tables {
		s.link(new(*t))
		s.introduce(t.vars)
	}
	for v := range n {
		s.requeue(v)
	}
	for least = true; s.queue.Len() > 0; {
		switch next := heap.Pop(&s.queue).(turn); {
		case next.weight != s.weights[next.v]: // stale
		case next.weight <= freeTable || least && next.weight <= MaxTable && s.afford(next):
			s.eliminate(next.v)
		default:
			least = false
			heap.Push(&s.queue, next)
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
	if !least {
		p.polish(values)
	}
	return values, least
}

type solver struct {
	*Problem
	touching     [][]*table
	scopes       map[string]*table
	neighbours   []map[int]bool
	weights      []int   // the size of the table that eliminating a variable takes; 0 once it is gone
	sums         []int64 // scratch
	outer, inner []int   // scratch
	queue        turns
	replies      []reply
	left         int // of the budget
}

// A reply is the best value of an eliminated variable for all values of those that were its neighbours.
type reply struct {
	v     int
	given []int
	best  []int32
}

// link adds a table to the graph, or to one of the same variables.
func (s *solver) link(t *table) {
	scope := make([]byte, 0, 64)
	for _, v := range t.vars {
		scope = binary.AppendUvarint(scope, uint64(v))
	}
	if twin := s.scopes[string(scope)]; twin != nil && twin.costs != nil {
		twin.costs = slices.Clone(twin.costs) // the problem's own tables stay as they are
		for i, cost := range t.costs {
			twin.costs[i] = Add(twin.costs[i], cost)
		}
		return
	}
	s.scopes[string(scope)] = t
	for _, v := range t.vars {
		s.touching[v] = append(s.touching[v], t)
	}
}

// introduce makes variables each other's neighbours.
func (s *solver) introduce(vars []int) {
	for _, v := range vars {
		for _, other := range vars {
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
	if weight != s.weights[v] {
		s.weights[v] = weight
		heap.Push(&s.queue, turn{weight, v})
	}
}

// live returns the tables of a variable.
func (s *solver) live(v int) []*table {
	s.touching[v] = slices.DeleteFunc(s.touching[v], func(t *table) bool { return t.costs == nil })
	return s.touching[v]
}

// afford takes a large table from the budget, which serves the proof. The last few variables get cheaper as they go.
// If there are many more, none of them cheaper than this one, the proof is out of reach.
func (s *solver) afford(next turn) bool {
	const lastFew = 32
	work := next.weight * (len(s.live(next.v)) + 1)
	if waiting := len(s.sizes) - len(s.replies); work > s.left/max((waiting-lastFew)/4, 1) {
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
	message, best := &table{given, make([]int64, s.Size(given))}, make([]int32, s.Size(given))
	for i := range best {
		lowest, at := int64(Forbidden), 0
		for value, cost := range sums[i*s.sizes[v]:][:s.sizes[v]] {
			if cost < lowest {
				lowest, at = cost, value
			}
		}
		message.costs[i], best[i] = lowest, int32(at)
	}
	s.introduce(given)
	s.replies = append(s.replies, reply{v, given, best})
	s.remove(v, message)
}

// accumulate adds t to a table of vars. Any other variable of t has the value 0.
func (s *solver) accumulate(sums []int64, vars []int, t *table) {
	const run = 64 // the last variables together make runs of at least this length
	split := len(vars)
	for length := 1; split > 0 && length < run; length *= s.sizes[vars[split]] {
		split--
	}
	s.outer, s.inner = s.offsets(s.outer, vars[:split], t), s.offsets(s.inner, vars[split:], t)
	inner := s.inner
	for k, start := range s.outer {
		costs, sums := t.costs[start:], sums[k*len(inner):][:len(inner)]
		for i, offset := range inner {
			sums[i] = Add(sums[i], costs[offset])
		}
	}
}

// offsets lists where each combination of values of vars lies in t. It reuses the old list.
func (s *solver) offsets(offsets, vars []int, t *table) []int {
	offsets = append(offsets[:0], 0)
	for _, v := range slices.Backward(vars) {
		stride, known := 0, len(offsets)
		if k := slices.Index(t.vars, v); k >= 0 {
			stride = s.Size(t.vars[k+1:])
		}
		for i := range known * (s.sizes[v] - 1) {
			offsets = append(offsets, offsets[i]+stride)
		}
	}
	return offsets
}

// busiestNear returns the one with the most neighbours of v and its own.
func (s *solver) busiestNear(v int) int {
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
