package service

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"continuum/adapters/store"
)

// A state that has been deleted looks like one that has never been made. So a gate
// leaves a marker elsewhere, and while that is there no command starts the state afresh.

// markerDirectories returns where a state's marker may be, the first choice first.
// That is in Git's own directory, which goes with the clone and which git stash and git clean leave alone.
func markerDirectories(path string) (directories []string) {
	for directory := filepath.Dir(path); path != "" && directory != filepath.Dir(directory); directory = filepath.Dir(directory) {
		git := filepath.Join(directory, ".git")
		if link, err := os.ReadFile(git); err == nil { // a linked work tree or a submodule
			git = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
			if !filepath.IsAbs(git) {
				git = filepath.Join(directory, git)
			}
		}
		if _, err := os.Stat(filepath.Join(git, "HEAD")); err == nil {
			directories = append(directories, filepath.Join(git, "continuum"))
			break
		}
	}
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return append(directories, filepath.Join(base, "continuum"))
	}
	if home, err := os.UserHomeDir(); err == nil {
		return append(directories, filepath.Join(home, ".local", "state", "continuum"))
	}
	return directories
}

// A markedBackend refuses to take a state that has vanished for a new one.
type markedBackend struct {
	store.Backend
	flags string // that name the state in a command
	path  string // empty for a database

	gate       atomic.Bool // so that it leaves a marker
	trial      bool        // so that it does not
	restarting atomic.Bool
	seen       bool // the state has had records
	marked     bool
}

func (b *markedBackend) markers() []string {
	directories := markerDirectories(b.path)
	for i, directory := range directories {
		name := b.flags
		// A clone that is moved takes its markers along.
		if relative, err := filepath.Rel(directory, b.path); err == nil && filepath.Base(filepath.Dir(directory)) == ".git" {
			name = relative
		}
		sum := sha256.Sum256([]byte(name))
		directories[i] = filepath.Join(directory, fmt.Sprintf("state-%x", sum[:12]))
	}
	return directories
}

func (b *markedBackend) hasMarker() bool {
	return slices.ContainsFunc(b.markers(), func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	})
}

// A VanishedError is the error of using a state that a gate has used before, and that is no longer there.
type VanishedError struct{ flags string }

func (e *VanishedError) Error() string {
	return "the state has vanished, with its counts and freezes, as after git stash --all or git clean -x. Bring it back, or else a person starts it again with: " +
		"continuum audit restart --state " + e.flags + " --by NAME --reason TEXT"
}

func (b *markedBackend) Begin(write bool) (store.Session, error) {
	// Looking first makes no file, which would be in the way of git stash pop.
	if !b.seen && write && !b.restarting.Load() && !b.hasFile() && b.hasMarker() {
		session, err := b.Begin(false)
		if err != nil {
			return nil, err
		}
		session.End()
	}
	session, empty, err := b.begin(write)
	// A marker is written after the first commit, which another process may have made since this look. So look once more.
	for looks := 1; empty && !b.restarting.Load() && b.hasMarker(); looks++ {
		if err == nil {
			session.End()
		}
		if looks == 2 {
			return nil, &VanishedError{b.flags}
		}
		session, empty, err = b.begin(write)
	}
	b.seen = b.seen || err == nil && !empty
	if err != nil || b.marked || !write || !b.gate.Load() {
		return session, err
	}
	return markingSession{session, b}, nil
}

func (b *markedBackend) begin(write bool) (session store.Session, empty bool, err error) {
	session, err = b.Backend.Begin(write)
	return session, errors.Is(err, store.ErrNoState) || err == nil && session.Head().Records == 0, err
}

// Deferred implements store.Deferrer.
func (b *markedBackend) Deferred() (time.Duration, bool) {
	if deferrer, defers := b.Backend.(store.Deferrer); defers {
		return deferrer.Deferred()
	}
	return 0, false
}

func (b *markedBackend) hasFile() bool {
	_, err := os.Lstat(b.path)
	return err == nil
}

// A markingSession leaves the marker once the state has a record.
type markingSession struct {
	store.Session
	backend *markedBackend
}

func (s markingSession) Commit(records []*store.Record) (warning, err error) {
	warning, err = s.Session.Commit(records)
	if err == nil {
		s.backend.mark()
	}
	return warning, err
}

// mark does what it can: with nowhere to write, a gate still works.
func (b *markedBackend) mark() {
	b.marked = true
	for _, path := range b.markers() {
		if _, err := os.Lstat(path); err == nil {
			return
		}
		if os.MkdirAll(filepath.Dir(path), 0o700) == nil && os.WriteFile(path, []byte(b.flags+"\n"), 0o600) == nil {
			return
		}
	}
}

// UseAsGate says that the state governs an agent, or is written unattended, so that it must never start afresh unnoticed.
func (s *State) UseAsGate() { s.backend.gate.Store(!s.backend.trial) }

// UseForTrial says, before any other use, that the state governs nobody, so that it leaves no marker.
func (s *State) UseForTrial() { s.backend.trial = true }
