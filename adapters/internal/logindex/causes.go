package logindex

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"continuum/adapters/govern"
	"continuum/resolver"
)

// An act is something that a person did to an instance.
type act struct {
	Mark
	closes int64 // the review that it decided, or everyReview, or zero
}

// everyReview is what a clear closes.
const everyReview = -1

func (r *Row) noteAct(event *govern.Brief, mark Mark) {
	switch event.Kind {
	case govern.Cleared:
		r.acts = append(r.acts, act{mark, everyReview})
	case govern.Approved, govern.Declined, govern.Reset, govern.Retired, govern.Assigned:
		r.acts = append(r.acts, act{mark, event.Review})
	}
}

// Acts returns what people have done to the instance.
func (r *Row) Acts() Marks {
	marks := make(Marks, 0, len(r.acts))
	for _, a := range r.acts {
		marks.Add(a.Mark)
	}
	return marks
}

// Closing returns the record that decided a review, or else that closed it by clearing the instance.
// With a review of zero, it is the first clear after a record. It is zero if there has been none.
func (r *Row) Closing(after, review int64) int64 {
	for _, a := range r.acts {
		if a.Record > after && (a.closes == everyReview || review != 0 && a.closes == review) {
			return a.Record
		}
	}
	return 0
}

// inSeconds gives a cause the precision that the stored index has.
func inSeconds(cause govern.Cause) govern.Cause {
	cause.Since = cause.Since.Truncate(time.Second).UTC()
	return cause
}

// noteFailure names the rule that decided a check which did not pass. It keeps
// the time of the first check, in an unbroken run of them, that broke that rule.
func (r *Row) noteFailure(outcome govern.Outcome, at time.Time) {
	var deciding []string
	for _, f := range outcome.Findings {
		if f.Action == outcome.FinalAction {
			deciding = append(deciding, f.Constraint)
		}
	}
	if deciding == nil && outcome.Findings != nil {
		first := slices.IndexFunc(outcome.Findings, func(f govern.Finding) bool { return f.Status == resolver.Violated.String() })
		deciding = []string{outcome.Findings[max(0, first)].Constraint}
	}
	if deciding == nil {
		deciding = []string{""}
	}
	if r.failure.Since.IsZero() || !slices.Contains(deciding, r.failure.Rule) {
		r.failure = inSeconds(govern.Cause{Rule: deciding[0], Since: at})
	}
}

// update sets the row's condition and its cause, after a record that wrote the instance.
func (r *Row) update(in govern.WrittenInstance) {
	if in.Waiting == 0 {
		r.review = govern.Cause{}
	} else if in.OldestReview != nil {
		r.review = inSeconds(*in.OldestReview)
		r.review.Rule = cmp.Or(r.review.Rule, r.failure.Rule) // a rollback that could not be carried out names none
	}
	cause := r.failure
	r.Identity, r.Reviews, r.Condition = in.Identity, in.Waiting, r.verdict
	if in.Frozen {
		r.Condition, cause = Frozen, inSeconds(in.Freeze)
	} else if in.Waiting > 0 {
		r.Condition, cause = InReview, r.review
	}
	r.Rule, r.Since = cause.Rule, cause.Since
}

// Oldest returns the few rows that have been in a condition for longest, of those that keep is true of.
func (c *Index) Oldest(condition Condition, most int, keep func(*Row) bool) (oldest []*Row, total int) {
	for row := range c.Rows(condition) {
		if !keep(row) {
			continue
		}
		total++
		if len(oldest) == most && CompareAge(row, oldest[most-1]) > 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(oldest, row, CompareAge)
		oldest = slices.Insert(oldest, at, row)
		oldest = oldest[:min(len(oldest), most)]
	}
	return oldest, total
}

// CompareAge orders rows by Since, in an order that a retry does not change.
func CompareAge(a, b *Row) int {
	if order := a.Since.Compare(b.Since); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.Key, b.Key), strings.Compare(a.ID, b.ID))
}
