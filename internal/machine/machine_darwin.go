package machine

import "golang.org/x/sys/unix"

func cpuName() string {
	name, _ := unix.Sysctl("machdep.cpu.brand_string") // empty on failure
	return name
}

// availableMemory returns all memory, as macOS compresses other programs' pages to make room.
func availableMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // 0 on failure
	return int64(size)
}
