package minsum

import "slices"

// polish changes one variable at a time while that lowers the sum. Those that were held get their turn here.
func (p *Problem) polish(values []int) {
	const sweeps = 3
	touching := make([][]*table, len(p.sizes))
	for _, t := range p.tables {
		for _, v := range t.vars {
			touching[v] = append(touching[v], t)
		}
	}
	var sums []int64
	for range sweeps {
		for v, tables := range touching {
			sums = append(sums[:0], make([]int64, p.sizes[v])...)
			for _, t := range tables {
				start, stride := p.line(t, v, values)
				for value := range sums {
					sums[value] = Add(sums[value], t.costs[start+value*stride])
				}
			}
			if lowest := slices.Min(sums); lowest < sums[values[v]] {
				values[v] = slices.Index(sums, lowest)
			}
		}
	}
}

// line tells where t has the costs of v while the other variables keep their values.
func (p *Problem) line(t *table, v int, values []int) (start, stride int) {
	for _, other := range t.vars {
		start, stride = start*p.sizes[other], stride*p.sizes[other]
		if other == v {
			stride = 1
		} else {
			start += values[other]
		}
	}
	return start, stride
}
