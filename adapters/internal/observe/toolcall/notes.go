package toolcall

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
)

// Notes is a directory that keeps, between calls, what the file system does not show: which
// files each session made, and what each worktree held when a command ran. Losing a note only
// makes a gate stricter, so they are not synced, and a corrupt one is skipped. "" keeps none.
type Notes string

const (
	notesVersion = "1" // the start of each file's name
	notesKept    = 7 * 24 * time.Hour
	runsKept     = 32
	maxOwnNoted  = 200 // files of one call
)

func (n Notes) file(kind, key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(string(n), fmt.Sprintf("%s-%s-%x", notesVersion, kind, sum[:12]))
}

// A run is the steps of one call, and the content that they ran on.
type run struct {
	Content *content `json:"content"`
	Steps   []Step   `json:"steps"`
}

// A madeFile is one that a session made. Stamp is what it held when the session last wrote it; "" until that call ends.
type madeFile struct {
	Path  string `json:"path"`
	Stamp string `json:"stamp,omitzero"`
}

// A pendingCall is what is noted of a call until it ends.
type pendingCall struct {
	Session string       `json:"session"`
	Made    []string     `json:"made,omitempty"`
	Runs    []pendingRun `json:"runs,omitempty"`
}

type pendingRun struct {
	Worktree string `json:"worktree"`
	// Run has no content if the call changes files before its steps. The content is then taken
	// at the end, and Others shows that only the files in Written have changed by then.
	Run     run      `json:"run"`
	Written []string `json:"written,omitempty"`
	Others  string   `json:"others,omitzero"`
}

// Begin notes a call that is about to run. awaited says that a rule waits for its success, as for that of the tests.
// secrets holds the rules of the policy; what it finds anywhere in the call is in no note.
func (n Notes) Begin(id string, call *Call, awaited bool, secrets *scrub.Record) error {
	o := call.observer
	pending := pendingCall{Session: call.Session}
	if len(o.written)+len(o.started) > 0 && o.wants("recoverable") {
		pending.Made = o.newFiles()
	}
	if awaited && o.wants("runs") {
		pending.Runs = o.pendingRuns()
	}
	if n == "" || len(pending.Made)+len(pending.Runs) == 0 {
		return nil
	}
	document, err := call.JSON()
	if err != nil {
		return err
	}
	secrets.JSON(&document)
	pending.redact(secrets)
	made := mapped(pending.Made, func(path string) madeFile { return madeFile{Path: path} })
	path := n.file("call", id)
	_ = os.Remove(path) // of an earlier call with this id, which never ended
	return errors.Join(appendNotes(n, path, pending), appendNotes(n, n.file("session", call.Session), made...))
}

func (p *pendingCall) redact(secrets *scrub.Record) {
	holdsSecret := func(path string) bool { return secrets.Text(path) != path }
	p.Made = slices.DeleteFunc(p.Made, func(path string) bool { return holdsSecret(path) && !strings.HasPrefix(path, foreign) })
	for i, path := range p.Made {
		for holdsSecret(path) && filepath.Dir(path) != path { // then all of its directory counts as somebody else's
			path = filepath.Dir(path)
		}
		p.Made[i] = path
	}
	for i := range p.Runs {
		r := &p.Runs[i]
		r.Written = mapped(r.Written, secrets.Text)
		for n := range r.Run.Steps {
			step := &r.Run.Steps[n]
			step.Line, step.Program, step.Subcommand = secrets.Text(step.Line), secrets.Text(step.Program), secrets.Text(step.Subcommand)
		}
	}
}

// newFiles returns the paths that the call writes, and that are new or already the session's own.
func (o *observer) newFiles() []string {
	paths := slices.Clone(o.started)
	var destinations []string
	for from, to := range o.moved {
		if !o.isOwn(from) {
			destinations = append(destinations, to)
		}
	}
	for _, path := range o.written[:min(len(o.written), maxOwnNoted)] {
		holdsOthers := slices.ContainsFunc(destinations, func(to string) bool { return holds(path, to) })
		if !holdsOthers && !strings.Contains(path, "*") && (!exists(path) || o.isOwn(path)) {
			paths = append(paths, path)
		}
	}
	// What is moved into a directory of the session's own is still somebody else's.
	return append(paths, mapped(destinations, func(path string) string { return foreign + path })...)
}

// pendingRuns groups by worktree the steps whose success the call's own would prove.
func (o *observer) pendingRuns() (runs []pendingRun) {
	mayEdit := func(s Step) bool { return s.Changes || !s.Known && s.Role == "" }
	for i, step := range o.Steps {
		worktree := o.projectOf(step.dir)
		if step.Known || !step.Proven || worktree == "" {
			continue
		}
		edited := slices.ContainsFunc(o.Steps[:i], mayEdit)
		if edited && slices.ContainsFunc(o.Steps[i+1:], mayEdit) || o.Opaque {
			continue // neither the start of the call nor its end shows what this step saw
		}
		kept := Step{Line: step.Line, Program: step.Program, Subcommand: step.Subcommand, Role: step.Role, DryRun: step.DryRun}
		if last := len(runs) - 1; last >= 0 && runs[last].Worktree == worktree && (runs[last].Run.Content == nil) == edited {
			runs[last].Run.Steps = append(runs[last].Run.Steps, kept)
			continue
		}
		l, err := o.listWorktree(worktree)
		if err != nil {
			continue
		}
		pending := pendingRun{Worktree: worktree, Run: run{Steps: []Step{kept}}}
		switch named := !slices.ContainsFunc(o.Steps[:i], func(s Step) bool { return !s.Known && s.Role == "" }); {
		case !edited || o.place.Revision != "":
			pending.Run.Content = l.content()
		case named && !slices.ContainsFunc(o.Steps[:i], func(s Step) bool { return s.Program == "git" }):
			pending.Written = slices.Concat(o.Writes, o.Deletes)
			pending.Others = digestOf(l.tracked, pending.wrote)
		}
		runs = append(runs, pending)
	}
	return runs
}

