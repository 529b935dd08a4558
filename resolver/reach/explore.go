package reach

import (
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
	fired := s.firedTransitions()
	for _, mv := range s.moves {
		switch {
		case mv.outcome != &mv.Outcomes[0]:
		case fired[mv.Transition]:
			r.Fired = append(r.Fired, mv.Name)
		case r.Exhausted:
			r.DeadTransitions = append(r.DeadTransitions, mv.Name)
		}
	}
}

func (g *graph) choicesSeen(place int) (choices []string) {
	all := g.field(place).Type.Choices
	seen, unseen := make([]bool, len(all)), len(all)
	for id := 0; id < g.count && unseen > 0; id++ {
		if code := g.cells[place].get(g.at(id)); !seen[code] {
			seen[code], unseen = true, unseen-1
		}
	}
	for code, choice := range all {
		if seen[code] {
			choices = append(choices, choice)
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
	var losses []*Loss
	var conditions []condition
	for _, t := range in.targets {
		if t.Answer != in.report.Break {
			losses, conditions = append(losses, &t.Loss), append(conditions, t.holds)
		}
	}
	if len(s.endings) > 0 {
		in.report.SoftLocks = new(Loss)
		losses, conditions = append(losses, in.report.SoftLocks), append(conditions, condition{eval.ConstTerm(0)})
	}
	for from := 0; from < len(losses); from += goalsAtOnce {
		to := min(from+goalsAtOnce, len(losses))
		ahead := &settlement{graph: s.graph, goals: in.sieves(conditions[from:to])[0]}
		if losses[to-1] == in.report.SoftLocks {
			ahead.anyEnding = 1 << (to - 1 - from)
		}
		if !ahead.settle() {
			in.report.Stopped = in.whyStopped()
			return nil
		}
		if err := in.describeLosses(s, ahead, losses[from:to]); err != nil {
			return err
		}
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
	for _, s := range sieves {
		if holds, _ := s.sift(g.at(id), g.scratch); holds != 0 {
			return true
		}
	}
	return false
}
