// Package render writes what package reach found, for people: as text, and as
// pictures. Words from a policy or a snapshot stay words.
package render

import (
	"fmt"
	"slices"
	"strings"

	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/resolver/reach"
)

// A page is text while it is written.
type page struct {
	strings.Builder
	cut   bool // the search was
	brief bool // it must fit a screen, though the game is large
}

func (p *page) line(indent int, format string, args ...any) {
	p.WriteString(strings.Repeat("  ", indent) + strings.TrimRight(plain.Escaped(fmt.Sprintf(format, args...)), " ") + "\n")
}

func (p *page) gap() {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
}

// Text writes a report.
func Text(r *reach.Report) string {
	sections := []string{Goals(r), Change(r.Change), Search(r)}
	if r.Explored {
		sections = slices.Insert(sections, 2, Dead(r))
	}
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n")
}

// Goals writes the answers of a report, and its soft locks.
func Goals(r *reach.Report) string {
	// In a large game, what is wrong comes first.
	var wrong, sound []string
	for _, a := range r.Answers() {
		if a.Verdict == r.Wanted(a) {
			sound = append(sound, Answer(r, a))
		} else {
			wrong = append(wrong, Answer(r, a))
		}
	}
	sections := slices.Concat(wrong, sound)
	if !isLarge(r) {
		sections = sections[:0]
		for _, a := range r.Answers() {
			sections = append(sections, Answer(r, a))
		}
	}
	if locks := r.SoftLocks; locks != nil && isLarge(r) && locks.Verdict == reach.LockFound {
		sections = slices.Insert(sections, len(wrong), SoftLocks(r))
	} else if locks != nil {
		sections = append(sections, SoftLocks(r))
	}
	return strings.Join(sections, "\n")
}

// isLarge reports whether a game has too many transitions for its paths to be written step by step.
func isLarge(r *reach.Report) bool { return r.Transitions > 100 }

func pageFor(r *reach.Report) *page { return &page{cut: r.Cuts != nil, brief: isLarge(r)} }

// Answer writes one of a report's answers.
func Answer(r *reach.Report, a *reach.Answer) string {
	p := pageFor(r)
	if r.Wanted(a) == reach.Reachable {
		p.answer(a, Headline(a))
	} else {
		p.answer(a, breakHeadline(a))
	}
	return p.String()
}

// SoftLocks writes what an exploration says of them.
func SoftLocks(r *reach.Report) string {
	p := pageFor(r)
	p.softLocks(r.SoftLocks)
	return p.String()
}

// Headline says in one sentence what was found about a goal.
func Headline(a *reach.Answer) string {
	switch a.Verdict {
	case reach.Reachable:
		if *a.Steps == 0 {
			return a.Name + " is reachable: it holds from the start."
		}
		if !*a.Shortest {
			return fmt.Sprintf("%s is reachable in %s%s. That may not be the shortest way.", a.Name, reach.Counted(*a.Steps, "step"), luck(a))
		}
		return fmt.Sprintf("%s is reachable in %s at best%s.", a.Name, reach.Counted(*a.Steps, "step"), luck(a))
	case reach.Conditional:
		return fmt.Sprintf("%s is conditional: it takes %s, and needs the proposed %s.", a.Name, reach.Counted(*a.Steps, "step"), english.List(a.Proposed))
	}
	return fmt.Sprintf("%s is %s: %s.", a.Name, a.Verdict, a.Reason)
}

func luck(a *reach.Answer) string {
	switch {
	case !a.Chance:
		return ""
	case a.NeedsLuck == nil:
		return "; this way needs luck, and whether every way does is not known"
	case *a.NeedsLuck:
		return ", and needs luck"
	}
	for _, step := range a.Witness {
		if step.Outcome != "" {
			return ", by luck; it can also be had whatever the luck"
		}
	}
	return ", whatever the luck"
}

func breakHeadline(a *reach.Answer) string {
	switch a.Verdict {
	case reach.Reachable:
		return fmt.Sprintf("%s can be broken in %s.", a.Name, reach.Counted(*a.Steps, "step"))
	case reach.Conditional:
		return fmt.Sprintf("%s holds today, and can be broken in %s with the proposed %s.", a.Name, reach.Counted(*a.Steps, "step"), english.List(a.Proposed))
	case reach.Unreachable:
		return a.Name + " cannot be broken: no state that can be reached violates it."
	}
	return fmt.Sprintf("Whether %s can be broken is unknown: %s.", a.Name, a.Reason)
}

func (p *page) answer(a *reach.Answer, headline string) {
	p.gap()
	p.line(0, "%s %s", map[reach.Verdict]string{reach.Reachable: "●", reach.Conditional: "◐", reach.Unreachable: "○", reach.Unknown: "?"}[a.Verdict], headline)
	if a.Steps != nil {
		p.steps(a.Witness, *a.Steps)
	}
	p.blockers(a.Blockers)
	switch {
	case a.LostStates == nil || a.Verdict != reach.Reachable:
	case *a.LostStates == 0 && p.cut:
		p.line(1, "No state is proved to lose it.")
	case *a.LostStates == 0:
		p.line(1, "It is never lost.")
	default:
		p.line(1, "It is lost in %s, at the soonest after %s: %s.", reach.Counted(*a.LostStates, "state"), reach.Counted(*a.ShortestToLost, "step"), route(a.LosingPath))
		if a.AlwaysLostBy != nil {
			p.line(1, "It is always lost by %s.", some(a.AlwaysLostBy, mostNamed))
		}
	}
}

