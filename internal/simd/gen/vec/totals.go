package vec

// A Totaller is a Machine that sums the lanes of several vectors together, for
// little more than a Fold of one.
type Totaller interface {
	// Totals returns a vector whose lane i is the sum of all lanes of row(i), for i
	// below n, a power of two. It asks for the rows in order, and holds few at a time.
	Totals(n int, row func(i int) Reg) Reg
}

// Totals is Totaller.Totals, for rows of one register.
func (k *Kernel) Totals(n int, row func(i int) Vec) Vec {
	return Vec{k, []Reg{k.Machine.(Totaller).Totals(n, func(i int) Reg { return row(i).regs[0] })}}
}
