package backend

import (
	"os"

	"golang.org/x/sys/unix"
)

// widen lets a pipe hold 1 MiB, the most that any user may ask for. A narrow pipe works too, with more waiting.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 1<<20) }
