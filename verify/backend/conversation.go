package backend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/opkiln/opkiln/verify/catalog"
)

const (
	// maxBanner is the bytes that may come before the greeting, as from a login shell.
	maxBanner     = 64 << 10
	maxAlgorithms = 1 << 16
)

// errBrokenBefore says that a process broke while it freed earlier calls, so the request at hand is not to blame.
var errBrokenBefore = errors.New("broke before the request")

// A conversation is opkiln's side of the protocol.
type conversation struct {
	*wire
	threads int
	stderr  *excerpt
	loaded  map[int]context.Context // each call is needed until its context ends
	broken  bool                    // nothing more can be said
}

// fail marks the conversation as broken if there is an error.
func (c *conversation) fail(err error) error {
	c.broken = c.broken || err != nil
	return err
}

func (c *conversation) greet() error {
	var last nonsense
	for size := 0; size <= maxBanner; size += len(last) + 1 {
		l, err := c.receive()
		switch {
		case err != nil && last == "":
			return c.fail(err)
		case err != nil:
			return c.fail(last)
		case l.verb != greeting:
			last = nonsense(l.whole)
		case l.word() != version:
			return c.fail(Fatal(fmt.Errorf("it greets with %.40q, but this opkiln speaks version %s of the protocol", l.whole, version)))
		default:
			return nil
		}
	}
	return c.fail(last)
}

// ask sends a request, and returns the last line of the answer if that is "ok". Lines of the given verb may come
// before it, and go to detail. Calls that are no longer needed are freed on the same trip.
func (c *conversation) ask(request func(), verb string, detail func(*line)) (*line, error) {
	freed := 0
	for id, ctx := range c.loaded {
		if ctx.Err() != nil {
			c.send("free", id)
			delete(c.loaded, id)
			freed++
		}
	}
	request()
	_ = c.out.Flush() // if the process has stopped listening, what it said last tells more
	for range freed {
		if c.expect("ok") != nil {
			return nil, c.fail(errBrokenBefore)
		}
	}
	for {
		l, err := c.receive()
		if err != nil {
			return nil, c.fail(err)
		}
		switch {
		case l.verb == "ok":
			return l, nil
		case l.verb == "declined":
			return nil, declined(l.text())
		case l.verb == "error":
			return nil, errors.New(l.text())
		case l.verb == "fatal":
			return nil, c.fail(Fatal(errors.New(l.text())))
		case l.verb != verb || detail == nil:
			return nil, c.fail(nonsense(l.whole))
		}
		if detail(l); l.err != nil {
			return nil, c.fail(l.err)
		}
	}
}

func (c *conversation) device() (string, error) {
	ok, err := c.ask(func() { c.send("device") }, "", nil)
	if err != nil {
		return "", err
	}
	return ok.text(), nil
}

func (c *conversation) algorithms(p *parcel) (algorithms []catalog.Algorithm, err error) {
	_, err = c.ask(func() { c.sendCall("algorithms", 0, c.threads, p) }, "algorithm", func(l *line) {
		a := catalog.Algorithm{ID: l.word(), Workspace: int64(l.number(0, math.MaxInt)), Name: l.word(), Declined: l.text()}
		algorithms = append(algorithms, a)
		l.require(len(algorithms) <= maxAlgorithms)
	})
	return algorithms, err
}

func (c *conversation) load(ctx context.Context, id int, p *parcel) error {
	c.stderr.forget()
	_, err := c.ask(func() { c.sendCall("load", id, c.threads, p) }, "", nil)
	if err == nil {
		c.loaded[id] = ctx
	}
	return err
}

func (c *conversation) run(id, runs int, transfer bool, p *parcel) (time.Duration, error) {
	verb, outputs := "time", p.buffers[:0]
	if transfer {
		verb, outputs = "run", p.buffers[:p.outputs]
	}
	var fault error
	ok, err := c.ask(func() {
		c.send(verb, id, runs)
		for _, t := range outputs {
			c.sendContent(t.Bytes())
		}
	}, "fault", func(l *line) {
		f := &Fault{Kind: l.word(), Message: l.text()}
		l.require(fault == nil && f.Kind != "")
		fault = f
	})
	if err != nil {
		return 0, err
	}
	elapsed := time.Duration(ok.number(0, math.MaxInt))
	if ok.err != nil {
		return 0, c.fail(ok.err)
	}
	for _, t := range outputs {
		if err := c.read(t.Bytes()); err != nil {
			return 0, c.fail(err)
		}
	}
	if transfer { // the mark shows that the data had the right length, and no noise in it
		if err := c.expect("end"); err != nil {
			return 0, c.fail(err)
		}
	}
	return elapsed, fault
}
