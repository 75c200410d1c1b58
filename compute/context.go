// Package compute defines the execution context that every library call takes.
package compute

import (
	"context"

	"github.com/opkiln/opkiln/internal/scratch"
)

// A Context says how a call runs. The zero value and nil both mean: on all
// processors, at working precision, to completion. One Context may serve any
// number of concurrent calls.
type Context struct {
	// Threads limits how many goroutines work on one call, the caller's
	// included. Zero means GOMAXPROCS. Results do not depend on it.
	Threads int

	// Reference selects an operator's float64 instance and its plainest
	// algorithm. Tensors keep their dtypes: values are widened as they are read
	// and rounded once as they are written.
	Reference bool

	// Cancel stops a call between two chunks of work. The call then returns
	// Cancel's error and leaves its destination partly written.
	Cancel context.Context

	// Scratch supplies temporary memory. Without it, calls share a pool that the
	// garbage collector may drain.
	Scratch *Scratch
}

// Scratch keeps the temporary memory of calls for as long as the caller keeps
// the Scratch. The zero value is ready, and safe for concurrent calls.
type Scratch = scratch.Store

// IsReference reports whether cx is not nil and asks for the reference instance.
func (cx *Context) IsReference() bool { return cx != nil && cx.Reference }

// Err returns the reason why cx is cancelled, or nil.
func (cx *Context) Err() error {
	if cx == nil || cx.Cancel == nil {
		return nil
	}
	return cx.Cancel.Err()
}
