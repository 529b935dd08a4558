package govern

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver/analysis"
)

const (
	arbitrationKey = "arbitration"
	maxRemembered  = 1000 // former policies, and rulings
)

// Compare has the arbiter of one policy judge the next. The report holds no secret.
func Compare(old, next *program.Program) *analysis.Report {
	report := analysis.Compare(old, next)
	if len(report.Changes) == 0 || !holdsSecrets(old.IR) && !holdsSecrets(next.IR) {
		return report
	}
	// A secret that has been cut short, or has lost the name beside it, can no longer be found.
	for i := range report.Changes {
		c := &report.Changes[i]
		c.Subject, c.Details = scrub.Text(c.Subject), []string{"the details are withheld, since a policy holds a secret"}
		c.Counterexample, c.Before, c.After = nil, "", ""
	}
	for i, note := range report.Notes {
		report.Notes[i] = scrub.Text(note)
	}
	return report
}

// An Assessment is an arbiter's ruling on a policy, as the log keeps it.
type Assessment struct {
	Ruling  analysis.Ruling `json:"ruling"`
	Policy  string          `json:"policy"`
	Changes []string        `json:"changes"`           // the gravest, in words
	Monitor string          `json:"monitor,omitempty"` // if this ruling left it flagged

	monitor  *monitor         // of the arbiter that ruled
	accepted *program.Program // whose arbiter that is; nil if the state has no exact copy
	report   *analysis.Report
	goesBack bool // to a policy that the state has left
}

func (assessment *Assessment) String() string {
	verb := map[analysis.Ruling]string{analysis.Accepted: "accepts", analysis.Review: "asks for a review of", analysis.Refused: "refuses"}
	return "its arbiter " + verb[assessment.Ruling] + " the change: " + strings.Join(assessment.Changes, "; ")
}

// TurnedAway is the error of a check whose policy the arbiter does not accept. It is an ErrOtherPolicy.
type TurnedAway struct {
	*Assessment
	Offered *Policy
	Trust   *Trust // nil unless the state trusts a branch
	bound   string
}

func (p *Policy) turnAway(tx *store.Tx, bound *binding, assessment *Assessment) *TurnedAway {
	trust, _ := store.Get[*Trust](tx, trustKey)
	return &TurnedAway{assessment, p, trust, bound.Policy}
}

func (t *TurnedAway) Error() string { return otherPolicy + ", and " + t.String() + ". " + howToAccept }

func (t *TurnedAway) Unwrap() error { return ErrOtherPolicy }

// Record notes that the change waits, once however often the policy is tried.
func (t *TurnedAway) Record(tx *store.Tx) error {
	bound, err := loadBinding(tx)
	if err == nil && bound != nil && bound.Policy == t.bound && (bound.Waiting == nil || bound.Waiting.Policy != t.Policy) {
		recordWait(tx, t.Assessment, t.wait(tx, bound))
	}
	return err
}

// arbitration is what a state remembers of changes to its policy.
type arbitration struct {
	Former  []string   `json:"former,omitempty"` // policies that it was bound to
	Rulings []assessed `json:"rulings,omitempty"`
	Monitor *monitor   `json:"monitor,omitzero"` // of the last arbiter that ruled
}

// assessed is a change that the acceptance monitor has counted.
type assessed struct {
	At       time.Time `json:"at"`
	From     string    `json:"from"`
	To       string    `json:"to"`
	Accepted bool      `json:"accepted,omitzero"`
}

type monitor struct {
	Threshold string `json:"threshold"`
	Window    string `json:"window"`
	Seconds   int64  `json:"seconds"`
}

func monitorOf(compiled *program.Program) *monitor {
	m := compiled.IR.Arbiter.AcceptanceMonitor
	if m == nil {
		return nil
	}
	return &monitor{string(value.AppendNumber(nil, m.Threshold.Value)), m.Window.String(), int64(m.Window.Length() / time.Second)}
}

