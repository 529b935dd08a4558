package resolver

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver/snapshot"
)

// A finding is what a contradiction rule saw in response_history.
type finding struct {
	status   Status
	wording  string // with %t for the topic and %m for the trigger
	topic    string
	trigger  string
	degraded bool // a semantic map was matched by substring
}

func (r *Resolution) contradiction(c *program.Constraint) finding {
	responses := r.Snapshot.Responses
	entries := responses.Items()
	switch {
	case responses.Kind() == value.Unreadable:
		return finding{wording: "response_history is not a list"}
	case len(entries) == 0:
		return finding{status: Satisfied, wording: "no response history to evaluate"}
	}
	text, topic := snapshot.Response(entries[len(entries)-1])
	if !text.Usable() || !topic.Usable() {
		return finding{wording: "the last entry of response_history needs text and state_ref, both as text"}
	}
	found := finding{status: Satisfied, topic: topic.Text(), wording: "no prior responses on topic %t within window"}
	sameTopic, unknownTopic := false, false
	for _, entry := range entries[:len(entries)-1] {
		_, earlier := snapshot.Response(entry)
		sameTopic, unknownTopic = sameTopic || value.Equal(earlier, topic), unknownTopic || !earlier.Usable()
	}
	switch {
	case sameTopic:
		r.search(c.Maps, text.Text(), &found)
	case unknownTopic:
		return finding{wording: "an earlier entry of response_history has no state_ref, so its topic is unknown"}
	}
	return found
}

func (r *Resolution) search(maps *program.Maps, text string, found *finding) {
	r.resolver.folded = program.AppendFolded(r.resolver.folded[:0], text)
	folded := unsafe.String(unsafe.SliceData(r.resolver.folded), len(r.resolver.folded))
	steps := 0
	hit := slices.IndexFunc(maps.Triggers, func(trigger program.Trigger) bool {
		switch {
		case trigger.Regex != nil:
			steps += trigger.Regex.Steps(text)
			return steps > eval.MaxSteps || trigger.Regex.MatchString(text)
		case trigger.Exact:
			return strings.TrimSpace(folded) == strings.TrimSpace(trigger.Text)
		}
		steps += len(text) / 256
		return steps > eval.MaxSteps || strings.Contains(folded, trigger.Text)
	})
	var nearest likeness
	if maps.Semantic {
		nearest = r.resolver.likeness(maps, text)
	}
	found.degraded = nearest.err != nil && !errors.Is(nearest.err, errTooLong)
	switch {
	case steps > eval.MaxSteps:
		found.status, found.wording = Suspended, "searching the new response needs more than the limit of 10,000,000 steps"
	case hit >= 0:
		found.status, found.trigger = Violated, maps.Triggers[hit].Text
		found.wording = "new response matches contradiction trigger %m against prior response on topic %t"
	case found.degraded:
		found.status, found.wording = Suspended, "no trigger occurs word for word in the new response on topic %t, and its meaning could not be compared"
	case nearest.err != nil:
		found.status, found.wording = Suspended, "the new response on topic %t is over the limit of 2,000 sentences for comparing meanings"
	case nearest.matches():
		found.status, found.trigger = Violated, nearest.trigger.Text
		found.wording = "new response matches contradiction trigger %m by meaning" + scoreOf(nearest) + " against prior response on topic %t"
	default:
		found.wording = "no contradiction signals detected in new response on topic %t" + scoreOf(nearest)
	}
}

func scoreOf(l likeness) string {
	if l.trigger == nil {
		return ""
	}
	return fmt.Sprintf(" (similarity %.4f, threshold %v)", l.score, l.trigger.Threshold)
}

func (f finding) append(dst []byte) []byte {
	for rest := f.wording; ; {
		before, after, more := strings.Cut(rest, "%")
		dst = append(dst, before...)
		if !more {
			return dst
		}
		rest = after[1:]
		if after[0] == 't' {
			dst = appendText(dst, f.topic)
		} else {
			dst = appendText(dst, f.trigger)
		}
	}
}

// Match returns the trigger that the contradiction rule of Results[i] met, if
// any, and whether a semantic map had to be matched by substring.
func (r *Resolution) Match(i int) (trigger string, degraded bool) {
	c := r.Constraint(i)
	if c.Kind != ir.ContradictionRule || r.Results[i].cause != causeRule || r.Results[i].secret {
		return "", false
	}
	found := r.contradiction(c)
	return found.trigger, found.degraded
}
