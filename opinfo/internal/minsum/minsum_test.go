package minsum

import (
	"math/rand/v2"
	"testing"
)

// random returns a problem with a table for each group, and its cost function.
func random(r *rand.Rand, sizes []int, groups [][]int) (*Problem, func([]int) int64) {
	p, seed := new(Problem), r.Uint64()
	entry := func(table int, values []int) int64 {
		key := uint64(table)
		for _, value := range values {
			key = key*8 + uint64(value)
		}
		return int64(rand.NewPCG(seed, key).Uint64() % 100)
	}
	for _, size := range sizes {
		p.Variable(size)
	}
	for i, vars := range groups {
		p.Table(vars, func(values []int) int64 { return entry(i, values) })
	}
	return p, func(all []int) (sum int64) {
		for i, vars := range groups {
			var values []int
			for _, v := range vars {
				values = append(values, all[v])
			}
			sum += entry(i, values)
		}
		return sum
	}
}

func TestSolveEqualsExhaustiveSearch(t *testing.T) {
	for seed := range uint64(200) {
		r, sizes, groups := rand.New(rand.NewPCG(seed, 0)), make([]int, 6), [][]int{}
		for i := range sizes {
			sizes[i], groups = 1+r.IntN(3), append(groups, r.Perm(len(sizes))[:1+r.IntN(3)])
		}
		p, cost := random(r, sizes, groups)
		lowest := int64(Forbidden)
		new(*p).Table([]int{0, 1, 2, 3, 4, 5}, func(values []int) int64 {
			lowest = min(lowest, cost(values))
			return 0
		})
		if values, least := p.Solve(); !least || cost(values) != lowest {
			t.Fatalf("seed %d: got %d, want %d", seed, cost(values), lowest)
		}
	}
}

func TestATangleIsImprovedButNotProved(t *testing.T) {
	var sizes []int
	var groups [][]int
	for i := range 20 {
		sizes = append(sizes, 6)
		for j := range i {
			groups = append(groups, []int{j, i})
		}
	}
	p, cost := random(rand.New(rand.NewPCG(1, 0)), sizes, groups)
	values, least := p.Solve()
	if least || cost(values) >= cost(make([]int, len(sizes))) {
		t.Errorf("got %v, %v", values, least)
	}
	zeros := make([]int, len(sizes))
	before := cost(zeros)
	if p.polish(zeros); cost(zeros) >= before {
		t.Errorf("the local search leaves %d at %d", before, cost(zeros))
	}
}
