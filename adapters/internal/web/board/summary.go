package board

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/service"
)

// The conditions that a system has only on a Board.
const (
	BeingRead runs.Condition = "reading" // what is shown of it is not yet whole
	FromV02   runs.Condition = "v0.2"    // which kept only violations, so nobody knows
)

// SystemConditions lists those of a system, the most pressing first. What waits
// for a person is never in a system later than InReview.
func SystemConditions() []runs.Condition {
	return []runs.Condition{
		runs.Frozen, runs.Failing, runs.InReview, runs.Violated, runs.Stale, runs.Undecided, BeingRead, runs.Warning, FromV02, runs.Unchecked, runs.Passing,
	}
}

func rankOf(c runs.Condition) int { return slices.Index(SystemConditions(), c) }

// A Summary is how a system stands.
type Summary struct {
	Name            string         `json:"name"`
	State           string         `json:"state"` // where it is kept
	Condition       runs.Condition `json:"condition"`
	Problem         string         `json:"problem,omitempty"` // why the state cannot be read
	ScheduleProblem string         `json:"ailment,omitempty"` // what is wrong with its schedule
	Notice          string         `json:"notice,omitempty"`
	Header          `json:",inline"`
	Records         int64                  `json:"records"`
	Checks          int                    `json:"checks"`
	Failures        int                    `json:"failures"`
	Checked         time.Time              `json:"last_check,omitzero"`
	Instances       int                    `json:"instances"`
	ByCondition     map[runs.Condition]int `json:"instances_by_condition"`
	Reviews         int                    `json:"waiting_reviews"`
	ForReview       int                    `json:"for_review"`        // its cases in the review queue
	Tasks           int                    `json:"waiting_decisions"` // each freeze, review, change of policy and set of declarations
	// Worst names the few gravest problems. The Detail of an instance's is the rule.
	Worst         []runs.Problem `json:"worst_problems,omitempty"`
	OtherProblems int            `json:"other_problems,omitzero"`
	LastDay       []Bar          `json:"-"`

	rank     int
	overdue  bool
	stranger bool // a state.json that some other program wrote
}

// hasLapsed reports whether a run has become overdue since the summary was taken.
func (g *Summary) hasLapsed() bool { return !g.overdue && runs.Health{Run: g.Run}.Overdue(time.Now()) }

func (g *System) summarise(header Header, err error) *Summary {
	c := &g.index
	summary := &Summary{
		Header: header, Notice: g.notice, Records: c.Head.Records, Reviews: c.Reviews, ByCondition: map[runs.Condition]int{},
		Failures: len(c.Failed) + len(g.old.marks), Instances: c.Count(logindex.InstanceConditions()...), ForReview: c.Count(runs.Frozen, runs.InReview),
	}
	summary.Checks, summary.Domain = summary.Failures+len(c.Passed)+len(c.Undecided), cmp.Or(header.Domain, g.old.domain)
	if _, last, checked := g.extent(); checked {
		summary.Checked = time.Unix(last, 0).UTC()
	}
	for _, condition := range logindex.InstanceConditions() {
		if n := c.Count(condition); n > 0 {
			summary.ByCondition[condition] = n
		}
	}
	summary.ForReview += len(summary.ownTasks())
	health, now := runs.Health{Scheduled: g.scheduled, Run: header.Run, Err: err}, time.Now()
	summary.overdue = health.Overdue(now)
	switch {
	case err != nil:
		summary.Condition, summary.Problem, summary.ForReview, summary.stranger = runs.Failing, strings.Join(service.Explain(err), "\n"), 0, g.isStranger()
	case c.Head.Records == 0 && header.V02 != nil:
		summary.Condition = FromV02
	default:
		summary.Condition, summary.ScheduleProblem = g.conditionOf(summary), health.Problem(now)
		summary.Tasks = c.Count(runs.Frozen) + c.Reviews + len(summary.ownTasks())
		g.nameProblems(summary)
	}
	return summary
}

// isStranger reports whether a state.json that cannot be read has nothing of ours beside it.
func (g *System) isStranger() bool {
	return g.found && !exists(g.file+".log") && !exists(g.file+".lock") && !exists(filepath.Join(filepath.Dir(g.file), "traces"))
}

// conditionOf returns the worst that is known of a system.
func (g *System) conditionOf(summary *Summary) runs.Condition {
	var known []runs.Condition
	c, run := &g.index, summary.Run
	runIsLatest := run != nil && !slices.ContainsFunc([]logindex.Marks{c.Passed, c.Failed, c.Undecided}, func(m logindex.Marks) bool {
		return len(m) > 0 && m[len(m)-1].Record > run.Record
	})
	// A run that observed knows which instances still exist, and which violations matter.
	// One over a state that a gate writes has checked nothing, and vouches for nothing.
	observed := run != nil && (run.Checked > 0 || run.Failure != "")
	waits := func(condition runs.Condition) bool {
		return condition == runs.Frozen || condition == runs.InReview
	}
	for condition := range summary.ByCondition {
		if waits(condition) || (!runIsLatest || !observed) && condition != runs.Unchecked {
			known = append(known, condition)
		}
	}
	// A person may have dealt with what the run found waiting.
	if run != nil && !waits(run.Condition) && (runIsLatest || run.Failure != "") && (observed || run.Condition != runs.Passing) {
		known = append(known, run.Condition)
	}
	if len(summary.Requests) > 0 || summary.Change != nil {
		known = append(known, runs.InReview)
	}
	if summary.overdue {
		known = append(known, runs.Stale)
	}
	if known == nil {
		return runs.Unchecked
	}
	return slices.MinFunc(known, func(a, b runs.Condition) int { return rankOf(a) - rankOf(b) })
}

// Silence returns the silence that holds back the system's alerts now, or nil.
func (g Summary) Silence() *runs.Silence {
	if g.Run == nil || g.Run.Silence == nil || !time.Now().Before(g.Run.Silence.Until) {
		return nil
	}
	return g.Run.Silence
}

// Summary returns how the system stood when it was last read.
func (g *System) Summary() Summary { return *g.summary.Load() }

func (g *System) summaryAt(now time.Time) Summary {
	const hours, hour = 24, 3600
	summary := g.Summary()
	g.indexLock.RLock()
	defer g.indexLock.RUnlock()
	summary.LastDay = g.bars((now.Unix()/hour+1-hours)*hour, hour, hours)
	return summary
}

// Healths reads every system's latest run. It reads no log, and does not wake the board.
func (b *Board) Healths() []runs.Health {
	systems := b.discover()
	slices.SortFunc(systems, func(a, b *System) int { return strings.Compare(a.name, b.name) })
	healths := make([]runs.Health, len(systems))
	var group errgroup.Group
	group.SetLimit(keptConnected)
	for i, g := range systems {
		group.Go(func() error {
			p := runs.Health{Name: g.name, Scheduled: g.scheduled}
			var state *service.State
			state, p.Err = g.open()
			if p.Err == nil {
				p.Run, p.Err = runs.LoadLastRun(state)
				g.pause()
			}
			if p.Err == nil || !g.isStranger() {
				healths[i] = p
			}
			return nil
		})
	}
	_ = group.Wait() // each error is in its health
	return slices.DeleteFunc(healths, func(p runs.Health) bool { return p.Name == "" })
}

// A Header is what a state says of itself as a whole, with its latest run.
type Header struct {
	govern.Header `json:",inline"`
	Run           *runs.Run `json:"last_run,omitzero"`
}
