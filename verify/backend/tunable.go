package backend

import (
	"context"
	"fmt"

	"github.com/opkiln/opkiln/verify/catalog"
)

// A Tunable backend has several algorithms for some operators, and obeys catalog.Call.Algorithm.
type Tunable interface {
	Backend
	// Algorithms lists the candidates for a call, with the backend's own choice first.
	Algorithms(ctx context.Context, call *catalog.Call) ([]catalog.Algorithm, error)
}

// A Remote backend runs outside this process, or on something other than its processor.
type Remote interface {
	Backend
	// Device describes the hardware and the libraries on which times and choices of algorithm depend.
	// It is empty for this machine's processor.
	Device(ctx context.Context) (string, error)
}

func (l library) Algorithms(_ context.Context, call *catalog.Call) ([]catalog.Algorithm, error) {
	if call.Op.Algorithms == nil {
		return nil, Decline("%s has only one algorithm", call.Op.Name)
	}
	algorithms, err := call.Op.Algorithms(call)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", call.Op.Name, err)
	}
	return algorithms, nil
}
