package reach

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
)

// Grouped writes a number with commas between its thousands.
func Grouped(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Counted is english.Count for numbers that may be large.
func Counted(n int, noun string) string {
	_, noun, _ = strings.Cut(english.Count(n, noun), " ")
	return Grouped(int64(n)) + " " + noun
}

func (in *inquiry) summarise(s *survey, seen box) {
	r := in.report
	r.States, r.Edges, r.Depth, r.Deadlocks, r.Exhausted, r.Stopped = s.count, s.edges, s.depth, s.deadlocks, s.exhausted(), s.stopped
	if s.exact() {
		r.values = seen
	}
	for _, cut := range s.cuts {
		r.Cuts = append(r.Cuts, s.cut(cut))
	}
	for place, field := range in.Registry.Fields {
		if field.Type.Choices == nil {
			r.Ranges.Add(ir.Name{Text: field.Name}, [2]ir.Literal{in.literal(place, seen[place].lo), in.literal(place, seen[place].hi)})
			continue
		}
		r.Choices.Add(ir.Name{Text: field.Name}, s.choicesSeen(place))
	}
	if s.figured() < s.count {
		r.Exhausted, r.Stopped, r.values = false, in.whyStopped(), nil
	}
	if s.reduced != nil {
		r.Notes = append(r.Notes, "With fields cleared once nothing will read them, "+Counted(s.reduced.count, "state")+" were searched as well.")
	}
}

// choiceSets returns, for each one_of, which of its values were seen.
func (g *graph) choiceSets() [][]bool {
	sets := make([][]bool, len(g.cells))
	for place, field := range g.Registry.Fields {
		if field.Type.Choices != nil {
			sets[place] = g.choiceSet(place)
		}
	}
	return sets
}

func (g *graph) choiceSet(place int) []bool {
	seen := make([]bool, len(g.field(place).Type.Choices))
	for id, unseen, count := 0, len(seen), g.figured(); id < count && unseen > 0; id++ {
		if code := g.cells[place].get(g.at(id)); !seen[code] {
			seen[code], unseen = true, unseen-1
		}
	}
	return seen
}

func (g *graph) choicesSeen(place int) (choices []string) {
	for code, seen := range g.choiceSet(place) {
		if seen {
			choices = append(choices, g.field(place).Type.Choices[code])
		}
	}
	return choices
}

func (g *graph) firedTransitions() map[*program.Transition]bool {
	fired := map[*program.Transition]bool{}
	for index, mv := range g.active {
		fired[mv.Transition] = fired[mv.Transition] || g.fired[index]
	}
	return fired
}

func (m *Model) cut(t *tally) Cut {
	if t.move == nil {
		return Cut{Goal: t.goal, Count: t.count, Message: "the ending " + t.goal + " " + noResult}
	}
	c, name := Cut{Transition: t.move.Name, Count: t.count}, moveName(t.move.Name, t.move.outcome.Name)
	if t.place < 0 {
		c.Message = "the guard of " + t.move.Name + " " + noResult
		return c
	}
	field := m.field(t.place)
	c.Field = field.Name
	switch {
	case t.failed:
		c.Message = fmt.Sprintf("the effect of %s on %s %s", name, field.Name, noResult)
	case field.Type.Choices != nil:
		c.Message = fmt.Sprintf("%s would set %s to text that is not among its choices", name, field.Name)
	default:
		c.Message = fmt.Sprintf("%s would take %s to %d, outside %s", name, field.Name, t.value, field.Type)
	}
	return c
}

// findLosses fills in where each goal, and where every ending, is lost.
func (in *inquiry) findLosses(s *survey) error {
	if !in.Registry.Complete {
		in.report.Notes = append(in.report.Notes, "Coverage is partial, so no state is proved to be lost.")
		return nil
	}
	var err error
	switch {
	case s.exhausted():
		err = in.countLosses(s)
	case in.hasSoftLocks() && !in.cancelled() && (s.locks == nil || s.locks.Verdict == LocksUnknown):
		err = in.softLocksOf(s, s.graph)
	}
	if !in.hasSoftLocks() {
		if in.Registry.Goals != nil {
			in.report.Notes = append(in.report.Notes, "No goal is an ending, so soft locks were not looked for.")
		}
		return err
	}
	locks := cmp.Or(s.locks, &SoftLocks{Verdict: LocksUnknown})
	if locks.Verdict == LocksUnknown {
		locks.Reason = cmp.Or(locks.Reason, in.whyStopped())
	}
	if locks.Verdict == NoLocks && in.Registry.DeadEnds == nil {
		locks.LostStates = new(0)
	}
	in.report.SoftLocks = locks
	return err
}

// countLosses is for a graph that has every state.
func (in *inquiry) countLosses(s *survey) error {
	var losses []*Loss
	var conditions []condition
	for _, t := range in.targets {
		if t.goal != nil {
			losses, conditions = append(losses, &t.Loss), append(conditions, t.holds)
		}
	}
	everyEnding := new(Loss)
	if in.hasSoftLocks() {
		losses, conditions = append(losses, everyEnding), append(conditions, condition{eval.ConstTerm(0)})
	}
	for from := 0; from < len(losses); from += goalsAtOnce {
		to := min(from+goalsAtOnce, len(losses))
		ahead := &settlement{graph: s.graph, goals: in.sieves(conditions[from:to])[0]}
		if losses[to-1] == everyEnding {
			ahead.anyEnding = 1 << (to - 1 - from)
		}
		if !ahead.settle() {
			in.report.Stopped = in.whyStopped()
			return nil
		}
		if err := in.describeLosses(s, ahead, losses[from:to]); err != nil {
			return err
		}
		if ahead.anyEnding == 0 {
			continue
		}
		if err := in.describeSoftLocks(s, ahead, ahead.anyEnding); err != nil || s.locks == nil {
			return err
		}
		s.locks.LostStates, s.locks.AlwaysLostBy = everyEnding.LostStates, everyEnding.AlwaysLostBy
	}
	return nil
}

func (in *inquiry) describeLosses(s *survey, ahead *settlement, losses []*Loss) error {
	var losable prospect
	for i, loss := range losses {
		count, first := 0, -1
		for id, p := range slices.Backward(ahead.prospects) {
			if p&(1<<i|doubt) == 0 {
				count, first = count+1, id
			}
		}
		loss.LostStates = &count
		if first < 0 {
			continue
		}
		path := s.path(first)
		steps, err := in.newReferee(s.moves).replay(path, in.start)
		if err != nil {
			return err
		}
		loss.ShortestToLost, loss.LosingPath = new(len(path)), steps
		if first > 0 {
			last := path[len(path)-1]
			loss.LosingMove, losable = moveName(last.Name, last.outcome.Name), losable|1<<i
		}
	}
	for index, loses := range ahead.alwaysLosing(losable) {
		for i, loss := range losses {
			if mv := s.active[index]; loses>>i&1 != 0 {
				loss.AlwaysLostBy = append(loss.AlwaysLostBy, moveName(mv.Name, mv.outcome.Name))
			}
		}
	}
	return nil
}

// alwaysLosing returns, for each move, the goals that it loses wherever they were ahead.
func (s *settlement) alwaysLosing(goals prospect) []prospect {
	tried, kept := make([]prospect, len(s.active)), make([]prospect, len(s.active))
	// Most moves are soon seen to keep every goal. Only states that enable one of the others matter.
	var suspects []*sieve
	for id, review := 0, 0; id < s.count; id++ {
		if id%progressEvery == 0 && s.ctx.Err() != nil {
			return nil
		}
		if id == review {
			var guards []condition
			for index, mv := range s.active {
				if s.fired[index] && goals&^kept[index] != 0 {
					guards = append(guards, mv.guard)
				}
			}
			suspects, review = s.sieves(guards), 2*id+progressEvery
			if suspects == nil {
				break
			}
		}
		before := s.prospects[id] & goals
		if before == 0 || !s.anyHolds(suspects, id) {
			continue
		}
		s.reset()
		s.step(s.at(id))
		for edge, index := range s.taken {
			if before&^kept[index] == 0 {
				continue
			}
			s.ids = s.find(s.ids[:0], s.target(edge))
			after := s.prospects[s.ids[0]]
			tried[index] |= before
			if after&doubt != 0 {
				after = goals
			}
			kept[index] |= after
		}
	}
	for index := range tried {
		tried[index] &^= kept[index]
	}
	return tried
}

func (g *graph) anyHolds(sieves []*sieve, id int) bool {
	return slices.ContainsFunc(sieves, func(s *sieve) bool { return s.holdsAny(g.at(id), g.scratch) })
}
