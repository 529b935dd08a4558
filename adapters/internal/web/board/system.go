package board

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/adapters/store/file"
)

// A System is one system on a Board.
type System struct {
	board       *Board
	name, shown string
	at          service.Location
	file        string // resolved; empty for a database
	confined    bool   // it must stay under the root
	found       bool   // and not configured
	scheduled   bool
	summary     atomic.Pointer[Summary]

	mutex sync.Mutex
	state *service.State
	stamp stamp         // of what the summary is of
	since time.Time     // that the reading in progress began; zero if there is none
	next  chan struct{} // closed when the reading that has yet to begin ends

	// These are written by one reading at a time.
	indexLock sync.RWMutex
	index     logindex.Index
	epoch     indexEpoch
	old       oldTraces
	notice    string
}

func (g *System) on(b *Board) *System {
	g.board = b
	g.publish(&Summary{Condition: BeingRead})
	return g
}

// A stamp changes when a state's files do. The zero stamp matches nothing.
type stamp struct {
	taken bool
	files [3]struct{ size, modified int64 } // the log is first
}

// rewrites reports whether the log has been written to since an earlier stamp, and is no longer.
func (s stamp) rewrites(earlier stamp) bool {
	return s.files[0].size == earlier.files[0].size && s.files[0].modified != earlier.files[0].modified
}

func (g *System) stampNow() (s stamp) {
	if g.file == "" {
		return s
	}
	s.taken = true
	for i, path := range [...]string{g.file + ".log", g.file, filepath.Join(filepath.Dir(g.file), "traces")} {
		if info, err := os.Lstat(path); err == nil {
			s.files[i].size, s.files[i].modified = info.Size(), info.ModTime().UnixNano()
			// Another change within the tick of the file system's clock would look the same.
			s.taken = s.taken && time.Since(info.ModTime()).Abs() > 50*time.Millisecond
		}
	}
	return s
}

// A wait is for one system to be read.
type wait struct {
	*System
	done <-chan struct{}
}

// startReading starts on those of some systems that have changed.
func startReading(systems []*System) (waits []wait) {
	for _, g := range systems {
		now := g.stampNow()
		g.mutex.Lock()
		if !now.taken || now != g.stamp || g.summary.Load().hasLapsed() {
			// One in progress may have begun before the change, so the next is waited for.
			if g.next == nil {
				g.next = make(chan struct{})
			}
			waits = append(waits, wait{g, g.next})
			if g.since.IsZero() {
				g.since = time.Now()
				go g.readWhileWanted()
			}
		}
		g.mutex.Unlock()
	}
	return waits
}

func (g *System) readWhileWanted() {
	for {
		g.mutex.Lock()
		done, earlier := g.next, g.stamp
		g.next, g.since = nil, time.Now()
		if done == nil {
			g.since = time.Time{}
			g.mutex.Unlock()
			return
		}
		g.mutex.Unlock()
		stamp := g.stampNow()
		had := g.index.Head
		summary := g.read()
		if stamp.rewrites(earlier) && g.index.Head == had { // what was summarised may have been edited
			g.forget()
			summary = g.read()
		}
		g.mutex.Lock()
		// What could not be read may be mended with no change to its files.
		g.stamp, g.stamp.taken = stamp, stamp.taken && (summary.Problem == "" || summary.stranger)
		g.publish(summary)
		g.mutex.Unlock()
		close(done)
	}
}

// await waits for readings. A system that takes too long no longer shows as well.
func await(waits []wait, patience time.Duration) {
	if waits == nil {
		return
	}
	late := make(chan struct{})
	defer time.AfterFunc(patience, func() { close(late) }).Stop()
	for _, w := range waits {
		select {
		case <-w.done:
		case <-late:
			w.mutex.Lock()
			if last := *w.summary.Load(); !w.since.IsZero() && last.rank > rankOf(BeingRead) {
				last.Condition, w.stamp.taken = BeingRead, false
				w.publish(&last)
			}
			w.mutex.Unlock()
		}
	}
}

// isBehind reports whether waiting for the system would be in vain.
func (g *System) isBehind() bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return !g.since.IsZero() && time.Since(g.since) > listPatience
}

