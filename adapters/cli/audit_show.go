package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/plain"
)

// An auditFilter picks records of the log. The zero value picks them all.
type auditFilter struct {
	ruling, rule string
	since, until moment
}

// A moment is a flag for a time, which may be given as how long ago it was.
type moment struct{ clock }

func (m *moment) Set(text string) error {
	var ago length
	if ago.Set(text) == nil {
		m.clock = clock(time.Now().Add(-time.Duration(ago)))
	} else if m.clock.Set(text) != nil {
		return errors.New(`write a day, 2030-01-31, an RFC 3339 time, or how long ago, "2 hours"`)
	}
	return nil
}

func (f *auditFilter) picks(e govern.Entry) bool {
	at := timeOf(e)
	switch {
	case at.Before(f.since.fixed()), !f.until.fixed().IsZero() && !at.Before(f.until.fixed()):
		return false
	case f.ruling != "" && (!isCall(e) || f.ruling != string(e.Call.Ruling) && (f.ruling != "stopped" || e.Call.Ruling == govern.Allow)):
		return false
	}
	return f.rule == "" || slices.ContainsFunc(findingsOf(e), f.isOfRule)
}

func (f *auditFilter) isOfRule(finding govern.Finding) bool {
	return f.rule == "" || finding.Constraint == f.rule || ir.LocalName(finding.Constraint) == f.rule
}

func timeOf(e govern.Entry) time.Time {
	if e.Kind == govern.Checked {
		return e.Time
	}
	return e.At
}

func isCall(e govern.Entry) bool { return e.Kind == govern.Checked && e.Call != nil }

func findingsOf(e govern.Entry) (findings []govern.Finding) {
	for _, outcome := range e.Outcomes {
		findings = append(findings, outcome.Findings...)
	}
	return findings
}

// callLine writes a gate's record on one line, or returns "" if it is not of a tool call.
func callLine(e govern.Entry) string {
	var call toolcall.Call
	if !isCall(e) || e.Document == nil || json.Unmarshal(e.Document.State, &call) != nil || call.Tool == "" {
		return ""
	}
	who := call.Session
	if call.Client != "" {
		who = call.User + "@" + call.Host + " " + call.Client
	}
	line := fmt.Sprintf("%d  %s  %s  %s  %s", e.Record, e.Time.Format(time.RFC3339), e.Call, who, plain.Abridged(call.Subject()))
	var rules []string
	for _, finding := range findingsOf(e) {
		rules = append(rules, finding.Constraint)
	}
	if len(rules) > 0 {
		line += "  [" + strings.Join(rules, ", ") + "]"
	}
	return plain.Escaped(line) + "\n"
}

// A ruleTotal counts the records in which one rule was violated or suspended.
type ruleTotal struct {
	Rule    string    `json:"rule"`
	Records int       `json:"records"`
	Asked   int       `json:"asked"`
	Denied  int       `json:"denied"`
	Last    time.Time `json:"last"`
}

func (t *ruleTotal) String() string {
	return fmt.Sprintf("%7d %6d %6d  %s  %s\n", t.Records, t.Asked, t.Denied, t.Last.Format(time.RFC3339), plain.Escaped(t.Rule))
}

// An auditSummary sums up records by rule.
type auditSummary struct {
	rules  map[string]*ruleTotal
	checks int
}

func (s *auditSummary) add(e govern.Entry, filter *auditFilter) {
	if e.Kind == govern.Checked {
		s.checks++
	}
	for _, finding := range findingsOf(e) {
		if !filter.isOfRule(finding) {
			continue
		}
		total := cmp.Or(s.rules[finding.Constraint], &ruleTotal{Rule: finding.Constraint})
		s.rules[finding.Constraint], total.Last = total, timeOf(e)
		total.Records++
		switch finding.Gate {
		case govern.Ask:
			total.Asked++
		case govern.Deny:
			total.Denied++
		}
	}
}

func (s *auditSummary) show(out *printer) (err error) {
	if !out.json && len(s.rules) > 0 {
		fmt.Printf("%7s %6s %6s  %-20s  %s\n", "records", "asked", "denied", "last", "rule")
	}
	for _, total := range slices.SortedFunc(maps.Values(s.rules), func(a, b *ruleTotal) int { return cmp.Or(b.Records-a.Records, cmp.Compare(a.Rule, b.Rule)) }) {
		err = errors.Join(err, show(out, total, total.String))
	}
	if !out.json {
		fmt.Printf("%s objected, among %s.\n", english.Count(len(s.rules), "rule"), english.Count(s.checks, "check"))
	}
	return err
}

func (a *app) showCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "show", Short: "Print the log",
		Long: "Print the log. A tool call takes one line, unless --full is given.",
		Example: `  continuum audit show --state .continuum/state.json --last 20
  continuum audit show --ruling stopped --since "1 day"
  continuum audit show --summary`,
	}
	var key optionalText
	var filter auditFilter
	flags := command.Flags()
	flags.Var(&key, "key", "only what concerns this key")
	last := flags.Int64("last", 0, "only among the last `N` records")
	ruling := choiceFlag(command, "ruling", "", "only the calls with this ruling", "allow", "ask", "deny", "stopped")
	flags.StringVar(&filter.rule, "rule", "", "only where the constraint with this `NAME` was violated or suspended")
	flags.Var(&filter.since, "since", `only from this time on, or from this long ago, as "2 hours"`)
	flags.Var(&filter.until, "until", "only before this time")
	full := flags.Bool("full", false, "give each call's document, findings and ending")
	summed := flags.Bool("summary", false, "count the records by rule")
	return a.stateCommand(command, func(state *service.State, _ []string, out *printer) (service.ExitCode, error) {
		filter.ruling = ruling.value
		none, summary := true, auditSummary{rules: map[string]*ruleTotal{}}
		err := state.Audit(service.AuditQuery{Last: *last, Key: key.text}, func(entry govern.Entry) error {
			none = false
			switch {
			case !filter.picks(entry):
			case *summed:
				summary.add(entry, &filter)
			case *full || out.json:
				return show(out, entry, entry.String)
			case entry.Kind != govern.Settled:
				return show(out, entry, func() string { return cmp.Or(callLine(entry), entry.String()) })
			}
			return nil
		})
		if none && err == nil {
			key.sayUnseen("record")
		}
		if *summed && err == nil {
			err = summary.show(out)
		}
		return service.Holds, err
	})
}
