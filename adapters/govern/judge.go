package govern

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"continuum/adapters/scrub"
	"continuum/lang/eval"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver"
	"continuum/resolver/trace"
)

// A judgement is a run, for one instance.
type judgement struct {
	*run
	*instance
	entityName string
	judged     *Document // the run's document, or a heartbeat's over the stored one
	entity     *program.Entity
	resolution *resolver.Resolution
	past       *past
	approvals  []*Review // of this very snapshot
	borrowed   []*resolver.Resolver
	report     trace.Stored
	inHistory  bool
	unasked    bool // a person must be asked, and the gate cannot
}

// judge resolves the document for every instance before it acts for any, since
// what one of them refuses has not happened for the others either.
func (r *run) judge() (outcomes []Outcome, results []Result, err error) {
	var all []*judgement
	defer func() {
		for _, j := range all {
			for _, borrowed := range j.borrowed {
				r.policy.giveBack(borrowed)
			}
		}
	}()
	refused := false
	for _, id := range r.instances {
		in, err := loadInstance(r.tx, id, &r.ledger)
		if err != nil {
			return nil, nil, BadInput{err}
		}
		j := &judgement{run: r, instance: in, entityName: id.Entity, report: trace.Stored{DryRun: r.DryRun, Notes: slices.Clone(r.notes)}}
		all = append(all, j)
		if err := errors.Join(j.resolve(), r.tx.Err()); err != nil {
			return nil, nil, err
		}
		refused = refused || j.Freeze != nil || j.resolution.Effects&program.Rollback != 0
	}
	if r.call != nil {
		r.call.rule(all)
		refused = !r.call.goesAhead()
	}
	for _, j := range all {
		// What a gate refuses has not happened, so there is nothing to roll back.
		if j.resolution.Effects&program.Rollback != 0 && r.call == nil {
			j.rollBack()
		}
		if !r.DryRun {
			j.report.Record, j.inHistory = r.number, r.document.Trigger != heartbeat && !refused
			j.act()
			j.save(r.tx)
		}
		outcome, result := j.words()
		outcomes, results = append(outcomes, outcome), append(results, result)
	}
	return outcomes, results, nil
}

// read resolves a document for the instance's entity, with no state.
func (j *judgement) read(text []byte, entity string) (*resolver.Resolution, error) {
	r := j.policy.borrow()
	j.borrowed = append(j.borrowed, r)
	resolutions, err := r.Resolve(text, resolver.Options{Entity: entity})
	for i := range resolutions {
		if resolutions[i].Snapshot.Entity.Name == j.entityName {
			return &resolutions[i], nil
		}
	}
	return nil, fmt.Errorf("a snapshot cannot be read as a %s: %w", j.entityName, err)
}

// stored returns a snapshot of the instance from the log.
func (j *judgement) stored(number int64) (document *Document, read eval.State, err error) {
	event := eventAt(j.tx, number)
	if event == nil {
		return nil, read, j.tx.Err()
	}
	document = event.Document.unredacted()
	resolution, err := j.read((&Document{Trigger: "event", Entity: j.entityName, State: document.State}).text())
	if err != nil {
		return nil, read, err
	}
	read = resolution.Snapshot.State
	read.Time = event.Time
	return document, read, nil
}

// fillHeartbeat completes a heartbeat from the snapshot that it checks again,
// and reports whether it says nothing new.
func (j *judgement) fillHeartbeat() (repeat bool, err error) {
	earlier, last, err := j.stored(j.Latest)
	if err != nil {
		return false, err
	}
	merged := *j.document
	if merged.State, err = overlay(earlier.State, merged.State); err != nil {
		return false, err
	}
	read, err := j.read(merged.text())
	if err != nil {
		return false, err
	}
	// What was completed for one snapshot excuses no other.
	repeat = slices.EqualFunc(last.Slots, read.Snapshot.Slots, alike)
	if repeat && merged.Completed == nil {
		merged.Completed = earlier.Completed
	}
	if merged.Responses == nil {
		merged.Responses = earlier.Responses
	}
	j.judged = &merged
	return repeat, nil
}

func (j *judgement) resolve() (err error) {
	previous, repeat := j.Latest, false
	j.judged = j.document
	if j.document.Trigger == heartbeat && j.Latest != 0 {
		if repeat, err = j.fillHeartbeat(); err != nil {
			return err
		}
	}
	if j.resolution, err = j.read(j.judged.text()); err != nil {
		return err
	}
	j.entity = j.resolution.Snapshot.Entity
	prior := &resolver.Prior{Time: j.now, Freeze: j.Freeze, LastEvent: j.Seen, Standing: j.standing, Recent: j.recentViolations}
	if len(j.policy.measures[j.entity]) > 0 {
		j.past = loadPast(j.tx, j.ID, j.now, j.number)
		prior.Past, j.past.ids, j.past.repeat = j.past, j.policy.measureIDs, repeat
		if repeat {
			previous = j.Earlier
		}
	}
	if prior.History, err = j.history(previous); err != nil {
		return err
	}
	compared := []eval.State{}
	prior.Plays = j.Plays
	if j.baseline() != 0 && (j.Baseline != nil || resolver.NeedsPrevious(j.entity)) {
		_, last, err := j.stored(j.baseline())
		if err != nil {
			return err
		}
		prior.Previous, compared = &last, append(compared, last)
	}
	if j.Baseline != nil {
		prior.Baseline = compared
	}
	j.findApprovals()
	j.resolution.Rejudge(prior)
	return nil
}

