package files

import (
	"bytes"

	"github.com/natefinch/atomic"
)

// WriteAtomic replaces a file whole or not at all, and keeps its mode. A new file is private to its owner.
func WriteAtomic(path string, content []byte) error {
	return atomic.WriteFile(path, bytes.NewReader(content))
}

// Replace renames a file over another in one step, also on Windows.
func Replace(source, destination string) error { return atomic.ReplaceFile(source, destination) }