func (g *System) publish(summary *Summary) {
	summary.Name, summary.State, summary.rank = g.name, strings.ToValidUTF8(g.shown, "?"), rankOf(summary.Condition)
	if was := g.summary.Swap(summary); was == nil || was.rank != summary.rank || was.ForReview != summary.ForReview || was.Tasks != summary.Tasks || was.stranger != summary.stranger || was.Problem != summary.Problem {
		g.board.reordered.Store(true)
	}
}

// open returns the state. It looks each time where the path leads, since a directory may have become a link.
func (g *System) open() (state *service.State, err error) {
	if g.confined {
		if resolved, err := file.Resolve(g.file); err != nil || g.board.Relative(resolved) == "" {
			return nil, cmp.Or(err, errors.New("its state lies outside the root; to allow that, name the configuration with --config"))
		}
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.state == nil {
		g.state, err = service.OpenState(g.at)
	}
	return g.state, err
}

// rest lets go of what the state holds open, until it is next used.
func (g *System) rest() {
	g.mutex.Lock()
	state := g.state
	g.mutex.Unlock()
	if state != nil {
		_ = state.Close() // nothing was being written
	}
}

// reopen has the next use of the state begin as another process's would.
func (g *System) reopen() {
	g.rest()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.state = nil
}

// forget has the next reading begin at the first record.
func (g *System) forget() {
	g.reopen()
	g.indexLock.Lock()
	defer g.indexLock.Unlock()
	g.index = logindex.Index{}
}

// pause is rest, but lets a few systems keep their connections.
func (g *System) pause() {
	if g.file != "" || g.board.databases > keptConnected {
		g.rest()
	}
}

func (g *System) view(look func(*store.Tx) error) error {
	state, err := g.open()
	if err != nil {
		return err
	}
	return state.Store().View(look)
}

func (g *System) read() *Summary {
	slots := g.board.fileSlots
	if g.file == "" {
		slots = g.board.databaseSlots
	}
	slots <- struct{}{}
	defer func() { <-slots }()
	header, err := g.catchUp(slots)
	if err != nil && g.index.Head.Records > 0 && g.file != "" || errors.Is(err, store.ErrDiverged) {
		// A state that has gone back refuses whoever saw it before.
		g.reopen()
		header, err = g.catchUp(slots)
	}
	if errors.Is(err, store.ErrDiverged) {
		g.notice = fmt.Sprintf("Its log had %d records, and was replaced by another before %s.", g.index.Head.Records, time.Now().UTC().Format(time.RFC3339))
		g.forget()
		header, err = g.catchUp(slots)
	}
	g.pause()
	if errors.Is(err, store.ErrNoState) && g.index.Head.Records == 0 {
		err = nil
	}
	return g.summarise(header, err)
}

// loadIndex starts from the stored summary: at first, and again when records have been removed.
func (g *System) loadIndex(s *store.Store) error {
	removals, err := s.Removals()
	epoch := indexEpoch{true, removals.Begun, removals.Open}
	if err != nil || epoch == g.epoch {
		return err
	}
	index, err := logindex.Load(s)
	if err == nil {
		g.indexLock.Lock()
		defer g.indexLock.Unlock()
		g.index, g.epoch = index, epoch
	}
	return err
}

// An indexEpoch says which removal an index has taken into account.
type indexEpoch struct {
	loaded  bool
	removal int64
	open    bool
}

func (g *System) catchUp(slots chan struct{}) (header Header, err error) {
	state, err := g.open()
	if err != nil {
		return header, err
	}
	if err := g.loadIndex(state.Store()); err != nil {
		return header, err
	}
	err = state.Store().Follow(g.index.Head, func(page []*store.Record) error {
		<-slots // so that a long log takes turns with the others
		slots <- struct{}{}
		g.indexLock.Lock()
		defer g.indexLock.Unlock()
		for _, record := range page {
			g.index.Add(record)
		}
		return g.board.ctx.Err()
	})
	if err == nil {
		err = state.Store().View(func(tx *store.Tx) (err error) {
			header.Run = runs.LastRun(tx)
			header.Header, err = govern.ReadHeader(tx)
			return err
		})
	}
	if err != nil {
		return header, err
	}
	var old oldTraces
	if g.file != "" && (g.index.Head.Records == 0 && header.V02 != nil || exists(g.file+".v0.2")) {
		old = g.old
		err = old.read(filepath.Dir(g.file))
	}
	g.indexLock.Lock()
	defer g.indexLock.Unlock()
	g.old = old
	return header, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
