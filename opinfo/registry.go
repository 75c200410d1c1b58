package opinfo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A Registry is the content of a file, or what a program has registered. The zero value is empty.
type Registry struct {
	Path    string
	Dialect Dialect
	// Entries are all that the file has, even those that others overrule.
	Entries []*Entry
	// Patch is set if the file is MindSpore's patch list, which has no entries.
	Patch *Patch

	flaws []Finding
	keys  map[identity]bool // of the first keyed entries
	keyed int
}

// An identity is what no two entries in force share.
type identity struct {
	name, processor string
	imply           Imply
	dynamic         bool
}

func (e *Entry) identity() identity {
	id := identity{name: e.Name, imply: e.Imply}
	switch e.Imply {
	case AKG, DynamicAKG:
		id.processor = ProcessorOf(e.Processor)
	case TBE: // old MindSpore files have an entry for static shapes and one for dynamic ones
		id.dynamic = e.DynamicShapeSupport && e.Dialect == MindSpore
	case Undecided:
		id.processor = e.Target
	}
	return id
}

// ProcessorOf returns AKG's processor for a device: AiCore for Ascend, CUDA for GPU, and CPU for CPU.
var ProcessorOf = renamed("Ascend", "AiCore", "TBE", "AiCore", "GPU", "CUDA")

// Overruled maps each entry that is not in force to the one that is: a CANN section replaces an earlier one,
// and elsewhere the first stays.
func (r *Registry) Overruled() map[*Entry]*Entry {
	entries := slices.Clone(r.Entries)
	if r.Dialect.isCANN() {
		slices.Reverse(entries)
	}
	winners, losers := make(map[identity]*Entry, len(entries)), map[*Entry]*Entry{}
	for _, e := range entries {
		id := e.identity()
		if r.Dialect.isCANN() {
			id = identity{name: e.Name}
		}
		if winner := winners[id]; winner != nil {
			losers[e] = winner
		} else {
			winners[id] = e
		}
	}
	return losers
}

// InForce returns the entries that no other overrules.
func (r *Registry) InForce() []*Entry {
	losers := r.Overruled()
	return slices.DeleteFunc(slices.Clone(r.Entries), func(e *Entry) bool { return losers[e] != nil })
}

// ErrRegistered is the cause when a registry already has an entry with the same key.
var ErrRegistered = errors.New("is already registered")

// Register adds what a builder describes, if that lints clean. The first registration of a key stays.
func (r *Registry) Register(b *Builder) error {
	e, err := b.Entry()
	if err != nil {
		return err
	}
	if r.keys == nil || r.keyed > len(r.Entries) {
		r.keys, r.keyed = map[identity]bool{}, 0
	}
	for ; r.keyed < len(r.Entries); r.keyed++ {
		r.keys[r.Entries[r.keyed].identity()] = true
	}
	if r.keys[e.identity()] {
		return fmt.Errorf("%s %w", e.Title(), ErrRegistered)
	}
	r.Entries = append(r.Entries, e)
	return nil
}

// An Index finds the entries in force by the name of their operator.
type Index map[string][]*Entry

// NewIndex joins registries. Of two entries with one key, that of the earlier registry counts.
func NewIndex(registries ...*Registry) Index {
	index := Index{}
	for _, r := range registries {
		earlier := map[string]int{}
		for _, e := range r.InForce() {
			if _, ok := earlier[e.Name]; !ok {
				earlier[e.Name] = len(index[e.Name])
			}
			if e.OpFile == "Null" || !slices.ContainsFunc(index[e.Name][:earlier[e.Name]], e.isRivalOf) {
				index[e.Name] = append(index[e.Name], e)
			}
		}
	}
	return index
}

func (e *Entry) isRivalOf(other *Entry) bool {
	return other.OpFile != "Null" && e.Imply == other.Imply && e.identity().processor == other.identity().processor
}

// Find returns the entry that MindSpore would use for a node with static or dynamic shapes, or nil.
// Only AKG looks at the device, which may also be a processor.
func (x Index) Find(name string, imply Imply, device string, dynamic bool) *Entry {
	var first *Entry
	for _, e := range x[name] {
		if e.Imply != imply || e.OpFile == "Null" || (imply == AKG || imply == DynamicAKG) && e.identity().processor != ProcessorOf(device) {
			continue
		}
		if !dynamic || e.DynamicShapeSupport {
			return e
		}
		first = cmp.Or(first, e)
	}
	return first
}
