package board

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/service"
	"continuum/lang/plain"
)

// How a Board keeps up.
const (
	sweepPause    = time.Second      // at least, between two looks at every system
	watchedFor    = 5 * time.Minute  // after the last question; then a board does nothing
	listPatience  = 2 * time.Second  // of a list, for systems that are still being read
	ownPatience   = 15 * time.Second // of a system's own page
	readAtOnce    = 8                // directories: enough that a few whose locks are held stop no other
	keptConnected = 16               // with more systems in databases, none keeps its connection
)

// A Page picks part of a list.
type Page struct{ Offset, Limit int }

// A Listed is a page of a list.
type Listed[T any] struct {
	Total int `json:"total"`
	Items []T `json:"items"`
}

func pageOf[T any](all []T, page Page) []T {
	all = all[min(page.Offset, len(all)):]
	return all[:min(page.Limit, len(all))]
}

// A Board shows every system of a workspace: those that are configured, and the
// state directories under its root. Only its acts change a state. Goroutines may share it.
//
// No question costs more as logs or systems grow. While someone is asking, a
// sweep keeps a summary of each system up to date, and a question reads again
// only the systems that it shows.
type Board struct {
	*workspace.Workspace
	ctx        context.Context
	stop       context.CancelFunc
	configured []*System
	databases  int
	// Reading a directory takes memory, and a database a connection.
	fileSlots, databaseSlots chan struct{}
	reordered                atomic.Bool
	discovering              sync.Mutex

	mutex  sync.Mutex
	asked  time.Time
	awake  chan struct{} // closed once the first sweep since sleeping is done; nil while asleep
	swept  time.Time
	found  discovery
	byName map[string]*System
	order  *ranking
}

// A ranking is the systems, the most pressing first. It does not change.
type ranking struct {
	systems   []*System
	summaries []*Summary
	totals    Totals
}

// Totals counts what there is on a board.
type Totals struct {
	Systems     int                    `json:"systems"`
	ByCondition map[runs.Condition]int `json:"by_condition"`
	ForReview   int                    `json:"for_review"` // the length of the review queue
	Tasks       int                    `json:"waiting_decisions"`
	Unseen      int                    `json:"unseen"` // systems that cannot be read, or have not been yet
}

// Close stops the board, and lets go of its states.
func (b *Board) Close() {
	b.stop()
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, g := range b.byName {
		g.rest()
	}
}

// A Configured is a system that a person has named.
type Configured struct {
	Name      string
	State     service.Location
	Scheduled bool // so that it is wrong for there to have been no run
	Trusted   bool // its state may lie outside the root
}

// Open touches no state until it is asked something.
func Open(w *workspace.Workspace, systems []Configured) (*Board, error) {
	b := &Board{Workspace: w, byName: map[string]*System{}, fileSlots: make(chan struct{}, readAtOnce), databaseSlots: make(chan struct{}, keptConnected)}
	for _, system := range systems {
		state, err := service.OpenState(system.State)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", system.Name, err)
		}
		g := &System{name: system.Name, shown: state.Name, at: system.State, state: state, scheduled: system.Scheduled}
		if state.Path() == "" {
			b.databases++
		} else {
			g.file, g.confined = state.Path(), !system.Trusted
			g.shown = cmp.Or(w.Relative(g.file), g.shown)
		}
		if slices.ContainsFunc(b.configured, func(other *System) bool { return other.shown == g.shown }) {
			continue
		}
		for g.name = cmp.Or(g.name, system.State.System, nameOfState(filepath.ToSlash(g.shown))); b.byName[g.name] != nil; {
			g.name += "~"
		}
		b.configured, b.byName[g.name] = append(b.configured, g.on(b)), g
	}
	b.ctx, b.stop = context.WithCancel(context.Background())
	return b, nil
}

// Wake starts the sweeps, and returns once what the board knows is fresh.
func (b *Board) Wake() {
	b.mutex.Lock()
	b.asked = time.Now()
	if b.awake == nil {
		woken := make(chan struct{})
		b.awake = woken
		go b.sweepWhileWatched(sync.OnceFunc(func() { close(woken) }))
	}
	awake := b.awake
	b.mutex.Unlock()
	<-awake
}

func (b *Board) wakeForList() {
	b.Wake()
	b.mutex.Lock()
	again := b.found.isWorthRepeating()
	b.mutex.Unlock()
	if again {
		freshen(b.discover())
	}
}

func (b *Board) sweepWhileWatched(fresh func()) {
	for {
		started := time.Now()
		systems := b.discover()
		reading := startReading(systems)
		pause := max(sweepPause, 10*time.Since(started))
		await(reading, listPatience)
		b.mutex.Lock()
		b.swept = started
		b.mutex.Unlock()
		fresh()
		select {
		case <-b.ctx.Done():
			return
		case <-time.After(pause):
		}
		b.mutex.Lock()
		if time.Since(b.asked) > watchedFor {
			b.awake = nil
			b.mutex.Unlock()
			return
		}
		b.mutex.Unlock()
	}
}

