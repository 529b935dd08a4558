package check

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/adapters/internal/report"
	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver"
	"continuum/resolver/trace"
)

// appendFindings appends one for each value that violates or suspends a
// constraint, or else one for the document.
func (c *Check) appendFindings(dst []byte, r *resolver.Resolution, from *input.Document) []byte {
	if r.Verdict == resolver.Passed && r.Freeze() == nil && waivers(r) == 0 {
		return c.Report.AppendPassed(dst, r.Snapshot.Entity.Name, from.File, from.Line)
	}
	if c.Report.Full() {
		return c.Report.AppendOmitted(dst)
	}
	d := findings{Check: c, resolution: r, from: from, out: dst}
	c.Policy.Concealed(r, from.JSON, d.addAll)
	return d.out
}

// findings words one resolution.
type findings struct {
	*Check
	resolution *resolver.Resolution
	from       *input.Document
	subject    string
	obstacles  []obstacle // held back, so that a short report says each once
	out        []byte
}

func (d *findings) addAll() {
	r := d.resolution
	d.subject = subjectOf(r)
	for i, result := range r.Results {
		switch result.Status {
		case resolver.Violated:
			d.violation(i)
		case resolver.Suspended:
			d.suspension(i)
		default:
			if r.Waiver(i) != nil {
				d.add(report.Finding{Outcome: report.Waived, Rule: r.Constraint(i).Name, At: d.from.Position(nil), Message: r.Evaluation(i)})
			}
		}
	}
	for _, o := range d.obstacles {
		d.add(o.finding(len(r.Results)))
	}
	whole := report.Finding{At: diag.Position{Line: d.from.Line}}
	switch {
	case r.Freeze() != nil:
		whole.Outcome, whole.Rule = report.Failed, "frozen"
	case r.Verdict == resolver.Passed || r.Count(resolver.Violated)+r.Count(resolver.Suspended) > 0:
		return
	}
	whole.Message = trace.Summary(r)
	d.add(whole)
}

func (d *findings) suspension(i int) {
	r := d.resolution
	f := report.Finding{Outcome: report.Undecided, Rule: r.Constraint(i).Name}
	f.Lead = f.Rule + " could not be checked"
	if r.FoundNotReady(i) {
		f.Detail = string(r.AppendMessage(nil, i))
	}
	d.each(i, f)
}

// An obstacle is one reason that rules are suspended, and how many are.
type obstacle struct {
	first report.Finding
	rules int
}

func (d *findings) hold(f report.Finding) {
	for i, o := range d.obstacles {
		if o.first.At == f.At && o.first.Message == f.Message && o.first.Detail == f.Detail {
			d.obstacles[i].rules++
			return
		}
	}
	d.obstacles = append(d.obstacles, obstacle{f, 1})
}

// finding names no rule if the obstacle suspends all of several.
func (o obstacle) finding(allRules int) report.Finding {
	f := o.first
	if o.rules > 1 && o.rules == allRules {
		f.Rule = ""
	} else if o.rules > 1 {
		f.Rule += " and " + english.Count(o.rules-1, "other rule")
	}
	return f
}

func (d *findings) violation(i int) {
	r := d.resolution
	action := r.Action(i)
	f := report.Finding{Outcome: report.Failed, Rule: r.Constraint(i).Name, Detail: string(r.AppendMessage(nil, i))}
	f.Lead = f.Rule + " is violated (" + action.Text + ")"
	if action.Effects < d.FailOn && (!r.FlagPreserved(i) || program.Flag < d.FailOn) {
		f.Outcome = report.Notice
	}
	if d.Policy.Citer != nil {
		for _, cited := range d.Policy.Citer().Of(r, i) {
			f.Detail = strings.TrimSpace(f.Detail + "\nDecision " + cited.String())
		}
	}
	d.each(i, f)
}

// each adds a finding for each value that Results[i] is owed to.
func (d *findings) each(i int, f report.Finding) {
	for _, found := range d.resolution.Findings(i) {
		path := make([]string, len(found.Path))
		for n, step := range found.Path {
			path[n] = step.Key
			if step.Key == "" && step.Index >= 0 {
				path[n] = strconv.Itoa(step.Index)
			}
		}
		f.At, f.Message = d.from.Position(path), found.Text
		if f.Outcome == report.Undecided && d.Report.Format() == report.Short {
			d.hold(f)
		} else {
			d.add(f)
		}
	}
}

func (d *findings) add(f report.Finding) {
	f.File, f.Subject = d.from.File, d.subject
	// A line of a named file says which document it is; one of a pipe does not.
	f.NeedsSubject = d.from.IsPipe()
	f.Name = d.resolution.Snapshot.Entity.Name + " at line " + strconv.Itoa(d.from.Line)
	if f.Rule != "" {
		f.Name += ": " + f.Rule
	}
	d.out = d.Report.Append(d.out, f)
}

// subjectOf says which document it is, by the fields that a trace's header shows.
func subjectOf(r *resolver.Resolution) string {
	var fields []string
	entity := r.Snapshot.Entity
	for _, field := range entity.Identity {
		switch v := r.Snapshot.Slots[field.Slot]; {
		case v.Kind() == value.Text:
			fields = append(fields, field.Name+": "+plain.Escaped(plain.Shorten(v.Text())))
		case v.Kind() > value.Nil:
			fields = append(fields, field.Name+": "+string(eval.AppendValue(nil, v, field.Type)))
		}
	}
	if fields == nil {
		return ""
	}
	slices.Sort(fields)
	return "In " + entity.Name + " [" + strings.Join(fields, ", ") + "]."
}

// appendRepeat reports an answer that a state gave before, of which only the words are left.
func (c *Check) appendRepeat(dst []byte, result *govern.Result, from *input.Document) []byte {
	f := report.Finding{File: from.File, At: diag.Position{Line: from.Line}, Message: "this request_id was answered before: " + result.Verdict.String(), Detail: result.Text}
	switch {
	case result.Effects != 0 && result.Effects >= c.FailOn:
		f.Outcome = report.Failed
	case result.Suspended || result.Verdict == resolver.Undecided:
	case result.Effects != 0:
		f.Outcome = report.Notice
	default:
		f.Outcome = report.Passed
	}
	return c.Report.Append(dst, f)
}

// appendProblem reports whether the problem belongs in the output, and so is appended.
func (c *Check) appendProblem(dst []byte, problem *input.Problem) ([]byte, bool) {
	f := report.Finding{Outcome: report.Undecided, File: problem.File, At: problem.Position, Message: problem.Err.Error()}
	switch {
	case c.Report == nil || c.Report.Format() == report.Short && (isBadInput(problem) || errors.Is(problem, input.ErrEmptyFolder)):
		return dst, false
	case isBadInput(problem):
		f.Outcome = report.BadInput
	}
	return c.Report.Append(dst, f), true
}

// EndReport closes a report. One for CI says so if the run stopped with an error
// or checked nothing. It returns that error, or its own.
func EndReport(w *report.Writer, policy string, totals Totals, err error) error {
	turned, isTurned := errors.AsType[*govern.TurnedAway](err)
	switch {
	case w.Format() == report.Short:
	case isTurned && service.ExitCodeOfRuling(turned.Ruling) == service.Violation:
		w.Add(report.Finding{Outcome: report.Failed, Rule: "policy-refused", File: policy, Message: err.Error()})
	case errors.Is(err, govern.ErrOtherPolicy):
		w.Add(report.Finding{Outcome: report.Undecided, File: policy, Message: err.Error()})
	case err != nil:
		w.Add(report.OfError(policy, err)...)
	case totals.Checked()+totals.Bad+totals.EmptyFolders+totals.EmptyFiles == 0:
		w.Add(report.Finding{Outcome: report.Undecided, File: policy, Message: totals.String()})
	}
	return cmp.Or(err, w.Close())
}
