// Package doctor judges a repository's snapshots by policies, and gives each
// violation a file and a line. It has no rule of its own.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"continuum/adapters/govern"
	"continuum/adapters/internal/repo"
	"continuum/adapters/scrub"
	"continuum/lang/plain"
	"continuum/resolver"
	"continuum/resolver/trace"
)

// A Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Error     Severity = "error"
	Warning   Severity = "warning"   // a violation whose action is warn
	Undecided Severity = "undecided" // a rule that could not be checked
	Info      Severity = "info"      // an open record
)

// A Finding is one line of a report. Its text is escaped, and holds no secret.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"` // from the root, with slashes
	Line     int      `json:"line"`
	Message  string   `json:"message"`
}

func (f Finding) String() string {
	return fmt.Sprintf("%s:%d: %s: %s [%s]", plain.Escaped(scrub.Text(f.File)), f.Line, f.Severity, f.Message, f.Rule)
}

// OpenRecord is the rule of the findings that list what is open.
const OpenRecord = "RecordOpen"

// Traces says which snapshots get a trace.
type Traces uint8

// The choices.
const (
	NoTraces Traces = iota
	TracesOfFindings
	AllTraces
)

// An Examination is one run of the Doctor.
type Examination struct {
	repo.Options
	Root repo.Root
	// Policies is called while the files are read.
	Policies func() ([]Policy, error)
	Citer    func() trace.Citer // may be nil

	Traces      Traces
	TraceFormat govern.Format
	Colour      bool
}

// Run returns an error only if there is no verdict.
func (e Examination) Run(ctx context.Context) (*Report, error) {
	if e.Now.IsZero() {
		e.Now = time.Now()
	}
	var policies []Policy
	var compiling errgroup.Group
	compiling.Go(func() (err error) {
		policies, err = e.Policies()
		for _, policy := range policies {
			err = cmp.Or(err, policy.check())
		}
		return err
	})
	memory, err := e.Root.Memory(ctx, e.Options)
	if err = cmp.Or(compiling.Wait(), err); err != nil {
		return nil, err
	}
	snapshots := slices.Concat(memory.Snapshots, memory.Moves)
	if e.Base != "" || slices.ContainsFunc(policies, func(p Policy) bool { return p.judges(repo.RepositoryEntity) }) {
		repository, err := e.Root.Repository(ctx, e.Base, memory)
		if err != nil {
			return nil, err
		}
		snapshots = append(snapshots, repository)
	}
	report := &Report{Version: Version, Root: e.Root.Path, Checked: map[string]int{}, prefix: e.Root.Prefix()}
	judged := make([]bool, len(snapshots))
	for _, policy := range policies {
		if err := e.judge(report, policy, snapshots, judged); err != nil {
			return nil, err
		}
	}
	for i, snapshot := range snapshots {
		if judged[i] && snapshot.Commit == "" {
			report.Checked[snapshot.Entity]++
		}
	}
	report.Findings = append(report.Findings, openRecords(memory.Records)...)
	report.sumUp()
	return report, nil
}

// An outcome is what one policy made of one snapshot.
type outcome struct {
	findings []Finding
	trace    string
	err      error
}

func (e Examination) judge(report *Report, policy Policy, snapshots []repo.Snapshot, judged []bool) error {
	report.Policies = append(report.Policies, policy.Name)
	governed, outcomes := govern.NewPolicy(policy.Program), make([]*outcome, len(snapshots))
	governed.Citer = e.Citer
	wanted := slices.DeleteFunc(repo.Entities(), func(name string) bool { return !policy.judges(name) })
	repo.InParallel(len(snapshots), func() func(int) {
		r, locator := governed.NewResolver(), newLocator(governed)
		return func(i int) {
			s := snapshots[i]
			if !slices.Contains(wanted, s.Entity) {
				return
			}
			judged[i] = true
			resolutions, err := r.Resolve(s.JSON, resolver.Options{Now: e.Now})
			if err != nil {
				outcomes[i] = &outcome{err: fmt.Errorf("the facts of %s cannot be judged: %w", s.File, err)}
				return
			}
			resolution := &resolutions[0]
			if resolution.Verdict == resolver.Passed && e.Traces != AllTraces {
				return
			}
			outcomes[i] = &outcome{findings: locator.findings(resolution, s)}
			if e.Traces != NoTraces && (s.Commit == "" || outcomes[i].findings != nil) {
				outcomes[i].trace = string(governed.AppendTrace(nil, resolution, s.JSON, "", e.TraceFormat, trace.Options{File: s.File, Line: 1, Colour: e.Colour}))
			}
		}
	})
	for _, o := range outcomes {
		if o == nil {
			continue
		}
		if o.err != nil {
			return o.err
		}
		report.Findings = append(report.Findings, o.findings...)
		if o.trace != "" {
			report.traces = append(report.traces, o.trace)
		}
	}
	return nil
}

// openRecords is not a matter for a constraint: open work violates nothing.
func openRecords(records []*repo.Record) (findings []Finding) {
	for _, r := range records {
		if !r.Status.Open() {
			continue
		}
		message := "open Initiative: " + string(r.Status)
		if !r.IsInitiative {
			message = "open WORK: " + string(r.Status) + ", on branch " + plain.Quoted(scrub.Text(r.Branch))
		}
		findings = append(findings, Finding{OpenRecord, Info, r.File, r.StatusLine(), message})
	}
	return findings
}

func byPlace(a, b Finding) int {
	return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}
