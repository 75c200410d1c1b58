package driver

import (
	"time"
	"unsafe"
)

// An Event marks a point in the stream, on the device's clock.
type Event struct{ handle uintptr }

// NewEvent returns an event that can be recorded any number of times.
func (c *Context) NewEvent() (*Event, error) {
	e := new(Event)
	if err := check(cuEventCreate.Call(uintptr(unsafe.Pointer(&e.handle)), uintptr(eventDefault))); err != nil {
		return nil, err
	}
	return e, nil
}

// Record places e after the work queued so far.
func (c *Context) Record(e *Event) error { return check(cuEventRecord.Call(e.handle, c.stream)) }

// Since waits until the stream reaches e, and returns the time from start, to about half a microsecond.
func (e *Event) Since(start *Event) (time.Duration, error) {
	if err := check(cuEventSynchronize.Call(e.handle)); err != nil {
		return 0, err
	}
	var milliseconds float32
	err := check(cuEventElapsedTime.Call(uintptr(unsafe.Pointer(&milliseconds)), start.handle, e.handle))
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}

// Destroy releases the event.
func (e *Event) Destroy() error { return check(cuEventDestroy.Call(e.handle)) }
