package work

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// spinTime is how long an idle goroutine polls before it parks. Waking a parked
// one takes about 80 µs, which is more than many whole calls.
const spinTime = 200 * time.Microsecond

// A pool holds the workers and the jobs that still have a free seat. Workers
// start on demand and stay.
type pool struct {
	mu      sync.Mutex
	open    []*job
	pending atomic.Int32    // len(open), for polling without the mutex
	parked  []chan struct{} // one per parked worker
	started int
	busy    int
}

var workers pool

// offer opens j to the workers, and rouses as many as it has seats for.
func (p *pool) offer(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open = append(p.open, j)
	p.pending.Add(1)
	seats := len(j.lanes) - 1
	for ; p.started < seats; p.started++ {
		go p.serve()
	}
	polling := p.started - p.busy - len(p.parked)
	for ; polling < seats && len(p.parked) > 0; polling++ {
		last := len(p.parked) - 1
		p.parked[last] <- struct{}{}
		p.parked = p.parked[:last]
	}
}

// withdraw makes sure that no further worker joins j.
func (p *pool) withdraw(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.close(j)
}

func (p *pool) close(j *job) {
	if i := slices.Index(p.open, j); i >= 0 {
		p.open = slices.Delete(p.open, i, i+1)
		p.pending.Add(-1)
	}
}

func (p *pool) serve() {
	wake := make(chan struct{}, 1)
	for {
		sawJob := spinUntil(func() bool { return p.pending.Load() > 0 })
		p.mu.Lock()
		switch {
		case len(p.open) > 0:
			p.help(p.open[0])
		case sawJob: // another worker was faster, and more jobs are likely
			p.mu.Unlock()
		default:
			p.parked = append(p.parked, wake)
			p.mu.Unlock()
			<-wake
		}
	}
}

// help takes a seat in j and works. It releases the mutex, which must be held.
func (p *pool) help(j *job) {
	seat := j.seated
	if j.seated++; j.seated == len(j.lanes) {
		p.close(j)
	}
	j.helping.Add(1)
	j.left.Add(1)
	p.busy++
	p.mu.Unlock()

	j.run(seat)

	p.mu.Lock()
	p.busy--
	p.mu.Unlock()
	j.helping.Add(-1)
	j.left.Done()
}

// spinUntil polls done for spinTime at most, and reports whether it came true.
func spinUntil(done func() bool) bool {
	if done() {
		return true
	}
	// Reading the clock paces the loop, which leaves a sibling hyperthread room to work.
	for polls, start := 1, time.Now(); time.Since(start) < spinTime; polls++ {
		if done() {
			return true
		}
		if polls%256 == 0 {
			runtime.Gosched()
		}
	}
	return false
}
