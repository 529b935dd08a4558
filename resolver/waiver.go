package resolver

import (
	"time"

	"continuum/lang/eval"
	"continuum/lang/program"
)

// waive makes a violated or suspended result inactive, if a waiver covers the snapshot.
func (r *Resolution) waive(result Result, c *program.Constraint, f *eval.Frame) Result {
	if (result.Status == Violated || result.Status == Suspended) && r.covering(c, f, true) != nil {
		return Result{Status: Inactive, cause: causeWaived}
	}
	return result
}

// covering returns a waiver whose condition surely holds, and that is current or else has expired.
func (r *Resolution) covering(c *program.Constraint, f *eval.Frame, current bool) *program.Waiver {
	// A snapshot cannot bring a waiver back with an earlier timestamp of its own.
	now := r.Snapshot.Time
	if r.prior == nil && r.resolver.now.After(now) {
		now = r.resolver.now
	}
	for i := range c.Waivers {
		w := &c.Waivers[i]
		inForce := w.Until.IsZero() || !now.IsZero() && now.Before(w.Until)
		if inForce == current && (w.When == nil || w.When.Test(f) == eval.True && !w.When.Doubtful(f)) {
			return w
		}
	}
	return nil
}

// Waiver returns the waiver that excuses Results[i], whose status is then Inactive; or nil.
func (r *Resolution) Waiver(i int) *program.Waiver {
	if r.Results[i].cause != causeWaived {
		return nil
	}
	c := r.Constraint(i)
	if w := r.covering(c, r.frame(), true); w != nil {
		return w
	}
	return &c.Waivers[0] // what it matched has been redacted
}

// ExpiredWaiver returns a waiver that would have excused the violation in Results[i] at an earlier time; or nil.
func (r *Resolution) ExpiredWaiver(i int) *program.Waiver {
	if r.Results[i].Status != Violated {
		return nil
	}
	return r.covering(r.Constraint(i), r.frame(), false)
}

func appendWaiver(dst []byte, w *program.Waiver) []byte {
	dst = append(dst, "waived"...)
	if !w.Until.IsZero() {
		dst = w.Until.AppendFormat(append(dst, " until "...), time.DateOnly)
	}
	return say(dst, ": ", w.Because)
}
