package govern

import (
	"cmp"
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

// An instanceRun is a run, for one instance.
type instanceRun struct {
	run        *run
	instance   *instance
	entityName string
	judged     *Document // the run's document, or a heartbeat's over the stored one
	entity     *program.Entity
	resolution *resolver.Resolution
	past       *past
	approvals  []*Review // of this very snapshot
	borrowed   []*resolver.Resolver
	report     trace.Stored
	inHistory  bool
	late       bool // the instance has a later snapshot
	unasked    bool // a person must be asked, and the gate cannot
}

// judge resolves the document for every instance before it acts for any, since
// what one of them refuses has not happened for the others either.
func (r *run) judge() (outcomes []Outcome, results []Result, err error) {
	var all []*instanceRun
	defer func() {
		for _, j := range all {
			for _, borrowed := range j.borrowed {
				r.check.policy.giveBack(borrowed)
			}
		}
	}()
	refused := false
	for _, id := range r.check.instances {
		in, err := loadInstance(r.tx, id, &r.ledger)
		if err != nil {
			return nil, nil, BadInput{err}
		}
		j := &instanceRun{run: r, instance: in, entityName: id.Entity, report: trace.Stored{DryRun: r.check.DryRun, Notes: slices.Clone(r.notes)}}
		all = append(all, j)
	}
	r.placeInTime(all)
	for _, j := range all {
		if err := errors.Join(j.resolve(), r.tx.Err()); err != nil {
			return nil, nil, err
		}
		refused = refused || j.instance.Freeze != nil || j.resolution.Effects&program.Rollback != 0
	}
	if r.check.call != nil {
		r.check.call.rule(all)
		refused = !r.check.call.goesAhead()
	}
	for _, j := range all {
		// What a gate refuses has not happened, so there is nothing to roll back.
		if j.resolution.Effects&program.Rollback != 0 && r.check.call == nil {
			j.rollBack()
		}
		if !r.check.DryRun {
			j.report.Record, j.inHistory = r.number, r.check.document.Trigger != heartbeat && !refused
			j.act()
			j.instance.save(r.tx)
		}
		outcome, result := j.words()
		outcomes, results = append(outcomes, outcome), append(results, result)
	}
	return outcomes, results, nil
}

// read resolves a document for the instance's entity, with no state.
func (j *instanceRun) read(text []byte, entity string) (*resolver.Resolution, error) {
	r := j.run.check.policy.borrow()
	j.borrowed = append(j.borrowed, r)
	resolutions, err := r.Resolve(text, resolver.Options{Entity: entity, File: j.run.check.FromFile, YAML: j.run.check.FromYAML, Run: j.run.check.Run, Source: j.run.check.Source})
	for i := range resolutions {
		if resolutions[i].Snapshot.Entity.Name == j.entityName {
			return &resolutions[i], nil
		}
	}
	return nil, fmt.Errorf("a snapshot cannot be read as a %s: %w", j.entityName, err)
}

// stored returns a snapshot of the instance from the log.
func (j *instanceRun) stored(number int64) (document *Document, read eval.State, err error) {
	event := eventAt(j.run.tx, number)
	if event == nil {
		return nil, read, j.run.tx.Err()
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
func (j *instanceRun) fillHeartbeat() (repeat bool, err error) {
	earlier, last, err := j.stored(j.instance.Latest)
	if err != nil {
		return false, err
	}
	merged := *j.run.check.document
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

func (j *instanceRun) resolve() (err error) {
	previous, repeat := j.instance.Latest, false
	j.judged = j.run.check.document
	if j.run.check.document.Trigger == heartbeat && j.instance.Latest != 0 {
		if repeat, err = j.fillHeartbeat(); err != nil {
			return err
		}
	}
	if j.resolution, err = j.read(j.judged.text()); err != nil {
		return err
	}
	j.entity = j.resolution.Snapshot.Entity
	prior := &resolver.Prior{Time: later(j.run.now, j.instance.Seen), Freeze: j.instance.Freeze, LastEvent: j.instance.Seen, Standing: j.standing, Recent: j.recentViolations}
	if len(j.run.check.policy.measures[j.entity]) > 0 {
		j.past = loadPast(j.run.tx, j.instance.ID, prior.Time, j.run.number)
		prior.Past, j.past.ids, j.past.repeat = j.past, j.run.check.policy.measureIDs, repeat
		if repeat {
			previous = j.instance.Earlier
		}
	}
	if prior.History, err = j.history(previous); err != nil {
		return err
	}
	compared := []eval.State{}
	prior.Plays = j.instance.Plays
	if j.instance.baseline() != 0 && (j.instance.Baseline != nil || resolver.NeedsPrevious(j.entity)) {
		_, last, err := j.stored(j.instance.baseline())
		if err != nil {
			return err
		}
		prior.Previous, compared = &last, append(compared, last)
	}
	if j.instance.Baseline != nil {
		prior.Baseline = compared
	}
	if err := j.lookPastFlaws(prior); err != nil {
		return err
	}
	j.findApprovals()
	j.resolution.Rejudge(prior)
	if j.late {
		return j.judgeLate(*prior)
	}
	return nil
}

// lookPastFlaws gives each field that could not be read in the previous snapshot the last value that could.
func (j *instanceRun) lookPastFlaws(prior *resolver.Prior) error {
	if len(j.instance.Readable) == 0 || len(prior.History) == 0 || prior.Baseline != nil {
		return nil
	}
	previous := prior.History[len(prior.History)-1]
	previous.Slots = slices.Clone(previous.Slots)
	read := map[int64]eval.State{}
	for _, field := range j.entity.Fields {
		number := j.instance.Readable[field.Name]
		if number == 0 || !previous.Slots[field.Slot].Flawed() {
			continue
		}
		if _, known := read[number]; !known {
			_, state, err := j.stored(number)
			if err != nil {
				return err
			}
			read[number] = state
		}
		previous.Slots[field.Slot] = read[number].Slots[field.Slot]
	}
	prior.Baseline = []eval.State{previous}
	return nil
}

// readable returns latest.Readable for when the snapshot has joined the history.
func (j *instanceRun) readable() (records map[string]int64) {
	if !slices.ContainsFunc(j.run.check.policy.measures[j.entity], func(m measure) bool { return m.Kind() == eval.Previous }) {
		return nil
	}
	for _, field := range j.entity.Fields {
		if !j.resolution.Snapshot.Slots[field.Slot].Flawed() {
			continue
		}
		if records == nil {
			records = map[string]int64{}
		}
		records[field.Name] = cmp.Or(j.instance.Readable[field.Name], j.instance.Latest)
	}
	return records
}

func alike(a, b value.Value) bool { return value.Equal(a, b) || !a.Usable() && !b.Usable() }

// history returns the few snapshots that rules read whole: the previous one,
// and the latest breach of each threshold that has a window.
func (j *instanceRun) history(previous int64) ([]eval.State, error) {
	var numbers []int64
	if slices.ContainsFunc(j.run.check.policy.measures[j.entity], func(m measure) bool { return m.Kind() == eval.Previous }) {
		numbers = append(numbers, previous)
	}
	for _, c := range j.entity.Constraints {
		if t := j.instance.Tallies[j.run.binding.counter(c.Name)]; t != nil && t.Breach <= previous && j.run.now.Sub(t.BreachAt) < c.Within.Length() {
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

func (j *instanceRun) findApprovals() {
	for _, review := range j.instance.reviews(j.run.tx) {
		if !review.waiting() && j.run.check.document.Trigger != heartbeat && review.Snapshot == review.digestOf(j.run.check.document.State) {
			j.approvals = append(j.approvals, review)
		}
	}
}

func (j *instanceRun) standing(c *program.Constraint) (s resolver.Standing) {
	if t := j.instance.Tallies[j.run.binding.counter(c.Name)]; t != nil {
		s = resolver.Standing{Count: t.Count, Streak: t.Streak, Violated: t.Violated}
	}
	for _, approval := range j.approvals {
		if slices.Contains(approval.Constraints, c.Name) {
			s.ApprovedBy = approval.ApprovedBy
		}
	}
	return s
}

func (j *instanceRun) recentViolations(c *program.Constraint, within time.Duration) int64 {
	counter := j.run.binding.counter(c.Name)
	if j.instance.Tallies[counter] == nil {
		return 0
	}
	times := j.instance.recent(j.run.tx, counter)
	upTo := func(end time.Time) int64 { return times.firstAfter(end) - times.firstAfter(end.Add(-within)) }
	if times.First == times.Next {
		return 0
	}
	// A late violation also belongs to the window that ends at the newest one.
	if newest := times.at(times.Next - 1).Time; newest.After(j.run.now) && newest.Sub(j.run.now) < within {
		return max(upTo(j.run.now), upTo(newest))
	}
	return upTo(j.run.now)
}

func (j *instanceRun) words() (Outcome, Result) {
	r := j.resolution
	outcome := Outcome{Identity: j.instance.Identity, Verdict: r.Verdict.String(), FinalAction: r.FinalAction(), History: j.inHistory}
	outcome.Review, outcome.Waived = j.report.Review, j.waived()
	// A gate's reason is made from the findings.
	if j.run.check.Watch != nil && !j.run.check.Watch(r) && (j.run.check.call == nil || r.Verdict == resolver.Passed) {
		return outcome, Result{Verdict: r.Verdict}
	}
	if j.run.check.scrubbed != j.run.check.document {
		text, entity := j.run.check.policy.scrubbed(j.judged).text()
		defer j.run.check.policy.conceal(r, text, entity)()
	}
	for i, result := range r.Results {
		if result.Status == resolver.Violated || result.Status == resolver.Suspended {
			outcome.Findings = append(outcome.Findings, j.finding(i))
		}
	}
	options := trace.Options{File: j.run.check.secrets.Text(j.run.check.File), Line: j.run.check.Line, Stored: &j.report}
	const usual = 2048
	return outcome, Result{
		Verdict: r.Verdict, Effects: r.Effects, Suspended: r.Count(resolver.Suspended) > 0,
		Text: string(j.run.check.policy.render(make([]byte, 0, usual), r, Text, options)),
		JSON: j.run.check.policy.render(make([]byte, 0, usual), r, JSON, options),
	}
}

func (j *instanceRun) finding(i int) Finding {
	r := j.resolution
	f := Finding{Constraint: r.Constraint(i).Name, Status: r.Results[i].Status.String(), Action: r.Action(i).Text, Evaluation: r.Evaluation(i)}
	if r.Results[i].Status == resolver.Violated {
		f.Message = string(r.AppendMessage(nil, i))
	}
	if j.run.check.policy.hasSecrets() {
		f.Evaluation, f.Message = scrub.Text(f.Evaluation), scrub.Text(f.Message)
	}
	if j.run.check.call != nil {
		f.Gate = rulingOn(r, i)
	}
	if j.run.check.call != nil && f.Gate != Allow && r.Results[i].Status == resolver.Violated && j.run.check.policy.Citer != nil {
		for _, cited := range j.run.check.policy.Citer().Of(r, i) {
			f.Citations = append(f.Citations, cited.String())
		}
	}
	return f
}
