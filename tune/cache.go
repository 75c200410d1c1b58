package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

// Store adds choices to the file at path, which it creates if need be, and returns all that the file then holds.
// Writers take turns through path+".lock", and a reader or a killed writer never sees or leaves half a file.
func Store(path string, choices dense.ConvChoices) (dense.ConvChoices, error) {
	target, _ := filepath.EvalSymlinks(path) // "" if there is no file yet
	unlock, err := lockedfile.MutexAt(cmp.Or(target, path) + ".lock").Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	all, err := dense.LoadConvChoices(path)
	if errors.Is(err, fs.ErrNotExist) {
		all, err = dense.ConvChoices{}, nil
	}
	if err != nil {
		return nil, err
	}
	maps.Copy(all, choices)
	return all, atomicfile.Write(path, all.Write)
}

// Machine returns what the choices of b are stored under. threads is the limit that b was opened with.
func Machine(ctx context.Context, b backend.Backend, threads int) (string, error) {
	if remote, ok := b.(backend.Remote); ok {
		if device, err := remote.Device(ctx); device != "" || err != nil {
			return device, err
		}
	}
	here := dense.ConvMachine(&compute.Context{Threads: threads})
	if b.Name() != backend.CPU(threads).Name() { // its algorithms are not the library's
		return b.Name() + " on " + here, nil
	}
	return here, nil
}

// Apply returns b, running each convolution with the choice stored for it, if there is one. That choice
// overrides the config in a case. The result is Tunable, Remote and an io.Closer if b is.
// threads is the limit that b was opened with.
func Apply(b backend.Backend, choices dense.ConvChoices, threads int) backend.Backend {
	tunable, ok := b.(backend.Tunable)
	if !ok {
		return b
	}
	t := &tuned{Tunable: tunable, choices: choices, threads: threads}
	if remote, ok := b.(backend.Remote); ok {
		return tunedRemote{t, remote}
	}
	return t
}

type tuned struct {
	backend.Tunable
	choices dense.ConvChoices
	threads int
}

func (t *tuned) Load(ctx context.Context, call *catalog.Call) (backend.Kernel, error) {
	problem, err := call.ConvProblem()
	if err != nil || call.Algorithm != "" { // the backend is the one to say what is wrong with a call
		return t.Tunable.Load(ctx, call)
	}
	machine, err := Machine(ctx, t.Tunable, t.threads)
	if err != nil {
		return nil, err
	}
	config, stored := t.choices[dense.ConvKey{Machine: machine, Problem: problem}]
	if !stored {
		return t.Tunable.Load(ctx, call)
	}
	chosen := *call
	chosen.Algorithm = config.String()
	stale := func(err error) error {
		if errors.Is(err, errors.ErrUnsupported) { // not wrapped, or the case would pass for unsupported
			return fmt.Errorf("the stored choice %v was declined, so tune again: %s", config, err.Error())
		}
		return err
	}
	kernel, err := t.Tunable.Load(ctx, &chosen)
	return func(runs int) (time.Duration, error) {
		elapsed, err := kernel(runs)
		return elapsed, stale(err)
	}, stale(err)
}

func (t *tuned) Close() error {
	if closer, ok := t.Tunable.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

type tunedRemote struct {
	*tuned
	remote backend.Remote
}

func (t tunedRemote) Device(ctx context.Context) (string, error) { return t.remote.Device(ctx) }
