package mlir

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/internal/lazy"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// The C++ that is read is what Print writes where the dialect lacks something.

const maxStatement = 4096

// A spelling matches a call in C++, with a group for each of the pattern's names.
type spelling struct {
	*ir.Call
	*regexp.Regexp
}

var (
	quotedName = lazy.Regexp(`\\\$(\w+)`)
	assignment = lazy.Regexp(`^(\$\d+) = (.*)$`)
	arrayFirst = lazy.Regexp(`^[\w:<>]+ (\w+)\[\] = \{([^}]*)\}; (.*)$`)
	viaResult  = lazy.Regexp(`^(.*) result(.*); (\$\d+) = result$`)
	constexpr  = lazy.Regexp(`^static constexpr (\S+) (\w+)\{(.*)\}$`)
	castOf     = lazy.Regexp(`^static_cast<\w+>\((.*)\)$`)

	spellings = sync.OnceValue(func() (all []spelling) {
		for _, call := range ir.Calls() {
			pattern := regexp.QuoteMeta(strings.Replace(cpp.Pattern(call), " $result", "", 1))
			pattern = quotedName().ReplaceAllString(pattern, `(?P<$1>"(?:[^"\\]|\\.)*"|[^, ]+)`)
			all = append(all, spelling{call, regexp.MustCompile("^" + pattern + "$")})
		}
		return all
	})
	cppConstants = strings.NewReplacer(
		"INT32_MIN", "-2147483648", "INT64_MIN", "-9223372036854775808",
		`__builtin_nanf("")`, "NaN", `__builtin_nan("")`, "NaN", "__builtin_inff()", "Inf", "__builtin_inf()", "Inf")
)

func (r *reader) numberInCpp(text string, t tensor.DType) *ir.Value {
	text = castOf().ReplaceAllString(text, "$1")
	if strings.Contains(text, ".") || strings.Contains(text, "e+") || strings.Contains(text, "e-") {
		text = strings.TrimSuffix(text, "f")
	}
	return r.number(cppConstants.Replace(strings.TrimSuffix(text, "U")), t)
}

func (r *reader) callOpaque(function string, x *item) *item {
	switch {
	case function == "" && r.op.results != nil && r.assigned[r.op.results[0].name]:
		return &item{value: r.Declare(r.value(x))}
	case function == "":
		return r.itemOf(r.value(x))
	case strings.HasPrefix(function, "AscendC::GetScalarBitcodeValue<"):
		return &item{value: r.Bitcast(r.value(x), r.scalarOf(r.op.lastType()))}
	case function != "AscendC::Cast" && !strings.HasPrefix(function, "static_cast<") && !strings.HasPrefix(function, "reinterpret_cast<"):
		r.Fail("the C++ function %.80q is not supported", function)
	}
	return r.cast(x, r.typeOf(r.op.lastType()).Type)
}

// verbatim reads a call, or the assignment of a call, a constant, a value or one operator's result.
func (r *reader) verbatim(statement string, operands []*item) {
	unsupported := func() { r.Fail("the C++ %.200q is not supported", statement) }
	if len(statement) > maxStatement {
		unsupported()
	}
	r.spend(len(statement))
	names := map[string][]*item{}
	for i, it := range operands {
		names["$"+strconv.Itoa(i)] = []*item{it}
	}
	text := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(statement, "{ "), "; }"), ";")
	for match := arrayFirst().FindStringSubmatch(text); match != nil; match = arrayFirst().FindStringSubmatch(text) {
		var elements []*item
		for name := range strings.SplitSeq(match[2], ", ") {
			elements = append(elements, names[name][:min(len(names[name]), 1)]...)
		}
		names[match[1]], text = elements, match[3]
	}
	if match := constexpr().FindStringSubmatch(text); match != nil {
		r.constants[match[2]] = r.constantStruct(typeInCpp(match[1]), match[3])
		return
	}
	text = viaResult().ReplaceAllString(text, "$3 = $1$2")
	match := assignment().FindStringSubmatch(text)
	if match == nil || names[match[1]] == nil {
		if _, ok := r.callInCpp(text, names, ir.Type{}); !ok {
			unsupported()
		}
		return
	}
	target := names[match[1]][0]
	switch result := r.expression(match[2], names, target.typ); {
	case result == nil:
		unsupported()
	case target.value != nil:
		r.Store(target.value, r.value(result))
	default:
		*target = *result
	}
}

// constantStruct takes the literals that initialise a struct.
func (r *reader) constantStruct(t ir.Type, literals string) *ir.Value {
	args := strings.FieldsFunc(literals, func(c rune) bool { return c == ',' || c == ' ' })
	if t.Kind != ir.StructKind || len(args) > len(t.Fields) {
		r.Fail("the C++ constant of type %.80q is not supported", t.Name)
	}
	fields := make([]*ir.Value, len(t.Fields))
	for i, text := range args {
		if want := t.Fields[i].Type; want.Kind == ir.EnumKind {
			fields[i] = r.enumerator(want.API, text)
		} else {
			fields[i] = r.numberInCpp(text, want.Elem)
		}
	}
	return r.Construct(t, fields)
}

