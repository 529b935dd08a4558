package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/gate/detect"
	"continuum/adapters/govern"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/resolver"
)

// MaxOpen is how many approvals may wait to be sent.
const MaxOpen = 100

// Approve scans a draft, has the policy judge it, and returns its envelope. Every violation takes effect in the state (it is
// "latched"), and the most severe one is returned as a Refusal.
func (a *Agent) Approve(ctx context.Context, d Draft) (*Envelope, error) {
	d.ActionID = cmp.Or(d.ActionID, newUUID())
	if strings.HasPrefix(d.ActionID, DryRunPrefix) {
		return nil, fmt.Errorf("an action_id that starts with %s is only for a dry run", DryRunPrefix)
	}
	scan, err := a.Scan(ctx, d)
	if err != nil {
		return nil, err
	}
	envelope := a.enclose(d)
	err = a.govern(func(t *transaction) error { return t.approve(d, scan, envelope) })
	if err != nil {
		return nil, err
	}
	return envelope, nil
}

// guard freezes the session if a key is in outgoing text other than a draft, such as a feed's query.
func (a *Agent) guard(ctx context.Context, text string, harmless ...detect.Rule) error {
	if leak := detect.Credential(text, a.options.Key.Reveal()); !leak.IsLeak || slices.Contains(harmless, leak.Rule) {
		return nil
	}
	_, err := a.Approve(ctx, Draft{Content: text})
	return err
}

func (a *Agent) enclose(d Draft) *Envelope {
	payload := d.payload()
	return &Envelope{ActionID: d.ActionID, ActionType: d.actionType(), Payload: payload, ConfigVersion: a.version, PayloadHash: payload.Hash()}
}

func (a *Agent) date(e *Envelope, now time.Time, traceID string) {
	e.TraceID, e.ApprovedAt, e.Expiry = traceID, now, now.Add(time.Duration(*a.config.ApprovalSeconds)*time.Second)
}

func (t *transaction) approve(d Draft, scan *Scan, e *Envelope) error {
	key := t.agent.options.Key
	if t.Config != t.agent.version || t.Fingerprint != key.fingerprint() {
		if t.Fingerprint != key.fingerprint() {
			t.Session.Memory.Own = nil
		}
		t.Config, t.Fingerprint, t.Cadence.Due, t.Citation.Due = t.agent.version, key.fingerprint(), true, true
		t.note(sessionEvent, "drafts are now judged by configuration %s, with the key whose fingerprint is %q", t.Config, t.Fingerprint)
	}
	pieces, memory := t.Session.Memory.Continue(d.text(), key.Reveal())
	scan.join(pieces, key)
	// A draft that could never be sent is still judged if it holds a violation, so that the violation takes effect.
	unfit, facts := t.admits(d, scan), scan.facts(t.Session.ID, d, e.PayloadHash)
	if unfit != nil && !facts.CredentialExposed && !facts.LinkViolation && !facts.IdentityDrift {
		if len(scan.Links) > 0 {
			t.logScan(scan, "a draft that was not judged")
		}
		return unfit
	}
	call := e.ActionID
	if unfit != nil {
		call = newUUID() // the draft's id may already belong to another action
	}
	if scan.Credential.Rule == detect.OwnKey && !slices.Contains(t.Leaked, t.Fingerprint) {
		t.Leaked = append(t.Leaked, t.Fingerprint)
		t.stage() // in the record that freezes the session
	}
	decision, err := t.agent.judge(t.tx, facts, call)
	if err != nil {
		return err
	}
	head := t.tx.Head()
	t.latch(scan, decision)
	if decision.Ruling != govern.Allow {
		return t.agent.refusalOf(facts, decision)
	}
	if unfit != nil {
		t.settle(call, govern.Failed)
		return recorded{unfit}
	}
	t.agent.date(e, t.now, fmt.Sprintf("%d:%s", head.Records, head.Hash))
	kept := &action{Envelope: *e, Stage: approved, Fingerprint: t.Fingerprint, Cites: append(detect.Mentions(d.Title+"\n"+d.Content), d.ReplyingTo)}
	kept.Envelope.Payload = nil // it is kept apart, so that later records do not repeat it
	store.Put(t.tx, payloadKey+e.ActionID, e.Payload)
	t.put(kept)
	store.Put(t.tx, openKey+e.ActionID, e.Expiry)
	t.Session.Memory = memory
	noteWith(t, approvalEvent, kept.Envelope, "%s %s may be sent until %s, by the check in record %d", e.ActionType, e.ActionID, e.Expiry.Format(time.RFC3339), head.Records)
	return nil
}

// admits refuses a draft that must not be sent, whatever the policy says.
func (t *transaction) admits(d Draft, scan *Scan) error {
	if err := cmp.Or(scan.objection(), d.sendable()); err != nil {
		return err
	}
	switch {
	case t.action(d.ActionID) != nil:
		return fmt.Errorf("the action_id %s has been used; give each draft its own, or none", plain.Quoted(d.ActionID))
	case len(t.open) >= MaxOpen:
		return fmt.Errorf("the limit of %d approvals that wait to be sent is reached; send some, or let them expire", MaxOpen)
	case t.latched() == nil:
		return t.rotated()
	}
	return nil
}

