package items

import (
	"context"
	"maps"
	"slices"
)

// A Verdict says whether something exists. The zero value claims nothing.
type Verdict uint8

// The verdicts.
const (
	Unknown Verdict = iota
	Found
	None
)

// A Solver answers questions about one world. It is for one goroutine.
type Solver struct {
	// Work is how many more edges may be looked at. Once it is spent, answers are Unknown.
	Work int

	ctx        context.Context
	world      World
	mostPlaces int
	places     []*Place
	region     region
}

// NewSolver returns a solver that describes no place numbered mostPlaces or above.
func NewSolver(ctx context.Context, world World, mostPlaces, work int) *Solver {
	return &Solver{Work: work, ctx: ctx, world: world, mostPlaces: mostPlaces}
}

// Spent reports whether the solver has run out of work, or was cancelled.
func (s *Solver) Spent() bool { return s.Work < 0 || s.ctx.Err() != nil }

func (s *Solver) place(id int) *Place {
	const costOfDescribing = 50
	if id < len(s.places) && s.places[id] != nil {
		return s.places[id]
	}
	if id >= s.mostPlaces || s.Spent() {
		s.Work = -1
		return &Place{Doubtful: true}
	}
	s.places = extended(s.places, id)
	s.places[id] = s.world.Place(id)
	s.Work -= costOfDescribing * (1 + len(s.places[id].Edges))
	return s.places[id]
}

// extended returns a slice that is long enough to have an index.
func extended[T any](list []T, index int) []T {
	return append(list, make([]T, max(0, index+1-len(list)))...)
}

// A step is an edge, and the place that it leaves.
type step struct {
	from int
	*Edge
}

// A region is what can be walked to with a fixed inventory, and without a one-way edge.
type region struct {
	visits []visit // nearest first
	index  []int   // by place: its position in visits, if the visit there agrees
	links  []link
	queue  []int
	target int // the position of a place that the search wants, or -1
}

type visit struct {
	place, parent int
	by            *Edge
	lastLink      int  // into it; -1 if there is none
	returns       bool // there is a way back to the first place
}

type link struct{ from, previous int }

func (r *region) position(place int) int {
	if place < len(r.index) && r.index[place] < len(r.visits) && r.visits[r.index[place]].place == place {
		return r.index[place]
	}
	return -1
}

func (r *region) add(place, parent int, by *Edge) int {
	r.index = extended(r.index, place)
	r.index[place], r.visits = len(r.visits), append(r.visits, visit{place: place, parent: parent, by: by, lastLink: -1})
	return r.index[place]
}

func (r *region) returnsFrom(place int) bool {
	at := r.position(place)
	return at >= 0 && r.visits[at].returns
}

// A search is one depth-first walk over one-way edges.
type search struct {
	*Solver
	wanted  func(place int, held Inventory) bool
	ceiling Inventory // edges that would pass it are not taken; may be nil
	// lenient, if it is set, is the inventory at the start. A pickup is then refused only if it
	// would pass the ceiling even from there, and otherwise fills the item to the ceiling.
	lenient Inventory
	// most is set if the start is known only to lie between a floor and this.
	most Inventory
	// prunes says that the world's own goal is wanted, from an exact state.
	prunes bool
	// hopeful takes each edge that might be open.
	hopeful bool
	// sees is told of each edge whose need is met. It may be nil.
	sees func(e *Edge, held Inventory)

	seen     map[int][]Inventory
	exits    []step // those taken on the way to what was found
	doubtful bool
}

func (s *Solver) meetsGoal(place int, held Inventory) bool { return s.place(place).Goal.holds(held) }

func (s *search) need(e *Edge) *Need {
	if s.hopeful {
		return e.Might
	}
	return e.Need
}

func (s *search) open(e *Edge, held Inventory) bool {
	if s.lenient != nil && e.Gain.exceeds(s.lenient, s.ceiling, true) {
		return false
	}
	return s.need(e).holds(held) && !e.Gain.exceeds(held, s.ceiling, s.lenient == nil)
}

