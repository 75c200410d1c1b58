package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/compute"
)

const (
	assumedInteger = "2048"
	probeBytes     = 64 << 20
	untouchedBytes = 16 << 20 // enough for Matmul's workspace
)

// assume supplies the arguments that are missing, and returns them as they would be written.
func (a *kernelArgs) assume(cx *compute.Context, kernel *ir.Kernel, config sim.Config) (assumed []string, err error) {
	var buffers []*ir.Value
	for i, p := range a.params {
		switch {
		case a.values[i] != nil:
		case p.Type.Kind == ir.StructKind:
			return nil, fmt.Errorf("%s is missing", p.Name)
		case p.Type.Kind == ir.PointerKind:
			buffers = append(buffers, p)
		case p.Type.IsInteger() && p.Type.Elem.Size() > 1:
			assumed = append(assumed, p.Name+"="+assumedInteger)
		default:
			assumed = append(assumed, p.Name+"=1")
		}
	}
	if err := a.giveAll(assumed); err != nil || buffers == nil {
		return assumed, err
	}
	if len(buffers) > maxDrawnBytes/probeBytes {
		return nil, fmt.Errorf("%d buffers are missing, and at most %d are assumed", len(buffers), maxDrawnBytes/probeBytes)
	}
	drawn, overrun := a.probe(cx, kernel, config, buffers)
	if overrun != nil {
		return nil, overrun.advise(assumed)
	}
	return append(assumed, drawn...), a.giveAll(drawn)
}

func (a *kernelArgs) giveAll(args []string) error {
	for _, arg := range args {
		if err := a.give(arg); err != nil {
			return err
		}
	}
	return nil
}

// probe runs the kernel on large buffers of zeros, to see how much of each it uses, and whether it first reads or writes it.
func (a *kernelArgs) probe(cx *compute.Context, kernel *ir.Kernel, config sim.Config, missing []*ir.Value) (drawn []string, _ *overrun) {
	args := a.forLaunch()
	for i, arg := range args {
		if b, ok := arg.(sim.Buffer); ok {
			b.Bytes = bytes.Clone(b.Bytes)
			args[i] = b
		} else if arg == nil {
			args[i] = sim.Buffer{DType: a.params[i].Type.Elem, Bytes: make([]byte, probeBytes)}
		}
	}
	written := "unwritten"
	for op := range kernel.Body.All() {
		if slices.Contains([]*ir.Call{ir.SetAtomicAdd, ir.SetAtomicMax, ir.SetAtomicMin}, op.Call) {
			written = "zeros"
		}
	}
	ends, fills := map[string]int{}, map[string]string{}
	config.Output, config.Timeline = nil, false
	config.Observe = func(access sim.Access) {
		if access.Memory != ir.GM {
			return
		}
		if ends[access.Buffer] = max(ends[access.Buffer], access.Hi); fills[access.Buffer] == "" {
			fills[access.Buffer] = map[bool]string{true: written, false: "random"}[access.Write]
		}
	}
	report, _ := sim.Run(cx, kernel, config, args...) // the real run gives the errors
	for _, p := range missing {
		fill, end := cmp.Or(fills[p.Name], "zeros"), ends[p.Name]
		if report != nil && report.Overrun == p.Name {
			return nil, &overrun{p.Name, fill, report.Findings[len(report.Findings)-1].Pos}
		}
		if end == 0 || report == nil || !report.Finished {
			end = max(2*end, untouchedBytes)
		}
		size := p.Type.Elem.Size()
		drawn = append(drawn, fmt.Sprintf("%s=%s:%d", p.Name, fill, (min(end, probeBytes)+size-1)/size))
	}
	return drawn, nil
}

// An overrun is an access beyond the largest buffer that is assumed, and so perhaps no fault of the kernel's.
type overrun struct {
	buffer, fill string
	pos          ir.Pos
}

func (o *overrun) advise(assumed []string) error {
	advice := fmt.Sprintf("give its size, as in %s=%s:N", o.buffer, o.fill)
	if assumed != nil {
		advice += ", or smaller numbers than the assumed " + strings.Join(assumed, " ")
	}
	return fmt.Errorf("%v: the kernel goes beyond the %d MiB that are at most assumed for %s: %s", o.pos, probeBytes>>20, o.buffer, advice)
}
