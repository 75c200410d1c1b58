package simd

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestNEONWordsAreWhatTheirCommentsSay(t *testing.T) {
	assembler, err := exec.LookPath("aarch64-linux-gnu-as")
	if err != nil {
		t.Skip("needs the GNU assembler for arm64")
	}
	var words, comments []string
	files, _ := filepath.Glob("z*_arm64.s")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			if rest, found := strings.CutPrefix(line, "\tWORD $"); found {
				word, comment, _ := strings.Cut(rest, " // ")
				words, comments = append(words, word), append(comments, comment)
			}
		}
	}

	path := filepath.Join(t.TempDir(), "neon.o")
	command := exec.CommandContext(t.Context(), assembler, "-march=armv8-a", "-o", path) // which refuses any later extension
	command.Stdin = strings.NewReader(strings.Join(comments, ""))
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %.500s", err, out)
	}
	object, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = object.Close() }()
	code, err := object.Section(".text").Data()
	if err != nil || len(words) == 0 || len(code) != 4*len(words) {
		t.Fatalf("%d bytes for %d words: %v", len(code), len(words), err)
	}
	for i, word := range words {
		if want := fmt.Sprintf("0x%08x", binary.LittleEndian.Uint32(code[4*i:])); word != want {
			t.Fatalf("%s should be %s: %s", word, want, comments[i])
		}
	}
}
