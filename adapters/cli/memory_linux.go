package cli

import (
	"fmt"
	"os"
	"runtime/debug"
	"syscall"

	"continuum/adapters/internal/cgroup"
)

// fitMemory tells the collector, and so each search, how much a container and
// ulimit -v leave. The runtime does not look, and dies when it is refused more.
func fitMemory() {
	// A container also counts the program's own pages, and the model's.
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), cgroup.MemoryLimit(os.DirFS("/"))/4*3))
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur >= 1<<62 {
		return
	}
	var pages int64
	sizes, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(sizes), &pages)
	const arena = 64 << 20 // the heap grows by these
	room := (int64(limit.Cur) - pages*int64(os.Getpagesize())) &^ (arena - 1)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), max(room, arena)))
}
