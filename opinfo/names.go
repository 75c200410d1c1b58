package opinfo

import (
	"slices"
	"strings"
)

// DefaultFormat is the plain row-major tensor, which CANN calls ND.
const DefaultFormat = "DefaultFormat"

var (
	indexTypes     = strings.Fields("int32 int64")
	realTypes      = slices.Concat(indexTypes, strings.Fields("float16 bfloat16 float32 float64 int8 int16 uint8 uint16 uint32 uint64"))
	quantizedTypes = strings.Fields("qint8 qint16 qint32 quint8 quint16")
	numberTypes    = slices.Concat(realTypes, strings.Fields("complex64 complex128 qint8 qint32 quint8"))
	allTypes       = slices.Concat(numberTypes, strings.Fields(`bool complex32 qint16 quint16 int4 uint1 int2 uint2 string resource
		string_ref variant dual hifloat8 float8_e4m3fn float8_e5m2 float8_e8m0 float4_e2m1 float4_e1m2`))

	// dtypeSets are msopgen's names for several dtypes.
	dtypeSets = map[string][]string{
		"all": allTypes, "numbertype": numberTypes, "realnumbertype": realTypes, "quantizedtype": quantizedTypes,
		"BasicType": slices.Concat(numberTypes, []string{"qint16", "quint16"}), "IndexNumberType": indexTypes,
	}
	dtypeNames = spellings(slices.Concat(allTypes, strings.Fields("all numbertype realnumbertype quantizedtype BasicType IndexNumberType")),
		"float", "float32", "fp32", "float32", "double", "float64", "fp16", "float16", "half", "float16", "bf16", "bfloat16")

	specialFormats = strings.Fields(`NC1HWC0 NDC1HWC0 FRACTAL_Z FRACTAL_Z_3D FRACTAL_NZ C1HWNCoC0 NC1KHKWHWC0 NC1HWC0_C04
		FRACTAL_Z_C04 FRACTAL_ZN_LSTM FRACTAL_ZN_RNN`)
	formatNames = spellings(slices.Concat(specialFormats, strings.Fields(`DefaultFormat NCHW NHWC HWCN NCDHW NDHWC DHWCN DHWNC CHWN NCL
		ND_RNN_BIAS ChannelLast FRACTAL_Z_WINO FRACTAL_Z_G FRACTAL_Z_3D_TRANSPOSE ALL NULL`)), "nd", DefaultFormat)
)

// spellings maps each name, in lower case too, to itself, and the first of each pair of aliases to the second.
func spellings(names []string, aliases ...string) map[string]string {
	known := map[string]string{}
	for _, name := range names {
		known[strings.ToLower(name)] = name
	}
	for _, name := range names {
		known[name] = name
	}
	for pair := range slices.Chunk(aliases, 2) {
		known[pair[0]] = pair[1]
	}
	return known
}

// DTypeName returns the model's name for a dtype of any dialect, such as float32 for float, fp32 and DT_FLOAT.
// A name that it does not know stays as it is.
func DTypeName(name string) (_ string, known bool) {
	name = strings.TrimSpace(name)
	if own, ok := dtypeNames[strings.TrimPrefix(strings.ToLower(name), "dt_")]; ok {
		return own, true
	}
	return name, false
}

// FormatName is DTypeName for formats.
func FormatName(name string) (_ string, known bool) {
	name = strings.TrimSpace(name)
	own, ok := formatNames[name]
	if !ok {
		own, ok = formatNames[strings.ToLower(name)]
	}
	if ok {
		return own, true
	}
	return name, false
}

// DTypeSet returns the dtypes that a name such as "numbertype" stands for, or nil. Callers must not change them.
func DTypeSet(name string) []string { return dtypeSets[name] }

// IsSpecial reports whether a format is one of the hardware's blocked ones.
func IsSpecial(format string) bool { return slices.Contains(specialFormats, format) }

// mapped applies a function to each name.
func mapped(names []string, f func(string) string) []string {
	results := slices.Grow([]string(nil), len(names))
	for _, name := range names {
		results = append(results, f(name))
	}
	return results
}

func ownDType(name string) string {
	name, _ = DTypeName(name)
	return name
}

func ownFormat(name string) string {
	name, _ = FormatName(name)
	return name
}

// renamed returns a function that replaces the first of each pair by the second, and leaves other names.
func renamed(pairs ...string) func(string) string {
	return func(name string) string {
		for pair := range slices.Chunk(pairs, 2) {
			if name == pair[0] {
				return pair[1]
			}
		}
		return name
	}
}

// swapped exchanges the two of each pair.
func swapped(pairs []string) []string {
	pairs = slices.Clone(pairs)
	slices.Reverse(pairs)
	return pairs
}

var (
	cannDType  = renamed("float32", "float", "float64", "double")
	cannFormat = renamed(DefaultFormat, "ND")
)

func aicpuDType(name string) string {
	if _, known := DTypeName(name); !known {
		return name
	}
	return "DT_" + strings.ToUpper(renamed("bfloat16", "bf16")(cannDType(name)))
}

// splitList takes a comma list apart.
func splitList(list string) []string {
	if strings.TrimSpace(list) == "" {
		return nil
	}
	return mapped(strings.Split(list, ","), strings.TrimSpace)
}
