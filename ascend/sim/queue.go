package sim

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/ir"
)

// A queue is bookkeeping and flags. It orders only the pipes of its two events.
type queue struct {
	depth         int // 0 has no limit
	filled, freed ir.Event
	slots         []*slot
	cursor        int
	waiting       []*slot // between EnQue and DeQue, oldest first
}

// A slot is one buffer of a queue.
type slot struct {
	*buffer
	taker *instruction // the AllocTensor, until FreeTensor

	flagged bool // whether this flag is up:
	event   ir.Event
	id      int
}

func simulateQueues() {
	simulate(newQueue, ir.NewQue, ir.NewQueBind)
	simulate(initQueue, ir.InitQueue)

	simulate(func(c *core) { c.result().view = queueOf(c).alloc(c).view(c.op.Result.Type.Elem) }, ir.AllocTensor)
	simulate(func(c *core) { c.arg(1).view = queueOf(c).alloc(c).view(c.op.Args[1].Type.Elem) }, ir.AllocTensorInPlace)
	simulate(func(c *core) { q := queueOf(c); q.push(c, c.tensor(1), q.filled) }, ir.EnQue)
	simulate(func(c *core) { queueOf(c).push(c, c.tensor(3), eventBetween(c)) }, ir.EnQueBetween)
	simulate(func(c *core) { q := queueOf(c); c.result().view = q.pop(c, q.filled).view(c.op.Result.Type.Elem) }, ir.DeQue)
	simulate(func(c *core) { q := queueOf(c); c.arg(1).view = q.pop(c, q.filled).view(c.op.Args[1].Type.Elem) }, ir.DeQueInPlace)
	simulate(func(c *core) { c.result().view = queueOf(c).pop(c, eventBetween(c)).view(c.op.Result.Type.Elem) }, ir.DeQueBetween)
	simulate(func(c *core) { queueOf(c).free(c, c.tensor(1)) }, ir.FreeTensor)
	simulate(func(c *core) {
		for _, s := range queueOf(c).slots {
			if s.taker == nil {
				s.lower(c)
			}
		}
	}, ir.FreeAllEvent)

	simulate(asking(func(c *core) bool { return queueOf(c).hasRoom() }), ir.VacantInQue)
	simulate(asking(func(c *core) bool { return len(queueOf(c).waiting) > 0 }), ir.HasTensorInQue)
	simulate(asking(func(c *core) bool { return queueOf(c).idle() >= 0 }), ir.HasIdleBuffer)
	simulate(giving(func(c *core) int { return len(queueOf(c).waiting) }), ir.GetTensorCountInQue)
}

func newQueue(c *core) {
	binding, depth := c.op.Result.Type.Queue()
	q := &queue{depth: depth}
	q.filled, _ = binding.Event(c.machine.Chip)
	from, to := ir.EventPipes(q.filled)
	q.freed, _ = ir.EventBetween(to, from)
	c.result().object = q
}

func initQueue(c *core) {
	q, p := c.arg(1).object.(*queue), c.livePipe()
	if q.slots != nil {
		c.fail(QueueMisuse, q.slots[0].origin, "gives buffers to a queue that has them from %v", q.slots[0].origin)
	}
	for range c.within("number of buffers", c.int(2), 1, maxBuffers) {
		q.slots = append(q.slots, &slot{buffer: c.handOut(c.op.Args[1], c.int(3))})
	}
	p.queues = append(p.queues, q)
}

func queueOf(c *core) *queue {
	q := c.arg(0).object.(*queue)
	if q.slots == nil {
		c.fail(QueueMisuse, nil, "uses a queue to which the TPipe has given no buffers")
	}
	return q
}

func eventBetween(c *core) ir.Event {
	event, _ := ir.BindingOf(c.op.Args[1:3]).Event(c.machine.Chip)
	return event
}

func (s *slot) raise(c *core, event ir.Event) {
	s.flagged, s.event, s.id = true, event, c.takeID(event)
	c.setFlag(event, s.id)
}

func (s *slot) lower(c *core) {
	if s.flagged {
		c.waitFlag(s.event, s.id)
		c.releaseID(s.event, s.id)
		s.flagged = false
	}
}

func (q *queue) hasRoom() bool { return q.depth == 0 || len(q.waiting) < q.depth }

// idle returns the next free slot from the cursor on, or -1.
func (q *queue) idle() int {
	for i := range q.slots {
		if at := (q.cursor + i) % len(q.slots); q.slots[at].taker == nil {
			return at
		}
	}
	return -1
}

func (q *queue) alloc(c *core) *slot {
	at := q.idle()
	if at < 0 {
		oldest := q.slots[q.cursor].taker
		c.fail(Deadlock, oldest, "would spin for ever: none of the queue's %d buffers is free, and one is still held from %v", len(q.slots), oldest)
	}
	s := q.slots[at]
	q.cursor, s.taker = (at+1)%len(q.slots), c.op
	s.lower(c)
	c.spoil(s.view(0), run(0, s.hi-s.lo))
	return s
}

// slotOf returns the slot of a tensor that the kernel holds.
func (q *queue) slotOf(c *core, v view) *slot {
	c.checkLive(v)
	at := slices.IndexFunc(q.slots, func(s *slot) bool { return s.buffer == v.buffer })
	if at < 0 {
		c.fail(QueueMisuse, v.origin, "is given %v, which is not from this queue", v)
	}
	return q.slots[at]
}

func (q *queue) push(c *core, v view, event ir.Event) {
	s := q.slotOf(c, v)
	if !q.hasRoom() {
		c.fail(QueueMisuse, q.waiting[0].queuer, "exceeds the queue's depth of %d: the tensor of %v still waits", q.depth, q.waiting[0].queuer)
	}
	q.waiting, s.queuer = append(q.waiting, s), c.op
	s.raise(c, event)
}

func (q *queue) pop(c *core, event ir.Event) *slot {
	if len(q.waiting) == 0 {
		c.fail(QueueMisuse, nil, "finds the queue empty")
	}
	s := q.waiting[0]
	if s.event != event {
		c.fail(Deadlock, s.queuer, "waits for the event %v, but %v raised %v", event, s.queuer, s.event)
	}
	q.waiting, s.queuer = slices.Delete(q.waiting, 0, 1), nil
	s.lower(c)
	return s
}

func (q *queue) free(c *core, v view) {
	s := q.slotOf(c, v)
	s.taker, s.freer = nil, c.op
	s.lease++
	s.raise(c, q.freed)
}

// close takes the buffers back as the TPipe ends.
func (q *queue) close(c *core) {
	for _, s := range q.slots {
		if s.taker != nil {
			c.op = s.taker
			c.warn(QueueMisuse, s.queuer, "takes a tensor that is never freed")
		}
		s.lower(c)
	}
	q.slots, q.waiting, q.cursor = nil, nil, 0
}
