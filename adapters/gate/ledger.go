package gate

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/gate/detect"
	"continuum/adapters/govern"
	"continuum/adapters/store"
	"continuum/lang/plain"
)

// The values that the gate keeps in a state, beside the policy's.
const (
	ledgerKey  = "outbound/ledger"
	actionKey  = "outbound/action/"  // ID
	payloadKey = "outbound/payload/" // ID, until it is sent or expires
	openKey    = "outbound/open/"    // ID, until then too: when it expires
	seenKey    = "outbound/seen/"    // POST
	ownKey     = "outbound/own/"     // DAY/POST: when the agent posted
	citingKey  = "outbound/citing/"  // DAY/POST: who cited whom
	gapKey     = "outbound/gap/"     // TIME

	ledgerVersion = 1
)

// The kinds of record that the gate adds to the log.
const (
	sessionEvent        govern.EventKind = "session"
	scanEvent           govern.EventKind = "scan"
	approvalEvent       govern.EventKind = "envelope"
	refusalEvent        govern.EventKind = "refusal"
	authorizationEvent  govern.EventKind = "authorization"
	eligibilityEvent    govern.EventKind = "eligibility"
	writeEvent          govern.EventKind = "write"
	verificationEvent   govern.EventKind = "verification"
	reconciliationEvent govern.EventKind = "reconciliation"
	killSwitchEvent     govern.EventKind = "kill_switch"
	observationEvent    govern.EventKind = "observation"
	pauseEvent          govern.EventKind = "pause"
)

// A ledger is what the gate remembers of its agent. Freezes and reviews are stored by package govern, and the ledger only refers to
// them.
type ledger struct {
	Version int     `json:"version"`
	Agent   string  `json:"agent_id"`
	Session session `json:"session"`

	// Of the last draft:
	Config      string `json:"config,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`

	Leaked     []string `json:"leaked,omitempty"` // fingerprints
	Unresolved string   `json:"unresolved,omitempty"`
	Unverified []string `json:"unverified,omitempty"`
	Failures   int      `json:"verification_failures,omitzero"`
	Halted     int64    `json:"halted,omitzero"` // the record that engaged the kill switch

	// NotBefore is the time until which the platform has asked for no more requests.
	NotBefore time.Time `json:"not_before,omitzero"`

	Eligibility Eligibility    `json:"eligibility,omitempty"`
	Discharged  bool           `json:"rider_discharged,omitzero"`
	Release     *Authorization `json:"release,omitzero"`

	Cadence  monitor     `json:"cadence,omitzero"`
	Citation monitor     `json:"citation,omitzero"`
	Latest   []time.Time `json:"latest,omitempty"` // the agent's last posts, enough for one run
}

type session struct {
	ID       string          `json:"id"`
	Identity detect.Identity `json:"identity"`
	Memory   detect.Memory   `json:"memory,omitzero"`
	Latches  []string        `json:"latches,omitempty"`
}

type stage string

const (
	approved stage = "approved"
	lapsed   stage = "lapsed"
	sending  stage = "sending"
	answered stage = "answered"
)

// An action records all that happens to one envelope. It is never deleted, so no envelope is sent twice.
type action struct {
	Envelope      Envelope       `json:"envelope"`
	Stage         stage          `json:"stage"`
	Fingerprint   string         `json:"fingerprint,omitempty"` // of the key that it was scanned for
	Cites         []string       `json:"cites,omitempty"`
	Authorization *Authorization `json:"grant,omitzero"`
	SentAt        time.Time      `json:"sent_at,omitzero"`
	Result        *Result        `json:"result,omitzero"`
	Submitted     bool           `json:"submitted,omitzero"` // an answer to its challenge
}

// A transaction is one transaction on the ledger.
type transaction struct {
	ledger
	agent *Agent
	tx    *store.Tx
	now   time.Time
	saved []byte
	open  map[string]time.Time // approvals that wait to be sent, and when they expire
}

// recorded wraps an error after which the transaction is still committed, and needs no further log record.
type recorded struct{ error }

func (r recorded) Unwrap() error { return r.error }

func (a *Agent) now(tx *store.Tx) time.Time {
	if a.options.Now != nil {
		return a.options.Now().UTC()
	}
	return tx.Now()
}

// The modes of a transaction.
type transactionMode uint8

const (
	// governing binds the policy and the session, and judges what is due.
	governing transactionMode = iota
	// recording does neither, so that a changed file cannot stop the gate from recording what has already happened.
	recording
	looking
)

func (a *Agent) govern(change func(*transaction) error) error { return a.take(governing, change) }
func (a *Agent) record(change func(*transaction) error) error { return a.take(recording, change) }

// take runs a transaction. After a Refusal, the refusal is logged and the earlier writes are committed. Any other error rolls back
// everything.
func (a *Agent) take(how transactionMode, change func(*transaction) error) error {
	var verdict error
	var notices []string
	warning, err := a.state.Transact(how == looking, func(tx *store.Tx) (err error) {
		if how == governing {
			notices, _, err = a.policy.Bind(tx)
		} else if how == recording || tx.Head().Records > 0 {
			err = govern.Usable(tx)
		}
		if err != nil {
			return err
		}
		t := &transaction{agent: a, tx: tx, now: a.now(tx)}
		if err = t.begin(how); err == nil {
			err = change(t)
		}
		if kept, ok := errors.AsType[recorded](err); ok {
			verdict, err = kept.error, nil
		} else if refusal, ok := errors.AsType[*Refusal](err); ok {
			noteWith(t, refusalEvent, refusal, "%v", refusal)
			verdict, err = refusal, nil
		}
		t.stage()
		if err == nil && tx.Staged() > 0 {
			t.note(sessionEvent, "brought the ledger up to date")
		}
		return err
	})
	if err != nil {
		return a.redacted(err)
	}
	a.notify(notices...)
	if warning != nil {
		a.notify("warning: " + warning.Error())
	}
	return verdict
}

