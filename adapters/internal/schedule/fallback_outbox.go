package schedule

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/files"
	"continuum/adapters/internal/schedule/runs"
)

// A fallbackOutbox is the outbox of a system whose state cannot be used. It is a file in .continuum, beside the configuration, and
// exists only during an outage. If that file cannot be used either, alerts may be repeated.
type fallbackOutbox struct {
	Version int            `json:"version"`
	Told    *runs.Problem  `json:"told,omitzero"`
	Alerts  []*runs.Alert  `json:"alerts"`
	Sent    map[string]int `json:"sent"` // how many of them each channel has

	Outage    string                `json:"outage,omitempty"` // the name of the one that was told
	Retries   map[string]runs.Retry `json:"retries,omitempty"`
	Announced time.Time             `json:"announced,omitzero"` // when the last alert of this outage was raised

	path, failure string
	refusal       string // of a file from a later release
	channels      []string
	saved         []byte
}

const fallbackVersion = 1

func openFallbackOutbox(configuration, system string, channels []string) *fallbackOutbox {
	b, path := new(fallbackOutbox), filepath.Join(filepath.Dir(configuration), ".continuum", system+".alerts.json")
	text, err := os.ReadFile(path)
	var head struct {
		Version int `json:"version"`
	}
	_ = json.Unmarshal(text, &head)
	if head.Version > fallbackVersion {
		// The file is left alone, and this process's own alerts are kept in memory.
		return &fallbackOutbox{channels: channels, refusal: fmt.Sprintf("%s is in format %d, and this release reads %d, so its alerts were not sent; upgrade Continuum", path, head.Version, fallbackVersion)}
	}
	if err != nil || json.Unmarshal(text, b) != nil || b.Version != fallbackVersion || slices.Contains(b.Alerts, nil) {
		b = &fallbackOutbox{Version: fallbackVersion}
	}
	b.path, b.channels, b.saved = path, channels, text
	return b
}

// note raises the alerts of an outage: when it begins, as reminders, and when it ends. outages is the number of past outages that the
// state held when it was last read, or nil if this process never read it. If an outage has ended, note returns its number.
func (b *fallbackOutbox) note(report *Report, outages *int64, alerting runs.Alerting) (ended *int64) {
	// Watchers that never read the state have only the clock in common.
	const sameOutageWithin = 10 * time.Minute
	var a *runs.Alert
	now := time.Now()
	b.Announced = cmp.Or(b.Announced, now.UTC())
	switch {
	case b.channels == nil:
		return nil
	case report.unrecordable() && (b.Told == nil || b.Told.Subject != report.Problems[0].Subject):
		b.Told, b.Outage = &report.Problems[0], now.UTC().Truncate(sameOutageWithin).Format(time.RFC3339)
		if outages != nil {
			b.Outage = strconv.FormatInt(*outages, 10)
		}
		a = runs.Outage{System: report.System, Name: b.Outage, Problem: *b.Told}.Alert(now)
	case report.unrecordable() && alerting.ReminderIsDue(now.Sub(b.Announced)):
		a = runs.Outage{System: report.System, Name: b.Outage, Problem: *b.Told}.Reminder(now, alerting.RemindEvery)
	case report.Number > 0 && b.Told != nil:
		a = runs.Outage{System: report.System, Name: b.Outage, Problem: *b.Told}.EndAlert(report.Run, now)
		if number, err := strconv.ParseInt(b.Outage, 10, 64); err == nil {
			ended = &number
		}
		b.Told, b.Outage = nil, ""
	default:
		return nil
	}
	b.Announced = now.UTC()
	b.Alerts, report.Alerts = append(b.Alerts, a), append(report.Alerts, a)
	b.save()
	return ended
}

// flush calls send with the alerts that each channel has not received.
func (b *fallbackOutbox) flush(send func([]runs.AlertBatch)) {
	if len(b.Alerts) == 0 || b.channels == nil {
		return
	}
	batches, first := make([]runs.AlertBatch, len(b.channels)), make([]int, len(b.channels))
	for i, channel := range b.channels {
		first[i], batches[i].Retry = min(max(b.Sent[channel], 0), len(b.Alerts)), b.Retries[channel]
		if !batches[i].Waits(time.Now()) {
			batches[i].Alerts = b.Alerts[first[i]:]
		}
	}
	send(batches)
	b.Sent, b.Retries, b.failure = map[string]int{}, map[string]runs.Retry{}, ""
	for i, p := range batches {
		b.Sent[b.channels[i]], b.failure = first[i]+p.Arrived, cmp.Or(b.failure, p.Failure)
		if p.Failure != "" {
			b.Retries[b.channels[i]] = p.Retry
		}
	}
	if b.failure == "" {
		b.Alerts, b.Sent = nil, nil
	}
	b.save()
}

func (b *fallbackOutbox) save() {
	if b.refusal != "" {
		return
	}
	if b.Told == nil && b.Alerts == nil {
		b.saved, _ = nil, os.Remove(b.path)
		return
	}
	text, err := json.Marshal(b, json.Deterministic(true))
	if err == nil && !bytes.Equal(text, b.saved) && os.MkdirAll(filepath.Dir(b.path), 0o700) == nil && files.WriteAtomic(b.path, text) == nil {
		b.saved = text
	}
}