func (p pendingRun) wrote(path string) bool {
	return slices.ContainsFunc(p.Written, func(written string) bool {
		written, _, some := strings.Cut(written, "*")
		return written == "." || some && strings.HasPrefix(path, written) || holds(written, path)
	})
}

// End notes how a call ended. It does nothing for one of which nothing was noted.
func (n Notes) End(id string, succeeded bool) (err error) {
	path := n.file("call", id)
	for _, pending := range readNotes[pendingCall](path) {
		var made []madeFile
		for _, file := range pending.Made {
			if info, absent := os.Lstat(file); absent == nil && !info.IsDir() {
				made = append(made, madeFile{file, stampOf(info)})
			} else if absent != nil && filepath.IsAbs(file) {
				made = append(made, madeFile{file, "absent"})
			}
		}
		err = errors.Join(os.Remove(path), appendNotes(n, n.file("session", pending.Session), made...))
		for _, p := range pending.Runs {
			err = errors.Join(err, n.endRun(p, succeeded))
		}
	}
	return err
}

func (n Notes) endRun(p pendingRun, succeeded bool) error {
	if p.Run.Content == nil {
		l, err := new(observer).listWorktree(p.Worktree)
		if err != nil || p.Others != "" && p.Others != digestOf(l.tracked, p.wrote) {
			return err // something else changed the files while it ran
		}
		p.Run.Content = l.content()
	}
	for i := range p.Run.Steps {
		p.Run.Steps[i].Proven = succeeded
	}
	path, runs := n.file("runs", p.Worktree), []run{p.Run}
	if earlier := readNotes[run](path); len(earlier) >= 2*runsKept {
		runs = append(earlier[len(earlier)-runsKept:], p.Run)
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return appendNotes(n, path, runs...)
}

func (n Notes) runs(worktree string) []run {
	if n == "" {
		return nil
	}
	return slices.DeleteFunc(readNotes[run](n.file("runs", worktree)), func(r run) bool { return r.Content == nil })
}

// ownFiles has the stamp of each file that a session made.
type ownFiles map[string]string

// foreign marks a path that is not the session's own, whichever directory it is in.
const foreign = "foreign:"

// isOwn reports whether the session made a file or a directory above it, and nobody else has changed the file since.
func (o *observer) isOwn(path string) bool {
	if o.own == nil {
		o.own = &ownFiles{}
		if o.place.Notes != "" {
			for _, made := range readNotes[madeFile](o.place.Notes.file("session", o.Session)) {
				(*o.own)[made.Path] = made.Stamp
			}
		}
	}
	for noted := range *o.own {
		if moved, isForeign := strings.CutPrefix(noted, foreign); isForeign && (holds(moved, path) || holds(path, moved)) {
			return false
		}
	}
	if stamp, made := (*o.own)[path]; made {
		info, err := os.Lstat(path)
		return stamp == "" || err == nil && stamp == stampOf(info)
	}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if stamp, made := (*o.own)[dir]; made && stamp == "" {
			return true
		}
	}
	return false
}

// readNotes returns the lines of a file that can be read.
func readNotes[T any](path string) (notes []T) {
	text, _ := os.ReadFile(path) // with no file there are no notes
	for line := range bytes.Lines(text) {
		var note T
		if json.Unmarshal(line, &note) == nil {
			notes = append(notes, note)
		}
	}
	return notes
}

// appendNotes adds lines to a file in one write, so that hooks which run at once need no lock.
func appendNotes[T any](n Notes, path string, notes ...T) error {
	var text []byte
	for _, note := range notes {
		line, err := json.Marshal(note, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		text = append(append(text, line...), '\n')
	}
	if len(text) == 0 {
		return nil
	}
	if !exists(path) {
		if err := n.prepare(!strings.Contains(filepath.Base(path), "-call-")); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

// prepare makes the directory, and if asked removes the notes that are too old to matter.
func (n Notes) prepare(prune bool) error {
	if !isFolder(string(n)) {
		if err := os.MkdirAll(string(n), 0o700); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(string(n), ".gitignore"), []byte("*\n"), 0o600)
	}
	if !prune {
		return nil
	}
	entries, err := os.ReadDir(string(n))
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && time.Since(info.ModTime()) > notesKept && entry.Name()[0] != '.' && !strings.Contains(entry.Name(), "-ran-") {
			_ = os.Remove(filepath.Join(string(n), entry.Name())) // another hook may have done so
		}
	}
	return err
}

// MarkRun notes that a client has run its hook just now.
func (n Notes) MarkRun(client string) error {
	path, now := n.file("ran", client), time.Now()
	if os.Chtimes(path, now, now) == nil {
		return nil
	}
	return appendNotes(n, path, client)
}

// LastRun returns when a client last ran its hook, or the zero time.
func (n Notes) LastRun(client string) time.Time {
	info, err := os.Stat(n.file("ran", client))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
