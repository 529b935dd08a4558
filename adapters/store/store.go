package store

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// LockWait is how long a Backend waits for another writer before it gives up.
const LockWait = 10 * time.Second

// ErrNoState is the error of reading a state that has never been written.
var ErrNoState = errors.New("there is no state here yet")

// A Backend is a place where one state is kept. Its sessions do not overlap.
type Backend interface {
	// Begin takes the lock. To write, it makes the state if there is none; to
	// read, it changes nothing, and may return ErrNoState.
	Begin(write bool) (Session, error)
	Close() error
}

// A Deferrer is a Backend that leaves some of what follows from a commit for a later Begin.
type Deferrer interface {
	// Deferred reports whether there is such work, and after how long a Begin to write will do it.
	Deferred() (wait time.Duration, waiting bool)
}

// A Session sees one committed state, which nobody else changes before End.
type Session interface {
	Head() Head
	// Now is the time by the clock that all users of the state share.
	Now() time.Time
	// Inherited returns the v0.2 state that an empty log takes over from, or nil.
	Inherited() jsontext.Value
	// Get returns a value, or nil. The caller may keep it, and must not change it.
	Get(key string) (jsontext.Value, error)
	// Scan visits the keys with a prefix, in any order. Visit may call Get and Block.
	Scan(prefix string, visit func(key string, v jsontext.Value) error) error
	// Block returns the line that holds one record, which is its own or a
	// placeholder's, and any lines around it that had to be read with it.
	Block(number int64) ([][]byte, error)
	// Lines visits each line from the one that holds the record first, in order,
	// in constant memory. Visit may keep the line, and may call Get and Block.
	Lines(first int64, visit func(line []byte) error) error
	// Commit makes records durable. After an error nothing has changed. A
	// warning is about what follows from a commit that stands. Only End may follow.
	// If all are NoSync, it may leave their sync to the next commit, or to Close.
	Commit(records []*Record) (warning, err error)
	End()
	Archive
}

// An Archive is the part of a Session that keeps old records. Only End may follow
// a method that changes something, and each such change is all or nothing.
type Archive interface {
	// Seal compresses more of the log, as a backend also does unasked, and returns
	// the last record that is sealed. Called often enough, it seals all but the head.
	Seal() (through int64, err error)
	// Segment returns the lines of the sealed segment that starts with a record.
	Segment(first int64) ([][]byte, error)
	// Replace puts lines in place of the whole segments that hold the same records,
	// and removes the trace files with those names.
	Replace(lines [][]byte, traces []string) error
	// Purge is described at Store.Purge.
	Purge(mentions func(name string, content []byte) bool) (removed []string, err error)
	// Summary returns at most limit bytes of what SaveSummary stored, or nil.
	Summary(limit int) ([]byte, error)
	SaveSummary(content []byte) error
}

// A Store is a state that goroutines may share.
type Store struct {
	backend  Backend
	session  sync.Mutex // held while the backend is in use
	failure  error      // of the last Begin that failed
	failedAt time.Time
	lines    lineCache
	deferred *time.Timer // nil unless a Deferrer has work waiting

	queueing sync.Mutex
	queue    []*update
}

type update struct {
	change       func(*Tx) error
	noSync       bool
	done         bool
	warning, err error
}

// New returns a store over a backend, which it will close.
func New(backend Backend) *Store { return &Store{backend: backend} }

// Close lets go of the backend.
func (s *Store) Close() error {
	s.session.Lock()
	defer s.session.Unlock()
	if s.deferred != nil {
		s.deferred.Stop()
		s.deferred = nil
	}
	return s.backend.Close()
}

// View runs a transaction whose changes are thrown away. It returns ErrNoState
// if there is no state.
func (s *Store) View(look func(*Tx) error) error {
	arrived := time.Now()
	s.session.Lock()
	defer s.session.Unlock()
	if s.failedAt.After(arrived) {
		return s.failure // or each caller in line would wait out the time limit in turn
	}
	session, err := s.begin(false)
	if err != nil {
		return err
	}
	defer session.End()
	return newTx(session, &s.lines).run(look)
}

// maintain runs work on the archive, under the writers' lock.
func (s *Store) maintain(work func(*Tx) error) error {
	s.session.Lock()
	defer s.session.Unlock()
	session, err := s.begin(true)
	if err != nil {
		return err
	}
	defer session.End()
	return newTx(session, &s.lines).run(work)
}

