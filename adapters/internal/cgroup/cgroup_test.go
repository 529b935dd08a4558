package cgroup_test

import (
	"math"
	"testing"
	"testing/fstest"

	"continuum/adapters/internal/cgroup"
)

func TestMemoryLimit(t *testing.T) {
	for _, c := range []struct {
		name, groups string
		files        map[string]string
		want         int64
	}{
		{"a container", "0::/\n", map[string]string{"memory.max": "268435456\n"}, 256 << 20},
		{"no limit", "0::/\n", map[string]string{"memory.max": "max\n"}, math.MaxInt64},
		{"a parent's limit binds", "0::/pod/app\n", map[string]string{"pod/memory.max": "100\n", "pod/app/memory.max": "200\n", "other/memory.max": "1\n"}, 100},
		{"version 1, under the host's name", "5:cpu:/a\n4:memory:/docker/abc\n0::/\n", map[string]string{"memory/memory.limit_in_bytes": "300\n", "a/memory.max": "1\n"}, 300},
		{"no groups", "", map[string]string{"memory.max": "1\n"}, math.MaxInt64},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.groups)}}
		for name, text := range c.files {
			root["sys/fs/cgroup/"+name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroup.MemoryLimit(root); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
