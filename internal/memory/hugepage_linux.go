package memory

import (
	"os"

	"golang.org/x/sys/unix"
)

func adviseHugePages(buffer []byte) {
	pages := buffer[-Address(buffer)%uintptr(os.Getpagesize()):]
	_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // only a hint: small pages work too
}