func (s *Store) begin(write bool) (Session, error) {
	session, err := s.backend.Begin(write)
	if err != nil && !errors.Is(err, ErrNoState) {
		s.failure, s.failedAt = err, time.Now()
	}
	return session, err
}

// ViewEmpty is View of a state that has never been written.
func ViewEmpty(look func(*Tx) error) error { return ViewEmptyAt(time.Now, look) }

// ViewEmptyAt is ViewEmpty by another clock.
func ViewEmptyAt(now func() time.Time, look func(*Tx) error) error {
	return newTx(emptySession{now: now}, new(lineCache)).run(look)
}

// Draft runs a change on a session, and returns its records without committing them.
func Draft(session Session, change func(*Tx) error) ([]*Record, error) {
	tx := newTx(session, new(lineCache))
	err := tx.run(change)
	return tx.records, err
}

// Update runs a transaction, and returns once its records are durable. If it
// fails, none of them is kept. The change may run on another goroutine.
func (s *Store) Update(change func(*Tx) error) (warning, err error) {
	return s.update(&update{change: change})
}

// UpdateWithoutSync is Update for what a power cut may lose without harm. Other
// processes see its records at once, and they outlast this one.
func (s *Store) UpdateWithoutSync(change func(*Tx) error) (warning, err error) {
	return s.update(&update{change: change, noSync: true})
}

func (s *Store) update(u *update) (warning, err error) {
	s.queueing.Lock()
	s.queue = append(s.queue, u)
	s.queueing.Unlock()

	// Whoever gets the backend next commits for all who have queued by then.
	s.session.Lock()
	defer s.session.Unlock()
	if !u.done {
		s.commitQueue()
		s.scheduleDeferred()
	}
	return u.warning, u.err
}

// scheduleDeferred sees to it that a Deferrer's work is done though no other update comes.
func (s *Store) scheduleDeferred() {
	deferrer, defers := s.backend.(Deferrer)
	if !defers || s.deferred != nil {
		return
	}
	wait, waiting := deferrer.Deferred()
	if !waiting {
		return
	}
	s.deferred = time.AfterFunc(wait, func() {
		s.session.Lock()
		defer s.session.Unlock()
		if s.deferred == nil {
			return // the store has been closed
		}
		s.deferred = nil
		if session, err := s.begin(true); err == nil {
			session.End()
			s.scheduleDeferred()
		}
	})
}

func (s *Store) takeQueue() []*update {
	s.queueing.Lock()
	defer s.queueing.Unlock()
	updates := s.queue
	s.queue = nil
	return updates
}

func (s *Store) commitQueue() {
	var warning error
	session, err := s.begin(true)
	updates := s.takeQueue()
	for _, u := range updates {
		u.done, u.err = true, errors.New("internal error: the commit was abandoned")
	}
	results := make([]error, len(updates))
	if err == nil {
		defer session.End()
		tx := newTx(session, &s.lines)
		for i, u := range updates {
			tx.noSync, tx.more = u.noSync, false
			results[i] = tx.run(func(tx *Tx) error {
				if err := u.change(tx); err != nil || tx.Staged() == 0 {
					return err
				}
				return cmp.Or(tx.err, errors.New("internal error: changes were left out of a record"))
			})
		}
		if len(tx.records) > 0 {
			warning, err = session.Commit(tx.records)
		}
	}
	for i, u := range updates {
		// Even an update that wrote nothing may have read what is now lost.
		u.warning, u.err = warning, err
		if results[i] != nil {
			u.err = results[i]
		}
	}
}

// run keeps a panic in one change from taking the others with it.
func (tx *Tx) run(change func(*Tx) error) (err error) {
	kept := len(tx.records)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		if err == nil {
			err = tx.err
		}
		tx.Discard()
		if err != nil {
			tx.rewind(kept)
		}
	}()
	return change(tx)
}

type emptySession struct {
	Archive // nil: only a Store uses one
	now     func() time.Time
}

func (emptySession) Head() Head                                            { return Head{} }
func (s emptySession) Now() time.Time                                      { return s.now() }
func (emptySession) Inherited() jsontext.Value                             { return nil }
func (emptySession) Get(string) (jsontext.Value, error)                    { return nil, nil }
func (emptySession) Scan(string, func(string, jsontext.Value) error) error { return nil }
func (emptySession) Block(int64) ([][]byte, error)                         { return nil, ErrNoState }
func (emptySession) Lines(int64, func([]byte) error) error                 { return nil }
func (emptySession) Commit([]*Record) (warning, err error)                 { return nil, ErrNoState }
func (emptySession) End()                                                  {}
