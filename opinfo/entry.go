// Package opinfo reads, checks, compares and writes operator registries: the files in which MindSpore and CANN
// list the dtypes and formats that each kernel accepts.
//
// All dialects read into one model, [Entry]. An entry that is written in the dialect that it came from, and has
// not been changed, keeps its own spelling. Package selection explains which row a framework would choose.
package opinfo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// An Imply is a kind of implementation. The numbers are MindSpore's.
type Imply int

// The kinds.
const (
	Undecided  Imply = iota - 1 // a custom operator before its first use; see CustomImply
	AKG                         // generated, for the entry's Processor
	TBE                         // for Ascend's AI Core
	AiCPU                       // for Ascend's general cores; the fallback of TBE
	CPU                         // for the host
	GPU                         // for CUDA
	BiSheng                     // for Ascend, compiled ahead of time
	DynamicAKG                  // generated for dynamic shapes; never in a file
)

var implyNames = []string{"undecided", "AKG", "TBE", "AiCPU", "CPU", "GPU", "BiSheng", "DynamicAKG"}

func (i Imply) String() string {
	if i < Undecided || i > DynamicAKG {
		return fmt.Sprintf("Imply(%d)", int(i))
	}
	return implyNames[i+1]
}

// MarshalText gives the name.
func (i Imply) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

// A Pattern says where an entry's formats come from if it lists none. The numbers are MindSpore's.
type Pattern int

// The patterns.
const (
	Common         Pattern = iota
	FormatAgnostic         // the producer's format
	Broadcast              // formats that suit the shapes of the inputs
	Reduce                 // formats that suit the reduced axes
	DynamicFormat          // the operator's own code decides
)

var patternNames = []string{"common", "formatAgnostic", "broadcast", "reduce", "dynamicFormat"}

func (p Pattern) String() string { return patternNames[p] }

// A ParamType says how many tensors stand at a parameter, or whether an attribute must be given.
type ParamType string

// The types of parameter. Any other counts as Required.
const (
	Required ParamType = "required"
	Optional ParamType = "optional"
	Dynamic  ParamType = "dynamic" // a list of tensors
)

// An Entry describes one implementation of an operator.
type Entry struct {
	Name            string
	Imply           Imply
	Processor       string // of AKG: AiCore, CUDA or CPU
	Inputs, Outputs []Param
	Attrs           []Attr
	// TypeSets marks CANN's AI CPU variant, in which a parameter's DTypes are a set and not a column of the rows.
	TypeSets bool

	OpPattern            string // see Pattern
	DynamicFormat        bool
	DynamicShapeSupport  bool
	DynamicRankSupport   bool
	DynamicCompileStatic bool // the implementation for dynamic shapes serves static ones too
	NeedCheckSupport     bool // the operator's code can veto a row
	PrecisionReduce      *bool

	// These name the implementation. MindSpore ignores an entry whose OpFile is "Null".
	OpFile, OpInterface, BinFile, Kernel, Language, Target string
	// These are hints for compilers and schedulers, and only stored.
	ComputeCost                                     int
	Async, Partial, HeavyOp, CubeOp, SoftSync       bool
	FusionType, SlicePattern, PrebuildPattern       string
	RangeLimit, SgatKeyAttr, JitCompile, ImplSwitch string

	// InputOrder gives the node's input for each of the kernel's, and DroppedInputs are those of the node's
	// that the kernel does not get. Both come from a Patch.
	InputOrder, DroppedInputs []int
	Extra                     []Extra

	// Path, Line and Dialect tell where the entry was read. They are zero for one that a program made.
	Path    string
	Line    int
	Dialect Dialect
	source  *tree.Node
	flaws   []Finding // what only the reader could see
}

// A Param is an input or an output. Item k of each of its lists belongs to row k.
type Param struct {
	Name string
	Type ParamType
	// DTypes have NumPy's names, and ND is called DefaultFormat. An empty item or list is decided later.
	DTypes, Formats     []string
	UnknownShapeFormats []string // take the place of Formats in the implementation for dynamic shapes
	Kinds               []string // MindSpore's object kinds, such as "tuple"; empty for a tensor

	ReshapeType       string // the axes that a tensor of low rank becomes, as in "NC"
	ValueDepend       string // "optional" or "required" if the compiler sees the value
	Shape, ShapesType string
	NeedCompile       bool
	Extra             []Extra
	source            *tree.Node
}

// An Attr is an attribute.
type Attr struct {
	Name      string
	Type      string // in CANN's spelling, as in "listInt"
	ParamType ParamType
	Value     string  // "all", or the allowed values
	Default   *string // as CANN writes it; see DefaultValue
	Extra     []Extra
	source    *tree.Node
}

// An Extra is a key that the model does not know. At the top of a CANN entry it is "group.key".
type Extra struct {
	Key   string
	Value json.RawMessage
}

// Pattern returns the pattern in force. A named one wins over the DynamicFormat flag.
func (e *Entry) Pattern() Pattern {
	for p := FormatAgnostic; p <= Reduce; p++ {
		if e.OpPattern == p.String() {
			return p
		}
	}
	if e.DynamicFormat {
		return DynamicFormat
	}
	return Common
}

// Params returns the inputs and then the outputs, as a row has them.
func (e *Entry) Params() []*Param {
	params := make([]*Param, 0, len(e.Inputs)+len(e.Outputs))
	for _, list := range [][]Param{e.Inputs, e.Outputs} {
		for i := range list {
			params = append(params, &list[i])
		}
	}
	return params
}

// label names a position of Params.
func (e *Entry) label(i int) string {
	if i < len(e.Inputs) {
		return "input" + strconv.Itoa(i)
	}
	return "output" + strconv.Itoa(i-len(e.Inputs))
}

// InPlace maps each output that is named like an input to that input, whose buffer it is.
func (e *Entry) InPlace() map[int]int {
	inputs, shared := map[string]int{}, map[int]int{}
	for i, p := range e.Inputs {
		inputs[p.Name] = i
	}
	for o, p := range e.Outputs {
		if i, ok := inputs[p.Name]; ok {
			shared[o] = i
		}
	}
	return shared
}

// Function returns the name of the function that implements the entry: the given one, or the one that CANN derives.
func (e *Entry) Function() string {
	if given := cmp.Or(e.OpInterface, e.Kernel); given != "" {
		return given
	}
	if e.Name == "ApplyAdagradDAD" {
		return "apply_adagrad_da_d"
	}
	var name []byte
	lower := func(i int) bool { return i < len(e.Name) && 'a' <= e.Name[i] && e.Name[i] <= 'z' }
	inRun := false // of capitals or digits
	for i, c := range []byte(e.Name) {
		switch {
		case 'A' <= c && c <= 'Z':
			if i > 0 && (!inRun || lower(i+1)) {
				name, inRun = append(name, '_'), true
			}
			c += 'a' - 'A'
		case '0' <= c && c <= '9':
			inRun = true
		case lower(i):
			inRun = false
		}
		name = append(name, c)
	}
	return string(name)
}

// Title names the entry among those of its operator, as in "Abs (AKG CUDA)".
func (e *Entry) Title() string { return fmt.Sprintf("%s (%s)", e.Name, e.Kind()) }

// Kind is the imply type, with the processor if there is one.
func (e *Entry) Kind() string {
	if e.Processor != "" {
		return e.Imply.String() + " " + e.Processor
	}
	return e.Imply.String()
}
