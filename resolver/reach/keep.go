package reach

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver/reach/internal/items"
)

// What a Keeper may spend, besides the default budget.
const (
	// statesBeforeSharing is spent on searches that stop at the goal. One save
	// needs no more; many are better served by settling the space once.
	statesBeforeSharing = 50_000
	mostRemembered      = 100_000
	// shortcutsBeforeSharing is the same for searches that do not list the states.
	shortcutsBeforeSharing = 4
	// mostLimitCases is how many ways limits may have been used, and still each be tried.
	mostLimitCases = 256
)

// A Keeper says whether a goal is still reachable, for any number of positions.
// What it has searched serves those that follow, and never changes an answer.
// Goroutines may share it.
type Keeper struct {
	*Model
	name  string // of the goal
	aim   aim
	moves []*move
	// hopeful has the proposed moves too. Under partial coverage, it tells a goal
	// that is conditional from one that is unknown.
	hopeful *Keeper

	mutex   sync.Mutex
	machine *machine // built on first use
	sieves  []*sieve
	limit   int
	spent   string

	searched       int         // states, in searches of their own
	shared         *settlement // has everything that can be reached from each of its states
	tooLarge       bool        // one state alone has overfilled shared
	remembered     map[string]eval.Truth
	spentOn        map[string]bool // the remembered states whose search ran out of budget
	vast           func() bool
	shortcutsTaken int
}

// Keeper returns a keeper of one of the registry's goals, or with nil of any ending.
func (m *Model) Keeper(goal *program.Goal) *Keeper {
	k := m.newKeeper(goal, m.only(established))
	if !m.Registry.Complete && len(k.moves) < len(m.moves) {
		k.hopeful = m.newKeeper(goal, m.moves)
	}
	return k
}

func (m *Model) newKeeper(goal *program.Goal, moves []*move) *Keeper {
	k := &Keeper{Model: m, name: "an ending", aim: m.anyEnding(), moves: moves, remembered: map[string]eval.Truth{}, spentOn: map[string]bool{}}
	if goal != nil {
		k.name, k.aim = goal.Name, m.aimAt(m.condition(goal.Holds), goal)
	}
	k.vast = sync.OnceValue(func() bool { return m.isVast(moves, m.initial, statesBeforeSharing) })
	k.limit, k.spent = Budget{}.limit(m)
	return k
}

// Judge is True if established transitions reach the goal from a position, and
// False if they are proved not to.
func (k *Keeper) Judge(p *Position) Ruling {
	var unknown state
	truth, depends := k.underLimits(p, func(s state) eval.Truth {
		truth := k.from(s)
		if truth == eval.Unknown && unknown == nil {
			unknown = slices.Clone(s)
		}
		return truth
	})
	switch name := k.name; {
	case truth == eval.True:
		return ruled(truth, "%s can still be reached", name)
	case truth == eval.False && !k.Registry.Complete:
		if k.hopeful != nil {
			if withProposed, _ := k.underLimits(p, k.hopeful.from); withProposed == eval.True {
				return ruled(truth, "%s is conditional: from here it needs transitions that are only proposed", name)
			}
		}
		return ruled(eval.Unknown, "no listed transition leads on to %s, but the coverage of %s is partial", name, k.Registry.Name)
	case truth == eval.False:
		return Ruling{truth, func() string {
			if k.Registry.Goal(name) == nil {
				return "every ending is lost: no established transitions lead to one from " + k.describeState(p.state)
			}
			return fmt.Sprintf("%s is lost: no established transitions lead to it from %s", name, k.describeState(p.state))
		}}
	case unknown == nil:
		return ruled(truth, "whether %s can still be reached %s", name, depends)
	}
	return Ruling{eval.Unknown, func() string {
		return "whether " + k.name + " can still be reached is unknown: " + k.whyUnknown(unknown)
	}}
}

// underLimits asks a question of a position. If the use of limits is not known,
// an answer stands only if it is the same however they were used. More firings
// left never take a path away, except those of a forced transition.
func (m *Model) underLimits(p *Position, ask func(state) eval.Truth) (truth eval.Truth, depends string) {
	if p.counted || !m.Registry.HasLimits() {
		cases := p.possible()
		truth = ask(cases[0])
		if slices.ContainsFunc(cases[1:], func(s state) bool { return ask(s) != truth }) {
			return eval.Unknown, `depends on which limited transition made an earlier change that several could have made; "transition" in a snapshot names it`
		}
		return truth, ""
	}
	always := func(want eval.Truth, usedUp bool) bool {
		return m.eachForcedUse(p.state, func(s state) bool {
			for t, counter := range m.counters {
				if !t.Forced && !t.Proposed && usedUp {
					s[counter] = t.Limit
				}
			}
			return ask(s) == want
		})
	}
	switch {
	case always(eval.True, true):
		return eval.True, ""
	case always(eval.False, false):
		return eval.False, ""
	}
	var limited []string
	for _, t := range m.limited() {
		if !t.Proposed {
			limited = append(limited, t.Name)
		}
	}
	remedy := `which is known from "fired", or from a state that sees every move`
	if p.cases != nil {
		remedy = "and the state may have missed some moves; continuum review reset takes those that it saw as all"
	}
	return eval.Unknown, "depends on how often " + plain.Shorten(english.Choices(limited)) + " has fired, " + remedy
}

