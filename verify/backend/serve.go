package backend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/debug"
)

// Serve makes this process a backend for "opkiln --backend exec:COMMAND", and returns when opkiln is done with it.
// It calls b, which may be Tunable and Remote, and its kernels on the caller's goroutine, one at a time.
// Once the context of a Load has ended, the memory of its tensors may go to another call.
// From now on, what the process prints goes to standard error.
func Serve(b Backend) error {
	out, err := takeStdout()
	if err != nil {
		return err
	}
	return serve(b, os.Stdin, out)
}

type server struct {
	*wire
	backend Backend
	loaded  map[int]*served
	spare   []*buffer // of the calls that were freed since the last one came
}

type served struct {
	*rebuilt
	kernel Kernel
	free   context.CancelFunc
}

func serve(b Backend, r io.Reader, w io.Writer) error {
	s := server{wire: newWire(r, w), backend: b, loaded: map[int]*served{}}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s.send(greeting, version)
	for {
		if err := s.out.Flush(); err != nil {
			return err
		}
		request, err := s.receive()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = s.answer(ctx, request)
		}
		if err != nil {
			s.send("fatal", err.Error())
			return errors.Join(err, s.out.Flush())
		}
	}
}

// answer serves one request. An error ends the conversation.
func (s *server) answer(ctx context.Context, request *line) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
			debug.PrintStack()
		}
	}()
	if request.verb == "device" {
		return s.device(ctx)
	}
	id := request.number(0, math.MaxInt)
	if request.err == nil && (request.verb == "load" || request.verb == "algorithms") {
		return s.accept(ctx, request.verb, id, request.word())
	}
	call := s.loaded[id]
	switch {
	case request.err != nil || call == nil:
	case request.verb == "run" || request.verb == "time":
		if runs := request.number(0, math.MaxInt); request.err == nil {
			return s.run(call, runs, request.verb == "run")
		}
	case request.verb == "free":
		call.free()
		delete(s.loaded, id)
		s.spare = append(s.spare, call.buffers...)
		return s.conclude(nil)
	}
	return nonsense(request.whole)
}

// conclude sends the last line of an answer, or returns an error that is fatal.
func (s *server) conclude(err error, values ...any) error {
	_, spoilt := errors.AsType[fatal](err)
	switch {
	case err == nil:
		s.send("ok", values...)
	case spoilt:
		return err
	case errors.Is(err, errors.ErrUnsupported):
		s.send("declined", err.Error())
	default:
		s.send("error", err.Error())
	}
	return nil
}

func (s *server) device(ctx context.Context) error {
	remote, ok := s.backend.(Remote)
	if !ok {
		return s.conclude(nil)
	}
	device, err := remote.Device(ctx)
	return s.conclude(err, device)
}

func (s *server) accept(ctx context.Context, verb string, id int, op string) error {
	call, err := s.receiveCall(op, s.spare)
	if s.spare = nil; err != nil {
		return err
	}
	if call.Op == nil {
		return s.conclude(Decline("%s was built without the operator %s", s.backend.Name(), op))
	}
	ctx, free := context.WithCancel(ctx)
	if verb == "algorithms" {
		defer free()
		return s.conclude(s.algorithms(ctx, call))
	}
	kernel, err := s.backend.Load(ctx, &call.Call)
	if err != nil {
		free()
	} else {
		s.loaded[id] = &served{call, kernel, free}
	}
	return s.conclude(err)
}

func (s *server) algorithms(ctx context.Context, call *rebuilt) error {
	tunable, ok := s.backend.(Tunable)
	if !ok {
		return Decline("%s has no choice of algorithms", s.backend.Name())
	}
	algorithms, err := tunable.Algorithms(ctx, &call.Call)
	for _, a := range algorithms {
		s.send("algorithm", a.ID, a.Workspace, a.Name, a.Declined)
	}
	return err
}

func (s *server) run(call *served, runs int, transfer bool) error {
	var outputs [][]byte
	for _, b := range call.buffers {
		if transfer && b.output {
			if err := s.receiveContent(b.data); err != nil {
				return err
			}
			outputs = append(outputs, b.data)
		}
	}
	elapsed, err := call.kernel(runs)
	fault, _ := errors.AsType[*Fault](err)
	if _, spoilt := errors.AsType[fatal](err); err != nil && (fault == nil || spoilt) {
		return s.conclude(err)
	}
	for _, b := range call.buffers {
		if transfer && fault == nil {
			fault = b.check()
		}
	}
	if fault != nil {
		s.send("fault", fault.Kind, fault.Message)
	}
	s.send("ok", elapsed.Nanoseconds())
	if transfer {
		for _, data := range outputs {
			s.write(data)
		}
		s.send("end")
	}
	return nil
}
