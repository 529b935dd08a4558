package govern

import (
	"fmt"
	"slices"
	"strings"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/resolver"
)

// This file keeps what a reviewer needs to know about a decision: what caused a
// freeze, what is new since, what was waived, and what was declined before.

// The statuses of a Finding in Outcome.Waived.
const (
	StatusApproved = "approved" // a person let this snapshot break the rule once
	StatusWaived   = "waived"   // a waiver in the policy excuses it
)

// maxDeclines is how many of an instance's declined reviews are recognised when they are asked for again.
const maxDeclines = 20

// A BrokenSinceError is the error of acting on an instance that has broken a rule which the person has not seen.
type BrokenSinceError struct {
	Instance Identity
	AsOf     int64 // the last record that the person saw
	Record   int64 // the check that they did not see
}

func (e *BrokenSinceError) Error() string {
	return fmt.Sprintf("%v has broken a rule again since record %d; look at continuum status once more", e.Instance, e.AsOf)
}

func isStored(tx *store.Tx, record int64) bool {
	return tx.Removals().Begun == 0 || !isRemoved(tx, record)
}

// causesOfFreeze returns the records of the violations that the freezing step counted.
func (j *instanceRun) causesOfFreeze(deciding int) []int64 {
	var causes []int64
	step := j.resolution.Step(deciding)
	t := j.instance.Tallies[j.run.binding.counter(j.resolution.Constraint(deciding).Name)]
	if step != nil && t != nil {
		for _, record := range keepLast(t.Records, int(min(step.At, maxIncidents))) {
			if record != j.run.number && isStored(j.run.tx, record) {
				causes = append(causes, record)
			}
		}
	}
	return append(causes, j.run.number)
}

// noteViolations records the last violation that is news to a reviewer. A frozen
// agent that keeps breaking the same rules is not news, or nobody could clear it.
func (j *instanceRun) noteViolations(wasFrozen bool) {
	in := j.instance
	for i, result := range j.resolution.Results {
		name := j.resolution.Constraint(i).Name
		if result.Status != resolver.Violated || wasFrozen && slices.Contains(in.BrokenWhileFrozen, name) {
			continue
		}
		in.Violated = j.run.number
		if in.Freeze != nil {
			in.BrokenWhileFrozen = append(in.BrokenWhileFrozen, name)
		}
	}
}

// waived returns the rules that the snapshot broke, and that an approval or a waiver excused.
func (j *instanceRun) waived() (findings []Finding) {
	r := j.resolution
	for i := range r.Results {
		status := StatusApproved
		if r.Waiver(i) != nil {
			status = StatusWaived
		} else if !r.Approved(i) {
			continue
		}
		findings = append(findings, Finding{Constraint: r.Constraint(i).Name, Status: status, Evaluation: scrub.Text(r.Evaluation(i))})
	}
	return findings
}

// WaivedIn returns the rules that a recorded check excused. Older records do not
// name them, and show only that a passing check spent an approval.
func WaivedIn(record *store.Record, outcome Outcome) []Finding {
	wroteReviews := slices.ContainsFunc(record.Writes, func(w store.Write) bool { return w.Key == reviewsPrefix+outcome.ID })
	if outcome.Waived == nil && wroteReviews && outcome.Verdict == resolver.Passed.String() {
		return []Finding{{Constraint: "A rule", Status: StatusApproved, Evaluation: "broken, and let through this once on a person's approval"}}
	}
	return outcome.Waived
}

// earlierDecline returns the record in which a person last declined the snapshot of a review, or zero.
func (j *instanceRun) earlierDecline(review *Review) int64 {
	for _, record := range slices.Backward(j.instance.Declines) {
		if !isStored(j.run.tx, record) {
			continue
		}
		if event := eventAt(j.run.tx, record); event != nil && event.Review != nil && event.Review.Snapshot == review.Snapshot {
			return record
		}
	}
	return 0
}

// obstacles warns of what would still stop a snapshot after its review is approved.
func obstacles(in *instance, review *Review, findings []Finding) (warning string) {
	if in.Freeze != nil {
		warning = fmt.Sprintf(" It cannot pass yet, since %v is frozen: clear that too.", in.Identity)
	}
	var rules []string
	for _, f := range findings {
		refuses := f.Gate == Deny || strings.Contains(f.Action, "rollback") || strings.Contains(f.Action, "freeze")
		if refuses && !slices.Contains(review.Constraints, f.Constraint) {
			rules = append(rules, f.Constraint)
		}
	}
	if rules != nil {
		warning += fmt.Sprintf(" It was also refused by %s, which the approval does not cover.", english.List(rules))
	}
	return warning
}
