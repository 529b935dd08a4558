//go:build !linux

package file

import "os"

func reserve(*os.File, int64, int64) {}