// namedStruct returns a constant of the headers or of the kernel, or nil.
func (r *reader) namedStruct(t ir.Type, name string) *ir.Value {
	for _, preset := range t.API.Presets {
		if preset.Cpp != name {
			continue
		}
		fields := make([]*ir.Value, len(t.Fields))
		for i, f := range t.Fields {
			if x, ok := preset.Values[f.Name]; ok {
				fields[i] = &ir.Value{Type: f.Type, Bits: uint64(x)}
			}
		}
		return r.Construct(t, fields)
	}
	return r.constants[name]
}

// expression returns nil for what it does not know.
func (r *reader) expression(text string, names map[string][]*item, t ir.Type) *item {
	words := strings.Fields(text)
	if len(words) == 3 && names[words[0]] != nil && names[words[2]] != nil {
		x, y := r.value(names[words[0]][0]), r.value(names[words[2]][0])
		if x.Type.Kind == ir.PointerKind && words[1] == "+" {
			return &item{value: r.Offset(x, y)}
		}
		for code := ir.Plus; code.IsBinary(); code++ {
			if code.Operator() == words[1] {
				return &item{value: r.Binary(code, x, y)}
			}
		}
	}
	if names[text] != nil {
		return r.itemOf(r.value(names[text][0]))
	}
	if result, ok := r.callInCpp(text, names, t); ok || t.Kind != ir.ScalarKind {
		return result
	}
	return &item{value: r.numberInCpp(text, t.Elem)}
}

// callInCpp makes the first call that is spelled so. result is the type that is expected, if any.
func (r *reader) callInCpp(text string, names map[string][]*item, result ir.Type) (_ *item, ok bool) {
	r.spend(len(text))
	for _, s := range spellings() {
		if match := s.FindStringSubmatch(text); match != nil {
			if args := r.argumentsInCpp(s, match, names); args != nil {
				return r.invoke(s.Call, result.Elem, args), true
			}
		}
	}
	return nil, false
}

// argumentsInCpp returns nil if they are those of another overload.
func (r *reader) argumentsInCpp(s spelling, match []string, names map[string][]*item) []*ir.Value {
	args := make([]*ir.Value, len(s.Operands))
	for i := range s.Operands {
		o := &s.Operands[i]
		text := "0" // for what C++ does not take
		if group := s.SubexpIndex(o.Name); group >= 0 {
			text = match[group]
		} else if group := s.SubexpIndex("T"); group >= 0 && o.Kind == ir.TypeKind {
			text = match[group]
		}
		switch items := names[text]; {
		case items != nil && text[0] != '$' && o.Kind == ir.ArrayKind:
			args[i] = r.collect(o, r.values(items))
		case items != nil && text[0] == '$':
			args[i] = r.value(items[0])
		case items != nil:
		case o.Kind == ir.StructKind:
			args[i] = r.namedStruct(o.ValueType(tensor.Invalid), text)
		case o.Kind == ir.TypeKind && cppScalars[text] != tensor.Invalid:
			args[i] = ir.TypeArgument(cppScalars[text])
		case o.Kind == ir.EnumKind && s.Call == ir.NewLocal:
			args[i] = r.enumerator(o.Of, "veccalc")
		case o.Kind == ir.EnumKind && strings.HasPrefix(text, o.Of.Scope):
			args[i] = r.enumerator(o.Of, text)
		case o.Kind == ir.ScalarKind && !strings.Contains(text, "::"):
			args[i] = r.numberInCpp(text, scalarFor(s.Call, args, i, text))
		}
		if args[i] == nil || !o.Fits(args[i].Type) {
			return nil
		}
	}
	return args
}

// scalarFor returns the type of a literal that is argument i.
func scalarFor(call *ir.Call, args []*ir.Value, i int, text string) tensor.DType {
	o := call.Operands[i]
	if o.Elem != tensor.Invalid {
		return o.Elem
	}
	if j := slices.IndexFunc(call.Operands[:i], func(other ir.Operand) bool { return other.IsGeneric() && other.Var == o.Var }); j >= 0 {
		return args[j].Type.Elem
	}
	if name, _, ok := strings.Cut(strings.TrimPrefix(text, "static_cast<"), ">"); ok {
		return cppScalars[name]
	}
	switch {
	case strings.HasSuffix(text, "U"):
		return tensor.Uint32
	case strings.Contains(text, "f"):
		return tensor.Float32
	}
	return tensor.Int32
}
