package backend

// A Fault is misbehaviour that only the backend can see, such as a write outside a buffer on its device.
// A Kernel returns a *Fault as its error, which fails the case. The outputs hold what the kernel left in them.
type Fault struct {
	Kind    string // as in docs/judge.md, such as OutOfBounds or InputChanged
	Message string
}

func (f *Fault) Error() string { return f.Message }

// The kinds of Fault that the adapters report.
const (
	OutOfBounds  = "out_of_bounds"
	InputChanged = "input_changed"
)

// Fatal marks err as having spoilt the backend's process, as a fault in a GPU kernel does.
// The case ends in an error, and a backend that runs under Serve is restarted for the next one.
func Fatal(err error) error { return fatal{err} }

type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }
