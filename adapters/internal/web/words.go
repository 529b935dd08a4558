package web

import (
	"bytes"
	"cmp"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/web/board"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/resolver/reach"
	"continuum/resolver/trace"
	"continuum/rift"
)

// words is what templates may call. None of it returns markup, so all of it is escaped.
func words() template.FuncMap {
	return template.FuncMap{
		"condition": conditionBadge, "verdict": verdictBadge, "status": statusBadge, "goal": goalBadge, "declared": declaredBadge,
		"meaning": meaningOf, "label": labelOf, "kind": kindOf, "labelled": trace.Labelled, "sentence": english.Sentence,
		"number": grouped[int], "number64": grouped[int64], "count": reach.Counted, "ago": ago, "scrub": scrub.Text,
		"clock":  func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") },
		"system": systemPath, "segment": url.PathEscape, "fields": fieldsOf, "spark": sparkOf, "share": shareOf, "long": isLong,
		"shown": board.ShownPart, "line": board.OneLine, "lasted": lasted, "isTrue": func(b *bool) bool { return b != nil && *b },
	}
}

// isLong reports whether an evaluation would bury the rule's own message.
func isLong(evaluation string) bool { return len(evaluation) > 200 }

func systemPath(name string) string { return "/systems/" + url.PathEscape(name) }

// A badge says how something stands by a word and a sign, and not by colour alone.
type badge struct{ Tone, Sign, Word, Meaning string }

func conditionBadge(c runs.Condition) badge {
	switch c {
	case runs.Frozen:
		return badge{"stop", "■", "Frozen", "What is frozen fails every check, until a person clears it."}
	case runs.Failing:
		return badge{"bad", "!", "Not working", "It could not be checked, which is not a pass."}
	case runs.InReview:
		return badge{"ask", "?", "Needs review", "Something waits for a person to decide."}
	case runs.Violated:
		return badge{"bad", "✕", "Rule broken", "A rule was broken at the last check."}
	case runs.Stale:
		return badge{"doubt", "!", "Out of date", "Nothing new has been seen for too long, which is not a pass."}
	case runs.Undecided:
		return badge{"doubt", "?", "Not fully checked", "A rule could not be checked, which is not a pass."}
	case board.BeingRead:
		return badge{"quiet", "…", "Being read", "Its state is still being read, so what is shown is not yet whole."}
	case runs.Warning:
		return badge{"doubt", "!", "Warning", "A minor rule was broken at the last check."}
	case board.FromV02:
		return badge{"quiet", "○", "From v0.2", "The v0.2 tools kept only violations, so how it stands now is not known."}
	case runs.Passing:
		return badge{"good", "✓", "Rules hold", "Every rule held at the last check, or was waived."}
	}
	return badge{"quiet", "○", "Awaiting a check", "It has had no check yet, or none since a person dealt with it."}
}

// shareOf says how much of a system is in its condition, if not all of it is.
func shareOf(g board.Summary) string {
	if n := g.ByCondition[g.Condition]; n > 0 && n < g.Instances && g.Condition != runs.Passing {
		return grouped(n) + " of " + reach.Counted(g.Instances, "instance")
	}
	return ""
}

func verdictBadge(verdict string) badge {
	switch verdict {
	case "passed":
		return badge{Tone: "good", Sign: "✓", Word: "Passed"}
	case "failed":
		return badge{Tone: "bad", Sign: "✕", Word: "Failed"}
	}
	return conditionBadge(runs.Undecided)
}

func statusBadge(status string) badge {
	switch status {
	case "satisfied":
		return badge{Tone: "good", Sign: "✓", Word: "Holds"}
	case "approved":
		return badge{Tone: "good", Sign: "✓", Word: "Approved by a person"}
	case "violated":
		return badge{Tone: "bad", Sign: "✕", Word: "Broken"}
	case "waived":
		return badge{Tone: "doubt", Sign: "!", Word: "Waived by the policy"}
	case "inactive":
		return badge{Tone: "quiet", Sign: "○", Word: "Does not apply"}
	}
	return badge{Tone: "doubt", Sign: "?", Word: "Could not be checked"}
}

func declaredBadge(d workspace.Declared) badge {
	switch {
	case d.Stands():
		return badge{Tone: "good", Sign: "✓", Word: "Understood"}
	case d.Degraded:
		return badge{Tone: "doubt", Sign: "?", Word: "Could not be matched by meaning"}
	case d.Change == nil:
		return badge{Tone: "bad", Sign: "✕", Word: "Not understood"}
	case d.Change.Outcome == rift.Proposed:
		return badge{Tone: "doubt", Sign: "?", Word: "A guess, to be confirmed"}
	}
	return badge{Tone: "bad", Sign: "✕", Word: "Refused"}
}

