package machine

import (
	"testing"
	"testing/fstest"
)

func TestMemoryHonoursCgroups(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no cgroup": {nil, 8192},
		"unlimited": {map[string]string{"proc/self/cgroup": "0::/job\n", "sys/fs/cgroup/job/memory.max": "max\n"}, 8192},
		"v2, limit on a parent": {map[string]string{
			"proc/self/cgroup":                  "0::/job/step\n",
			"sys/fs/cgroup/job/step/memory.max": "max\n",
			"sys/fs/cgroup/job/memory.max":      "4000\n",
			"sys/fs/cgroup/job/memory.current":  "1500\n",
			"sys/fs/cgroup/job/memory.stat":     "anon 1000\nfile 500\nfile_mapped 9\n",
		}, 3000},
		"ulimit -v": {map[string]string{
			"proc/self/limits": "Max data size      unlimited   unlimited   bytes\nMax address space  209715200   unlimited   bytes\n",
			"proc/self/status": "VmSize:\t  102400 kB\nVmData:\t       1 kB\n",
			"proc/meminfo":     "MemAvailable: 8000000 kB\n",
		}, 36 << 20},
		"v1, in a container": {map[string]string{
			"proc/self/cgroup":                           "5:cpu:/\n4:memory:/docker/abc\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "2000\n",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "100\n",
		}, 1900},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal: 99 kB\nMemAvailable:    8 kB\n")}}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := memoryUnder(root); got != c.want {
			t.Errorf("%s: got %d bytes, want %d", name, got, c.want)
		}
	}
}
