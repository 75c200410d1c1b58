package arm64

import (
	"errors"
	"slices"
)

// available lists the registers of each class. Go's assembly may overwrite them all. It must leave alone R18 (the
// platform's), R27 (the assembler's), R28 (the goroutine), R29 (the frame) and R30 (the return address).
var available = [...][]int{
	scalarClass: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 19, 20, 21, 22, 23, 24, 25, 26},
	vectorClass: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
}

// spare is for use within one instruction's text.
const spare = "R17"

// conflicts holds, for each register, those that cannot share its place.
type conflicts map[reg]map[reg]bool

func (c conflicts) add(a, b reg) {
	for _, pair := range [][2]reg{{a, b}, {b, a}} {
		if c[pair[0]] == nil {
			c[pair[0]] = map[reg]bool{}
		}
		c[pair[0]][pair[1]] = true
	}
}

func (p *program) conflicts() conflicts {
	c := conflicts{}
	for n, live := range p.liveAfter() {
		i := p.code[n]
		for _, r := range live {
			if i.dst != 0 && r != i.dst && r.class() == i.dst.class() && (i.kind != copying || r != i.args[0]) {
				c.add(i.dst, r)
			}
		}
	}
	return c
}

// allocate returns the number of each register. It merges the two sides of every copy that it can, and then
// colours the graph of conflicts in the order of the code, which wastes nothing where that is straight.
func (p *program) allocate() (map[reg]int, error) {
	c, merged := p.conflicts(), map[reg]reg{}
	find := func(r reg) reg {
		for merged[r] != 0 {
			r = merged[r]
		}
		return r
	}
	for _, i := range p.code {
		if i.kind != copying {
			continue
		}
		if a, b := find(i.dst), find(i.args[0]); a != b && !c[a][b] {
			merged[a] = b
			for other := range c[a] {
				c.add(b, other)
			}
		}
	}
	numbers := map[reg]int{}
	for _, i := range p.code {
		r := find(i.dst)
		if _, done := numbers[r]; !done && r != 0 {
			var taken [32]bool
			for other := range c[r] {
				if number, done := numbers[other]; done {
					taken[number] = true
				}
			}
			free := slices.IndexFunc(available[r.class()], func(number int) bool { return !taken[number] })
			if free < 0 {
				return nil, errors.New("out of " + [...]string{scalarClass: "scalar", vectorClass: "vector"}[r.class()] + " registers")
			}
			numbers[r] = available[r.class()][free]
		}
		numbers[i.dst] = numbers[r]
	}
	return numbers, nil
}
