package file

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"continuum/adapters/store"
)

// TraceFile returns the path of a trace that a record names.
func (b *Backend) TraceFile(name string) string {
	return filepath.Join(b.folderPath(), b.traceName(name))
}

func (b *Backend) traceName(name string) string {
	if b.name != "state.json" { // states in one directory share traces/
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

// Making a file between two syncs costs as much as both. So in a burst of violations
// the trace files are written together, a moment later, from the log. Meanwhile a
// note says from which record they are owed, so that the next writer makes up for one that dies.
const (
	burstCommits = 32 // with a trace, within traceDelay
	traceDelay   = time.Second
)

type traceBurst struct {
	since   time.Time
	commits int
	owed    atomic.Bool // by this process
	checked bool        // for a note that another process has left
}

func (b *Backend) owedName() string { return b.name + ".traces-owed" }

// OwesTraces reports whether some trace files are yet to be written. Any goroutine may ask.
func (b *Backend) OwesTraces() bool { return b.burst.owed.Load() }

// Deferred implements store.Deferrer.
func (b *Backend) Deferred() (time.Duration, bool) { return b.TraceDelay, b.OwesTraces() }

// deferTraces reports whether the trace files of a commit are left for later.
func (b *Backend) deferTraces(records []*store.Record) bool {
	if !slices.ContainsFunc(records, func(record *store.Record) bool { return record.Traces != store.Traces{} }) {
		return false
	}
	burst := &b.burst
	if !burst.owed.Load() && time.Since(burst.since) > b.TraceDelay {
		burst.since, burst.commits = time.Now(), 0
	}
	burst.commits++
	if burst.commits <= burstCommits {
		return false
	}
	if !b.exists(b.owedName()) && b.folder.WriteFile(b.owedName(), strconv.AppendInt(nil, records[0].From, 10), privateFile) != nil {
		_ = b.folder.Remove(b.owedName())
		return false
	}
	burst.owed.Store(true)
	return true
}

// catchUpTraces writes the trace files that are owed, if it is time to.
func (b *Backend) catchUpTraces() {
	burst := &b.burst
	if burst.checked && (!burst.owed.Load() || time.Since(burst.since) < b.TraceDelay) {
		return
	}
	burst.checked = true
	if burst.owed.Swap(false) {
		burst.since = time.Now() // and the burst goes on
	}
	note, err := b.folder.ReadFile(b.owedName())
	if err != nil {
		return
	}
	// A note that was left empty is from before any of its records.
	if first, err := strconv.ParseInt(string(note), 10, 64); err == nil && first <= b.end.Records {
		owed := map[string]string{}
		_ = session{b}.Lines(first, func(line []byte) error { // damage is reported by what needs those records
			record, err := store.ParseRecord(line)
			if err != nil {
				return err
			}
			delete(owed, record.Traces.Expired)
			owed[record.Traces.Name] = record.Traces.Text
			return b.writeTraces(store.Traces{Expired: record.Traces.Expired})
		})
		for name, text := range owed {
			_ = b.writeTraces(store.Traces{Name: name, Text: text}) // the log has the text, and its caller has been answered
		}
	}
	_ = b.folder.Remove(b.owedName())
}

// writeTracesOf writes the trace files of a commit, but for those that a later record of it would remove.
func (b *Backend) writeTracesOf(records []*store.Record) (warning error) {
	expired := map[string]bool{}
	for _, record := range slices.Backward(records) {
		traces := record.Traces
		if expired[traces.Name] {
			traces.Name = ""
		}
		if traces.Expired != "" {
			expired[traces.Expired] = true
		}
		warning = cmp.Or(warning, b.writeTraces(traces))
	}
	return warning
}
