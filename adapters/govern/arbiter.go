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

// A Judgement is an arbiter's ruling on a policy, as the log keeps it.
type Judgement struct {
	Ruling  analysis.Ruling `json:"ruling"`
	Policy  string          `json:"policy"`
	Changes []string        `json:"changes"`           // the gravest, in words
	Monitor string          `json:"monitor,omitempty"` // if this ruling left it flagged

	monitor  *monitor         // of the arbiter that ruled
	accepted *program.Program // whose arbiter that is; nil if the state has no exact copy
	report   *analysis.Report
	goesBack bool // to a policy that the state has left
}

func (j *Judgement) String() string {
	verb := map[analysis.Ruling]string{analysis.Accepted: "accepts", analysis.Review: "asks for a review of", analysis.Refused: "refuses"}
	return "its arbiter " + verb[j.Ruling] + " the change: " + strings.Join(j.Changes, "; ")
}

// TurnedAway is the error of a check whose policy the arbiter does not accept. It is an ErrOtherPolicy.
type TurnedAway struct {
	*Judgement
	Offered *Policy
	Trust   *Trust // nil unless the state trusts a branch
	bound   string
}

func (p *Policy) turnAway(tx *store.Tx, bound *binding, j *Judgement) *TurnedAway {
	trust, _ := store.Get[*Trust](tx, trustKey)
	return &TurnedAway{j, p, trust, bound.Policy}
}

func (t *TurnedAway) Error() string { return otherPolicy + ", and " + t.String() + ". " + howToAccept }

func (t *TurnedAway) Unwrap() error { return ErrOtherPolicy }

// Record notes that the change waits, once however often the policy is tried.
func (t *TurnedAway) Record(tx *store.Tx) error {
	bound, err := loadBinding(tx)
	if err == nil && bound != nil && bound.Policy == t.bound && (bound.Waiting == nil || bound.Waiting.Policy != t.Policy) {
		recordWait(tx, t.Judgement, t.wait(tx, bound))
	}
	return err
}

// arbitration is what a state remembers of changes to its policy.
type arbitration struct {
	Former  []string `json:"former,omitempty"` // policies that it was bound to
	Rulings []ruling `json:"rulings,omitempty"`
	Monitor *monitor `json:"monitor,omitzero"` // of the last arbiter that ruled
}

type ruling struct {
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
func (a *arbitration) count(tx *store.Tx, from string, j *Judgement) {
	this := ruling{tx.Now(), from, j.Policy, j.Ruling == analysis.Accepted}
	if slices.ContainsFunc(a.Rulings, func(r ruling) bool { return r.From == from && r.To == this.To && r.Accepted == this.Accepted }) {
		return
	}
	a.Rulings, a.Monitor = keepLast(append(a.Rulings, this), maxRemembered), j.monitor
	j.Monitor = a.flag(tx.Now())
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
func (p *Policy) submit(tx *store.Tx, bound *binding) *Judgement {
	const mostShown = 10
	j := &Judgement{Ruling: analysis.Review, Policy: p.meaning().hash}
	if j.Policy == bound.Accepted {
		j.Ruling, j.Changes = analysis.Accepted, []string{"it is the accepted policy again"}
		return j
	}
	a, _ := store.Get[arbitration](tx, arbitrationKey)
	j.goesBack = slices.Contains(a.Former, j.Policy)
	released := p.Sources != "" && p.Sources == bound.Sources && !j.goesBack
	const byRelease = "it comes with this release of continuum, and the policy's own files are as they were"
	j.accepted = p.storedPolicy(tx, bound.acceptedKey(), bound.accepted())
	if j.accepted == nil && released {
		j.Ruling, j.Changes = analysis.Accepted, []string{byRelease}
		return j
	} else if j.accepted == nil {
		j.Changes = []string{"the two cannot be compared, since the state has no exact copy of its policy (what looks like a secret is never stored)"}
		return j
	}
	report := Compare(j.accepted, p.Program())
	j.report, j.monitor = report, monitorOf(j.accepted)
	for _, change := range report.Changes[:min(len(report.Changes), mostShown)] {
		j.Changes = append(j.Changes, change.Summary())
	}
	if more := len(report.Changes) - mostShown; more > 0 {
		j.Changes = append(j.Changes, fmt.Sprintf("%d more, which continuum diff lists", more))
	} else if len(report.Changes) == 0 {
		j.Changes = []string{"it is only written otherwise"}
	}
	j.Ruling = report.Ruling
	if released {
		j.Ruling, j.Changes = analysis.Accepted, append([]string{byRelease}, j.Changes...)
	}
	// Else two processes, each with a policy that the other's arbiter accepts, would take turns for ever.
	if j.goesBack {
		j.Changes = append(j.Changes, "it goes back to a policy that this state has left, as an older branch or a process with a stale copy would")
	}
	if j.goesBack && j.Ruling == analysis.Accepted {
		j.Ruling = analysis.Review
	}
	return j
}

// offer binds the state to this policy, if it has another whose arbiter accepts the change.
func (p *Policy) offer(tx *store.Tx, old *binding, dryRun bool) (notices []string, err error) {
	j := p.submit(tx, old)
	if j.Ruling != analysis.Accepted {
		return nil, p.turnAway(tx, old, j)
	}
	what, err := p.rebind(tx, old, Signature{}, j)
	if dryRun {
		return []string{"the state has another policy, which a dry run leaves bound, though " + j.String()}, err
	}
	return []string{what}, err
}
