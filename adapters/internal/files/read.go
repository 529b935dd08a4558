// Package files is the one place that locks a file, replaces one atomically, and reads one that a caller has named.
package files

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// ReadRegular reads a regular file under a root. It stops one byte past the limit, and does not wait on a named pipe.
func ReadRegular(root *os.Root, name string, limit int64) ([]byte, fs.FileInfo, error) {
	if !fs.ValidPath(name) {
		return nil, nil, fs.ErrInvalid
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil, cmp.Or(err, errors.New("it is not a regular file"))
	}
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	return content, info, err
}
