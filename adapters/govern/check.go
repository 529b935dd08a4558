package govern

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/snapshot"
)

// A Request is one document to be judged against a state.
type Request struct {
	JSON   []byte
	Entity string // takes a bare document
	// Untrusted says that the caller is the one being governed, so its timestamp
	// is ignored. Its counts and history always are.
	Untrusted bool
	// Pinned says that a person chose both the policy and the state, so that the
	// arbiter may bind the one to the other though the caller is untrusted.
	Pinned bool
	// Proposes says that the caller answers ErrOtherPolicy with Policy.Propose, so the check itself changes no policy.
	Proposes bool
	// MayRelease lets what an untrusted caller lists as completed lift a declaration.
	MayRelease bool
	Now        time.Time // for a document with no timestamp; zero for the clock
	DryRun     bool
	// Done, if it is closed before the check reaches its state, ends it with context.Canceled. It may be nil.
	Done  <-chan struct{}
	Brief bool   // with no state, leave out the trace of a pass and the text of any trace
	File  string // for the trace
	Line  int
	// FromFile and FromYAML are those of resolver.Options. The log does not keep them, so they are only for a state that is thrown away.
	FromFile, FromYAML bool
	// Run and Source are those of resolver.Options, and likewise only for a state that is thrown away.
	Run    *resolver.Run
	Source resolver.Source
	// Watch, unless it is nil, sees each resolution, and says whether to put it in words.
	Watch func(*resolver.Resolution) bool

	withheld bool // what it lists as completed may lift no declaration
}

// An Answer is the verdict on a document: a result for each entity that took it.
type Answer struct {
	Results []Result
	Record  int64  // in the log; zero if nothing was recorded
	Trace   string // the name of its trace file, if it has one
	Repeat  bool   // it was first given to an earlier request with the same id
	Notices []string

	outcomes []Outcome
}

// A Result is one resolution, in words.
type Result struct {
	Verdict   resolver.Verdict `json:"verdict"`
	Effects   program.Effects  `json:"effects,omitzero"`
	Suspended bool             `json:"suspended,omitzero"` // some constraint is
	Text      string           `json:"text"`
	JSON      jsontext.Value   `json:"trace"`
}

// A BadInput is the error of a request that cannot be judged. The state is sound.
type BadInput struct{ error }

func (b BadInput) Unwrap() error { return b.error }

// A Check is a request that has been read and scrubbed, which needs no lock.
type Check struct {
	Request
	policy    *Policy
	document  *Document
	scrubbed  *Document
	secrets   scrub.Record // those of the document
	stamped   bool         // Now is when the event happened, and not a reading of the clock
	requestID string
	instances []Identity // one for each entity that takes the document
	replayed  []Outcome  // stand in for a key that was redacted
	call      *gating    // nil unless a gate asks
}

// Prepare reads a request. It keeps nothing of request.JSON.
func (p *Policy) Prepare(request Request) (*Check, error) {
	c := &Check{Request: request, policy: p}
	if err := c.read(); err != nil {
		return nil, BadInput{err}
	}
	return c, request.cancellation()
}

func (c *Check) read() (err error) {
	text := c.JSON
	c.JSON = nil
	if c.Untrusted {
		// What will be ignored need not be well-formed.
		if document, id, err := parseSnapshot(text); err == nil && document.Trigger != "" && document.State != nil {
			c.document, c.requestID = document, id
			text, _ = document.text()
		}
	}
	r := c.policy.borrow()
	defer c.policy.giveBack(r)
	resolutions, err := r.Resolve(text, resolver.Options{Entity: c.Entity, Done: c.Done, File: c.FromFile, YAML: c.FromYAML})
	if err != nil || len(resolutions) == 0 {
		return err
	}
	if bare, err := c.unfilled(text, resolutions[0].Snapshot.Entity.Name); err != nil {
		return err
	} else if bare != nil {
		if resolutions, err = r.Resolve(bare, resolver.Options{Entity: c.Entity, Done: c.Done}); err != nil || len(resolutions) == 0 {
			return err
		}
		text = bare
		if c.document != nil {
			c.document, _, _ = parseSnapshot(text) // as it was before
		}
	}
	first := resolutions[0].Snapshot
	if !first.Time.IsZero() && !c.Untrusted {
		c.Now, c.stamped = first.Time, true
	}
	if first.Offered || c.Entity != "" && c.document == nil && !isSnapshot(text) {
		c.document = &Document{Entity: c.Entity, State: slices.Clone(text)}
	} else if c.document == nil {
		if c.document, c.requestID, err = parseSnapshot(text); err != nil {
			return err
		}
	}
	c.secrets.Rules = c.policy.scrubRules()
	c.scrubbed = c.document.scrubbed(&c.secrets)
	for _, resolution := range resolutions {
		if !c.takes(resolution.Snapshot.Entity) {
			continue
		}
		plain, done := resolution.Snapshot, func() {}
		if c.scrubbed != c.document {
			text, entity := c.scrubbed.text()
			done = c.policy.conceal(&resolution, text, entity)
		}
		id, err := identityOf(plain, resolution.Snapshot)
		for _, before := range c.replayed {
			if err != nil && before.Entity == plain.Entity.Name && strings.Contains(before.Key, scrub.MarkerStart) {
				id, err = before.Identity, nil
			}
		}
		done()
		if err != nil {
			return &snapshot.Error{Message: err.Error()}
		}
		c.instances = append(c.instances, id)
	}
	return nil
}

