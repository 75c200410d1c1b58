package machine

import (
	"bufio"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

func cpuName() string {
	return strings.TrimSpace(strings.TrimLeft(field(os.DirFS("/"), "proc/cpuinfo", "model name"), "\t :"))
}

func availableMemory() int64 { return memoryUnder(os.DirFS("/")) }

// memoryUnder returns the least of the system's free memory, the room under ulimit -v and -d, and that in each enclosing cgroup.
func memoryUnder(root fs.FS) int64 {
	room := 1024 * number(root, "proc/meminfo", "MemAvailable:")
	for name, usage := range map[string]string{"Max address space": "VmSize:", "Max data size": "VmData:"} {
		if limit := number(root, "proc/self/limits", name); limit > 0 {
			const arena = 64 << 20 // the step by which Go's heap grows; some of the last one is still free
			room = min(room, max(limit-1024*number(root, "proc/self/status", usage)-arena, arena/4))
		}
	}
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // without the file, there are no limits
	for line := range strings.Lines(string(groups)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(line, ":")
		files, ok := memoryControllers[controller]
		for dir := path.Join("sys/fs/cgroup", controller, group); ok && strings.HasPrefix(dir, "sys/fs/cgroup"); dir = path.Dir(dir) {
			if limit := number(root, dir+"/"+files.limit, ""); limit > 0 {
				used := number(root, dir+"/"+files.usage, "") - number(root, dir+"/memory.stat", files.reclaimable)
				room = min(room, max(limit-max(used, 0), 1))
			}
		}
	}
	return room
}

// memoryControllers names the files of cgroup v2, whose controller has no name, and of v1.
var memoryControllers = map[string]struct{ limit, usage, reclaimable string }{
	"":       {"memory.max", "memory.current", "file "},
	"memory": {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_cache "},
}

// field returns the rest of the file's first line that starts with prefix, or "".
func field(root fs.FS, name, prefix string) string {
	file, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // only read
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if rest, ok := strings.CutPrefix(lines.Text(), prefix); ok {
			return rest
		}
	}
	return ""
}

// number returns the integer at the start of a field, or 0 if there is none, as in "max".
func number(root fs.FS, name, prefix string) int64 {
	digits, _, _ := strings.Cut(strings.TrimSpace(field(root, name, prefix)), " ")
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