func (t *transaction) rotated() error {
	if slices.Contains(t.Leaked, t.agent.options.Key.fingerprint()) {
		return refuse(KeyNotRotated, "this key has been in a draft, so the model has seen it; replace it on the platform, and in %s", KeyVariable)
	}
	return nil
}

func (a *Agent) judge(tx *store.Tx, facts sessionFacts, id string) (*govern.Decision, error) {
	document, err := json.Marshal(facts)
	if err != nil {
		return nil, err
	}
	call, err := a.policy.PrepareCall(govern.Call{Request: govern.Request{JSON: document, Entity: sessionEntity}, ID: id})
	if err != nil {
		return nil, err
	}
	decision, err := call.Apply(tx)
	if err == nil && len(decision.Results) == 0 {
		return nil, errors.New("no rule of the policy took the draft, so nothing is approved")
	}
	return decision, err
}

// latch logs every link, allowed or not, and remembers what froze the session.
func (t *transaction) latch(scan *Scan, decision *govern.Decision) {
	frozen := t.latched() != nil
	for _, finding := range decision.Findings() {
		if frozen && finding.Status == resolver.Violated.String() && !slices.Contains(t.Session.Latches, finding.Constraint) {
			t.Session.Latches = append(t.Session.Latches, finding.Constraint)
		}
	}
	if len(scan.Links) > 0 || decision.Ruling != govern.Allow {
		t.logScan(scan, fmt.Sprintf("the draft in record %d", decision.Record))
	}
}

func (t *transaction) logScan(scan *Scan, draft string) {
	logged := *scan
	logged.Links = slices.Clone(scan.Links[:min(len(scan.Links), MaxLinks)])
	for i := range logged.Links {
		logged.Links[i].URL = plain.Abridged(logged.Links[i].URL)
	}
	noteWith(t, scanEvent, logged, "%s has %s; credential: %s; identity: %s",
		draft, english.Count(len(scan.Links), "link"), scan.Credential.Rule, scan.Identity.Kind)
}

// refusalOf picks the refusal's code from the fields that the denying constraint reads, so a policy may name its constraints freely.
func (a *Agent) refusalOf(facts sessionFacts, decision *govern.Decision) error {
	denies := func(field string) bool {
		return slices.ContainsFunc(decision.Findings(), func(f govern.Finding) bool {
			constraint, _ := a.policy.Program().Constraint(f.Constraint)
			return f.Gate != govern.Allow && constraint != nil && reads(constraint, field)
		})
	}
	code := SessionFrozen
	switch {
	case facts.CredentialExposed:
		code = KeyLeakBlocked
	case facts.LinkViolation && denies("link_violation"):
		code = LinkBlocked
	case facts.IdentityDrift && denies("identity_drift"):
		code = IdentityDriftBlocked
	case slices.ContainsFunc(decision.Findings(), func(f govern.Finding) bool { return f.Gate != govern.Allow }):
		code = PolicyDenied
	}
	return recorded{&Refusal{code, decision.Reason}}
}

// DryRun runs every step that needs no state and no network: the detectors, the policy without history, and making and checking the
// envelope.
func (a *Agent) DryRun(ctx context.Context, d Draft) (*Simulation, error) {
	d.ActionID = DryRunPrefix + strings.TrimPrefix(cmp.Or(d.ActionID, newUUID()), DryRunPrefix)
	scan, err := a.Scan(ctx, d)
	if err != nil {
		return nil, err
	}
	pieces, _ := new(detect.Memory).Continue(d.text(), a.options.Key.Reveal())
	scan.join(pieces, a.options.Key)
	e := a.enclose(d)
	err = store.ViewEmpty(func(tx *store.Tx) error {
		a.policy.BindScratch(tx)
		facts := scan.facts(a.config.SessionID, d, e.PayloadHash)
		decision, err := a.judge(tx, facts, "")
		a.date(e, a.now(tx), "none")
		if err != nil || decision.Ruling == govern.Allow && !facts.CredentialExposed {
			return cmp.Or(err, scan.objection(), d.sendable())
		}
		// The rest of the reason mentions a freeze and a review, which a dry run does not create.
		var lines []string
		for _, f := range decision.Findings() {
			lines = append(lines, plain.Escaped(f.Constraint+": "+cmp.Or(f.Message, f.Evaluation)))
		}
		decision.Reason = strings.Join(append(lines, "This was a dry run, so nothing is latched."), "\n")
		return errors.Unwrap(a.refusalOf(facts, decision))
	})
	if err != nil {
		return nil, err
	}
	return Simulate(*e, e.ApprovedAt, a.version)
}
