package ir

import (
	"slices"
	"strings"
	"sync"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
)

// A Pipe is one of a core's queues of instructions, which run concurrently.
type Pipe = api.PipeT

// The pipes. Each is less than Pipes.
const (
	PipeS    = api.PipeS
	PipeV    = api.PipeV
	PipeM    = api.PipeM
	PipeMTE1 = api.PipeMTE1
	PipeMTE2 = api.PipeMTE2
	PipeMTE3 = api.PipeMTE3
	PipeFix  = api.PipeFix
	PipeAll  = api.PipeAll // only for barriers
	Pipes    = int(PipeFix) + 1
)

// pipeCores has the pipes that only one kind of core has.
var pipeCores = [Pipes]Core{PipeV: VectorCore, PipeM: CubeCore, PipeMTE1: CubeCore, PipeFix: CubeCore}

// An Event orders work on one pipe before work on another.
type Event = api.HardEvent

const (
	// Events is the number of events.
	Events = int(api.FixToFix) + 1
	// EventIDs is the number of flags of each event.
	EventIDs = 8
	// UsableEventIDs is the number that a kernel may choose for itself. The others are reserved, unless a TPipe hands them out.
	UsableEventIDs = 6
)

var eventPipes = sync.OnceValue(func() [][2]Pipe {
	ends := make([][2]Pipe, Events)
	pipes := map[string]Pipe{}
	for _, p := range table.Named("PipeT").Enumerators {
		pipes[strings.TrimPrefix(p.Name, "PIPE_")] = Pipe(p.Value)
	}
	for e := range ends {
		from, to, _ := strings.Cut(Event(e).String(), "_")
		ends[e] = [2]Pipe{pipes[from], pipes[to]}
	}
	return ends
})

// EventPipes returns the pipe that sets e's flags, and the pipe that waits for them.
func EventPipes(e Event) (from, to Pipe) {
	ends := eventPipes()[e]
	return ends[0], ends[1]
}

// EventBetween returns the event that orders two pipes, if there is one.
func EventBetween(from, to Pipe) (Event, bool) {
	e := slices.Index(eventPipes(), [2]Pipe{from, to})
	return Event(max(e, 0)), e >= 0
}
