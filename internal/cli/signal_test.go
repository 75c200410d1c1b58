//go:build unix

package cli

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAnEchoOfAnInterruptDoesNotCostTheReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hunt.json")
	cmd := exec.Command("opkiln", "hunt", "--fixed", "--json", path)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	_, _ = bufio.NewReader(out).ReadString('\n') // the hunt is under way
	for range 50 {
		_ = cmd.Process.Signal(os.Interrupt)
	}
	_, _ = io.Copy(io.Discard, out)
	_ = cmd.Wait()
	if _, err := os.Stat(path); err != nil {
		t.Errorf("%v, after %v", err, cmd.ProcessState)
	}
}
