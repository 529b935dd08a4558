package trace

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/eval"
	"continuum/lang/plain"
	"continuum/lang/value"
	"continuum/resolver"
)

// Version is the format of a JSON trace.
const Version = 1

// JSON returns the trace as one line of JSON.
func JSON(r *resolver.Resolution) []byte { return AppendJSON(nil, r, Options{}) }

// AppendJSON appends the trace as JSON, with no line break. Names from the
// policy are plain ASCII, and need no escaping.
func AppendJSON(dst []byte, r *resolver.Resolution, options Options) []byte {
	s := r.Snapshot
	dst = strconv.AppendInt(append(dst, `{"trace_version":`...), Version, 10)
	if !s.Time.IsZero() {
		dst = append(appendTime(append(dst, `,"timestamp":"`...), s.Time), '"')
	}
	if options.File != "" {
		dst = quoted(append(dst, `,"file":`...), func(dst []byte) []byte { return append(dst, options.File...) })
		dst = strconv.AppendInt(append(dst, `,"line":`...), int64(options.Line), 10)
	}
	trigger := "event"
	if s.Heartbeat {
		trigger = "heartbeat"
	}
	dst = appendIdentityJSON(say(dst, `,"domain":"`, r.Domain(), `","entity":"`, s.Entity.Name, `","identity":{`), r)
	dst = say(dst, `},"trigger_type":"`, trigger, `","triggered_by":"`, trigger, `","verdict":"`, r.Verdict.String(), `","constraints":[`)
	for i := range r.Results {
		dst = appendConstraintJSON(comma(dst), r, i, options.Cite)
	}
	dst = nameOrNull(append(dst, `],"final_action":`...), r.FinalAction())
	t, deciding := tallyOf(r), ""
	if i := r.Deciding(); i >= 0 {
		deciding = r.Constraint(i).Name
	}
	dst = nameOrNull(append(dst, `,"deciding_constraint":`...), deciding)
	if deciding != "" && r.Count(resolver.Violated) > 1 {
		dst = say(dst, `,"conflict_resolution":"Several constraints are violated, and `, deciding, ` decides the action."`)
	} else {
		dst = append(dst, `,"conflict_resolution":null`...)
	}
	dst = say(dst, `,"system_state":"`, r.SystemState(), `","updated_violation_counts":{`)
	for i, result := range r.Results {
		if result.Status == resolver.Violated {
			dst = strconv.AppendInt(say(comma(dst), `"`, r.Constraint(i).Name, `":`), result.Count, 10)
		}
	}
	dst = append(dst, '}')
	if freeze := r.Freeze(); freeze != nil {
		dst = say(appendTime(say(dst, `,"frozen_since":"`), freeze.Since), `","frozen_by":"`, freeze.Constraint, `"`)
	}
	if options.Stored != nil {
		dst = options.Stored.appendJSON(dst)
	}
	return append(t.appendSummary(append(dst, `,"human_text":"`...)), `"}`...)
}

func (s *Stored) appendJSON(dst []byte) []byte {
	dst = flag(dst, "dry_run", s.DryRun)
	if s.Record != 0 {
		dst = strconv.AppendInt(append(dst, `,"record":`...), s.Record, 10)
	}
	if s.Review != 0 {
		dst = strconv.AppendInt(append(dst, `,"review":`...), s.Review, 10)
	}
	if s.RollbackTo != nil {
		dst = plain.EscapeJSON(append(append(dst, `,"rollback_to":`...), s.RollbackTo...), len(dst))
	}
	if len(s.Notes) == 0 {
		return dst
	}
	dst = append(dst, `,"notes":[`...)
	for _, note := range s.Notes {
		dst = quoted(comma(dst), func(dst []byte) []byte { return append(dst, note...) })
	}
	return append(dst, ']')
}

func appendIdentityJSON(dst []byte, r *resolver.Resolution) []byte {
	for _, field := range r.Snapshot.Entity.Identity {
		v := r.Snapshot.Slots[field.Slot]
		if v.Kind() <= value.Nil {
			continue
		}
		dst = quoted(say(comma(dst), `"`, field.Name, `":`), func(dst []byte) []byte {
			if text := v.Text(); v.Kind() == value.Text && (field == r.Snapshot.Entity.Key || plain.Shorten(text) == text) {
				return append(dst, text...)
			}
			return eval.AppendValue(dst, v, field.Type)
		})
	}
	return dst
}

func appendConstraintJSON(dst []byte, r *resolver.Resolution, i int, cite Citer) []byte {
	c, result := r.Constraint(i), r.Results[i]
	dst = say(dst, `{"name":"`, c.Name, `","priority":"`, c.Priority.String(), `","rule_kind":"`, string(c.Kind),
		`","status":"`, result.Status.String(), `","evaluation":`)
	dst = quoted(dst, func(dst []byte) []byte { return r.AppendEvaluation(dst, i) })
	dst = nameOrNull(append(dst, `,"action":`...), r.Action(i).Text)
	if c.ImportedFrom != "" {
		dst = say(dst, `,"imported_from":"`, c.ImportedFrom, `"`)
	}
	if result.Status == resolver.Satisfied {
		return append(flag(dst, "approved", r.Approved(i)), '}')
	}
	trigger, degraded := r.Match(i)
	if trigger != "" {
		dst = quoted(append(dst, `,"map_match":`...), func(dst []byte) []byte { return append(dst, trigger...) })
	}
	dst = flag(flag(dst, "degraded", degraded), "not_ready", r.NotReady(i))
	dst = flag(dst, "waived", r.Waiver(i) != nil)
	if result.Status != resolver.Violated {
		return append(dst, '}')
	}
	dst = strconv.AppendInt(append(dst, `,"violation_count":`...), result.Count, 10)
	dst = flag(flag(dst, "escalation_fired", r.Step(i) != nil), "flag_preserved", r.FlagPreserved(i))
	dst = flag(dst, "escalation_unjudged", r.Unjudged(i) != nil)
	if c.Require != "" {
		dst = say(dst, `,"require":"`, c.Require, `","before":"`, c.Before, `"`)
	}
	if len(c.Message) > 0 {
		dst = quoted(append(dst, `,"message":`...), func(dst []byte) []byte { return r.AppendMessage(dst, i) })
	}
	return append(appendCitationsJSON(dst, cite.Of(r, i)), '}')
}

// comma separates what follows from an earlier member or element, if any.
func comma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last != '{' && last != '[' {
		return append(dst, ',')
	}
	return dst
}

func flag(dst []byte, key string, set bool) []byte {
	if set {
		return say(dst, `,"`, key, `":true`)
	}
	return dst
}

func nameOrNull(dst []byte, name string) []byte {
	if name == "" {
		return append(dst, "null"...)
	}
	return say(dst, `"`, name, `"`)
}

// quoted appends what write appends, as a JSON string that is safe to print.
func quoted(dst []byte, write func([]byte) []byte) []byte {
	start := len(dst)
	dst = write(dst)
	end := len(dst)
	dst, _ = jsontext.AppendQuote(dst, dst[start:end]) // it replaces bad UTF-8 as it reports it
	dst = plain.EscapeJSON(dst, end)
	return append(dst[:start], dst[end:]...)
}