// route names the moves of a path, and counts those that repeat.
func route(steps []reach.Step) string {
	const mostShown = 30
	var parts []string
	for i, run := 0, 1; i < len(steps); i, run = i+run, 1 {
		for i+run < len(steps) && steps[i+run].Move() == steps[i].Move() {
			run++
		}
		parts = append(parts, steps[i].Move())
		if run > 1 {
			parts[len(parts)-1] += fmt.Sprintf(" × %d", run)
		}
	}
	if len(parts) > mostShown {
		parts = append(parts[:mostShown], "…")
	}
	return strings.Join(parts, ", ")
}

// MaxStepsShown is how many steps of a path are written out.
const MaxStepsShown = 200

func (p *page) steps(steps []reach.Step, total int) {
	// The end of a path says the most: what wins, or what loses.
	const lastSteps = 5
	skipped := 0
	if p.brief && total > lastSteps+1 && total == len(steps) {
		skipped = total - lastSteps
		p.line(1, "     … %s, which --format json has", reach.Counted(skipped, "step"))
	}
	steps = steps[skipped:min(len(steps), skipped+MaxStepsShown)]
	width := 0
	for _, step := range steps {
		width = max(width, len(Title(step)))
	}
	cited := map[string]bool{}
	for i, step := range steps {
		p.line(1, "%3d. %-*s  %s", skipped+i+1, width, Title(step), Changes(step.Changes, ", "))
		for _, source := range step.Sources {
			if !cited[step.Transition] {
				p.line(4, "%s", cite(source))
			}
		}
		cited[step.Transition] = true
	}
	if total > skipped+len(steps) {
		p.line(1, "     … and %s more", reach.Counted(total-skipped-len(steps), "step"))
	}
}

// Title names a step, and marks it if it is forced or proposed.
func Title(step reach.Step) string {
	name := step.Move()
	if step.Label != "" {
		name += " " + plain.Quoted(step.Label)
	}
	if step.Forced {
		name += " [forced]"
	}
	if step.Proposed {
		name += " [proposed]"
	}
	return name
}

// Changes writes what a step does to each field.
func Changes(table ir.Table[[2]ir.Literal], separator string) string {
	parts := make([]string, len(table))
	for i, entry := range table {
		parts[i] = entry.Name.Text + " " + reach.Show(entry.Value[0]) + " → " + reach.Show(entry.Value[1])
	}
	return strings.Join(parts, separator)
}

// Locator writes the place of a source as an editor would take it.
func Locator(source ir.Source) string {
	if source.Line == 0 {
		return source.File
	}
	return fmt.Sprintf("%s:%d", source.File, source.Line)
}

func cite(source ir.Source) string {
	if source.Quote == "" {
		return Locator(source)
	}
	return Locator(source) + " " + plain.Quoted(source.Quote)
}

func (p *page) blockers(blockers []reach.Blocker) {
	if len(blockers) == 0 {
		return
	}
	if blockers[0].Proved {
		p.line(1, "What stands in the way:")
	} else {
		p.line(1, "What stood in the way, as far as the search went:")
	}
	for i, b := range blockers {
		if p.brief && i == mostNamed && len(blockers) > mostNamed+1 {
			p.line(1, "… and %d more, further from the start; --format json has them.", len(blockers)-i)
			break
		}
		p.line(1, "- %s: %s.", strings.ReplaceAll(string(b.Kind), "_", " "), b.Message)
		if b.Proposed != nil {
			p.line(3, "proposed: %s", english.List(b.Proposed))
		}
		for _, cited := range b.Sources {
			p.line(3, "%s: %s", cited.Transition, cite(cited.Source))
		}
	}
}

func (p *page) softLocks(locks *reach.SoftLocks) {
	switch {
	case locks.OnlyPastCuts:
		p.line(0, "Soft locks: none is proved.")
	case locks.Verdict == reach.LocksUnknown:
		p.line(0, "Soft locks: unknown. None was found, and %s.", locks.Reason)
	case locks.Verdict == reach.NoLocks && (locks.LostStates == nil || *locks.LostStates > 0):
		p.line(0, "Soft locks: none, apart from the dead ends that the policy accepts.")
	case locks.Verdict == reach.NoLocks:
		p.line(0, "Soft locks: none.")
	case *locks.Steps == 0:
		p.line(0, "Soft locks: every ending is lost from the start.")
	case locks.LostStates == nil || locks.ShortestToLost == nil:
		p.line(0, "Soft locks: every ending can be lost. One way is %s, and the losing move is %s.", reach.Counted(*locks.Steps, "step"), locks.LosingMove)
		p.steps(locks.LosingPath, *locks.Steps)
	default:
		p.line(0, "Soft locks: every ending is lost in %s. The shortest way into one is %s, and the losing move is %s.",
			reach.Counted(*locks.LostStates, "state"), reach.Counted(*locks.ShortestToLost, "step"), locks.LosingMove)
		p.steps(locks.LosingPath, *locks.ShortestToLost)
		if locks.AlwaysLostBy != nil {
			p.line(1, "Every ending is always lost by %s.", some(locks.AlwaysLostBy, mostNamed))
		}
	}
}
