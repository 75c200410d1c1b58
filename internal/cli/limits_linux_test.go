package cli

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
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

func TestLostText(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := os.Symlink(examples, "examples"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ args, file string }{
		{"test examples/nms.prototxt", ""},
		{"test examples/nms.prototxt --json test.json", "test.json"},
		{"hunt abs --fixed -n 1", ""},
		{"hunt abs --fixed -n 1 --json hunt.json", "hunt.json"},
		{"gen abs sqrt -n 1 -o cases", "cases/sqrt/sqrt_1_0000.pb"},
		{"tune --list examples/tuning", ""},
		{"tune --list examples/tuning --json tune.json", "tune.json"},
	} {
		for _, cause := range []syscall.Errno{syscall.ENOSPC, syscall.EPIPE} {
			var complaints strings.Builder
			root := newRoot()
			root.SetArgs(strings.Fields(c.args))
			root.SetOut(failingWriter{cause})
			root.SetErr(&complaints)
			status, forgiven := execute(t.Context(), root), c.file != "" && cause == syscall.EPIPE
			if forgiven != (status == 0) || forgiven == strings.Contains(complaints.String(), cause.Error()) {
				t.Errorf("%s, on %q: exit status %d, and %q", c.args, cause, status, &complaints)
			}
			if err := os.Remove(c.file); c.file != "" && err != nil {
				t.Errorf("%s, on %q: %v", c.args, cause, err)
			}
		}
	}
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }
