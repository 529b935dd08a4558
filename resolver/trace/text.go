package trace

import (
	"strconv"
	"time"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver"
)

// Options adds to a trace. The zero value adds nothing.
type Options struct {
	File   string // where the document came from
	Line   int
	Colour bool    // for text on a terminal
	Stored *Stored // for a check against a state
	Cite   Citer   // for violations
}

// Stored is what a state made of a resolution.
type Stored struct {
	DryRun     bool
	Record     int64
	Review     int64    // that waits for a person
	RollbackTo []byte   // an entity_state, as JSON
	Notes      []string // already escaped
}

// Text returns the RESOLUTION TRACE of a resolution.
func Text(r *resolver.Resolution) string { return string(AppendText(nil, r, Options{})) }

const rule = "════════════════════════════════════════════════════════════════════════\n"

// AppendText appends the RESOLUTION TRACE of a resolution.
func AppendText(dst []byte, r *resolver.Resolution, options Options) []byte {
	dst = appendHeader(dst, r, options)
	for i := range r.Results {
		dst = appendConstraint(dst, r, i, options.Colour, options.Cite)
	}
	t := tallyOf(r)
	dst = append(dst, "└── RESOLUTION\n"...)
	if r.Verdict == resolver.Failed {
		dst = say(dst, "    ├── Action       : ", r.FinalAction(), "\n")
		if t.decidedBy != "" {
			dst = say(dst, "    ├── Decided by   : ", t.decidedBy, "\n")
		}
	}
	dst = say(dst, "    ├── System state : ", r.SystemState(), "\n")
	if options.Stored != nil {
		dst = options.Stored.appendText(dst)
	}
	dst = append(dst, "    └── "...)
	start := len(dst)
	return append(wrap(t.appendSummary(dst), start), '\n')
}

func (s *Stored) appendText(dst []byte) []byte {
	if s.DryRun {
		dst = say(dst, "    ├── Recorded     : no; this is a dry run, and no action is carried out\n")
	} else {
		dst = say(dst, "    ├── Recorded     : as record ", strconv.FormatInt(s.Record, 10), "\n")
	}
	for _, note := range s.Notes {
		dst = say(dst, "    ├── Note         : ", note, "\n")
	}
	return dst
}

func say(dst []byte, parts ...string) []byte {
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}

func appendHeader(dst []byte, r *resolver.Resolution, options Options) []byte {
	s := r.Snapshot
	dst = append(dst, "RESOLUTION TRACE\n"+rule...)
	if !s.Time.IsZero() {
		dst = append(appendTime(append(dst, "Timestamp    : "...), s.Time), '\n')
	}
	if options.File != "" {
		dst = plain.AppendEscaped(append(dst, "Source       : "...), options.File)
		dst = append(strconv.AppendInt(append(dst, ':'), int64(options.Line), 10), '\n')
	}
	dst = say(dst, "Domain       : ", r.Domain(), "\nEntity       : ", s.Entity.Name)
	separator := " ["
	for _, field := range s.Entity.Identity {
		if v := s.Slots[field.Slot]; v.Kind() > value.Nil {
			dst, separator = appendIdentity(say(dst, separator, field.Name, ": "), v, field.Type), ", "
		}
	}
	if separator == ", " {
		dst = append(dst, ']')
	}
	if s.Heartbeat {
		return say(dst, "\nTrigger      : heartbeat — scheduled check of ", s.Entity.Name, "\n"+rule)
	}
	return say(dst, "\nTrigger      : event — state snapshot received for ", s.Entity.Name, "\n"+rule)
}

// appendTime writes UTC to the millisecond.
func appendTime(dst []byte, t time.Time) []byte {
	dst = t.UTC().AppendFormat(dst, time.RFC3339) // the one layout that the library has a quick path for
	milli := t.Nanosecond() / 1e6
	return append(dst[:len(dst)-1], '.', byte('0'+milli/100), byte('0'+milli/10%10), byte('0'+milli%10), 'Z')
}

// appendIdentity leaves the quotes off a name that could not be mistaken for more.
func appendIdentity(dst []byte, v value.Value, typ *ir.Type) []byte {
	text := v.Text()
	bare := text != "" && len(text) <= plain.MaxShown
	for i := 0; bare && i < len(text); i++ {
		c := text[i]
		bare = (c|0x20)-'a' < 26 || c-'-' <= '9'-'-' || c == '_' || c == '@'
	}
	if bare {
		return append(dst, text...)
	}
	return eval.AppendValue(dst, v, typ)
}

