package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"continuum/adapters/store"
)

// TraceFile returns the path of a trace that a record names.
func (b *Backend) TraceFile(name string) string {
	return filepath.Join(b.folderPath(), b.traceName(name))
}

func (b *Backend) traceName(name string) string {
	if b.name != "state.json" { // states in one folder share traces/
		name += "_" + b.name
	}
	return filepath.Join("traces", filepath.Base(name)+".txt")
}

func (b *Backend) writeTraces(traces store.Traces) error {
	if traces.Expired != "" {
		_ = b.folder.Remove(b.traceName(traces.Expired)) // a person may have
	}
	if traces.Name == "" {
		return nil
	}
	name := b.traceName(traces.Name)
	err := b.folder.WriteFile(name, []byte(traces.Text), privateFile)
	if errors.Is(err, fs.ErrNotExist) {
		if err = b.folder.Mkdir("traces", privateFolder); err == nil {
			err = b.folder.WriteFile(name, []byte(traces.Text), privateFile)
		}
	}
	if err != nil {
		_ = b.folder.Remove(name) // half a trace would mislead
		return fmt.Errorf("the trace is in the log, but has no file: %w", b.named(err, name))
	}
	return nil
}

func (b *Backend) removeTraces(names []string) error {
	for _, name := range names {
		if err := b.folder.Remove(b.traceName(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return b.named(err, b.traceName(name))
		}
	}
	return nil
}
