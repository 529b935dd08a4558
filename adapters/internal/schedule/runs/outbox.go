package runs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/store"
	"continuum/lang/english"
)

// An Alert tells of a change in a system. It is stored, and sent, as this JSON.
type Alert struct {
	Version  int       `json:"version"`
	ID       string    `json:"id"` // the same each time it is sent
	System   string    `json:"system"`
	Event    string    `json:"event"` // alert, improved or recovered
	State    Condition `json:"state"`
	Previous Condition `json:"previous_state,omitempty"`
	At       time.Time `json:"at"`
	Record   int64     `json:"record,omitzero"`
	Text     string    `json:"text"`
	New      []Problem `json:"new"`
	Resolved []Problem `json:"resolved"`
	Standing int       `json:"standing"` // problems, the new ones included
	Waiting  int       `json:"waiting_reviews"`
}

// Unrecorded returns an alert about a system whose state cannot hold one: that
// it is in problem, or with ended that it no longer is.
func Unrecorded(system string, t Problem, ended bool, last Run, at time.Time) *Alert {
	a := &Alert{System: system, State: Failing, At: at.UTC().Truncate(time.Millisecond), Standing: 1}
	news, resolved := []Problem{t}, []Problem(nil)
	if ended {
		a.State, a.Previous, a.Standing, a.Waiting = last.Condition, Failing, 0, last.Waiting
		news, resolved = nil, news
		if last.hasProblem() {
			a.Standing = len(last.Problems) + last.Omitted
		}
	}
	a.describe(alertID(system, t.Subject, a.At.String()), news, resolved)
	return a
}

func (a *Alert) describe(id string, news, ended []Problem) {
	var text strings.Builder
	a.Version, a.ID = 1, id
	switch {
	case news != nil:
		a.Event = "alert"
		fmt.Fprintf(&text, "%s: %s", a.System, a.State)
	case a.Standing > 0:
		a.Event = "improved"
		fmt.Fprintf(&text, "%s: improved, and still %s", a.System, a.State)
	default:
		a.Event = "recovered"
		fmt.Fprintf(&text, "%s: recovered", a.System)
		if a.State == Warning {
			text.WriteString(", but for a violation that is too mild for an alert")
		}
	}
	var more, moreEnded int
	a.New, more = worst(news)
	a.Resolved, moreEnded = worst(ended)
	for _, t := range a.New {
		fmt.Fprintf(&text, "\n%v", t)
	}
	if more > 0 {
		fmt.Fprintf(&text, "\nand %d more", more)
	}
	for _, t := range a.Resolved {
		fmt.Fprintf(&text, "\n%s: no longer %s", t.Subject, strings.Replace(string(t.Condition), string(Failing), "failing", 1))
	}
	if moreEnded > 0 {
		fmt.Fprintf(&text, "\nand %d more that have ended", moreEnded)
	}
	if a.Waiting > 0 {
		fmt.Fprintf(&text, "\nWaiting for a person: %s.", english.Count(a.Waiting, "review"))
	}
	a.Text = text.String()
}

// An outbox holds the alerts from First up to Next. Each goes to every channel,
// in order, and is then deleted.
type outbox struct {
	First int64            `json:"first,omitzero"`
	Next  int64            `json:"next,omitzero"`
	Sent  map[string]int64 `json:"sent,omitempty"` // the next for each channel
	// Claim is the record by which a sender has the outbox to itself, until then.
	Claim int64     `json:"claim,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

func alertKey(n int64) string { return "alert/" + strconv.FormatInt(n, 10) }

func (o *outbox) add(tx *store.Tx, a *Alert) {
	store.Put(tx, alertKey(o.Next), a)
	o.Next++
}

// A sender has SendWithin to finish. The rest of its claim is for recording that it has.
const (
	SendWithin = 10 * time.Second
	claimedFor = SendWithin + 5*time.Second
)

// A Delivery is a claim on unsent alerts.
type Delivery struct {
	Batches []AlertBatch // one for each channel; none if there is nothing to send
	Busy    bool         // another sender has the claim
	Run     Run          // as it stands

	claim int64
}

const maxBatchSize = 100

// A AlertBatch is some alerts for one channel. The sender fills in the rest.
type AlertBatch struct {
	Alerts  []*Alert
	Arrived int
	Failure string

	channel string
	first   int64
}

// Claim takes the oldest unsent alerts. A channel that the outbox does not know
// gets them all, so that none is lost when a wrong address is mended.
func (d *Delivery) Claim(tx *store.Tx, channels []string) error {
	s, now := loadSchedule(tx), tx.Now()
	o := &s.Outbox
	// A claim that is too far ahead was made before the clock was set back.
	*d = (Delivery{Run: s.Run, Busy: now.Before(o.Until) && o.Until.Sub(now) <= claimedFor})
	if o.First == o.Next || d.Busy {
		return tx.Err()
	}
	for _, channel := range channels {
		p := AlertBatch{channel: channel, first: max(o.First, o.Sent[channel])}
		for n := p.first; n < min(o.Next, p.first+maxBatchSize); n++ {
			a, found := store.Get[*Alert](tx, alertKey(n))
			if !found {
				tx.Fail(fmt.Errorf("the stored value %s is missing; run continuum audit verify", alertKey(n)))
			}
			p.Alerts = append(p.Alerts, a)
		}
		d.Batches = append(d.Batches, p)
	}
	d.claim = tx.Head().Records + 1
	o.Claim, o.Until = d.claim, now.Add(claimedFor)
	s.save(tx, govern.Alerted, "sending, with "+english.Count(int(o.Next-o.First), "alert")+" in the outbox")
	return tx.Err()
}

// More reports whether a channel took all of a batch that was full.
func (d *Delivery) More() bool {
	return slices.ContainsFunc(d.Batches, func(p AlertBatch) bool { return p.Arrived == maxBatchSize })
}

// Finish records what arrived, and gives up the claim.
func (d *Delivery) Finish(tx *store.Tx) error {
	s := loadSchedule(tx)
	o, sent, failures := &s.Outbox, map[string]int64{}, []string(nil)
	everywhere := o.Next
	for _, p := range d.Batches {
		sent[p.channel] = max(p.first+int64(p.Arrived), o.Sent[p.channel], o.First)
		everywhere = min(everywhere, sent[p.channel])
		if p.Failure != "" {
			failures = append(failures, p.Failure)
		}
	}
	what := "sent " + english.Count(int(everywhere-o.First), "alert")
	for o.Sent = sent; o.First < everywhere; o.First++ {
		tx.Delete(alertKey(o.First))
	}
	if o.Claim == d.claim {
		o.Claim, o.Until = 0, time.Time{}
	}
	s.Run.Undeliverable = ""
	if failures != nil && o.First < o.Next {
		s.Run.Undeliverable = Fault("", strings.Join(failures, "; ")).Detail
		what += "; " + s.Run.Undeliverable
	}
	s.save(tx, govern.Alerted, what)
	d.Run = s.Run
	return tx.Err()
}

// alertID is the same for the same parts, so that a receiver can tell an alert that is sent twice.
func alertID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}
