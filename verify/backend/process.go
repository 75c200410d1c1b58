package backend

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// grace is how long a process gets to end by itself, once its input is closed and again once it is told to.
const grace = time.Second

// A process is one run of a Program.
type process struct {
	*conversation
	cmd    *exec.Cmd
	input  *os.File
	exited chan struct{}
	// stop ends the process and its descendants, and fails any read or write that waits for them.
	stop func()
}

func startProcess(cmd *exec.Cmd, threads int) (*process, error) {
	stdin, input, errIn := os.Pipe()
	output, stdout, errOut := os.Pipe()
	defer closeAll(stdin, stdout)
	stderr := new(excerpt)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdin, stdout, stderr, grace/2
	var family *family
	err := errors.Join(errIn, errOut)
	if err == nil {
		widen(stdin)
		widen(stdout)
		family, err = startFamily(cmd)
	}
	if err != nil {
		closeAll(input, output)
		return nil, err
	}
	p := &process{cmd: cmd, input: input, exited: make(chan struct{})}
	p.conversation = &conversation{wire: newWire(output, input), threads: threads, stderr: stderr, loaded: map[int]context.Context{}}
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome
		family.kill()  // an orphan would keep the pipes open
		close(p.exited)
	}()
	p.stop = sync.OnceFunc(func() {
		family.terminate() // so that srun and its like can pass it on
		p.await()
		family.kill()
		_ = cmd.Process.Kill() // in case it has left the family
		<-p.exited
		family.release()
		closeAll(input, output)
	})
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // pipes, with nothing left to say
	}
}

func (p *process) await() {
	select {
	case <-p.exited:
	case <-time.After(grace):
	}
}

func (p *process) hasEnded() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// dismiss is stop, after a chance to end in good order.
func (p *process) dismiss() {
	closeAll(p.input)
	p.await()
	p.stop()
}

// An excerpt keeps both ends of what is written to it: some runtimes name the cause of a crash first, others last.
type excerpt struct {
	mu         sync.Mutex
	head, tail []byte
	cut        bool
}

func (e *excerpt) Write(data []byte) (int, error) {
	const headSize, tailSize = 512, 1536
	e.mu.Lock()
	defer e.mu.Unlock()
	n := min(headSize-len(e.head), len(data))
	e.head, e.tail = append(e.head, data[:n]...), append(e.tail, data[n:]...)
	if extra := len(e.tail) - tailSize; extra > 0 {
		e.tail, e.cut = append(e.tail[:0], e.tail[extra:]...), true
	}
	return len(data), nil
}

func (e *excerpt) forget() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.head, e.tail, e.cut = e.head[:0], e.tail[:0], false
}

// quote returns the text as the end of an error message.
func (e *excerpt) quote() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	gap := ""
	if e.cut {
		gap = "\n[…]\n"
	}
	text := strings.TrimSpace(string(e.head) + gap + string(e.tail))
	if text == "" {
		return ""
	}
	return "; its standard error:\n" + strings.ToValidUTF8(text, "?")
}
