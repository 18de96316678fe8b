package memory

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupLimit(t *testing.T) {
	for want, files := range map[int64]map[string]string{
		100: {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/memory.max": "100\n"},
		300: {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "400\n", "sys/fs/cgroup/a/memory.high": "300\n"},
		500: {"proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "500\n", "sys/fs/cgroup/a/memory.high": "600\n"},
		// A container sees its own group at the root of the mount.
		200:           {"proc/self/cgroup": "5:cpu:/\n4:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "200\n"},
		math.MaxInt64: {"proc/self/cgroup": "0::/\n"},
	} {
		root := fstest.MapFS{}
		for name, content := range files {
			root[name] = &fstest.MapFile{Data: []byte(content)}
		}
		if got := cgroupLimit(root); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
