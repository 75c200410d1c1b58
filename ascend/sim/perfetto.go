package sim

import (
	"encoding/json"
	"io"
)

// A traceEvent is a record of the Trace Event format. Times are in microseconds.
type traceEvent struct {
	Phase    string            `json:"ph"`
	Name     string            `json:"name"`
	Process  int               `json:"pid"`
	Thread   int               `json:"tid"`
	Start    int64             `json:"ts"`
	Duration int64             `json:"dur"`
	Args     map[string]string `json:"args"`
}

// WriteTimeline writes r.Timeline as JSON that Perfetto opens: a process for each core, a thread for
// each pipe, and a slice with its source line for each instruction. A cycle shows as a microsecond:
// the viewer would round fractions, and drop the slices that then overlap.
func (r *Report) WriteTimeline(w io.Writer) error {
	events := make([]traceEvent, 0, len(r.Timeline))
	processes, threads := map[string]int{}, map[int]bool{}
	for _, a := range r.Timeline {
		if processes[a.Core] == 0 {
			processes[a.Core] = len(processes) + 1
			events = append(events, traceEvent{Phase: "M", Name: "process_name", Process: len(processes), Args: map[string]string{"name": a.Core}})
		}
		process := processes[a.Core]
		thread := process*100 + int(a.Pipe) // viewers expect threads to be numbered across processes
		if !threads[thread] {
			threads[thread] = true
			events = append(events, traceEvent{Phase: "M", Name: "thread_name", Process: process, Thread: thread, Args: map[string]string{"name": a.Pipe.String()}})
		}
		events = append(events, traceEvent{"X", a.Op.Name(), process, thread, a.Start, a.End - a.Start, map[string]string{"line": a.Op.Pos.String()}})
	}
	return json.NewEncoder(w).Encode(map[string]any{"traceEvents": events})
}
