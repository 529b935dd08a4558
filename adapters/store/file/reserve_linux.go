package file

import (
	"os"

	"golang.org/x/sys/unix"
)

// reserve sets disk blocks aside past the end of a file, without changing its size.
// Syncing an append is faster if it has none to allocate. Nothing depends on it.
func reserve(file *os.File, offset, length int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, length)
}