// survey fills the region around a place. It stops early at a place that is wanted.
func (s *search) survey(start int, held Inventory) *region {
	r := &s.region
	r.visits, r.links, r.target = r.visits[:0], r.links[:0], -1
	r.add(start, -1, nil)
	for at := 0; at < len(r.visits); at++ {
		if s.wanted(r.visits[at].place, held) {
			r.target = at
			return r
		}
		place := s.place(r.visits[at].place)
		s.Work -= 1 + len(place.Edges)
		s.doubtful = s.doubtful || place.Doubtful
		for i := range place.Edges {
			e := &place.Edges[i]
			if e.OneWay || e.To == r.visits[at].place || !s.open(e, held) {
				continue
			}
			to := r.position(e.To)
			if to < 0 {
				to = r.add(e.To, at, e)
			}
			r.links = append(r.links, link{at, r.visits[to].lastLink})
			r.visits[to].lastLink = len(r.links) - 1
		}
	}
	r.visits[0].returns, r.queue = true, append(r.queue[:0], 0)
	for next := 0; next < len(r.queue); next++ {
		for l := r.visits[r.queue[next]].lastLink; l >= 0; l = r.links[l].previous {
			if from := r.links[l].from; !r.visits[from].returns {
				r.visits[from].returns, r.queue = true, append(r.queue, from)
			}
		}
	}
	return r
}

// eachEdge yields the edges out of the places that can be returned from, nearest first.
func (s *search) eachEdge(yield func(step) bool) {
	for _, v := range s.region.visits {
		if !v.returns {
			continue
		}
		edges := s.place(v.place).Edges
		for i := range edges {
			if !yield(step{v.place, &edges[i]}) {
				return
			}
		}
	}
}

// A holding is what a search knows of an inventory.
type holding struct {
	// collected has what was held when play began, and what this search has come by.
	// A pickup that it lacks may have been taken before, but then its gain is held.
	collected Inventory
	// least is sure to be held. From an exact state, it is the same slice as collected.
	least Inventory
}

func exactly(held Inventory) holding {
	held = slices.Clone(held)
	return holding{held, held}
}

func (s *search) clone(h holding) holding {
	s.Work -= len(h.least) / 8
	if s.most == nil {
		return exactly(h.least)
	}
	return holding{slices.Clone(h.collected), slices.Clone(h.least)}
}

func (s *search) gain(h holding, g *Gain) {
	if s.most == nil {
		g.applyUpTo(h.least, s.ceiling)
		return
	}
	if !g.changes(h.collected) {
		return
	}
	untouched := g.Pickup && h.collected[g.Marker] >= s.most[g.Marker]
	g.apply(h.collected)
	for _, a := range g.Adds {
		if untouched {
			h.least[a.Item] += a.Amount
		}
		h.least[a.Item] = max(h.least[a.Item], h.collected[a.Item])
	}
	for _, a := range g.Raises {
		h.least[a.Item] = max(h.least[a.Item], a.Amount)
	}
	if g.Pickup {
		h.least[g.Marker] = max(h.least[g.Marker], h.collected[g.Marker])
	}
}

// saturate takes all that can be fetched and returned from. It reports whether
// it came upon what is wanted.
func (s *search) saturate(at int, h holding) bool {
	for gained := true; gained && !s.Spent(); {
		r := s.survey(at, h.least)
		if r.target >= 0 {
			return true
		}
		gained = false
		for e := range s.eachEdge {
			for e.Gain.changes(h.collected) && r.returnsFrom(e.To) && s.open(e.Edge, h.least) && s.Work >= 0 {
				if s.sees != nil {
					s.sees(e.Edge, h.least)
				}
				s.gain(h, e.Gain)
				s.Work--
				gained = true
			}
		}
	}
	return false
}