// discover brings the set of systems up to date, and returns it.
func (b *Board) discover() []*System {
	b.discovering.Lock()
	defer b.discovering.Unlock()
	found, known := discover(b.Root()), b.byName // only this function writes it
	byName, taken := map[string]*System{}, map[string]bool{}
	for _, g := range b.configured {
		byName[g.name], taken[g.file] = g, true
	}
	for _, path := range found.states {
		name := nameOfState(path)
		for byName[name] != nil {
			name += "~"
		}
		g := known[name]
		if g == nil || g.shown != path {
			g = b.foundAt(name, path)
		}
		if !taken[g.file] {
			byName[name] = g
		}
	}
	for name, g := range known {
		if byName[name] != g {
			go g.rest()
		}
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.found, b.byName = found, byName
	if !maps.Equal(known, byName) {
		b.reordered.Store(true)
	}
	return slices.Collect(maps.Values(byName))
}

func (b *Board) ranking() *ranking {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.reordered.Swap(false) && b.order != nil {
		return b.order
	}
	r := &ranking{totals: Totals{ByCondition: map[runs.Condition]int{}}}
	for _, g := range b.byName {
		if summary := g.summary.Load(); !summary.stranger {
			r.summaries = append(r.summaries, summary)
			r.totals.ByCondition[summary.Condition]++
			r.totals.ForReview += summary.ForReview
			r.totals.Tasks += summary.Tasks
			if summary.Problem != "" || summary.Condition == BeingRead {
				r.totals.Unseen++
			}
		}
	}
	slices.SortFunc(r.summaries, func(a, b *Summary) int { return cmp.Or(a.rank-b.rank, strings.Compare(a.Name, b.Name)) })
	for _, summary := range r.summaries {
		r.systems = append(r.systems, b.byName[summary.Name])
	}
	r.totals.Systems, b.order = len(r.systems), r
	return r
}

// Totals counts the systems as they were last seen. It reads nothing.
func (b *Board) Totals() Totals { return b.ranking().totals }

// A SystemQuery picks systems.
type SystemQuery struct {
	Conditions []runs.Condition // any, if there are none
	Search     string           // in the name
	Page
}

// An Overview is a page of the systems, the most pressing first.
type Overview struct {
	Listed[Summary] `json:",inline"`
	Totals          Totals    `json:"totals"`
	AsOf            time.Time `json:"as_of"` // for the systems that are not on the page
	Notices         []string  `json:"notices,omitempty"`
}

func (r *ranking) pick(q SystemQuery) []*System {
	if q.Conditions == nil && q.Search == "" {
		return r.systems
	}
	var picked []*System
	search := strings.ToLower(q.Search)
	for i, summary := range r.summaries {
		if (q.Conditions == nil || slices.Contains(q.Conditions, summary.Condition)) && strings.Contains(strings.ToLower(summary.Name), search) {
			picked = append(picked, r.systems[i])
		}
	}
	return exactFirst(picked, func(g *System) bool { return strings.EqualFold(g.name, q.Search) })
}

// freshen reads again the directories among some systems. Databases are left to the
// sweep, or one that is down would hold up every list.
func freshen(systems []*System) {
	await(startReading(slices.DeleteFunc(slices.Clone(systems), func(g *System) bool { return g.file == "" || g.isBehind() })), listPatience)
}

// Overview lists systems.
func (b *Board) Overview(q SystemQuery) *Overview {
	b.wakeForList()
	freshen(pageOf(b.ranking().pick(q), q.Page))
	order, now := b.ranking(), time.Now()
	picked := order.pick(q)
	overview := &Overview{Listed: Listed[Summary]{Total: len(picked)}, Totals: order.totals}
	for _, g := range pageOf(picked, q.Page) {
		overview.Items = append(overview.Items, g.summaryAt(now))
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	overview.AsOf, overview.Notices = b.swept.UTC().Truncate(time.Millisecond), b.found.notices
	return overview
}

// System returns a system, as it is now.
func (b *Board) System(name string) (*System, error) {
	b.Wake()
	for _, lookAgain := range [...]bool{false, true} {
		if lookAgain { // it may be newer than the last sweep
			b.discover()
		}
		b.mutex.Lock()
		g := b.byName[name]
		b.mutex.Unlock()
		if g != nil {
			await(startReading([]*System{g}), ownPatience)
			if !g.summary.Load().stranger {
				return g, nil
			}
		}
	}
	return nil, fmt.Errorf("%w system %s", workspace.ErrNotFound, plain.Quoted(name))
}
