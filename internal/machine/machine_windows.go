package machine

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func cpuName() string { return os.Getenv("PROCESSOR_IDENTIFIER") }

func availableMemory() int64 {
	var status struct { // MEMORYSTATUSEX
		size, _      uint32
		_, available uint64
		_            [5]uint64
	}
	status.size = uint32(unsafe.Sizeof(status))
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	_, _, _ = query.Call(uintptr(unsafe.Pointer(&status))) // leaves 0 on failure
	return int64(status.available)
}
