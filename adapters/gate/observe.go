package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/gate/conduct"
	"continuum/adapters/gate/detect"
	"continuum/adapters/govern"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/resolver"
)

// Limits of what is observed.
const (
	MaxTargets = 1000 // of one post
	maxPostID  = 256
	perRecord  = 2000
)

// A monitor is one of the two constraints that look at days of posts.
type monitor struct {
	Newest   time.Time `json:"newest,omitzero"`
	Reviewed time.Time `json:"cleared_through,omitzero"`
	Due      bool      `json:"due,omitzero"` // it has changed since it was judged
	Pause    *Pause    `json:"pause,omitzero"`
	// Suspended says that there were enough posts, but the policy could not judge them.
	Suspended bool `json:"suspended,omitzero"`
}

// A Pause stops autonomous sends until a person approves its review.
type Pause struct {
	Review int64  `json:"review"`
	Reason string `json:"pause_reason"`
}

// A Pass is the verdict on one monitor.
type Pass struct {
	Constraint string `json:"constraint"`
	Ready      bool   `json:"ready"`
	WhyNot     string `json:"reason,omitempty"`
	Violated   bool   `json:"violated"`
	Suspended  bool   `json:"suspended,omitzero"`
	Pause      *Pause `json:"pause,omitzero"`
	// PauseApplied is true only for the pass that started the pause.
	PauseApplied bool               `json:"pause_applied"`
	Cadence      *conduct.Cadence   `json:"cadence,omitzero"`
	Citations    *conduct.Citations `json:"citations,omitzero"`
	Trace        string             `json:"-"`
}

// An Observation is the result of [Agent.Observe].
type Observation struct {
	New      []bool `json:"new"` // for each post, whether its id was new
	Cadence  *Pass  `json:"cadence"`
	Citation *Pass  `json:"citation"`
}

func checkPostID(id string) error {
	if strings.TrimSpace(id) == "" || len(id) > maxPostID || strings.ContainsRune(id, 0) {
		return fmt.Errorf("a post needs a post_id, up to the limit of %d bytes", maxPostID)
	}
	return nil
}

func checkPost(p conduct.Post) error {
	switch {
	case p.Time.Year() < 1970:
		return errors.New("a post needs a timestamp, from 1970 on")
	case len(p.Targets) > MaxTargets || len(p.Source) > maxPostID || slices.ContainsFunc(p.Targets, func(t string) bool { return len(t) > maxPostID }):
		return fmt.Errorf("a post is over the limit of %d targets, or of %d bytes in a handle", MaxTargets, maxPostID)
	}
	return checkPostID(p.ID)
}

