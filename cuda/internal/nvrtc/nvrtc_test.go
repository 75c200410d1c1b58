package nvrtc

import (
	"bytes"
	"debug/elf"
	"slices"
	"strings"
	"testing"
)

const scale = `struct Args { float* x; };
extern "C" __global__ void scale(Args a) { a.x[threadIdx.x] *= FACTOR; }`

func load(t *testing.T) {
	t.Helper()
	if err := Library.Load(); err != nil {
		t.Skip(err)
	}
}

func TestVersion(t *testing.T) {
	load(t)
	if major, minor, err := Version(); err != nil || major != 12 && major != 13 {
		t.Errorf("got %d.%d, %v", major, minor, err)
	}
}

func TestCompile(t *testing.T) {
	load(t)
	cubin, err := Compile(scale, "scale.cu", 90, "-DFACTOR=3")
	if err != nil {
		t.Fatal(err)
	}
	file, err := elf.NewFile(bytes.NewReader(cubin))
	if err != nil {
		t.Fatal(err)
	}
	symbols, err := file.Symbols()
	if err != nil || file.Machine != elf.EM_CUDA || !slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == "scale" }) {
		t.Errorf("machine %v, symbols %v, %v", file.Machine, symbols, err)
	}
}

func TestErrorsHoldTheLog(t *testing.T) {
	load(t)
	for sm, wanted := range map[int][]string{
		80: {"nvrtcCompileProgram", "NVRTC_ERROR_COMPILATION", "scale.cu(2)", `"FACTOR" is undefined`},
		7:  {"NVRTC_ERROR_INVALID_OPTION", "--gpu-architecture"},
	} {
		_, err := Compile(scale, "scale.cu", sm)
		for _, want := range wanted {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("sm_%d: got %v, want %q in it", sm, err, want)
			}
		}
	}
}
