package memory

import (
	"math"
	"os"

	"golang.org/x/sys/unix"
)

func adviseHugePages(buffer []byte) {
	pages := buffer[-Address(buffer)%uintptr(os.Getpagesize()):]
	_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // only a hint: small pages work too
}

func installed() uint64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return math.MaxUint64
	}
	return (uint64(info.Totalram) + uint64(info.Totalswap)) * uint64(info.Unit)
}
