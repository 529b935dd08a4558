package runs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"continuum/lang/english"
)

// An Alert tells of a change in a system. It is stored, and sent, as this JSON.
type Alert struct {
	Version  int       `json:"version"`
	ID       string    `json:"id"` // the same each time it is sent
	System   string    `json:"system"`
	Event    string    `json:"event"` // alert, reminder, improved or recovered
	State    Condition `json:"state"`
	Previous Condition `json:"previous_state,omitempty"`
	At       time.Time `json:"at"`
	Record   int64     `json:"record,omitzero"`
	Text     string    `json:"text"`
	URL      string    `json:"url,omitempty"` // of the page in the dashboard
	New      []Problem `json:"new"`
	Resolved []Problem `json:"resolved"`
	Standing int       `json:"standing"` // problems, the new ones included
	Waiting  int       `json:"waiting_reviews"`
	// Unlisted is stored for Alertmanager, which must hear of every problem. A webhook is not sent it.
	Unlisted Unlisted `json:"unlisted,omitzero"`
}

// Unlisted holds the problems that an alert covers, but leaves out of New and Resolved.
type Unlisted struct {
	Active []Problem `json:"active,omitempty"`
	Ended  []Problem `json:"ended,omitempty"`
}

// without returns the problems that are not among a few listed ones.
func without(problems, listed []Problem) (rest []Problem) {
	for _, problem := range problems {
		if !slices.Contains(listed, problem) {
			rest = append(rest, problem)
		}
	}
	return rest
}

// SignatureFlags returns the --by and --reason of a command that an alert suggests. $USER is not used, since containers often lack it.
func SignatureFlags(reason string) string { return ` --by "$(whoami)" --reason ` + reason }

// An Outage is a time in which a system's state cannot be used, and so cannot hold an alert.
type Outage struct {
	System string
	// Name is the same for every watcher that sees the outage, so that their alerts have one id.
	Name    string
	Problem Problem
}

// Alert returns the alert that the outage has begun.
func (o Outage) Alert(at time.Time) *Alert {
	a := &Alert{System: o.System, State: Failing, At: at.UTC().Truncate(time.Millisecond), Standing: 1}
	a.describe(alertID(o.System, o.Problem.Subject, o.Name), changes{news: []Problem{o.Problem}}, "")
	return a
}

// Reminder returns the alert that the outage goes on. All watchers give it the same id within one period.
func (o Outage) Reminder(at time.Time, period time.Duration) *Alert {
	a := &Alert{System: o.System, State: Failing, Previous: Failing, At: at.UTC().Truncate(time.Millisecond), Standing: 1}
	a.Unlisted.Active = []Problem{o.Problem}
	a.describe(alertID(o.System, o.Problem.Subject, o.Name, a.At.Truncate(period).Format(time.RFC3339Nano)), changes{active: a.Unlisted.Active}, "")
	return a
}

// EndAlert returns the alert that the outage has ended. last is the run that followed it.
func (o Outage) EndAlert(last Run, at time.Time) *Alert {
	a := &Alert{System: o.System, State: last.Condition, Previous: Failing, At: at.UTC().Truncate(time.Millisecond), Waiting: last.Waiting}
	if last.HasProblem() {
		a.Standing = len(last.Problems) + last.Omitted
	}
	a.describe(alertID(o.System, o.Problem.Subject, o.Name, "ended"), changes{ended: []Problem{o.Problem}}, "")
	return a
}

// describe fills in the alert's id, event and text. flags, if not empty, are added to the status command that the text suggests.
func (a *Alert) describe(id string, c changes, flags string) {
	a.Version, a.ID = 1, id
	listed := c.news
	switch {
	case c.news != nil:
		a.Event = "alert"
	case c.ended == nil:
		a.Event, listed = "reminder", c.active
	case a.Standing > 0:
		a.Event = "improved"
	default:
		a.Event = "recovered"
	}
	lines := []string{a.headline()}
	listed, more := worst(listed)
	for _, problem := range listed {
		line := problem.String()
		if a.Event == "reminder" && !problem.Since.IsZero() {
			line += " (for " + Lasting(a.At.Sub(problem.Since)) + ")"
		}
		lines = append(lines, line)
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	a.New, _ = worst(c.news)
	a.Resolved, more = worst(c.ended)
	for _, problem := range a.Resolved {
		lines = append(lines, problem.Subject+": no longer "+strings.Replace(string(problem.Condition), string(Failing), "failing", 1))
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more that have ended", more))
	}
	if a.Waiting > 0 {
		lines = append(lines, "Waiting for a person: "+english.Count(a.Waiting, "review")+".")
	}
	if len(listed) == 1 {
		a.URL = listed[0].Page(a.URL)
	}
	if listed != nil && flags != "" {
		lines = append(lines, "To look: continuum status"+flags)
	}
	if listed != nil && a.URL != "" {
		lines = append(lines, a.URL)
	}
	a.Text = strings.Join(lines, "\n")
}

func (a *Alert) headline() string {
	switch calm := a.State == Passing || a.State == Warning; {
	case a.Event == "alert":
		return fmt.Sprintf("%s: %s", a.System, a.State)
	case a.Event == "recovered" && a.State == Warning:
		return a.System + ": recovered, except for a violation that is too mild for an alert"
	case a.Event == "recovered":
		return a.System + ": recovered"
	case calm:
		return a.System + ": passing for now, and not yet for long enough to have recovered"
	case a.Event == "improved":
		return fmt.Sprintf("%s: improved, and still %s", a.System, a.State)
	}
	return fmt.Sprintf("%s: still %s", a.System, a.State)
}

// Page returns the address of the problem's page, given that of its system.
func (p Problem) Page(system string) string {
	if system == "" || p.InstanceID == "" {
		return system
	}
	return system + "/instances/" + p.InstanceID
}

// Bare returns the alert without any text from a document or a policy, for a receiver that has rejected the full alert.
func (a *Alert) Bare() *Alert {
	bare := *a
	bare.ID, bare.New, bare.Resolved, bare.Unlisted = alertID(a.ID, "bare"), nil, nil, Unlisted{}
	bare.Text = strings.TrimSpace(a.headline() + "\nThe receiver rejected the full alert, so this one has no details.\n" + a.URL)
	return &bare
}

// alertID is the same for the same parts, so that a receiver can tell an alert that is sent twice.
func alertID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}
