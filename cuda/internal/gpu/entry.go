package gpu

import (
	_ "embed"
	"fmt"
	"path"
	"reflect"
	"strings"
	"sync"
	"unsafe"

	"github.com/opkiln/opkiln/tensor"
)

//go:embed prelude.cuh
var prelude string

// Prelude returns the source that goes before translated kernels.
func Prelude() string {
	var b strings.Builder
	for i, name := range strings.Fields("Bool Int8 Int16 Int32 Int64 Uint8 Uint16 Uint32 Uint64 Float16 BFloat16 Float32 Float64") {
		fmt.Fprintf(&b, "#define tensor_%s %d\n", name, int(tensor.Bool)+i)
	}
	return b.String() + prelude
}

// A Version is a kernel's type with the values of its fixed fields and the size of its blocks.
// It is comparable.
type Version struct {
	arguments reflect.Type
	values    string // the bytes of each fixed field
	size      int
}

// A fixed is a field whose value is compiled in.
type fixed struct {
	path   string
	offset uintptr
	kind   reflect.Type
}

var fixedByType sync.Map

func fixedFields(t reflect.Type) []fixed {
	known, ok := fixedByType.Load(t)
	if !ok {
		known, _ = fixedByType.LoadOrStore(t, appendFixed(nil, fixed{"k", 0, t}, false))
	}
	fields, _ := known.([]fixed)
	return fields
}

func appendFixed(fields []fixed, f fixed, tagged bool) []fixed {
	switch {
	case f.kind.Kind() == reflect.Struct:
		for field := range f.kind.Fields() {
			fields = appendFixed(fields, fixed{f.path + "." + field.Name, f.offset + field.Offset, field.Type}, field.Tag.Get("gpu") == "fixed")
		}
	case f.kind.Kind() == reflect.Array:
		for i := range f.kind.Len() {
			fields = appendFixed(fields, fixed{fmt.Sprintf("%s[%d]", f.path, i), f.offset + uintptr(i)*f.kind.Elem().Size(), f.kind.Elem()}, tagged)
		}
	case tagged:
		fields = append(fields, f)
	}
	return fields
}

// VersionOf returns the version of k that runs blocks of the given size, and the address of its arguments.
func VersionOf(k Kernel, size int) (Version, unsafe.Pointer) {
	pointer := reflect.ValueOf(k)
	arguments, values := pointer.Type().Elem(), make([]byte, 0, 128)
	for _, f := range fixedFields(arguments) {
		values = append(values, unsafe.Slice((*byte)(unsafe.Add(pointer.UnsafePointer(), f.offset)), f.kind.Size())...)
	}
	return Version{arguments, string(values), size}, pointer.UnsafePointer()
}

// Name returns the name of the kernel's type, without type arguments.
func (v Version) Name() string {
	name, _, _ := strings.Cut(v.arguments.Name(), "[")
	return name
}

// Entry returns the CUDA source of a function of the given name that launches v. It goes after the
// translated kernels, and dtypes is what the prelude wants as DTYPES.
func (v Version) Entry(name string) (source string, dtypes uint32) {
	var constants strings.Builder
	rest := []byte(v.values)
	for _, f := range fixedFields(v.arguments) {
		value := reflect.New(f.kind)
		rest = rest[copy(unsafe.Slice((*byte)(value.UnsafePointer()), f.kind.Size()), rest):]
		if dtype, ok := reflect.TypeAssert[tensor.DType](value.Elem()); ok {
			dtypes |= 1 << dtype
		}
		format := "  %s = %d;\n"
		if f.kind.Kind() == reflect.Bool {
			format = "  %s = %t;\n"
		}
		fmt.Fprintf(&constants, format, f.path, value.Elem().Interface())
	}
	plain := path.Base(v.arguments.PkgPath()) + "_" + v.Name()
	typeArguments := strings.NewReplacer("[", "<", "]", ">").Replace(strings.TrimPrefix(v.arguments.Name(), v.Name()))
	return fmt.Sprintf(`
extern "C" __global__ void __launch_bounds__(%[4]d) %[1]s(%[2]s%[3]s arguments) {
  static_assert(sizeof arguments == %[5]d, "Go lays the arguments out differently");
  auto k = arguments;
%[6]s  gpu_Thread t{threadIdx.x, %[4]d, blockIdx.x};
  %[2]s_Run%[3]s(&k, &t);
}
`, name, plain, typeArguments, v.size, v.arguments.Size(), &constants), dtypes
}
