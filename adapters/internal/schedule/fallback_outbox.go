package schedule

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/files"
	"continuum/adapters/internal/schedule/runs"
)

// A fallbackOutbox is the outbox of a system whose state cannot be used. It is a file
// beside the configuration, which is there only during such a failure. If that
// cannot be used either, the worst that follows is an alert that is repeated.
type fallbackOutbox struct {
	Version int            `json:"version"`
	Told    *runs.Problem  `json:"told,omitzero"`
	Alerts  []*runs.Alert  `json:"alerts"`
	Sent    map[string]int `json:"sent"` // how many of them each channel has

	path, failure string
	refusal       string // of a file from a later release
	channels      []string
	saved         []byte
}

const sideboxVersion = 1

func openFallbackOutbox(configuration, system string, channels []string) *fallbackOutbox {
	b, path := new(fallbackOutbox), filepath.Join(filepath.Dir(configuration), ".continuum", system+".alerts.json")
	text, err := os.ReadFile(path)
	var head struct {
		Version int `json:"version"`
	}
	_ = json.Unmarshal(text, &head)
	if head.Version > sideboxVersion {
		// The file is left alone, and this process's own alerts are kept in memory.
		return &fallbackOutbox{channels: channels, refusal: fmt.Sprintf("%s is in format %d, and this release reads %d, so its alerts were not sent; upgrade Continuum", path, head.Version, sideboxVersion)}
	}
	if err != nil || json.Unmarshal(text, b) != nil || b.Version != sideboxVersion || slices.Contains(b.Alerts, nil) {
		b = &fallbackOutbox{Version: sideboxVersion}
	}
	b.path, b.channels, b.saved = path, channels, text
	return b
}

// note alerts on a run that could not be recorded, and on the first after it that was.
func (b *fallbackOutbox) note(report *Report) {
	var a *runs.Alert
	switch {
	case b.channels == nil:
		return
	case report.unrecordable() && (b.Told == nil || b.Told.Subject != report.Problems[0].Subject):
		b.Told = &report.Problems[0]
		a = runs.Unrecorded(report.System, *b.Told, false, report.Run, time.Now())
	case report.Number > 0 && b.Told != nil:
		a, b.Told = runs.Unrecorded(report.System, *b.Told, true, report.Run, time.Now()), nil
	default:
		return
	}
	b.Alerts, report.Alerts = append(b.Alerts, a), append(report.Alerts, a)
	b.save()
}

// flush has send deliver what each channel lacks.
func (b *fallbackOutbox) flush(send func([]runs.AlertBatch)) {
	if len(b.Alerts) == 0 || b.channels == nil {
		return
	}
	parcels := make([]runs.AlertBatch, len(b.channels))
	for i, channel := range b.channels {
		parcels[i].Alerts = b.Alerts[min(max(b.Sent[channel], 0), len(b.Alerts)):]
	}
	send(parcels)
	b.Sent, b.failure = map[string]int{}, ""
	for i, p := range parcels {
		b.Sent[b.channels[i]], b.failure = len(b.Alerts)-len(p.Alerts)+p.Arrived, cmp.Or(b.failure, p.Failure)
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
