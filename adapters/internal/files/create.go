package files

import (
	"errors"
	"io/fs"
	"os"
)

// WriteNew makes a file that is not there yet. If it cannot be written whole, as on a full disk, no file is left.
func WriteNew(path string, content []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// Append adds to the end of an open file, which the caller has to itself, and syncs it.
// If that fails, as on a full disk, the file is cut back to what it was.
func Append(file *os.File, content []byte) error {
	before, err := file.Stat()
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil {
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(err, os.Truncate(file.Name(), before.Size())) // Windows cannot cut a file through a handle that only appends
	}
	return nil
}
