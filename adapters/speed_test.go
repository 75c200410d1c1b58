//go:build unix

package adapters

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/catalog"
)

// idle is testdata/idle.c in Go.
type idle struct{}

func (idle) Name() string { return "idle" }

func (idle) Load(context.Context, *catalog.Call) (backend.Kernel, error) {
	return func(int) (time.Duration, error) { return 0, nil }, nil
}

// BenchmarkProtocol times all that a case costs but its kernel: a load, a run and a free, with the adapter's checks.
func BenchmarkProtocol(b *testing.B) {
	for name, command := range map[string]func(*testing.B) string{
		"Go":     func(*testing.B) string { return self("idle") },
		"C":      func(b *testing.B) string { return built(b, "testdata/idle.c", "cc", "-O2") },
		"Python": func(b *testing.B) string { return python(b, "PYTHON", "testdata/idle.py") },
	} {
		for _, n := range []int{64, 16 << 20} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				program := backend.Exec(command(b), 0)
				defer func() { _ = program.Close() }()
				x, y := tensor.Must(tensor.New(tensor.Float32, n)), tensor.Must(tensor.New(tensor.Float32, n))
				call := &catalog.Call{Op: catalog.Find("abs"), Node: new(schema.Node), In: []*tensor.Tensor{x}, Out: []*tensor.Tensor{y}}
				for i := range x.Bytes() {
					x.Bytes()[i] = byte(i)
				}
				roundTrip(b, program, call) // starts the process
				b.SetBytes(int64(len(x.Bytes()) + len(y.Bytes())))
				for b.Loop() {
					roundTrip(b, program, call)
				}
			})
		}
	}
}

func roundTrip(b *testing.B, program *backend.Program, call *catalog.Call) {
	ctx, free := context.WithCancel(b.Context())
	defer free()
	kernel, err := program.Load(ctx, call)
	if err == nil {
		_, err = kernel(1)
	}
	if err != nil {
		b.Fatal(err)
	}
}
