package trace

import (
	"strconv"
	"time"

	"continuum/lang/program"
	"continuum/resolver"
)

// maxNamed is how many constraints one sentence names.
const maxNamed = 10

// Summary returns the closing paragraph of a trace.
func Summary(r *resolver.Resolution) string {
	t := tallyOf(r)
	return string(t.appendSummary(nil))
}

// A tally is a resolution, counted once.
type tally struct {
	*resolver.Resolution
	counts    [4]int // by status
	approved  int
	decidedBy string // set if there was more than one violation to choose from
}

func tallyOf(r *resolver.Resolution) tally {
	t := tally{Resolution: r}
	for i := range r.Results {
		t.counts[r.Results[i].Status]++
		if r.Approved(i) {
			t.approved++
		}
	}
	if t.counts[resolver.Violated] > 1 {
		if i := r.Deciding(); i >= 0 {
			t.decidedBy = r.Constraint(i).Name
		}
	}
	return t
}

// appendSummary gives each status that occurs one sentence, so that whatever
// the mix, nothing is claimed of a rule that is not true of it.
func (r *tally) appendSummary(dst []byte) []byte {
	total, satisfied, freeze := len(r.Results), r.counts[resolver.Satisfied]-r.approved, r.Freeze()
	for i := 0; i < total && r.approved > 0; i++ {
		if r.Approved(i) {
			dst = say(dst, r.Constraint(i).Name, " was broken, with a person's approval. ")
		}
	}
	switch {
	case freeze != nil:
		dst = say(dst, "This ", r.Snapshot.Entity.Name, " was frozen by ", freeze.Constraint, " at ")
		dst = say(freeze.Since.AppendFormat(dst, time.RFC3339), ", and fails every check, whatever it holds. ")
	case total == 0:
		return say(dst, "No rule is enforced on ", r.Snapshot.Entity.Name, ", so nothing was checked. That is not a pass.")
	}
	if total == satisfied {
		dst, satisfied = r.appendGroup(dst, resolver.Satisfied, "was checked and holds", "were checked and hold"), 0
	}
	dst = r.appendGroup(dst, resolver.Violated, "was broken", "were broken")
	dst = r.appendGroup(dst, resolver.Suspended, "could not be checked", "could not be checked")
	dst = r.appendGroup(dst, resolver.Inactive, "does not apply", "do not apply")
	switch {
	case satisfied == 1:
		dst = say(dst, "The other rule holds. ")
	case satisfied > 1:
		dst = say(dst, "The other ", strconv.Itoa(satisfied), " hold. ")
	}
	switch r.Verdict {
	case resolver.Passed:
		return say(dst, "No action is needed.")
	case resolver.Undecided:
		return say(dst, "No violation was found, but this is not a pass.")
	default:
		return r.appendConsequences(dst)
	}
}

func (r *tally) appendGroup(dst []byte, status resolver.Status, singular, plural string) []byte {
	count, total := r.counts[status], len(r.Results)
	switch {
	case count == 0:
		return dst
	case total == 1:
		dst = say(dst, "The one rule ", singular)
	case count == total && status == resolver.Inactive:
		dst = say(dst, "None of the ", strconv.Itoa(total), " rules applies")
	case count == 2 && total == 2:
		dst = say(dst, "Both rules ", plural)
	case count == total:
		dst = say(strconv.AppendInt(say(dst, "All "), int64(total), 10), " rules ", plural)
	case count == 1:
		dst = say(dst, "1 of ", strconv.Itoa(total), " rules ", singular)
	default:
		dst = say(dst, strconv.Itoa(count), " of ", strconv.Itoa(total), " rules ", plural)
	}
	named := 0
	for i := 0; i < total && named < min(count, maxNamed); i++ {
		if r.Results[i].Status != status {
			continue
		}
		separator := ", "
		named++
		switch named {
		case 1:
			separator = ": "
		case count:
			separator = " and "
		}
		dst = say(dst, separator, r.Constraint(i).Name)
	}
	if count > named {
		dst = say(strconv.AppendInt(say(dst, " and "), int64(count-named), 10), " more")
	}
	return append(dst, ". "...)
}

var consequences = [...]struct {
	effect program.Effects
	clause string
}{
	{program.Freeze, "the system must stop until a person clears it"},
	{program.Rollback, "the change must be undone"},
	{program.Escalate, "a person must review this"},
	{program.Flag, "this must be put on record"},
	{program.Warn, "a warning is given"},
}

func (r *tally) appendConsequences(dst []byte) []byte {
	dst = say(dst, "The action is ", r.FinalAction())
	if r.decidedBy != "" {
		dst = say(dst, "; no broken rule calls for a stricter one than ", r.decidedBy)
	}
	separator, left := ". So ", r.Effects
	for _, c := range consequences {
		if left&c.effect == 0 {
			continue
		}
		left &^= c.effect
		if left == 0 && separator == ", " {
			separator = ", and "
		}
		dst, separator = say(dst, separator, c.clause), ", "
	}
	return append(dst, '.')
}
