package cpp

import (
	"cmp"
	"strconv"
	"strings"
	"sync"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/lazy"
	"github.com/opkiln/opkiln/ascend/ir"
)

const keywords = `alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield
	compl concept const const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum
	explicit export extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator
	or or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof static static_assert
	static_cast struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual
	void volatile while xor xor_eq`

// headerNames are macros, the variables that macros declare, and names that emitted code uses without a namespace.
const headerNames = `AscendC matmul std half block_idx block_num g_coreType errno assert linux unix stdin stdout stderr
	GetSysWorkSpacePtr ascendc_assert server qCO1 asEnableMixDualMaster enableHardPollKfc main`

var (
	reserved = sync.OnceValue(func() map[string]bool {
		words := map[string]bool{}
		for word := range strings.FieldsSeq(keywords + " " + headerNames) {
			words[word] = true
		}
		for _, record := range table.All() {
			words[record.Cpp] = true
		}
		return words
	})
	// No list has all the macros and types of the headers, but they have these forms.
	likelyReserved = lazy.Regexp(`^[A-Z][A-Z0-9_]{2,}$|_t$`)
	separators     = lazy.Regexp(`[^A-Za-z0-9]+`)
)

// Identifier returns the name that is nearest to this one, and that C++ and the headers leave free.
func Identifier(name string) string {
	name = cmp.Or(strings.Trim(separators().ReplaceAllString(name, "_"), "_"), "value")
	switch {
	case name[0] <= '9':
		return "v" + name
	case likelyReserved().MatchString(name):
		return name + "v"
	case reserved()[name]:
		return name + "_"
	}
	return name
}

// KernelName returns the name of k's function. Its suffix is the vendor's custom, and keeps
// such names as sqrt and matmul apart from those of the headers.
func KernelName(k *ir.Kernel) string {
	return Identifier(strings.TrimSuffix(k.Name, "_custom") + "_custom")
}

// A Scope hands out distinct identifiers. The zero value is empty.
type Scope struct {
	taken map[string]bool
	last  map[string]int // the number last added to each name
}

// Has reports whether the identifier is taken.
func (s *Scope) Has(name string) bool { return s.taken[name] }

// Take returns an Identifier for name, with a number if it needs one.
func (s *Scope) Take(name string) string {
	if s.taken == nil {
		s.taken, s.last = map[string]bool{}, map[string]int{}
	}
	base := Identifier(name)
	for name = base; s.taken[name]; {
		s.last[base] = max(s.last[base], 1) + 1
		name = Identifier(base + strconv.Itoa(s.last[base]))
	}
	s.taken[name] = true
	return name
}

// Release frees an identifier at the end of its block.
func (s *Scope) Release(name string) {
	delete(s.taken, name)
	delete(s.last, strings.TrimRight(name, "0123456789"))
}

// A Record is a struct that the kernel's author declares, with identifiers for it and its fields.
type Record struct {
	Type   ir.Type
	Name   string
	Fields []string
}

// Records holds a kernel's own structs, each after those within it.
type Records []*Record

// RecordsOf returns the structs of k's parameters, and takes their names from the scope.
func RecordsOf(k *ir.Kernel, names *Scope) (all Records) {
	var visit func(t ir.Type)
	visit = func(t ir.Type) {
		switch {
		case t.Kind == ir.ArrayKind:
			visit(t.Fields[0].Type)
		case t.Kind == ir.StructKind && t.API == nil && all.Of(t) == nil:
			record, members := &Record{Type: t, Name: names.Take(t.Name)}, Scope{}
			for _, f := range t.Fields {
				visit(f.Type)
				if inner := all.Of(f.Type); inner != nil && inner.Name == f.Name {
					members.Take(f.Name) // a member cannot change the meaning of its type's name
				}
				record.Fields = append(record.Fields, members.Take(f.Name))
			}
			all = append(all, record)
		}
	}
	for _, param := range k.Params {
		visit(param.Type)
	}
	return all
}

// Of returns the record of t, or nil if t is not one of the author's structs.
func (all Records) Of(t ir.Type) *Record {
	for _, r := range all {
		// Instances of a generic struct share their name, but not their fields.
		if alike(r.Type, t) {
			return r
		}
	}
	return nil
}

func alike(t, u ir.Type) bool {
	if !t.Matches(u) || t.API != u.API {
		return false
	}
	for i, f := range t.Fields {
		if f.Name != u.Fields[i].Name || !alike(f.Type, u.Fields[i].Type) {
			return false
		}
	}
	return true
}

// Member returns what follows a struct or an array to select one of its fields.
func (all Records) Member(t ir.Type, field int) string {
	if t.Kind == ir.ArrayKind {
		return "[" + strconv.Itoa(field) + "]"
	}
	if r := all.Of(t); r != nil {
		return "." + r.Fields[field]
	}
	return "." + t.Fields[field].Name
}
