//go:build unix

package backend

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func shell(command string) *exec.Cmd { return exec.Command("/bin/sh", "-c", command) }

// A family is a process group. Its leader kills it once a pipe from this process closes,
// so the group ends even if this process is killed.
type family struct{ leader *exec.Cmd }

func startFamily(cmd *exec.Cmd) (*family, error) {
	leader := shell("trap '' TERM; read line; kill -KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := leader.StdinPipe() // Wait closes it
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		return nil, err
	}
	f := &family{leader}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		f.kill()
		f.release()
		return nil, err
	}
	return f, nil
}

// Until release, the leader's number cannot pass to another process.
func (f *family) terminate() { _ = unix.Kill(-f.leader.Process.Pid, unix.SIGTERM) }
func (f *family) kill()      { _ = unix.Kill(-f.leader.Process.Pid, unix.SIGKILL) }
func (f *family) release()   { _ = f.leader.Wait() }

// takeStdout returns standard output, and puts standard error in its place, for C libraries too.
func takeStdout() (*os.File, error) {
	fd, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "stdout"), unix.Dup2(unix.Stderr, unix.Stdout)
}
