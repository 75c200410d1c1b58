package sim

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/internal/arith"
	"github.com/opkiln/opkiln/ascend/ir"
)

// A shadow remembers what last happened to each byte of a memory, by intervals. Pages keep each list short.
type shadow struct {
	pages  [][]segment // an empty one is untouched
	preset bool        // untouched bytes have values
}

const pageBytes = 8 << 10

// A segment is bytes with one history, from the end of the segment before.
type segment struct {
	end     int32 // in its page
	defined bool
	write   access // the last, unless its number is 0
	since   *uses
}

// An access is one instruction's use of some bytes.
type access struct {
	core   int32
	op     int32 // in program.instructions
	number uint32
	pipe   ir.Pipe
	mode   mode
	atomic ir.Code // how it combines
}

type mode uint8

const (
	reading mode = iota
	writing
	combining   // an atomic write
	writingBack // the scalar cache will overwrite the line with what it holds
)

// uses lists the accesses that a write has not yet replaced, latest first. Segments share it, so it never changes.
type uses struct {
	access
	onlyReads bool // here and in the rest
	rest      *uses
}

// with returns u and a. It leaves out an access that a implies, if only its own core has come since.
func (u *uses) with(a access) *uses {
	if u != nil && u.access == a {
		return u
	}
	return push(a, u.without(&a))
}

func (u *uses) without(a *access) *uses {
	switch {
	case u == nil || u.core != a.core:
		return u
	case u.pipe == a.pipe && u.mode == a.mode && u.atomic == a.atomic:
		return u.rest
	}
	if rest := u.rest.without(a); rest != u.rest {
		return push(u.access, rest)
	}
	return u
}

func push(a access, rest *uses) *uses {
	return &uses{a, a.mode == reading && (rest == nil || rest.onlyReads), rest}
}

func (s *segment) isLike(t *segment) bool {
	return s.defined == t.defined && s.write == t.write &&
		(s.since == t.since || s.since != nil && t.since != nil && *s.since == *t.since)
}

// update lets change see and alter each segment between two addresses, with the address of its start.
func (sh *shadow) update(lo, hi int, change func(s *segment, addr int)) {
	if missing := arith.CeilDiv(hi, pageBytes) - len(sh.pages); missing > 0 {
		sh.pages = append(sh.pages, make([][]segment, missing)...)
	}
	for base := lo &^ (pageBytes - 1); base < hi; base += pageBytes {
		page := sh.pages[base/pageBytes]
		if len(page) == 0 {
			page = append(page, segment{end: pageBytes, defined: sh.preset})
		}
		start := max(lo-base, 0)
		page, first := cut(page, int32(start))
		page, last := cut(page, int32(min(hi-base, pageBytes)))
		for i := first; i < last; i++ {
			change(&page[i], base+start)
			start = int(page[i].end)
		}
		sh.pages[base/pageBytes] = coalesce(page, max(first-1, 0), min(last+1, len(page)))
	}
}

// cut makes a segment start at a byte, and returns its index.
func cut(page []segment, at int32) ([]segment, int) {
	if at == 0 {
		return page, 0
	}
	i, found := slices.BinarySearchFunc(page, at, func(s segment, at int32) int { return int(s.end - at) })
	if !found {
		page = slices.Insert(page, i, page[i])
		page[i].end = at
	}
	return page, i + 1
}

// coalesce joins like neighbours among page[first:last].
func coalesce(page []segment, first, last int) []segment {
	kept := first
	for i := first + 1; i < last; i++ {
		if !page[kept].isLike(&page[i]) {
			kept++
		}
		page[kept] = page[i]
	}
	return slices.Delete(page, kept+1, last)
}
