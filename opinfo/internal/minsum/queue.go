package minsum

// A turn is a variable that waits to be eliminated.
type turn struct{ weight, v int }

// turns is a heap, with the lightest first.
type turns []turn

func (q turns) Len() int { return len(q) }
func (q turns) Less(i, j int) bool {
	return q[i].weight < q[j].weight || q[i].weight == q[j].weight && q[i].v < q[j].v
}
func (q turns) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *turns) Push(t any)   { *q = append(*q, t.(turn)) }

func (q *turns) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
