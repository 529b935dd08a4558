package service

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"continuum/adapters/govern"
)

// The conditions that a system has only on a Board.
const (
	BeingRead govern.Condition = "reading" // what is shown of it is not yet whole
	FromV02   govern.Condition = "v0.2"    // which kept only violations, so nobody knows
)

// SystemConditions lists those of a system, the most pressing first. What waits
// for a person is never in a system later than InReview.
func SystemConditions() []govern.Condition {
	return []govern.Condition{
		govern.Frozen, govern.Failing, govern.InReview, govern.Violated, govern.Stale, govern.Undecided, BeingRead, govern.Warning, FromV02, govern.Unchecked, govern.Passing,
	}
}

func rankOf(c govern.Condition) int { return slices.Index(SystemConditions(), c) }

// A Glance is how a system stands.
type Glance struct {
	Name          string           `json:"name"`
	State         string           `json:"state"` // where it is kept
	Condition     govern.Condition `json:"condition"`
	Problem       string           `json:"problem,omitempty"` // why the state cannot be read
	Ailment       string           `json:"ailment,omitempty"` // what is wrong with its schedule
	Notice        string           `json:"notice,omitempty"`
	govern.Header `json:",inline"`
	Records       int64                    `json:"records"`
	Checks        int                      `json:"checks"`
	Failures      int                      `json:"failures"`
	Checked       time.Time                `json:"last_check,omitzero"`
	Instances     int                      `json:"instances"`
	ByCondition   map[govern.Condition]int `json:"instances_by_condition"`
	Reviews       int                      `json:"waiting_reviews"`
	ForReview     int                      `json:"for_review"` // its places in the review queue
	LastDay       []Bar                    `json:"-"`

	rank     int
	overdue  bool
	stranger bool // a state.json that some other program wrote
}

// hasLapsed reports whether a run has become overdue since the glance was taken.
func (g *Glance) hasLapsed() bool { return !g.overdue && Pulse{Run: g.Run}.Overdue(time.Now()) }

func (g *Governed) summarise(header govern.Header, err error) *Glance {
	c := &g.chronicle
	glance := &Glance{
		Header: header, Notice: g.notice, Records: c.Head.Records, Reviews: c.Reviews, ByCondition: map[govern.Condition]int{},
		Failures: len(c.Failed) + len(g.old.marks), Instances: c.Count(govern.InstanceConditions()...), ForReview: c.Count(govern.Frozen, govern.InReview),
	}
	glance.Checks, glance.Domain = glance.Failures+len(c.Passed)+len(c.Undecided), cmp.Or(header.Domain, g.old.domain)
	if _, last, checked := g.extent(); checked {
		glance.Checked = time.Unix(last, 0).UTC()
	}
	for _, condition := range govern.InstanceConditions() {
		if n := c.Count(condition); n > 0 {
			glance.ByCondition[condition] = n
		}
	}
	if len(header.Requests) > 0 {
		glance.ForReview++
	}
	pulse, now := Pulse{Scheduled: g.scheduled, Run: header.Run, Err: err}, time.Now()
	glance.overdue = pulse.Overdue(now)
	switch {
	case err != nil:
		glance.Condition, glance.Problem, glance.ForReview, glance.stranger = govern.Failing, strings.Join(Explain(err), "\n"), 0, g.isStranger()
	case c.Head.Records == 0 && header.V02 != nil:
		glance.Condition = FromV02
	default:
		glance.Condition, glance.Ailment = g.conditionOf(glance), pulse.Ailment(now)
	}
	return glance
}

// isStranger reports whether a state.json that cannot be read has nothing of ours beside it.
func (g *Governed) isStranger() bool {
	return g.found && !exists(g.file+".log") && !exists(g.file+".lock") && !exists(filepath.Join(filepath.Dir(g.file), "traces"))
}

// conditionOf returns the worst that is known of a system.
func (g *Governed) conditionOf(glance *Glance) govern.Condition {
	var known []govern.Condition
	c, run := &g.chronicle, glance.Run
	runIsLatest := run != nil && !slices.ContainsFunc([]govern.Marks{c.Passed, c.Failed, c.Undecided}, func(m govern.Marks) bool {
		return len(m) > 0 && m[len(m)-1].Record > run.Record
	})
	// A run that observed knows which instances still exist, and which violations matter.
	// One over a state that a gate writes has checked nothing, and vouches for nothing.
	observed := run != nil && (run.Checked > 0 || run.Failure != "")
	waits := func(condition govern.Condition) bool {
		return condition == govern.Frozen || condition == govern.InReview
	}
	for condition := range glance.ByCondition {
		if waits(condition) || (!runIsLatest || !observed) && condition != govern.Unchecked {
			known = append(known, condition)
		}
	}
	// A person may have dealt with what the run found waiting.
	if run != nil && !waits(run.Condition) && (runIsLatest || run.Failure != "") && (observed || run.Condition != govern.Passing) {
		known = append(known, run.Condition)
	}
	if len(glance.Requests) > 0 {
		known = append(known, govern.InReview)
	}
	if glance.overdue {
		known = append(known, govern.Stale)
	}
	if known == nil {
		return govern.Unchecked
	}
	return slices.MinFunc(known, func(a, b govern.Condition) int { return rankOf(a) - rankOf(b) })
}

// Glance returns how the system stood when it was last read.
func (g *Governed) Glance() Glance { return *g.glance.Load() }

func (g *Governed) glanceAt(now time.Time) Glance {
	const hours, hour = 24, 3600
	glance := g.Glance()
	g.summary.RLock()
	defer g.summary.RUnlock()
	glance.LastDay = g.bars((now.Unix()/hour+1-hours)*hour, hour, hours)
	return glance
}

// Pulses reads every system's latest run. It reads no log, and does not wake the board.
func (b *Board) Pulses() []Pulse {
	systems := b.discover()
	slices.SortFunc(systems, func(a, b *Governed) int { return strings.Compare(a.name, b.name) })
	pulses := make([]Pulse, len(systems))
	var group errgroup.Group
	group.SetLimit(keptConnected)
	for i, g := range systems {
		group.Go(func() error {
			p := Pulse{Name: g.name, Scheduled: g.scheduled}
			var state *State
			state, p.Err = g.open()
			if p.Err == nil {
				p.Run, p.Err = state.LastRun()
				g.pause()
			}
			if p.Err == nil || !g.isStranger() {
				pulses[i] = p
			}
			return nil
		})
	}
	_ = group.Wait() // each error is in its pulse
	return slices.DeleteFunc(pulses, func(p Pulse) bool { return p.Name == "" })
}