func goalBadge(v reach.Verdict) badge {
	switch v {
	case reach.Reachable:
		return badge{Tone: "good", Sign: "✓", Word: "Can be reached"}
	case reach.Conditional:
		return badge{Tone: "doubt", Sign: "!", Word: "Needs a proposed move"}
	case reach.Unreachable:
		return badge{Tone: "bad", Sign: "✕", Word: "Cannot be reached"}
	}
	return badge{Tone: "quiet", Sign: "?", Word: "Not known"}
}

// meaningOf says what an action, such as "flag + freeze", calls for.
func meaningOf(action string) string {
	meanings := map[string]string{
		"warn": "give a warning", "flag": "put it on record", "escalate": "ask a person to review it",
		"rollback": "refuse or undo it", "freeze": "stop it until a person clears it",
	}
	var parts []string
	for part := range strings.SplitSeq(action, " + ") {
		parts = append(parts, cmp.Or(meanings[part], part))
	}
	return english.Sentence(strings.Join(parts, ", and "))
}

// labelOf puts a label of a trace in everyday words. One that only an expert needs is "".
func labelOf(label string) string {
	switch label {
	case "Rule kind", "Recorded":
		return ""
	case "Evaluation":
		return "What was seen"
	case "Message":
		return "The rule says"
	case "Violations":
		return "Times broken"
	case "Action":
		return "What it calls for"
	case "Map match":
		return "Words that matched"
	case "System state":
		return "State afterwards"
	case "":
		return "Note"
	}
	return label
}

func kindOf(kind govern.EventKind) string {
	return cmp.Or(map[govern.EventKind]string{
		govern.Bound: "Policy set", govern.Ruled: "Change judged", govern.Trusted: "Trust changed", govern.Cleared: "Freeze cleared", govern.Reset: "Counts reset",
		govern.Approved: "Approved", govern.Declined: "Declined", govern.Declared: "Declared", govern.Repaired: "Repaired",
		govern.Removed: "Removed", govern.Pruning: "Pruned", govern.Erasing: "Erased", govern.Retaining: "Set the retention", govern.Restarted: "Started again",
	}[kind], strings.TrimSuffix(english.Sentence(strings.ReplaceAll(string(kind), "_", " ")), "."))
}

func grouped[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// lasted says how long it is since a time.
func lasted(t time.Time) string {
	since := time.Since(t)
	switch {
	case since < time.Minute:
		return "under a minute"
	case since < time.Hour:
		return english.Count(int(since.Minutes()), "minute")
	case since < 48*time.Hour:
		return english.Count(int(since.Hours()), "hour")
	}
	return reach.Counted(int(since.Hours()/24), "day")
}

func ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < time.Minute:
		return "just now"
	case since < 60*24*time.Hour:
		return lasted(t) + " ago"
	}
	return "on " + t.UTC().Format("2 Jan 2006")
}

// A sheet is the members of a snapshot, in their order.
type sheet struct {
	Fields []trace.Line
	Cut    bool // so a reviewer has not seen it all
}

// fieldsOf shows about so many bytes of a snapshot.
func fieldsOf(snapshot jsontext.Value, most int) (s sheet) {
	const rowCost = 40
	decoder := jsontext.NewDecoder(bytes.NewReader(snapshot))
	if _, err := decoder.ReadToken(); err != nil || snapshot.Kind() != '{' {
		return s
	}
	for decoder.PeekKind() == '"' {
		name, _ := decoder.ReadToken() // it comes from the log
		label := plain.Abridged(name.String())
		value, _ := decoder.ReadValue()
		text := value.Clone()
		if text.Kind() == '"' && len(text) > 2 {
			unquoted, _ := jsontext.AppendUnquote(nil, text)
			text = append(append([]byte("“"), unquoted...), "”"...)
		} else {
			_ = text.Format(jsontext.WithIndent("  "), jsontext.Multiline(len(text) > 60), jsontext.SpaceAfterComma(true), jsontext.SpaceAfterColon(true))
		}
		most -= rowCost
		if len(text) > most {
			s.Fields, s.Cut = append(s.Fields, trace.Line{Label: label, Text: strings.ToValidUTF8(string(text[:max(0, most)]), "") + "…"}), true
			break
		}
		s.Fields, most = append(s.Fields, trace.Line{Label: label, Text: string(text)}), most-len(text)
	}
	return s
}
