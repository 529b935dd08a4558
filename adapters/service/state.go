package service

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"continuum/adapters/govern"
	"continuum/adapters/internal/files"
	"continuum/adapters/store"
	"continuum/adapters/store/file"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/resolver"
)

// A Location says where a state is kept.
type Location struct {
	// State is the path of a state.json, or a postgres:// URL.
	State  string
	System string // within a database
}

// A State is a place where governance is remembered. Goroutines may share it.
type State struct {
	Name string // fit to show

	store   *store.Store
	backend *markedBackend
	upkeep  upkeep
	files   *file.Backend // nil for a database

	asked   atomic.Pointer[question] // see acceptIfTrusted
	ignored atomic.Bool              // see keepOutOfGit
}

// stateFolder is where states lie unless they are told otherwise.
const stateFolder = ".continuum"

// ErrNoStateHere says that no state was named, and that none was found.
var ErrNoStateHere = errors.New("name the state with --state: the path of a state.json, or a postgres:// URL")

// OnlyState returns the one state that gates, runs and checks have left in the current directory.
// Of several it chooses none, since all might be well in that one alone.
func OnlyState() (string, error) {
	var found []string
	for _, inner := range []string{"", "*"} {
		paths, _ := filepath.Glob(filepath.Join(stateFolder, inner, "state.json")) // the pattern is sound
		found = append(found, paths...)
	}
	switch len(found) {
	case 0:
		return "", ErrNoStateHere
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("there are %d states here, so name one with --state: %s", len(found), plain.Abridged(english.Choices(found)))
}

// OpenState returns the state at a location. It touches nothing until it is used.
func OpenState(at Location) (*State, error) {
	switch database := store.IsURL(at.State); {
	case at.State == "":
		return nil, ErrNoStateHere
	case database && at.System == "":
		return nil, errors.New("a database holds many systems; name one with --system")
	case database && store.Postgres == nil:
		return nil, errors.New(`this program has no PostgreSQL driver; add the import _ "continuum/adapters/store/postgres"`)
	case database:
		backend, shown, err := store.Postgres(at.State, at.System)
		if err != nil {
			return nil, err
		}
		return newState(shown+" --system "+at.System, &markedBackend{Backend: backend, flags: plain.ShellWord(shown) + " --system " + at.System}, nil), nil
	case strings.Contains(at.State, "://"):
		return nil, errors.New("a state is the path of a state.json, or a postgres:// URL, and this is another kind of URL")
	case at.System != "":
		return nil, errors.New("--system is for a postgres:// state; a file holds one system")
	}
	backend, err := file.New(at.State)
	if err != nil {
		return nil, err
	}
	return newState(at.State, &markedBackend{Backend: backend, flags: plain.ShellWord(backend.Path()), path: backend.Path()}, backend), nil
}

func newState(name string, backend *markedBackend, files *file.Backend) *State {
	return &State{Name: name, store: store.New(backend), backend: backend, files: files}
}

// Close finishes any upkeep that writing has called for, and lets go of the state.
func (s *State) Close() error { return errors.Join(s.upkeep.finish(s.store), s.store.Close()) }

// TraceFile returns the path of an answer's trace file, or "" if it has none.
func (s *State) TraceFile(answer *govern.Answer) string {
	if s.files == nil || answer.Trace == "" {
		return ""
	}
	path := s.files.TraceFile(answer.Trace)
	if _, err := os.Stat(path); err != nil && !s.files.OwesTraces() {
		return ""
	}
	return path
}

// Store returns the log and its values, for a package that keeps records of its own there. To write, prefer Transact.
func (s *State) Store() *store.Store { return s.store }

// Path returns the resolved path of the state's file, or "" for a database.
func (s *State) Path() string {
	if s.files == nil {
		return ""
	}
	return s.files.Path()
}

// Transact runs a change. A dry run throws the change away, and makes no state.
func (s *State) Transact(dryRun bool, change func(*store.Tx) error) (warning, err error) {
	if !dryRun {
		warning, err = s.update(func(tx *store.Tx) error {
			before := tx.Head().Records
			err := change(tx)
			if err == nil && tx.Head().Records > before {
				s.upkeep.notice(tx, before)
			}
			return err
		})
		warning = errors.Join(warning, s.upkeep.start(s.store))
		if err == nil && s.files != nil && !s.ignored.Load() {
			s.ignored.Store(s.keepOutOfGit())
		}
		return warning, err
	}
	if err = s.measuring(true, func() error { return s.store.View(change) }); errors.Is(err, store.ErrNoState) {
		err = store.ViewEmpty(change)
	}
	return nil, err
}

// keepOutOfGit has git ignore a state in the usual place, whichever command made
// it. Otherwise "git add -A" would publish its log, "git clean" delete it, and a
// checkout lift a freeze. It reports false if there is no directory yet.
func (s *State) keepOutOfGit() (done bool) {
	folder := filepath.Dir(s.Name)
	if filepath.Base(folder) != stateFolder && filepath.Base(filepath.Dir(folder)) != stateFolder {
		return true
	}
	// One that is there is the user's. Without one, the state works all the same.
	err := files.WriteNew(filepath.Join(folder, ".gitignore"), []byte("/.gitignore\n/state.json*\n/traces/\n"), 0o600)
	return !errors.Is(err, fs.ErrNotExist)
}

// Check judges one document against the state, and answers once all that
// follows is durable. After an error nothing has changed.
func (s *State) Check(policy *govern.Policy, request govern.Request) (*govern.Answer, error) {
	check, err := policy.Prepare(request)
	if err != nil {
		return nil, err
	}
	var answer *govern.Answer
	warning, err := s.Transact(request.DryRun, func(tx *store.Tx) (err error) {
		answer, err = check.Apply(tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	if warning != nil {
		answer.Notices = append(answer.Notices, "warning: "+warning.Error())
	}
	return answer, nil
}

// Status reports on the instances that keep is true of.
func (s *State) Status(keep func(id govern.Identity, systemState string) bool) (status *govern.Status, err error) {
	err = s.store.View(func(tx *store.Tx) (err error) {
		status, err = govern.ReadStatus(tx, keep)
		return err
	})
	return status, err
}

// ExitCodeOfStatus returns the exit code that a state's status stands for. It goes by
// the instances that are listed.
func ExitCodeOfStatus(status *govern.Status) ExitCode {
	worst := Holds
	if len(status.Requests) > 0 || status.Change != nil {
		worst = Undecided
	}
	for _, in := range status.Instances {
		switch in.SystemState {
		case resolver.Frozen:
			return Violation
		case resolver.Escalated:
			worst = Undecided
		}
	}
	return worst
}

// An Act is something that only a person does to a state.
type Act func(*store.Tx, govern.Signature) ([]string, error)

// Do carries out an act on a state that exists, and returns what was done.
func (s *State) Do(by govern.Signature, act Act) (lines []string, err error) {
	if err := by.Check(); err != nil {
		return nil, err
	}
	// A mistyped path must not become a new state.
	if err := s.store.View(func(*store.Tx) error { return nil }); err != nil {
		return nil, err
	}
	warning, err := s.updateMeasured(func(tx *store.Tx) (err error) {
		lines, err = act(tx, by)
		return err
	})
	if warning != nil {
		lines = append(lines, "Warning: "+warning.Error())
	}
	return lines, err
}

// Move copies a state, and then retires it so that the two cannot drift apart.
// system names it in whichever of the two places is a database.
func Move(from, to, system string) (head store.Head, destinationName string, err error) {
	if store.IsURL(from) == store.IsURL(to) {
		return head, "", errors.New("of --state and --to, one must be a state.json and the other a postgres:// URL")
	}
	var states [2]*State
	for i, at := range [2]Location{{State: from}, {State: to}} {
		if store.IsURL(at.State) {
			at.System = system
		}
		if states[i], err = OpenState(at); err != nil {
			return head, "", err
		}
		defer states[i].Close()
	}
	source, destination := states[0].store, states[1].store
	if err = source.View(govern.Movable); err == nil {
		head, err = source.CopyTo(destination)
	}
	if err == nil {
		_, err = destination.Verify(head.Hash)
	}
	if err == nil {
		_, err = source.Update(func(tx *store.Tx) error { return govern.Retire(tx, head, states[1].Name) })
	}
	return head, states[1].Name, err
}

// Worst returns the graver of two exit codes: bad input, then a violation, then what is undecided.
func Worst(a, b ExitCode) ExitCode {
	order := []ExitCode{Holds, Undecided, Violation, BadInput}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}
