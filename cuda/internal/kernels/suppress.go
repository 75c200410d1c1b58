package kernels

import (
	"math/bits"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/geom"
)

// Candidates are the boxes of a suppression as they came. There is a list of scores for each class of each image.
type Candidates[T Float] struct {
	Boxes                                 gpu.Array
	Measure                               Measure[T]
	Centered                              bool
	Columns                               [5]int
	Count, Classes                        int
	ImageStride, BoxStride, AttributeStep int
}

func (c *Candidates[T]) attribute(list, box, i int) T {
	return gpu.Load[T](c.Boxes, list/c.Classes*c.ImageStride+box*c.BoxStride+i*c.AttributeStep)
}

func (c *Candidates[T]) shape(list, box int) (s Shape[T]) {
	var v [5]T
	for i := range v {
		if i < 4 || c.Measure.Rotated {
			v[i] = c.attribute(list, box, c.Columns[i])
		}
	}
	if c.Measure.Rotated {
		s.Rotated = geom.NewRotated(v[0], v[1], v[2], v[3], v[4])
	} else {
		s.Upright = geom.OrderedBox(v[0], v[1], v[2], v[3], c.Measure.Offset, c.Centered)
	}
	return s
}

// Kept is the result of a suppression: for each list, a count and Room places.
type Kept[T Float] struct {
	Boxes  []Scored[T]
	Counts []int32
	Room   int
}

const (
	// RoundSize is the most boxes of a list that one round of hard suppression settles.
	// A round is a Challenge and a Settle, so memory grows with the boxes, and not with their pairs.
	RoundSize = 1024
	// ChallengeThreads is the size of a block of Challenge.
	ChallengeThreads = 128

	word = gpu.WarpSize
)

// A Round is the boxes of each list from rank First on.
type Round[T Float] struct {
	Candidates      Candidates[T]
	Ranked          []Scored[T] // if empty, boxes rank by number
	Kept            Kept[T]
	First           int
	Size            int      // a multiple of ChallengeThreads
	Rivals          []uint32 // [list][Size/32][Size]: which of 32 earlier boxes of the round would suppress a box
	Beaten          []uint32 // [list][Size]: First, if a box of an earlier round does
	Overlap, Scores T        // the thresholds
}

// entrant returns the box at a place in the round, and whether there is one that is eligible.
func (r *Round[T]) entrant(list, place int) (Scored[T], bool) {
	rank := r.First + place
	switch {
	case rank >= r.Candidates.Count:
		return Scored[T]{}, false
	case len(r.Ranked) == 0:
		return Scored[T]{Key: uint32(rank)}, true
	}
	s := r.Ranked[list*r.Candidates.Count+rank]
	return s, r.Candidates.Measure.Rotated || s.Score > r.Scores
}

// Challenge compares the boxes of a round with 32 others for each block: earlier ones of the round
// in the first Size/32 of Groups, and in the rest, those that are kept already.
type Challenge[T Float] struct {
	Round  Round[T]
	Groups int
}

func (k *Challenge[T]) Run(t *gpu.Thread) {
	r := &k.Round
	parts, words := r.Size/ChallengeThreads, r.Size/word
	list, group, start := t.Block/parts/k.Groups, t.Block/parts%k.Groups, t.Block%parts*ChallengeThreads
	kept, ofRound := int(r.Kept.Counts[list]), group < words
	count := min(word, kept-(group-words)*word)
	if ofRound {
		count = min(word, r.Candidates.Count-r.First-group*word)
	}
	if _, eligible := r.entrant(list, start); !eligible || kept == r.Kept.Room || count <= 0 || (ofRound && group*word >= start+ChallengeThreads) {
		return
	}
	rivals := gpu.Shared[[word]Shape[T]](t)
	if t.Index < count {
		rival, _ := r.entrant(list, group*word+t.Index)
		if !ofRound {
			rival = r.Kept.Boxes[list*r.Kept.Room+(group-words)*word+t.Index]
		}
		rivals[t.Index] = r.Candidates.shape(list, rival.box())
	}
	place := start + t.Index
	me, eligible := r.entrant(list, place)
	mine := r.Candidates.shape(list, me.box())
	if t.Sync(); !eligible {
		return
	}
	if ofRound {
		count = min(count, place-group*word)
	}
	var threats uint32
	for i := int32(0); i < int32(count); i++ {
		if r.Candidates.Measure.overlap(&rivals[i], &mine) > r.Overlap {
			threats |= 1 << i
		}
	}
	if ofRound {
		r.Rivals[(list*words+group)*r.Size+place] = threats
	} else if threats != 0 {
		r.Beaten[list*r.Size+place] = uint32(r.First)
	}
}

// Settle decides a round, with a block of Size threads for each list. Its warps take turns.
type Settle[T Float] struct{ Round Round[T] }

func (k *Settle[T]) Run(t *gpu.Thread) {
	r, list, warp := &k.Round, t.Block, t.Index/word
	count := int(r.Kept.Counts[list])
	if _, eligible := r.entrant(list, 0); !eligible || count == r.Kept.Room {
		return
	}
	me, alive := r.entrant(list, t.Index)
	alive = alive && (r.First == 0 || r.Beaten[list*t.Size+t.Index] != uint32(r.First))
	var threats [RoundSize / word]uint32
	for w := range threats {
		if alive && w <= warp {
			threats[w] = r.Rivals[(list*t.Size/word+w)*t.Size+t.Index]
		}
	}
	winners, slot := gpu.Shared[[RoundSize / word]uint32](t), count
	for w := range threats {
		if w == t.Size/word {
			break
		}
		if w == warp {
			won := survivors(t, alive, threats[w])
			if slot = count + bits.OnesCount32(won&lanesBelow(t)); t.Lane() == 0 {
				winners[w] = won
			}
		}
		t.Sync()
		alive = alive && threats[w]&winners[w] == 0
		count += bits.OnesCount32(winners[w])
	}
	if alive && slot < r.Kept.Room {
		r.Kept.Boxes[list*r.Kept.Room+slot] = me
	}
	if t.Index == 0 {
		r.Kept.Counts[list] = int32(min(count, r.Kept.Room))
	}
}

// survivors returns the lanes that greedy suppression keeps. A lane is threatened only by lower
// ones, so each pass settles at least one more, and as a rule two or three settle all.
func survivors(t *gpu.Thread, alive bool, threats uint32) uint32 {
	for won := t.Ballot(alive); ; {
		next := t.Ballot(alive && threats&won == 0)
		if next == won {
			return won
		}
		won = next
	}
}
