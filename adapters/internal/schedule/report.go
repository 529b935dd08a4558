package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A Report is how one system stands after a run.
type Report struct {
	System string `json:"system"`
	// Recorded is false if the run is an earlier one, or one that overlapped, or could not be recorded.
	Recorded bool `json:"recorded"`
	runs.Run `json:",inline"`
	Alerts   []*runs.Alert `json:"alerts"`                    // that it raised
	Rejected []string      `json:"rejected_alerts,omitempty"` // that were given up, each with its reason
	Notices  []string      `json:"notices,omitempty"`

	results []govern.Result
}

// unrecordable reports whether the system has failed, and its state could not be told.
func (r *Report) unrecordable() bool { return r.Number == 0 && r.Condition == runs.Failing }

// Health returns the report as metrics and health take it.
func (r *Report) Health() runs.Health {
	health := runs.Health{Name: r.System, Scheduled: true}
	if run := r.Run; run.Number > 0 {
		health.Run = &run
	} else if r.unrecordable() {
		health.Err = errors.New(r.Failure)
	}
	return health
}

// JSON writes the report on one line.
func (r *Report) JSON(traces bool) []byte {
	whole := struct {
		*Report `json:",inline"`
		Traces  []jsontext.Value `json:"traces,omitempty"`
	}{Report: r}
	for i := 0; traces && i < len(r.results); i++ {
		whole.Traces = append(whole.Traces, r.results[i].JSON)
	}
	line, _ := json.Marshal(whole, jsontext.AllowInvalidUTF8(true)) // its parts are valid
	return append(plain.EscapeJSON(line, 0), '\n')
}

// Text writes the report for a person.
func (r *Report) Text(traces bool) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s", r.System, r.Condition)
	if r.Checked > 0 {
		fmt.Fprintf(&out, ", %s checked", english.Count(r.Checked, "document"))
	}
	if r.Waiting > 0 {
		fmt.Fprintf(&out, ", %s waiting", english.Count(r.Waiting, "review"))
	}
	if !r.Recorded && r.Number > 0 {
		fmt.Fprintf(&out, " (as the run at %s found; this one is not counted)", r.At.Format(time.RFC3339))
	}
	line := func(format string, args ...any) { fmt.Fprintf(&out, "\n  "+format, args...) }
	for _, problem := range r.Problems {
		line("%v", problem)
	}
	if r.Omitted > 0 {
		line("and %d more", r.Omitted)
	}
	if len(r.Problems) == 0 && r.Failure != "" {
		line("%s", r.Failure)
	}
	if r.Silence != nil {
		line("%v", r.Silence)
	}
	for _, notice := range slices.Concat(r.Rejected, r.Notices) {
		line("note: %s", plain.Escaped(scrub.Text(notice)))
	}
	for _, a := range r.Alerts {
		line("raised: %s", a.Event)
	}
	if r.Undeliverable != "" {
		line("%s not sent: %s", english.Count(int(r.Unsent), "alert"), r.Undeliverable)
	}
	for i := 0; traces && i < len(r.results); i++ {
		out.WriteString("\n\n" + strings.TrimSuffix(r.results[i].Text, "\n"))
	}
	return out.String() + "\n"
}