// begin reads the ledger, and updates it for the reviews, clears and expiries since the last transaction.
func (t *transaction) begin(how transactionMode) error {
	var found bool
	t.ledger, found = store.Get[ledger](t.tx, ledgerKey)
	if !found {
		t.ledger = ledger{Version: ledgerVersion}
	}
	t.saved, _ = json.Marshal(&t.ledger, json.Deterministic(true)) // it has just been read
	switch own := t.agent.config.AgentID; {
	case t.Version != ledgerVersion:
		return fmt.Errorf("this state's outbound ledger is in format %d, and this release reads %d; upgrade Continuum", t.Version, ledgerVersion)
	case t.Agent != "" && own != "" && t.Agent != own:
		return fmt.Errorf("this state belongs to the agent %s, and not to %s; give each its own", plain.Quoted(t.Agent), plain.Quoted(own))
	}
	t.open = map[string]time.Time{}
	store.Scan(t.tx, openKey, func(key string, expiry time.Time) { t.open[key[len(openKey):]] = expiry })
	if t.Session.Latches != nil && t.latched() == nil {
		t.Session.Latches, t.Session.Memory = nil, detect.Memory{}
		t.note(sessionEvent, "the session %s has been cleared, and its latches are open", plain.Quoted(t.Session.ID))
	}
	t.noticeClearing()
	t.noticeReviews()
	t.noticeAbandoned()
	t.lapse()
	if how != governing {
		return t.tx.Err()
	}
	if err := t.startSession(); err != nil {
		return err
	}
	return t.judgeDue()
}

func (t *transaction) startSession() error {
	c := t.agent.config
	if was := t.Session.Identity; t.Session.ID == c.SessionID {
		if was.Handle != c.Identity.Handle || was.Name != c.Identity.Name || !slices.Equal(was.Roles, c.Identity.Roles) {
			return fmt.Errorf("the identity of the session %s was fixed when it began; to declare another, change session_id too", plain.Quoted(c.SessionID))
		}
		return nil
	}
	if err := t.latched(); err != nil {
		return err // renaming the session must not lift a freeze
	}
	t.Agent, t.Session = c.AgentID, session{ID: c.SessionID, Identity: c.Identity}
	noteWith(t, sessionEvent, c.Identity, "%s began the session %s", plain.Quoted(c.Identity.Handle), plain.Quoted(c.SessionID))
	return nil
}

func (t *transaction) latched() error {
	if freeze := govern.HoldOn(t.tx, sessionEntity, t.Session.ID).Freeze; freeze != nil {
		return refuse(SessionFrozen, "the session %s is frozen, by %s since %s, until a person runs continuum review clear",
			plain.Quoted(t.Session.ID), freeze.Constraint, freeze.Since.Format(time.RFC3339))
	}
	return nil
}

// lapse removes approvals that expired unsent from the history that the policy sums over.
func (t *transaction) lapse() {
	for _, id := range slices.Sorted(maps.Keys(t.open)) {
		if !t.now.After(t.open[id]) {
			continue
		}
		t.settle(id, govern.Failed)
		if act := t.action(id); act != nil {
			act.Stage = lapsed
			t.put(act)
		}
		t.close(id)
		t.note(approvalEvent, "%s expired, and was never sent", id)
	}
}

// close takes an approval off the list of those that wait.
func (t *transaction) close(id string) {
	t.tx.Delete(payloadKey + id)
	t.tx.Delete(openKey + id)
	delete(t.open, id)
}

func (t *transaction) action(id string) *action {
	if !isID(id) {
		return nil
	}
	act, _ := store.Get[*action](t.tx, actionKey+id)
	return act
}

func (t *transaction) need(id string) (*action, error) {
	if act := t.action(id); act != nil {
		return act, nil
	}
	return nil, fmt.Errorf("this state has no action %s; continuum gate status lists those that wait", plain.Quoted(id))
}

func (t *transaction) put(act *action) { store.Put(t.tx, actionKey+act.Envelope.ActionID, act) }

func (t *transaction) settle(id string, ending govern.Ending) {
	t.tx.Fail(govern.Settle(t.tx, id, ending))
}

// stage puts the ledger in the next record, if it has changed.
func (t *transaction) stage() {
	text, err := json.Marshal(&t.ledger, json.Deterministic(true))
	t.tx.Fail(err)
	if !bytes.Equal(text, t.saved) {
		t.saved = text
		store.Put(t.tx, ledgerKey, &t.ledger)
	}
}

func (t *transaction) note(kind govern.EventKind, format string, args ...any) {
	t.stage()
	govern.Operation{Kind: kind, What: fmt.Sprintf(format, args...)}.Record(t.tx)
}

func noteWith[T any](t *transaction, kind govern.EventKind, details T, format string, args ...any) {
	operation(t, kind, details, govern.Signature{}, fmt.Sprintf(format, args...)).Record(t.tx)
}

// operation stages the ledger, and returns the record that is to carry it.
func operation[T any](t *transaction, kind govern.EventKind, details T, by govern.Signature, what string) govern.Operation {
	text, err := json.Marshal(details, json.Deterministic(true))
	t.tx.Fail(err)
	t.stage()
	key := t.agent.options.Key.Reveal()
	by = govern.Signature{By: detect.RedactKeys(by.By, key), Reason: detect.RedactKeys(by.Reason, key)}
	return govern.Operation{Kind: kind, What: detect.RedactKeys(what, key), Details: []byte(detect.RedactKeys(string(text), key)), By: by}
}