// eachForcedUse visits a copy of a state for each use of the forced transitions'
// limits. It returns false if visit does, or if there are too many.
func (m *Model) eachForcedUse(s state, visit func(state) bool) bool {
	cases := []state{slices.Clone(s)}
	for _, t := range m.Registry.Transitions {
		if !t.Forced || t.Proposed || t.Limit == 0 {
			continue
		}
		if t.Limit >= mostLimitCases/int64(len(cases)) {
			return false
		}
		var more []state
		for _, base := range cases {
			for times := range t.Limit + 1 {
				more = append(more, slices.Clone(base))
				more[len(more)-1][m.counters[t]] = times
			}
		}
		cases = more
	}
	return !slices.ContainsFunc(cases, func(s state) bool { return !visit(s) })
}

func (k *Keeper) from(s state) eval.Truth {
	if k.vast() {
		w := k.newItemWorld(k.moves, s, k.aim)
		if verdict, _ := w.decide(context.Background(), k.limit, workToSolve); verdict != items.Unknown {
			return truthOf(verdict)
		}
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.machine == nil {
		k.machine, k.sieves = k.newMachine(k.moves).forgetting(k.aim.anyOf), k.Model.sieves([]condition{k.aim.either()})
	}
	if !k.tooLarge && k.searched < statesBeforeSharing {
		if truth, finished := k.searchAlone(s, min(k.limit, statesBeforeSharing)); finished {
			return k.unlessRefuted(truth, s)
		}
	}
	if k.shared == nil && k.shortcutsTaken < shortcutsBeforeSharing {
		k.shortcutsTaken++
		if truth := k.byShortcut(s, workToEstimate); truth != eval.Unknown {
			return truth
		}
	}
	if truth, answered := k.searchTogether(s); answered {
		return k.unlessRefuted(truth, s)
	}
	key := fmt.Sprint(s)
	truth, known := k.remembered[key]
	if !known {
		finished := true
		truth = k.byShortcut(s, workToSolve)
		if truth == eval.Unknown {
			truth, finished = k.searchAlone(s, k.limit)
		}
		if len(k.remembered) < mostRemembered {
			k.remembered[key], k.spentOn[key] = truth, !finished
		}
	}
	return truth
}

func truthOf(verdict items.Verdict) eval.Truth {
	return [...]eval.Truth{items.Unknown: eval.Unknown, items.Found: eval.True, items.None: eval.False}[verdict]
}

func (k *Keeper) byShortcut(s state, work int) eval.Truth {
	if k.unlessRefuted(eval.Unknown, s) == eval.False {
		return eval.False
	}
	verdict, _ := k.machine.solve(context.Background(), s, k.aim, k.limit, work)
	return truthOf(verdict)
}

func (k *Keeper) unlessRefuted(truth eval.Truth, s state) eval.Truth {
	if truth == eval.Unknown && k.bound(k.moves, s).refutesAll(k.aim.anyOf) {
		return eval.False
	}
	return truth
}

func (k *Keeper) watchFrom(s state) *watch {
	g := k.machine.newGraph(context.Background(), nil)
	g.add(s)
	return g.watchWith(k.sieves, 1)
}

func (k *Keeper) searchAlone(s state, limit int) (truth eval.Truth, finished bool) {
	const setUp = 100 // what starting a search costs, in states
	w := k.watchFrom(s)
	w.graph.search(limit, w.catchUp)
	k.searched += setUp + w.graph.count
	switch {
	case w.waiting == 0:
		return eval.True, true
	case w.graph.exact() && !w.failed[0]:
		return eval.False, true
	}
	return eval.Unknown, w.graph.exhausted()
}

func (k *Keeper) searchTogether(s state) (truth eval.Truth, answered bool) {
	if k.tooLarge {
		return truth, false
	}
	if k.shared == nil {
		k.shared = &settlement{graph: k.machine.newGraph(context.Background(), nil), goals: k.sieves[0]}
	}
	id := k.shared.add(s)
	if id >= len(k.shared.prospects) {
		k.shared.search(k.limit, never)
		if !k.shared.exhausted() {
			k.shared, k.tooLarge = nil, id == 0
			return k.searchTogether(s) // afresh, without what only earlier positions lead to
		}
		k.shared.batches = nil // no path is ever asked for
		k.shared.settle()
	}
	switch ahead := k.shared.prospects[id]; {
	case ahead&1 != 0:
		return eval.True, true
	case ahead&doubt == 0:
		return eval.False, true
	}
	return eval.Unknown, true
}

// whyUnknown searches as far as the nearest thing that spoils a proof.
func (k *Keeper) whyUnknown(s state) string {
	w := k.watchFrom(s)
	w.graph.search(min(k.limit, statesForFigures), func() bool { return w.catchUp() || w.failed[0] || len(w.graph.cuts) > 0 })
	switch {
	case len(w.graph.cuts) > 0:
		return "the search was cut: " + k.cut(w.graph.cuts[0]).Message
	case w.failed[0]:
		return "its condition " + noResult + " in some states"
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if spent, known := k.spentOn[fmt.Sprint(s)]; spent || !known && k.tooLarge {
		return k.spent
	}
	return "the search met a cut far ahead; continuum reach --from names it"
}

// describeState gives the numbers and choices, and the booleans that are true.
func (m *Model) describeState(s state) string {
	var parts []string
	for place, field := range m.Registry.Fields {
		switch shown := Show(m.literal(place, s[place])); shown {
		case "true":
			parts = append(parts, field.Name)
		case "false":
		default:
			parts = append(parts, field.Name+" = "+shown)
		}
	}
	if parts == nil {
		return "this state"
	}
	return plain.Abridged(english.List(parts))
}
