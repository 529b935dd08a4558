package service

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/adapters/internal/report"
	"continuum/lang/diag"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/trace"
)

// A CheckReport is the output of a check, in a format for CI.
type CheckReport struct {
	*report.Writer
	FailOn program.Effects
}

// reportedTrace is what a report takes from a JSON trace, whose secrets are already redacted.
type reportedTrace struct {
	File        string            `json:"file"`
	Line        int               `json:"line"`
	Entity      string            `json:"entity"`
	Identity    map[string]string `json:"identity"`
	Verdict     string            `json:"verdict"`
	FrozenBy    string            `json:"frozen_by"`
	Summary     string            `json:"human_text"`
	Constraints []struct {
		Name       string `json:"name"`
		Status     string `json:"status"`
		Evaluation string `json:"evaluation"`
		Action     string `json:"action"`
		Message    string `json:"message"`
		KeepsFlag  bool   `json:"flag_preserved"`

		Decisions []trace.Citation `json:"decisions"`
	} `json:"constraints"`
}

// subject says which document it was, since a line of a pipe or a generated file does not.
func (t *reportedTrace) subject() string {
	if len(t.Identity) == 0 {
		return ""
	}
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(t.Identity)) {
		fields = append(fields, name+": "+plain.Escaped(t.Identity[name]))
	}
	return "In " + t.Entity + " [" + strings.Join(fields, ", ") + "]."
}

// AppendTrace appends a finding for each constraint that is violated or
// suspended, or else one for the document.
func (c *CheckReport) AppendTrace(dst, text []byte) []byte {
	var t reportedTrace
	if err := json.Unmarshal(text, &t); err != nil {
		return c.Append(dst, report.Finding{Outcome: report.BadInput, Message: "a trace cannot be read: " + err.Error()})
	}
	add := func(outcome report.Outcome, rule, message, detail string) {
		name := fmt.Sprintf("%s at line %d", t.Entity, t.Line)
		if rule != "" {
			name += ": " + rule
			detail = strings.TrimSpace(detail + "\n" + t.subject())
		}
		dst = c.Append(dst, report.Finding{Outcome: outcome, Rule: rule, Name: name, File: t.File, At: diag.Position{Line: t.Line}, Message: message, Detail: detail})
	}
	found := false
	for _, result := range t.Constraints {
		switch result.Status {
		case resolver.Violated.String():
			outcome := report.Failed
			if program.ParseEffects(result.Action) < c.FailOn && (!result.KeepsFlag || program.Flag < c.FailOn) {
				outcome = report.Notice
			}
			for _, cited := range result.Decisions {
				result.Message = strings.TrimSpace(result.Message + "\nDecision " + cited.String())
			}
			add(outcome, result.Name, fmt.Sprintf("%s is violated (%s): %s", result.Name, result.Action, result.Evaluation), result.Message)
		case resolver.Suspended.String():
			add(report.Undecided, result.Name, result.Name+" could not be checked: "+result.Evaluation, "")
		default:
			continue
		}
		found = true
	}
	switch {
	case t.FrozenBy != "":
		add(report.Failed, "frozen", t.Summary, "")
	case !found && t.Verdict == resolver.Passed.String():
		add(report.Passed, "", "", "")
	case !found:
		add(report.Undecided, "", t.Summary, "")
	}
	return dst
}

// AppendProblem appends bad input.
func (c *CheckReport) AppendProblem(dst []byte, problem *input.Problem) []byte {
	outcome := report.BadInput
	if errors.Is(problem, input.ErrEmptyFolder) {
		outcome = report.Undecided
	}
	return c.Append(dst, report.Finding{Outcome: outcome, File: problem.File, At: problem.Position, Message: problem.Err.Error()})
}

// End closes the report, which says so if the run stopped with an error or checked nothing. It returns that error, or its own.
func (c *CheckReport) End(policy string, totals Totals, err error) error {
	if turned, ok := errors.AsType[*govern.TurnedAway](err); ok && StatusOfRuling(turned.Ruling) == Violation {
		c.Add(report.Finding{Outcome: report.Failed, Rule: "policy-refused", File: policy, Message: err.Error()})
	} else if errors.Is(err, govern.ErrOtherPolicy) {
		c.Add(report.Finding{Outcome: report.Undecided, File: policy, Message: err.Error()})
	} else if err != nil {
		c.Add(report.OfError(policy, err)...)
	} else if totals.Checked()+totals.Bad+totals.EmptyFolders == 0 {
		c.Add(report.Finding{Outcome: report.Undecided, File: policy, Message: totals.String()})
	}
	return cmp.Or(err, c.Close())
}
