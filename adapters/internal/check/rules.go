package check

import (
	"cmp"
	"slices"
	"strings"

	"continuum/adapters/internal/report"
	"continuum/lang/diag"
	"continuum/lang/program"
)

// Describer returns what a report says of a policy's constraints: the comment
// above each, its rule and its message.
func Describer(policy *program.Program) func(name string) (report.Rule, bool) {
	return func(name string) (report.Rule, bool) {
		constraint, entity := policy.Constraint(name)
		if constraint == nil || entity == nil {
			return report.Rule{}, false
		}
		var comment, message string
		for _, entry := range policy.IR.Constraints {
			if entry.Name.Text == name {
				comment, message = commentAbove(policy.Place(entry.Name.At)), entry.Value.Message.Text
			}
		}
		rule := entity.Name + " must keep its " + strings.ReplaceAll(string(constraint.Kind), "_", " ")
		if constraint.Holds != nil && constraint.Holds.Text != "" {
			rule = entity.Name + " must satisfy " + constraint.Holds.Text
		}
		// A message with values in it reads badly without them.
		fixed := message
		if slices.ContainsFunc(constraint.Message, func(part program.MessagePart) bool { return part.Value != nil }) {
			fixed = ""
		}
		short, _, _ := strings.Cut(cmp.Or(comment, fixed, rule), ". ")
		return report.Rule{
			Short: short,
			Full:  strings.TrimSpace(comment + " " + rule + "."),
			Help:  cmp.Or(message, comment, "Change the document so that it keeps the rule: "+rule+"."),
		}, true
	}
}

// commentAbove returns the lines of comment that end just above a name, as one line.
func commentAbove(name diag.Span) string {
	if name.File == nil {
		return ""
	}
	lines := strings.Split(name.File.Text[:name.Start], "\n")
	var comment []string
	for _, line := range slices.Backward(lines[:len(lines)-1]) {
		text, isComment := strings.CutPrefix(strings.TrimSpace(line), "//")
		if !isComment {
			break
		}
		comment = append(comment, strings.TrimSpace(text))
	}
	slices.Reverse(comment)
	return strings.Join(comment, " ")
}
