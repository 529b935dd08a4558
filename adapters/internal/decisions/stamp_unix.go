//go:build unix

package decisions

import (
	"os"

	"golang.org/x/sys/unix"
)

// stampOf includes the time of the last change, which no program can set back.
func stampOf(file *os.File) (stamp, error) {
	var s unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &s)
	return stamp{Size: s.Size, Modified: s.Mtim.Nano(), Changed: s.Ctim.Nano(), File: s.Ino}, err
}