// from reports whether what is wanted can be reached. It may change the holding.
func (s *search) from(at int, h holding) bool {
	s.Work -= len(s.seen[at]) * 4
	if s.Spent() || slices.ContainsFunc(s.seen[at], func(before Inventory) bool { return before.covers(s.summary(h)) }) {
		return false
	}
	if s.saturate(at, h) {
		return true
	}
	if s.Spent() {
		return false
	}
	exits := s.leave(h)
	for i, exit := range exits {
		// The first exit has failed, so the mistake may lie further back.
		if i == 1 && s.prunes && s.hopeless(at, h.least) {
			return false
		}
		next := s.clone(h)
		s.gain(next, exit.Gain)
		s.exits = append(s.exits, exit)
		if s.from(exit.To, next) {
			return true
		}
		s.exits = s.exits[:len(s.exits)-1]
	}
	return false
}

func (s *search) hopeless(at int, held Inventory) bool {
	const costOfRelaxing = 20_000
	s.Work -= costOfRelaxing
	return s.world.Hopeless(at, held)
}

// summary is what two holdings are compared by.
func (s *search) summary(h holding) Inventory {
	if s.most == nil {
		return h.least
	}
	return slices.Concat(h.least, h.collected)
}

// leave records a saturated region, and returns the edges that lead out of it.
func (s *search) leave(h holding) (exits []step) {
	if s.seen == nil {
		s.seen = map[int][]Inventory{}
	}
	summary := s.summary(h)
	s.Work -= len(summary) + 8*len(s.region.queue)
	for _, at := range s.region.queue {
		place := s.region.visits[at].place
		s.seen[place] = append(s.seen[place], summary)
	}
	for e := range s.eachEdge {
		if !s.open(e.Edge, h.least) {
			continue
		}
		if s.sees != nil {
			s.sees(e.Edge, h.least)
		}
		if !s.region.returnsFrom(e.To) {
			exits = append(exits, e)
		}
	}
	return exits
}

func (s *search) verdict(at int, held Inventory) Verdict {
	switch {
	case s.from(at, exactly(held)):
		return Found
	case s.doubtful || s.Spent():
		return Unknown
	}
	return None
}

// Decide says whether the goal can be reached from a state.
func (s *Solver) Decide(at int, held Inventory) Verdict {
	return (&search{Solver: s, wanted: s.meetsGoal, prunes: true}).verdict(at, held)
}

// Moves searches the whole world, whose goal is ignored. Fired has moves that
// can be taken. If the search is complete, no move outside possible can be.
func (s *Solver) Moves(held Inventory) (fired, possible map[int]bool, complete bool) {
	fired, possible = map[int]bool{}, map[int]bool{}
	late := map[int]*Gain{} // the pickups that were used up when the search came to them
	all := &search{Solver: s, wanted: func(int, Inventory) bool { return false }, sees: func(e *Edge, held Inventory) {
		possible[e.Move] = true
		if e.Gain.usedUp(held) {
			late[e.Move] = e.Gain
		} else {
			fired[e.Move] = true
		}
	}}
	if all.verdict(0, held) != None {
		return fired, possible, false
	}
	for _, move := range slices.Sorted(maps.Keys(late)) {
		if fired[move] {
			continue
		}
		switch s.firesFirst(move, late[move], held) {
		case Found:
			fired[move] = true
		case None:
			delete(possible, move)
		case Unknown:
		}
	}
	return fired, possible, true
}

// firesFirst says whether a pickup can be come to before its marker is used up elsewhere.
func (s *Solver) firesFirst(move int, pickup *Gain, start Inventory) Verdict {
	if pickup.usedUp(start) {
		return None
	}
	ceiling := noCeiling(len(start))
	ceiling[pickup.Marker] = pickup.Limit - 1
	wanted := func(place int, held Inventory) bool {
		return slices.ContainsFunc(s.place(place).Edges, func(e Edge) bool { return e.Move == move && e.Need.holds(held) })
	}
	return (&search{Solver: s, ceiling: ceiling, wanted: wanted}).verdict(0, start)
}