// Apply judges the request against the state, and unless it is a dry run stages
// and records all that follows. After a BadInput the transaction can go on.
func (c *Check) Apply(tx *store.Tx) (*Answer, error) {
	answer, inherited := new(Answer), tx.Inherited()
	bound, notice, err := c.bind(tx, answer)
	if err != nil || len(c.instances) == 0 {
		return answer, err
	}
	if notice != "" && c.DryRun && inherited == nil {
		answer.Notices = append(answer.Notices, "there is no state here yet, so this was judged against an empty one")
	} else if notice != "" && !c.DryRun {
		answer.Notices = append(answer.Notices, notice)
	}
	defer tx.Discard()
	c.noteSources(tx, bound)
	run := &run{check: c, tx: tx, binding: bound}
	run.ledger, _ = store.Get[ledger](tx, ledgerKey)
	if repeated, err := run.repeated(); repeated != nil || err != nil {
		if repeated != nil {
			repeated.Notices = answer.Notices
		}
		return repeated, err
	}
	if err := run.readTime(); err != nil {
		return nil, BadInput{err}
	}
	if run.ledger.Asks.Front != nil && !run.check.stamped {
		store.Put(tx, ledgerKey, run.ledger)
		lapseAsks(tx, run.now)
		run.ledger, _ = store.Get[ledger](tx, ledgerKey)
	}
	run.number = tx.Head().Records + 1
	if run.check, err = run.filled(); err != nil {
		return nil, err
	}
	event := &Event{Kind: Checked, Document: run.check.scrubbed, Withheld: run.check.withheld, Filled: run.check.policy.Program().FromRift()}
	if event.Outcomes, answer.Results, err = run.judge(); err != nil {
		return nil, err
	}
	answer.outcomes, event.Time = event.Outcomes, run.now
	if !run.check.DryRun {
		run.check = c // a retry is compared with what was sent
		run.commit(event, answer)
	}
	return answer, tx.Err()
}

// A run is a check inside its transaction.
type run struct {
	check   *Check
	tx      *store.Tx
	binding *binding
	ledger  ledger
	number  int64     // that its record will have
	now     time.Time // that it is judged at
	reading time.Time // of the clock, which is before now if it has been set back
	notes   []string  // for the trace of each instance
}

// A receipt lets a retry find its first answer.
type receipt struct {
	Document string    `json:"document"`
	Record   int64     `json:"record"`
	At       time.Time `json:"at"`
}

const receiptPrefix = "request/"

func (r *run) receiptKey() string { return receiptPrefix + digest(r.check.requestID) }

func (r *run) documentDigest() string {
	text, _ := r.check.document.text()
	return canonical(text)
}

func (r *run) repeated() (*Answer, error) {
	if r.check.call != nil {
		return r.repeatedCall(), nil
	}
	if r.check.requestID == "" || r.check.DryRun {
		return nil, nil
	}
	first, found := store.Get[receipt](r.tx, r.receiptKey())
	if !found || r.tx.Now().Sub(first.At) > RequestsKept {
		return nil, nil
	}
	if first.Document != r.documentDigest() {
		return nil, BadInput{errors.New("this request_id has been used for a different snapshot; give each request its own")}
	}
	stored := r.tx.Record(first.Record)
	event := EventOf(r.tx, stored)
	if event == nil || event.Kind == Removed {
		return nil, r.tx.Err()
	}
	// A pass from before a freeze must not be a way through it. Judging the
	// request as a dry run fails it, and still counts it only once.
	for _, outcome := range event.Outcomes {
		if freezeOf(r.tx, outcome.ID) != nil && outcome.Verdict != resolver.Failed.String() {
			again := *r.check
			again.DryRun = true
			r.check, r.notes = &again, append(r.notes, fmt.Sprintf("this request_id was answered in record %d, before the freeze", first.Record))
			return nil, nil
		}
	}
	return &Answer{Results: event.Answer, Record: first.Record, Trace: stored.Traces.Name, Repeat: true}, nil
}

func (r *run) commit(event *Event, answer *Answer) {
	var traces store.Traces
	for _, result := range answer.Results {
		if result.Verdict == resolver.Failed {
			traces.Text += result.Text
		}
	}
	if traces.Text != "" {
		// The record's number keeps names apart when the clock repeats.
		traces.Name = fmt.Sprintf("%s_%09d", r.now.Format("2006-01-02_150405"), r.number)
		place := "trace/" + strconv.FormatInt(r.ledger.Traces%MaxTraceFiles, 10)
		r.ledger.Traces++
		if r.ledger.Traces > MaxTraceFiles {
			traces.Expired, _ = store.Get[string](r.tx, place)
		}
		store.Put(r.tx, place, traces.Name)
	}
	if r.check.requestID != "" {
		event.RequestID, event.Answer = r.check.secrets.Text(r.check.requestID), answer.Results
		r.keepReceipt()
	}
	if r.check.call != nil {
		event.Call = &r.check.call.CallNote
		r.keepTicket()
	}
	store.Put(r.tx, ledgerKey, r.ledger)
	record(r.tx, event, traces)
	answer.Record, answer.Trace = r.number, traces.Name
}

func (r *run) keepReceipt() {
	clock := r.tx.Now()
	queue{&r.ledger.Requests, r.tx, "requests/"}.enlist(r.receiptKey(), clock, RequestsKept)
	store.Put(r.tx, r.receiptKey(), receipt{r.documentDigest(), r.number, clock})
}