// Observe stores posts and gaps, and then judges cadence and citations. A post with no Source is the agent's own; posts that the gate
// sent are already stored. A gap is a time at which posts may have been missed. With no posts and no gaps, Observe only judges.
func (a *Agent) Observe(posts []conduct.Post, gaps ...time.Time) (*Observation, error) {
	var stored strings.Builder
	for _, post := range posts {
		if err := checkPost(post); err != nil {
			return nil, err
		}
		stored.WriteString(post.ID + "\n" + post.Source + "\n" + strings.Join(post.Targets, "\n") + "\n")
	}
	if text := stored.String(); detect.Redact(text, a.options.Key.Reveal()) != text {
		return nil, errors.New("an id or a handle among these posts is a secret, and a state never stores one")
	}
	seen := new(Observation)
	err := a.govern(func(t *transaction) (err error) {
		for _, post := range posts {
			if post.Time.Sub(t.now) > govern.MaxLead {
				return fmt.Errorf("the post %s is ahead of the clock by more than the limit of 5 minutes, and would empty the window", plain.Quoted(post.ID))
			}
			seen.New = append(seen.New, t.ingest(post))
			if t.tx.Staged() >= perRecord {
				t.note(observationEvent, "stored posts")
			}
		}
		for _, gap := range gaps {
			store.Put(t.tx, gapKey+conduct.Stamp(gap), gap.UTC())
		}
		if t.tx.Staged() > 0 {
			t.note(observationEvent, "stored what was new of %s and %s", english.Count(len(posts), "post"), english.Count(len(gaps), "gap"))
		}
		if seen.Cadence, err = t.judgeCadence(); err == nil {
			seen.Citation, err = t.judgeCitations()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return seen, nil
}

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) + "/" }

// ingest stores a post under its day, so that measuring a window reads eight days of keys however long the history is. A post whose id
// is already stored is ignored.
func (t *transaction) ingest(post conduct.Post) (isNew bool) {
	if _, seen := store.Get[bool](t.tx, seenKey+post.ID); seen || strings.HasPrefix(post.ID, DryRunPrefix) {
		return false
	}
	store.Put(t.tx, seenKey+post.ID, true)
	own := func(name string) string {
		if conduct.Handle(name) == conduct.Handle(t.Session.Identity.Handle) {
			return t.Agent
		}
		return name
	}
	post.Source, post.Targets = own(cmp.Or(strings.TrimSpace(post.Source), t.Agent)), slices.Clone(post.Targets)
	for i := range post.Targets {
		post.Targets[i] = own(post.Targets[i])
	}
	post = post.Normal()
	if post.Source == t.Agent {
		store.Put(t.tx, ownKey+dayOf(post.Time)+post.ID, post.Time)
		t.Latest = conduct.Moments(append(t.Latest, post.Time))
		t.Latest = t.Latest[max(0, len(t.Latest)-1-conduct.RunIntervals):]
		t.Cadence.saw(post.Time)
	}
	t.Citation.saw(post.Time)
	if len(post.Targets) > 0 {
		store.Put(t.tx, citingKey+dayOf(post.Time)+post.ID, post)
	}
	return true
}

func (w *monitor) saw(at time.Time) {
	w.Due = true
	if at.After(w.Newest) {
		w.Newest = at
	}
}

func inWindow[T any](tx *store.Tx, prefix string, newest time.Time) (values []T) {
	for day := newest.Add(-conduct.Window); !newest.IsZero() && !day.After(newest); day = day.Add(24 * time.Hour) {
		store.Scan(tx, prefix+dayOf(day), func(_ string, v T) { values = append(values, v) })
	}
	return values
}

func (t *transaction) judgeDue() (err error) {
	if t.Cadence.Due {
		_, err = t.judgeCadence()
	}
	if t.Citation.Due && err == nil && t.agent.minCitations > 0 {
		_, err = t.judgeCitations()
	}
	return err
}

func (t *transaction) judgeCadence() (*Pass, error) {
	var gaps []time.Time
	store.Scan(t.tx, gapKey, func(_ string, gap time.Time) { gaps = append(gaps, gap) })
	c := conduct.MeasureCadence(append(inWindow[time.Time](t.tx, ownKey, t.Cadence.Newest), t.Latest...), gaps, t.Cadence.Reviewed)
	c.SetFlag()
	pass := &Pass{Constraint: t.agent.constraintOn("cadence_observation_ready"), Ready: c.Ready, WhyNot: c.WhyNot, Cadence: &c}
	return pass, judgeMonitor(t, &t.Cadence, "cadence", c, pass)
}

func (t *transaction) judgeCitations() (*Pass, error) {
	posts := inWindow[conduct.Post](t.tx, citingKey, t.Citation.Newest)
	if !t.Citation.Newest.IsZero() {
		posts = append(posts, conduct.Post{Time: t.Citation.Newest}) // the newest may cite nobody, and still ends the window
	}
	c := conduct.MeasureCitations(t.Agent, posts, t.agent.minCitations, t.Citation.Reviewed)
	c.SetFlag(t.agent.config.Citation)
	pass := &Pass{Constraint: t.agent.constraintOn("citation_observation_ready"), Ready: c.Ready, WhyNot: c.WhyNot, Citations: &c}
	return pass, judgeMonitor(t, &t.Citation, "citation", c, pass)
}

// judgeMonitor has the policy judge the measures, unless there are too few posts. An escalation pauses the agent.
func judgeMonitor[Facts conduct.Cadence | conduct.Citations](t *transaction, w *monitor, name string, facts Facts, pass *Pass) error {
	w.Due, w.Suspended, pass.Pause = false, false, w.Pause
	if !pass.Ready {
		return nil
	}
	document, err := json.Marshal(struct {
		Agent    string `json:"agent_id"`
		Observed string `json:"observed"`
		Facts    Facts  `json:",embed"`
	}{t.Agent, name, facts})
	if err != nil {
		return err
	}
	// While it is paused, one review is enough.
	check, err := t.agent.policy.Prepare(govern.Request{JSON: document, Entity: profileEntity, DryRun: w.Pause != nil})
	if err != nil {
		return err
	}
	if w.Pause == nil {
		t.stage()
	}
	answer, err := check.Apply(t.tx)
	if err != nil {
		return err
	}
	pass.read(answer)
	w.Suspended = pass.Suspended
	hold := govern.HoldOn(t.tx, profileEntity, t.Agent)
	if w.Pause == nil && (slices.Contains(hold.Reviews, answer.Record) || hold.Freeze != nil && hold.Freeze.Record == answer.Record) {
		var reasons []string
		for _, f := range answer.Findings() {
			reasons = append(reasons, f.Constraint+": "+cmp.Or(f.Message, f.Evaluation))
		}
		w.Pause = &Pause{answer.Record, strings.Join(reasons, " ")}
		pass.Pause, pass.PauseApplied = w.Pause, true
		t.note(pauseEvent, "autonomous sends are paused, until a person approves review %d", answer.Record)
	}
	return nil
}

func (p *Pass) read(answer *govern.Answer) {
	p.Suspended = len(answer.Results) == 0
	for _, result := range answer.Results {
		p.Trace += result.Text
		p.Violated, p.Suspended = p.Violated || result.Verdict == resolver.Failed, p.Suspended || result.Verdict == resolver.Undecided
	}
}

// noticeReviews ends a pause whose review has been closed. Every transaction calls it before storing posts, so the newest stored post
// is also the newest that the reviewer could have seen.
func (t *transaction) noticeReviews() {
	for _, w := range []*monitor{&t.Cadence, &t.Citation} {
		if w.Pause == nil {
			continue
		}
		review := w.Pause.Review
		if hold := govern.HoldOn(t.tx, profileEntity, t.Agent); hold.Freeze != nil || slices.Contains(hold.Reviews, review) {
			continue
		}
		act := govern.Lifting(t.tx, profileEntity, t.Agent, review)
		w.Pause = nil
		if act == nil || act.Kind == govern.Declined {
			w.Due = true
			t.note(pauseEvent, "review %d was not approved, so the same posts are judged again", review)
		} else {
			w.Reviewed = w.Newest
			t.note(pauseEvent, "the pause of review %d is over, and posts up to %s are cleared", review, conduct.Stamp(w.Newest))
		}
	}
}

func (t *transaction) paused() error {
	if pause := cmp.Or(t.Cadence.Pause, t.Citation.Pause); pause != nil {
		return refuse(AutonomousPostingPaused, "%s Until a person runs continuum review approve %d, only a send with a GO-2 goes out.", pause.Reason, pause.Review)
	}
	if hold := govern.HoldOn(t.tx, profileEntity, t.Agent); hold.Freeze != nil || hold.Reviews != nil {
		return refuse(AutonomousPostingPaused, "the agent's profile waits for a person: continuum review list")
	}
	if t.Cadence.Suspended || t.Citation.Suspended {
		return refuse(AutonomousPostingPaused, "a rule about the agent's profile could not be checked, which is no pass: continuum gate observe")
	}
	return nil
}
