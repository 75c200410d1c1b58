package scratch

import "sync"

// Objects lends structs, which unlike what Take lends may hold pointers. The zero value is ready.
// One serves the instances of a generic type, as long as calls seldom alternate between them.
type Objects struct{ pool sync.Pool }

// Borrow returns a zero T.
func Borrow[T any](o *Objects) *T {
	if v, ok := o.pool.Get().(*T); ok {
		return v
	}
	return new(T)
}

// Return gives back what Borrow returned, which nothing may use any more.
func Return[T any](o *Objects, v *T) {
	var zero T
	*v = zero
	o.pool.Put(v)
}