func alike(a, b value.Value) bool { return value.Equal(a, b) || !a.Usable() && !b.Usable() }

// history returns the few snapshots that rules read whole: the previous one,
// and the latest breach of each threshold that has a window.
func (j *judgement) history(previous int64) ([]eval.State, error) {
	var numbers []int64
	if slices.ContainsFunc(j.policy.measures[j.entity], func(m measure) bool { return m.Kind() == eval.Previous }) {
		numbers = append(numbers, previous)
	}
	for _, c := range j.entity.Constraints {
		if t := j.Tallies[j.binding.counter(c.Name)]; t != nil && t.Breach <= previous && j.now.Sub(t.BreachAt) < c.Within.Length() {
			numbers = append(numbers, t.Breach)
		}
	}
	slices.Sort(numbers)
	var states []eval.State
	for _, number := range slices.Compact(numbers) {
		if number == 0 {
			continue
		}
		_, state, err := j.stored(number)
		if err != nil {
			return nil, err
		}
		states = append(states, state)
	}
	return states, nil
}

func (j *judgement) findApprovals() {
	for _, review := range j.reviews(j.tx) {
		if !review.waiting() && j.document.Trigger != heartbeat && review.Snapshot == canonical(j.document.State) {
			j.approvals = append(j.approvals, review)
		}
	}
}

func (j *judgement) standing(c *program.Constraint) (s resolver.Standing) {
	if t := j.Tallies[j.binding.counter(c.Name)]; t != nil {
		s = resolver.Standing{Count: t.Count, Streak: t.Streak, Violated: t.Violated}
	}
	for _, approval := range j.approvals {
		if slices.Contains(approval.Constraints, c.Name) {
			s.ApprovedBy = approval.ApprovedBy
		}
	}
	return s
}

func (j *judgement) recentViolations(c *program.Constraint, within time.Duration) int64 {
	counter := j.binding.counter(c.Name)
	if j.Tallies[counter] == nil {
		return 0
	}
	times := j.recent(j.tx, counter)
	return times.Next - times.firstAfter(j.now.Add(-within))
}

func (j *judgement) words() (Outcome, Result) {
	r := j.resolution
	outcome := Outcome{Identity: j.Identity, Verdict: r.Verdict.String(), FinalAction: r.FinalAction(), History: j.inHistory}
	// A gate's reason is made from the findings.
	if j.Watch != nil && !j.Watch(r) && (j.call == nil || r.Verdict == resolver.Passed) {
		return outcome, Result{Verdict: r.Verdict}
	}
	if j.scrubbed != j.document {
		text, entity := j.policy.scrubbed(j.judged).text()
		defer j.policy.conceal(r, text, entity)()
	}
	for i, result := range r.Results {
		if result.Status == resolver.Violated || result.Status == resolver.Suspended {
			outcome.Findings = append(outcome.Findings, j.finding(i))
		}
	}
	options := trace.Options{File: scrub.Text(j.File), Line: j.Line, Stored: &j.report}
	const usual = 2048
	return outcome, Result{
		Verdict: r.Verdict, Effects: r.Effects, Suspended: r.Count(resolver.Suspended) > 0,
		Text: string(j.policy.render(make([]byte, 0, usual), r, Text, options)),
		JSON: j.policy.render(make([]byte, 0, usual), r, JSON, options),
	}
}

func (j *judgement) finding(i int) Finding {
	r := j.resolution
	f := Finding{Constraint: r.Constraint(i).Name, Status: r.Results[i].Status.String(), Action: r.Action(i).Text, Evaluation: r.Evaluation(i)}
	if r.Results[i].Status == resolver.Violated {
		f.Message = string(r.AppendMessage(nil, i))
	}
	if j.policy.hasSecrets() {
		f.Evaluation, f.Message = scrub.Text(f.Evaluation), scrub.Text(f.Message)
	}
	if j.call != nil {
		f.Gate = rulingOn(r, i)
	}
	if j.call != nil && f.Gate != Allow && r.Results[i].Status == resolver.Violated && j.policy.Citer != nil {
		for _, cited := range j.policy.Citer().Of(r, i) {
			f.Decisions = append(f.Decisions, cited.String())
		}
	}
	return f
}