// count adds a ruling, unless it has been counted before.
func (a *arbitration) count(tx *store.Tx, from string, assessment *Assessment) {
	this := assessed{tx.Now(), from, assessment.Policy, assessment.Ruling == analysis.Accepted}
	if slices.ContainsFunc(a.Rulings, func(r assessed) bool { return r.From == from && r.To == this.To && r.Accepted == this.Accepted }) {
		return
	}
	a.Rulings, a.Monitor = keepLast(append(a.Rulings, this), maxRemembered), assessment.monitor
	assessment.Monitor = a.flag(tx.Now())
}

// flag says that too large a share of the changes in the window was accepted, or is empty.
func (a *arbitration) flag(now time.Time) string {
	var accepted, all int
	for _, r := range a.Rulings {
		if a.Monitor == nil || now.Sub(r.At) >= time.Duration(a.Monitor.Seconds)*time.Second {
			continue
		}
		all++
		if r.Accepted {
			accepted++
		}
	}
	if all == 0 || value.Compare(value.Div(value.OfInt(int64(accepted)), value.OfInt(int64(all))), value.ParseNumber(a.Monitor.Threshold)) <= 0 {
		return ""
	}
	return fmt.Sprintf("the acceptance monitor is flagged: the arbiter accepted %d of %s in %s, a share above %s",
		accepted, english.Count(all, "change"), a.Monitor.Window, a.Monitor.Threshold)
}

// submit has the arbiter of the bound policy judge this one.
func (p *Policy) submit(tx *store.Tx, bound *binding) *Assessment {
	const mostShown = 10
	assessment := &Assessment{Ruling: analysis.Review, Policy: p.meaning().hash}
	if assessment.Policy == bound.Accepted {
		assessment.Ruling, assessment.Changes = analysis.Accepted, []string{"it is the accepted policy again"}
		return assessment
	}
	a, _ := store.Get[arbitration](tx, arbitrationKey)
	assessment.goesBack = slices.Contains(a.Former, assessment.Policy)
	released := p.Sources != "" && p.Sources == bound.Sources && !assessment.goesBack
	const byRelease = "it comes with this release of continuum, and the policy's own files are as they were"
	assessment.accepted = p.storedPolicy(tx, bound.acceptedKey(), bound.accepted())
	if assessment.accepted == nil && released {
		assessment.Ruling, assessment.Changes = analysis.Accepted, []string{byRelease}
		return assessment
	} else if assessment.accepted == nil {
		assessment.Changes = []string{"the two cannot be compared, since the state has no exact copy of its policy (what looks like a secret is never stored)"}
		return assessment
	}
	report := Compare(assessment.accepted, p.Program())
	assessment.report, assessment.monitor = report, monitorOf(assessment.accepted)
	for _, change := range report.Changes[:min(len(report.Changes), mostShown)] {
		assessment.Changes = append(assessment.Changes, change.Summary())
	}
	if more := len(report.Changes) - mostShown; more > 0 {
		assessment.Changes = append(assessment.Changes, fmt.Sprintf("%d more, which continuum diff lists", more))
	} else if len(report.Changes) == 0 {
		assessment.Changes = []string{"it is only written otherwise"}
	}
	assessment.Ruling = report.Ruling
	if released {
		assessment.Ruling, assessment.Changes = analysis.Accepted, append([]string{byRelease}, assessment.Changes...)
	}
	// Else two processes, each with a policy that the other's arbiter accepts, would take turns for ever.
	if assessment.goesBack {
		assessment.Changes = append(assessment.Changes, "it goes back to a policy that this state has left, as an older branch or a process with a stale copy would")
	}
	if assessment.goesBack && assessment.Ruling == analysis.Accepted {
		assessment.Ruling = analysis.Review
	}
	return assessment
}

// offer binds the state to this policy, if it has another whose arbiter accepts the change.
func (p *Policy) offer(tx *store.Tx, old *binding, dryRun bool) (notices []string, err error) {
	assessment := p.submit(tx, old)
	if assessment.Ruling != analysis.Accepted {
		return nil, p.turnAway(tx, old, assessment)
	}
	what, err := p.rebind(tx, old, Signature{}, assessment)
	if dryRun {
		return []string{"the state has another policy, which a dry run leaves bound, though " + assessment.String()}, err
	}
	return []string{what}, err
}
