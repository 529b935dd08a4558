package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/repo/doctor"
	"continuum/adapters/internal/repo/work"
	"continuum/adapters/internal/repo/writer"
	"continuum/adapters/store/file"
)

// RealFolder returns the absolute path of a directory, with links resolved.
func RealFolder(folder string) (string, error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a directory", folder)
	}
	return file.Resolve(folder)
}

// MemoryRoot returns the path of [repo.FindRoot].
func MemoryRoot(folder string) (string, error) {
	root, err := repo.FindRoot(folder)
	return root.Path, err
}

// OpenEditor returns the editor of the records under root, with the Doctor as its judge.
func OpenEditor(root string, now time.Time) work.Editor {
	return work.Editor{Root: root, Now: now, Judge: func(ctx context.Context, path, text string) ([]doctor.Finding, error) {
		return TryRecord(ctx, root, path, text, now)
	}}
}

// IsRefusal reports whether err turns down a well-formed request to change a repository.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[writer.Refusal](err)
	return refused
}
