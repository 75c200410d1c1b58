package backend

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/opkiln/opkiln/verify/catalog"
)

// DefaultTimeout is how long a Program may take to start, and to answer each request.
const DefaultTimeout = time.Minute

// maxFailedStarts in a row make a Program give up, so that a wrong command does not run once for each case.
const maxFailedStarts = 3

// A Program is a backend in another process, which speaks the protocol of docs/protocol.md. It is Tunable and Remote.
//
// The process starts when first needed and serves one request at a time. If it crashes, hangs or talks nonsense,
// only the request at hand fails: the next gets a new process, where the kernels in use load themselves again.
type Program struct {
	// Timeout is the limit on each request; 0 means none. Set it before the first.
	Timeout time.Duration

	name    string
	command func() *exec.Cmd
	threads int

	turn         chan struct{} // a lock that a waiter can give up on; it guards the rest
	process      *process      // nil if none is running
	lastID       int
	failedStarts int
	unusable     error
}

// Exec returns the backend that a shell command serves. The caller must close it.
func Exec(command string, threads int) *Program {
	return newProgram("exec:"+command, threads, func() *exec.Cmd { return shell(command) })
}

func newProgram(name string, threads int, command func() *exec.Cmd) *Program {
	return &Program{Timeout: DefaultTimeout, name: name, command: command, threads: threads, turn: make(chan struct{}, 1)}
}

// Name returns what Open takes to make the backend.
func (p *Program) Name() string { return p.name }

// Close ends the process, and all that it started.
func (p *Program) Close() error {
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	if p.process != nil {
		p.process.dismiss()
	}
	p.process, p.unusable = nil, errors.New("the backend is closed")
	return nil
}

// Device returns the program's description of its device, which is empty for this machine's processor.
func (p *Program) Device(ctx context.Context) (device string, err error) {
	err = p.converse(ctx, func(c *conversation) (err error) {
		device, err = c.device()
		return err
	})
	return device, err
}

// Algorithms asks the program for its ways to run a call.
func (p *Program) Algorithms(ctx context.Context, call *catalog.Call) (algorithms []catalog.Algorithm, err error) {
	parcel, err := pack(call)
	if err != nil {
		return nil, err
	}
	err = p.converse(ctx, func(c *conversation) (err error) {
		algorithms, err = c.algorithms(parcel)
		return err
	})
	return algorithms, err
}

// Load sends a call and its inputs to the program, which keeps them until ctx ends.
func (p *Program) Load(ctx context.Context, call *catalog.Call) (Kernel, error) {
	parcel, err := pack(call)
	if err != nil {
		return nil, err
	}
	var id int
	err = p.converse(ctx, func(c *conversation) error {
		p.lastID++
		id = p.lastID
		return c.load(ctx, id, parcel)
	})
	if err != nil {
		return nil, err
	}
	return Mirrored(call, func(runs int, transfer bool) (elapsed time.Duration, err error) {
		err = p.converse(ctx, func(c *conversation) (err error) {
			if c.loaded[id] == nil { // it went down with an earlier process
				if err := c.load(ctx, id, parcel); err != nil {
					return err
				}
				transfer = true
			}
			elapsed, err = c.run(id, runs, transfer, parcel)
			return err
		})
		return elapsed, err
	}), nil
}

// converse gives talk a running process to itself.
func (p *Program) converse(ctx context.Context, talk func(*conversation) error) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		if err := p.start(ctx); err != nil {
			return err
		}
		err := p.supervise(ctx, talk)
		if !errors.Is(err, errBrokenBefore) {
			return err
		}
	}
	return ctx.Err()
}

// start sees to it that a process is running.
func (p *Program) start(ctx context.Context) (err error) {
	if p.process != nil && p.process.hasEnded() {
		p.process.stop()
		p.process = nil
	}
	if p.process != nil || p.unusable != nil {
		return p.unusable
	}
	if p.process, err = startProcess(p.command(), p.threads); err == nil {
		err = p.supervise(ctx, (*conversation).greet)
	}
	if err == nil || ctx.Err() != nil {
		p.failedStarts = 0
		return err
	}
	err = fmt.Errorf("at start-up, %w", err)
	if p.failedStarts++; p.failedStarts == maxFailedStarts {
		p.unusable = err
	}
	return err
}

// supervise holds talk to the time limit. If the process is of no more use afterwards, it ends it and says why.
func (p *Program) supervise(ctx context.Context, talk func(*conversation) error) error {
	process, limited := p.process, ctx
	if p.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, p.Timeout)
		defer cancel()
	}
	spare := context.AfterFunc(limited, process.stop)
	err := talk(process.conversation)
	inTime := spare()
	if inTime && !process.broken {
		return err
	}
	p.process = nil
	_, garbled := errors.AsType[nonsense](err)
	_, spoilt := errors.AsType[fatal](err)
	if !garbled {
		process.dismiss() // it may be on its way out, with last words and a status
	}
	process.stop()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errBrokenBefore):
		return err
	case !inTime:
		err = fmt.Errorf("did not answer within the time limit of %v", p.Timeout)
	case spoilt:
		err = fmt.Errorf("gave up: %s", err.Error())
	case !garbled:
		err = fmt.Errorf("ended without an answer (%v)", process.cmd.ProcessState)
	}
	return fmt.Errorf("the backend %w%s", err, process.stderr.quote())
}