func appendConstraint(dst []byte, r *resolver.Resolution, i int, colour bool, cite Citer) []byte {
	c, status := r.Constraint(i), r.Results[i].Status
	if i < len(r.Results)-1 {
		dst = append(dst, "├── CONSTRAINT: "...)
	} else {
		dst = append(dst, "└── CONSTRAINT: "...)
	}
	// Fixed text is appended directly, which compiles to moves rather than a call.
	dst = append(append(append(dst, c.Name...), " [priority: "...), c.Priority.String()...)
	dst = append(dst, ']')
	if c.ImportedFrom != "" {
		dst = say(dst, " (imported from ", c.ImportedFrom, ")")
	}
	dst = append(append(dst, branch+"Rule kind  : "...), c.Kind...)
	dst = r.AppendEvaluation(append(dst, branch+"Evaluation : "...), i)
	if c.Kind == ir.ContradictionRule && status != resolver.Satisfied {
		trigger, degraded := r.Match(i)
		if trigger != "" {
			dst = say(plain.AppendQuoted(say(dst, branch+"Map match  : "), trigger, '\''), " -> contradiction signal")
		}
		if degraded {
			dst = say(dst, branch+"DEGRADED   : the embedding model is missing or damaged, so semantic maps were matched by substring; run continuum model download")
		}
	}
	switch {
	case status == resolver.Satisfied && r.Approved(i):
		dst = paint(append(dst, lastBranch...), "✓ APPROVED — no action", green, colour)
	case status == resolver.Satisfied && !colour:
		return append(dst, lastBranch+satisfied+"\n│\n"...)
	case status == resolver.Satisfied:
		dst = paint(append(dst, lastBranch...), satisfied, green, colour)
	case r.Waiver(i) != nil:
		dst = paint(append(dst, lastBranch...), "○ WAIVED — no action", yellow, colour)
	case status == resolver.Violated:
		if w := r.ExpiredWaiver(i); w != nil {
			dst = say(dst, branch+"Waiver     : expired on ", w.Until.Format(time.DateOnly), " (", w.Because, ")")
		}
		dst = appendViolation(dst, r, i, colour, cite)
	case status == resolver.Inactive:
		dst = append(dst, lastBranch+"○ INACTIVE — does not apply"...)
	case r.NotReady(i):
		dst = paint(append(dst, lastBranch...), "? NOT EVALUABLE — suspended, which is not a pass", yellow, colour)
	default:
		dst = paint(append(dst, lastBranch...), "? SUSPENDED — could not be checked, which is not a pass", yellow, colour)
	}
	return append(dst, "\n│\n"...)
}

const (
	branch     = "\n│   ├── "
	satisfied  = "✓ SATISFIED — no action"
	lastBranch = "\n│   └── "

	red, green, yellow = "\x1b[1;31m", "\x1b[32m", "\x1b[33m"
)

func paint(dst []byte, text, escape string, colour bool) []byte {
	if colour {
		return say(dst, escape, text, "\x1b[0m")
	}
	return append(dst, text...)
}

func appendViolation(dst []byte, r *resolver.Resolution, i int, colour bool, cite Citer) []byte {
	c, count := r.Constraint(i), r.Results[i].Count
	if c.Require != "" {
		dst = say(dst, branch+"Requires   : ", c.Require, " before ", c.Before)
	}
	if len(c.Message) > 0 {
		dst = r.AppendMessage(append(dst, branch+"Message    : "...), i)
	}
	for _, cited := range cite.Of(r, i) {
		dst = say(dst, branch+"Decision   : ", cited.String())
	}
	dst = paint(append(dst, branch...), "✗ VIOLATION DETECTED", red, colour)
	if count > 1 || len(c.Steps) > 0 {
		dst = say(strconv.AppendInt(append(dst, branch+"Violations : "...), count, 10), " so far")
	}
	if step := r.Step(i); step != nil {
		dst = say(appendStep(say(dst, branch+"Escalation : the step "), step), " replaces ", c.OnViolation.Text)
		if r.FlagPreserved(i) {
			dst = say(dst, "; the flag is kept")
		}
	}
	if step := r.Unjudged(i); step != nil {
		dst = say(appendStep(say(dst, branch+"Escalation : the step "), step), " was not judged: a count does not say when they were")
	}
	return say(dst, lastBranch+"Action     : ", r.Action(i).Text)
}

func appendStep(dst []byte, step *program.Step) []byte {
	dst = strconv.AppendInt(append(dst, "at "...), step.At, 10)
	if step.Consecutive {
		dst = append(dst, " consecutive"...)
	}
	dst = append(dst, " violation"...)
	if step.At > 1 {
		dst = append(dst, 's')
	}
	if step.Within != nil {
		dst = say(dst, " within ", step.Within.String())
	}
	return dst
}

// wrap breaks dst[start:], which is ASCII, into indented lines.
func wrap(dst []byte, start int) []byte {
	const width, indent = 70, "        "
	for len(dst)-start > width {
		cut := start + width
		for cut > start && dst[cut] != ' ' {
			cut--
		}
		if cut == start { // one word is longer than a line
			for cut = start + width; cut < len(dst) && dst[cut] != ' '; {
				cut++
			}
			if cut == len(dst) {
				break
			}
		}
		dst[cut], start = '\n', cut+1+len(indent)
		dst = append(dst, indent...)
		copy(dst[start:], dst[cut+1:])
		copy(dst[cut+1:], indent)
	}
	return dst
}
