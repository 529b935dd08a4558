package runs

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/store"
	"continuum/lang/english"
)

// An outbox holds the alerts from First up to Next. Each goes to every channel,
// in order, and is then deleted.
type outbox struct {
	First   int64            `json:"first,omitzero"`
	Next    int64            `json:"next,omitzero"`
	Sent    map[string]int64 `json:"sent,omitempty"`    // for each channel, the number of the next alert to send
	Retries map[string]Retry `json:"retries,omitempty"` // of each channel that is failing
	// Claim is the number of the record in which a sender claimed the outbox. No other sender may use it before Until.
	Claim int64     `json:"claim,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// A Retry is what is known of a channel that has failed.
type Retry struct {
	Attempts  int       `json:"attempts"` // at its oldest unsent alert
	NotBefore time.Time `json:"not_before,omitzero"`
	Failure   string    `json:"failure"`
}

// MaxRetryAfter is the longest that a receiver can make its alerts wait.
const MaxRetryAfter = 24 * time.Hour

// Waits reports whether the receiver has asked to be left alone at a time.
func (r Retry) Waits(now time.Time) bool {
	return now.Before(r.NotBefore) && r.NotBefore.Sub(now) <= MaxRetryAfter // or else the clock has been set back
}

func alertKey(n int64) string { return "alert/" + strconv.FormatInt(n, 10) }

func (o *outbox) add(tx *store.Tx, a *Alert) {
	store.Put(tx, alertKey(o.Next), a)
	o.Next++
}

// A sender must finish within SendWithin. The rest of its claim is the time to record the result.
const (
	SendWithin = 10 * time.Second
	claimedFor = SendWithin + 5*time.Second
)

// A Delivery is a claim on unsent alerts.
type Delivery struct {
	Batches []AlertBatch // one for each channel; none if there is nothing to send
	Busy    bool         // another sender has the claim
	Run     Run          // the latest
	Failing []string     // the channels whose last attempt failed

	claim int64
}

const maxBatchSize = 100

// An AlertBatch is the alerts for one channel. The sender fills in the other exported fields.
type AlertBatch struct {
	Alerts  []*Alert
	Arrived int // how many were delivered, or given up because later ones were delivered
	Retry
	GivenUp []string // why, for each of those

	channel string
	first   int64
}

// Claim takes the oldest unsent alerts. A new channel gets all of them, so that none is lost when a wrong address is corrected.
func (d *Delivery) Claim(tx *store.Tx, channels []string) error {
	s, now := loadSchedule(tx), tx.Now()
	o := &s.Outbox
	// A claim that is too far ahead was made before the clock was set back.
	*d = (Delivery{Run: s.Run, Failing: slices.Collect(maps.Keys(o.Retries)), Busy: now.Before(o.Until) && o.Until.Sub(now) <= claimedFor})
	if o.First == o.Next || d.Busy {
		return tx.Err()
	}
	for _, channel := range channels {
		p := AlertBatch{channel: channel, first: max(o.First, o.Sent[channel]), Retry: o.Retries[channel]}
		for n := p.first; n < min(o.Next, p.first+maxBatchSize) && !p.Waits(now); n++ {
			a, found := store.Get[*Alert](tx, alertKey(n))
			if !found {
				tx.Fail(fmt.Errorf("the stored value %s is missing; run continuum audit verify", alertKey(n)))
			}
			p.Alerts = append(p.Alerts, a)
		}
		d.Batches = append(d.Batches, p)
	}
	hasAlerts := slices.ContainsFunc(d.Batches, func(b AlertBatch) bool { return b.Alerts != nil })
	if !hasAlerts && slices.ContainsFunc(d.Batches, func(b AlertBatch) bool { return b.Waits(now) }) {
		d.Batches = nil // every channel that lacks an alert has asked to wait
		return tx.Err()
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
	everywhere, givenUp := o.Next, []string(nil)
	o.Retries = map[string]Retry{}
	for _, p := range d.Batches {
		sent[p.channel] = max(p.first+int64(p.Arrived), o.Sent[p.channel], o.First)
		everywhere = min(everywhere, sent[p.channel])
		if p.Failure != "" {
			failures = append(failures, p.Failure)
			o.Retries[p.channel] = p.Retry
		}
		givenUp = append(givenUp, p.GivenUp...)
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
	if givenUp != nil {
		what += "; " + strings.Join(givenUp, "; ")
	}
	s.save(tx, govern.Alerted, what)
	d.Run, d.Failing = s.Run, slices.Collect(maps.Keys(o.Retries))
	return tx.Err()
}
