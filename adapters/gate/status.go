package gate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A Status lists what is stopping the agent, and what waits to be sent.
type Status struct {
	AgentID       string      `json:"agent_id"`
	SessionID     string      `json:"session_id"`
	ConfigVersion string      `json:"governance_config_version"`
	Platform      string      `json:"platform"`
	Eligibility   Eligibility `json:"eligibility"` // when it was last asked
	// Blocks stop every write, and Pauses the autonomous ones.
	Blocks     []*Refusal     `json:"blocks"`
	Latches    []string       `json:"latches"`
	Pauses     []*Pause       `json:"pauses"`
	Unverified []string       `json:"unverified"`
	Failures   int            `json:"verification_failures"`
	Open       []Waiting      `json:"approved"`
	Discharged bool           `json:"rider_discharged"`
	Release    *Authorization `json:"release"` // unless it has ended
}

// Waiting is an approved action that has not been sent.
type Waiting struct {
	Envelope      Envelope       `json:"envelope"`
	Authorization *Authorization `json:"go2"` // unless it has ended
}

// Status changes nothing, and asks the platform nothing.
func (a *Agent) Status() (*Status, error) {
	c := a.config
	s := &Status{AgentID: c.AgentID, SessionID: c.SessionID, ConfigVersion: a.version, Platform: c.Platform}
	err := a.take(looking, func(t *transaction) error {
		// So that a review which was declined shows as the pause that it will be.
		if t.Cadence.Due || t.Citation.Due {
			if _, _, err := a.policy.Bind(t.tx); err == nil {
				t.tx.Fail(t.judgeDue())
			}
		}
		s.Eligibility, s.Latches, s.Unverified, s.Failures, s.Discharged = cmp.Or(t.Eligibility, Undetermined), t.Session.Latches, t.Unverified, t.Failures, t.Discharged
		for _, block := range []error{t.latched(), t.rotated(), t.killed(), t.resolved(), t.waited()} {
			if refusal, ok := errors.AsType[*Refusal](block); ok {
				s.Blocks = append(s.Blocks, refusal)
			}
		}
		s.Pauses = slices.DeleteFunc([]*Pause{t.Cadence.Pause, t.Citation.Pause}, func(p *Pause) bool { return p == nil })
		holding := func(g *Authorization) *Authorization {
			if g == nil || t.flaw(g, t.Fingerprint, nil) != "" {
				return nil
			}
			return g
		}
		s.Release = holding(t.Release)
		for _, id := range slices.Sorted(maps.Keys(t.open)) {
			if act := t.action(id); act != nil {
				s.Open = append(s.Open, Waiting{act.Envelope, holding(act.Authorization)})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// ExitCode is 1 if every write is stopped, and 3 if something waits for a person.
func (s *Status) ExitCode() service.ExitCode {
	switch {
	case len(s.Blocks) > 0:
		return service.Violation
	case len(s.Pauses)+len(s.Unverified) > 0:
		return service.Undecided
	}
	return service.Holds
}

// A page collects lines for a terminal, and escapes the text that came from outside.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(plain.Escaped(fmt.Sprintf(format, args...)) + "\n")
}

func stamp(t time.Time) string { return t.Format(time.RFC3339) }

func (s *Status) String() string {
	var p page
	for _, block := range s.Blocks {
		p.line("BLOCKED     %v", block)
	}
	if len(s.Latches) > 0 {
		p.line("LATCHED     %s", english.List(s.Latches))
	}
	for _, pause := range s.Pauses {
		p.line("PAUSED      %s It is review %d.", pause.Reason, pause.Review)
	}
	for _, id := range s.Unverified {
		p.line("UNVERIFIED  %s was taken, and may be hidden: continuum gate reconcile %[1]s", id)
	}
	for _, w := range s.Open {
		authorization := "no GO-2"
		if w.Authorization != nil {
			authorization = "a GO-2 from " + w.Authorization.By
		}
		p.line("approved    %s %s, until %s, with %s", w.Envelope.ActionType, w.Envelope.ActionID, stamp(w.Envelope.Expiry), authorization)
	}
	p.line("Agent %s, session %s, configuration %s.", s.AgentID, s.SessionID, s.ConfigVersion)
	switch {
	case s.Platform == "":
		p.line("No platform is configured, so nothing can be sent.")
	case s.Release != nil:
		p.line("Released on %s by %s, from commit %.12s, until %s.", s.Platform, s.Release.By, s.Release.Commit, stamp(s.Release.ExpiresAt))
	default:
		p.line("Each send to %s needs a GO-2%s.", s.Platform, map[bool]string{false: " and a rider"}[s.Discharged])
	}
	if s.Platform != "" {
		p.line("The account was last seen as %s. Failed verifications in a row: %d of %d.", s.Eligibility, s.Failures, MaxFailures)
	}
	return p.String()
}

func (e Envelope) String() string {
	var p page
	p.line("%s %s", e.ActionType, e.ActionID)
	for _, field := range slices.Sorted(maps.Keys(e.Payload)) {
		p.line("  %s: %s", field, e.Payload[field])
	}
	p.line("  payload_hash: %s", e.PayloadHash)
	p.line("  approved until: %s", stamp(e.Expiry))
	return p.String()
}

func (s *Simulation) String() string {
	return s.Envelope.String() + "DRY RUN: the draft would be approved. Nothing was sent or stored.\n"
}

// ExitCode is 1 if the content is known to be unpublished, and 3 while that is in doubt.
func (r *Result) ExitCode() service.ExitCode {
	switch {
	case r.Outcome == Unknown || r.Publication == PendingVerification:
		return service.Undecided
	case r.Outcome == Failure || r.Publication == NotPublished || r.Freeze != nil:
		return service.Violation
	}
	return service.Holds
}

func (r *Result) String() string {
	var p page
	p.line("%s: %s, %s (%s)", r.ActionID, r.Outcome, r.Retry, r.Detail)
	if r.Publication != "" {
		p.line("  publication: %s; verification: %s", r.Publication, r.Verification)
	}
	if r.Outcome == Failure && r.Body != nil {
		p.line("  the platform said: %s", plain.Abridged(string(r.Body)))
	}
	r.RateLimit.write(&p)
	switch {
	case r.Challenge != nil:
		p.line("  challenge, until %s: %s", stamp(r.Challenge.ExpiresAt), r.Challenge.Text)
		p.line("  To answer it, once: continuum gate answer %s ANSWER", r.ActionID)
	case r.Outcome == Unknown || r.Publication == PendingVerification:
		p.line("  Do not send it again. A person looks at the platform, and runs: continuum gate reconcile %s --found yes|no", r.ActionID)
	}
	if r.Freeze != nil {
		p.line("  The kill switch is engaged: %s.", r.Freeze.Reason)
	}
	return p.String()
}

func (l RateLimit) write(p *page) {
	if l.Remaining != nil && l.Limit != nil {
		p.line("  rate limit: %d of %d left", *l.Remaining, *l.Limit)
	}
	if l.RetryAfter != nil {
		p.line("  the platform asks for a wait of %d seconds", *l.RetryAfter)
	} else if l.RetryAt != nil {
		p.line("  the platform asks for a wait until %s", stamp(*l.RetryAt))
	}
}

// ExitCode is 0 only if the read succeeded, and found the account able to write.
func (r *Reading) ExitCode() service.ExitCode {
	if r.Outcome != Success || r.Eligibility == PendingClaim {
		return service.Violation
	}
	return service.Holds
}

func (r *Reading) String() string {
	var p page
	p.line("%s (%s)", r.Outcome, r.summary())
	r.RateLimit.write(&p)
	if r.Eligibility != "" {
		p.line("  the account is: %s", r.Eligibility)
	} else if r.Body != nil {
		p.line("%s", r.Body)
	}
	return p.String()
}

// ExitCode follows the check command: what could not be judged does not pass.
func (p *Pass) ExitCode() service.ExitCode {
	switch {
	case p.Violated:
		return service.Violation
	case !p.Ready || p.Suspended || p.Pause != nil:
		return service.Undecided
	}
	return service.Holds
}

func (p *Pass) String() string {
	text := p.Trace
	if !p.Ready {
		text = fmt.Sprintf(`CONSTRAINT: %s
Observation readiness : false
Evaluation             : %s
Result                 : NOT EVALUABLE
Action                 : none
`, p.Constraint, p.WhyNot)
	}
	if p.Pause != nil {
		text += fmt.Sprintf("PAUSED: no autonomous send goes out until a person runs continuum review approve %d.\n", p.Pause.Review)
	}
	return text
}

func (o *Observation) passes() []*Pass {
	return slices.DeleteFunc([]*Pass{o.Cadence, o.Citation}, func(p *Pass) bool { return p == nil })
}

// ExitCode is the worse of the exit codes for cadence and citations.
func (o *Observation) ExitCode() service.ExitCode {
	worst := service.Holds
	for _, pass := range o.passes() {
		if status := pass.ExitCode(); status != service.Holds && worst != service.Violation {
			worst = status
		}
	}
	return worst
}

func (o *Observation) String() string {
	var parts []string
	if len(o.New) > 0 {
		stored := len(slices.DeleteFunc(slices.Clone(o.New), func(isNew bool) bool { return !isNew }))
		parts = append(parts, fmt.Sprintf("%s, %d new.\n", english.Count(len(o.New), "post"), stored))
	}
	for _, pass := range o.passes() {
		parts = append(parts, pass.String())
	}
	return strings.Join(parts, "\n")
}
