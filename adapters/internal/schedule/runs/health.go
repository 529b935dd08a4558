package runs

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// LoadLastRun returns the latest scheduled run, or nil if there has been none. Its
// cost does not grow with the state.
func LoadLastRun(s *service.State) (run *Run, err error) {
	err = s.Store().View(func(tx *store.Tx) error {
		run = LastRun(tx)
		return nil
	})
	if errors.Is(err, store.ErrNoState) {
		return nil, nil
	}
	return run, err
}

// A Health is what is known of one system's schedule.
type Health struct {
	Name      string
	Scheduled bool  // so that it is wrong for there to have been no run
	Run       *Run  // from LastRun
	Err       error // from OpenState or LastRun
}

// Overdue reports whether two of the system's intervals, and a minute, have passed with no run.
func (p Health) Overdue(now time.Time) bool {
	return p.Run != nil && now.Sub(p.Run.At).Seconds() > 2*p.Run.Interval+60
}

// Problem says why the system is not being checked as it should be, or is empty. A violation does not count, since finding one shows
// that the checks work.
func (p Health) Problem(now time.Time) string {
	switch {
	case p.Err != nil:
		return "its state cannot be used"
	case p.Run == nil && p.Scheduled:
		return "it has never run"
	case p.Run == nil:
		return ""
	case p.Overdue(now):
		return "overdue: its last run was at " + p.Run.At.Format(time.RFC3339)
	case p.Run.Failure != "":
		return "its last run reached no verdict"
	case p.Run.Undeliverable != "":
		return english.Count(int(p.Run.Unsent), "alert") + " could not be sent"
	}
	return ""
}

// HealthText returns the text of a health endpoint, and whether all is well. It
// holds names and conditions, and no value or address.
func HealthText(systems []Health, now time.Time) (text string, healthy bool) {
	var out strings.Builder
	for _, p := range systems {
		if problem := p.Problem(now); problem != "" {
			fmt.Fprintf(&out, "%s: %s\n", plain.Escaped(p.Name), problem)
		}
	}
	if out.Len() == 0 {
		return "ok\n", true
	}
	return out.String(), false
}

// MetricsType is the content type of Metrics.
const MetricsType = "text/plain; version=0.0.4; charset=utf-8"

// Metrics returns the systems in Prometheus's text format.
func Metrics(systems []Health, now time.Time) []byte {
	var out []byte
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	family := func(name, help string) {
		kind := "gauge"
		if strings.HasSuffix(name, "_total") {
			kind = "counter"
		}
		out = fmt.Appendf(out, "# HELP continuum_%s %s\n# TYPE continuum_%[1]s %[3]s\n", name, help, kind)
	}
	sample := func(name string, p Health, labels string, value float64) {
		out = fmt.Appendf(out, `continuum_%s{system="%s"%s} `, name, escape.Replace(strings.ToValidUTF8(p.Name, "?")), labels)
		out = append(strconv.AppendFloat(out, value, 'f', -1, 64), '\n')
	}
	family("up", "1 if the system runs on time, reaches a verdict and can send its alerts.")
	for _, p := range systems {
		sample("up", p, "", oneIf(p.Problem(now) == ""))
	}
	family("state", "1 for the state that the last run found.")
	for _, p := range systems {
		for _, condition := range Conditions() {
			if p.Err != nil || p.Run != nil {
				sample("state", p, `,state="`+string(condition)+`"`, oneIf(p.condition() == condition))
			}
		}
	}
	for _, m := range runMetrics() {
		family(m.name, m.help)
		for _, p := range systems {
			if p.Run != nil {
				sample(m.name, p, "", m.of(p.Run))
			}
		}
	}
	return out
}

func (p Health) condition() Condition {
	if p.Err != nil {
		return Failing
	}
	return p.Run.Condition
}

func oneIf(so bool) float64 {
	if so {
		return 1
	}
	return 0
}

type runMetric struct {
	name, help string
	of         func(*Run) float64
}

func runMetrics() []runMetric {
	unix := func(t time.Time) float64 { return float64(max(0, t.UnixMilli())) / 1000 }
	return []runMetric{
		{"runs_total", "Runs that were recorded.", func(r *Run) float64 { return float64(r.Number) }},
		{"run_failures_total", "Runs that reached no verdict.", func(r *Run) float64 { return float64(r.Failures) }},
		{"last_run_timestamp_seconds", "When the last run began.", func(r *Run) float64 { return unix(r.At) }},
		{"last_verdict_timestamp_seconds", "When the last run that reached a verdict began.", func(r *Run) float64 { return unix(r.Judged) }},
		{"last_run_duration_seconds", "How long the last run took.", func(r *Run) float64 { return r.Seconds }},
		{"interval_seconds", "How often the policy asks for a run.", func(r *Run) float64 { return r.Interval }},
		{"documents", "Documents that the last run checked.", func(r *Run) float64 { return float64(r.Checked) }},
		{"instances", "Instances in the state.", func(r *Run) float64 { return float64(r.Instances) }},
		{"frozen_instances", "Instances that are frozen.", func(r *Run) float64 { return float64(r.Frozen) }},
		{"waiting_reviews", "Reviews that wait for a person.", func(r *Run) float64 { return float64(r.Waiting) }},
		{"unsent_alerts", "Alerts that have not reached every channel.", func(r *Run) float64 { return float64(r.Unsent) }},
	}
}
