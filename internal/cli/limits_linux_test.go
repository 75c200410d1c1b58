package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// failureOf runs a command, and returns all that it printed.
func failureOf(t *testing.T, args ...string) string {
	var out strings.Builder
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&out)
	if execute(t.Context(), root) == 0 {
		t.Errorf("%v succeeded", args)
	}
	return out.String()
}

func TestOversizedInputIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	const hugeCase = `op_name: "abs" input { id: "x" shape { dims: 0x100000000000 } layout: LAYOUT_ARRAY dtype: DTYPE_INT8 path: "data.zst" }`
	const hugeTensors = `[{"shape": [1048576, 1048576], "dtype": "float32", "random_distribution": {"uniform": [0, 1]}}]`
	const hugeConfig = `{"op_name": "abs", "manual_data": [{"inputs": ` + hugeTensors + `, "outputs": ` + hugeTensors + `}]}`
	for _, c := range []struct {
		file, text string
		size       int64 // if it is longer than the text
		args, want string
	}{
		{"data.zst", "", 1 << 31, "tune --list data.zst", "at most 1024 MiB"},
		{"list", "", 1 << 31, "test --cases_list list", "at most 64 MiB"},
		{"wide.json", strings.Repeat("{},", 1<<21), 0, "gen wide.json -o out", "more than 2097152 values"},
		{"cache", strings.Repeat(",", 1<<23), 0, "hunt abs --tuned cache", "at most 4194304 values"},
		{"registry.json", strings.Repeat(",", 1<<23), 0, "opinfo list registry.json", "more than 6000000 values"},
		{"wide.safetensors", "\x00\x00\x80\x00\x00\x00\x00\x00" + strings.Repeat(",", 1<<23), 0, "convert wide.safetensors", "more than 4194304 values"},
		{"huge.prototxt", hugeCase, 0, "case convert huge.prototxt ../huge.pb", "the data needs 16384.00 GiB"},
		{"huge.prototxt", hugeCase, 0, "convert huge.prototxt out.npy", "the tensor needs 16384.00 GiB"},
		{"huge.json", hugeConfig, 0, "gen huge.json -o out", "the case needs 32768.00 GiB"},
	} {
		err := os.WriteFile(c.file, []byte(c.text), 0o666)
		if err == nil && c.size > 0 {
			err = os.Truncate(c.file, c.size)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := failureOf(t, strings.Fields(c.args)...); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.args, got, c.want)
		}
	}
}

func TestTuneTellsOfLostText(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer func() { _ = full.Close() }()
	var out strings.Builder
	root := newRoot()
	root.SetArgs([]string{"tune", "--list", filepath.Join("..", "..", "examples", "tuning")})
	root.SetOut(full)
	root.SetErr(&out)
	if status := execute(t.Context(), root); status != exitFailed || !strings.Contains(out.String(), "no space") {
		t.Errorf("exit status %d, and %q", status, &out)
	}
}
