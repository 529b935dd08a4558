package gate_test

import (
	"fmt"
	"testing"
	"time"

	"continuum/adapters/gate"
	"continuum/adapters/gate/conduct"
)

func TestAPauseStopsOnlyAutonomousSends(t *testing.T) {
	r := newRig(t)
	r.release()
	tick := func() *gate.Pass {
		r.skew += 180 * time.Second
		must(r.Send(t.Context(), post("tick")))
		return must(r.Observe(nil)).Cadence
	}
	tick()
	tick()
	r.check(tick().String() == `CONSTRAINT: CadenceIntegrity
Observation readiness : false
Evaluation             : insufficient post history (3/4 required intervals)
Result                 : NOT EVALUABLE
Action                 : none
`, "three intervals were judged")
	r.check(tick().ExitCode() == 0, "four do not pass")
	pass := tick()
	r.check(pass.Violated && pass.Pause != nil && !pass.PauseApplied, "the send did not pause it: %v", pass)
	r.restart()
	r.has(r.shown(), "WAITING MoltbookAgentProfile", "0 frozen, 1 review waiting")
	e := r.approve("more")
	r.blocked(gate.AutonomousPostingPaused, e)
	r.skew += time.Minute
	must(r.Transmit(t.Context(), r.authorize(e)))

	r.decide(pass.Pause.Review, false)
	r.check(len(must(r.Status()).Pauses) == 1, "declining lifted it")
	r.blocked(gate.AutonomousPostingPaused, r.approve("more"))
	r.decide(must(r.Status()).Pauses[0].Review, true)
	after := tick()
	r.check(after.ExitCode() == 0 && after.Cadence.Intervals == 7, "%+v", after)
}

func TestAReviewClearsOnlyWhatItSaw(t *testing.T) {
	r := newRig(t)
	start := time.Date(2026, 7, 1, 23, 55, 0, 0, time.UTC)
	nth := func(i int) conduct.Post {
		return conduct.Post{ID: fmt.Sprint("p", i), Time: start.Add(time.Duration(i) * 180 * time.Second).In(time.FixedZone("", i*3600))}
	}
	seen := must(r.Observe([]conduct.Post{nth(5), nth(0), nth(2), nth(1), nth(4), nth(3), {ID: "p3", Time: start}, {ID: "dryrun-1", Time: start}}))
	r.check(fmt.Sprint(seen.New) == "[true true true true true true false false]" && seen.Cadence.PauseApplied && seen.Cadence.Cadence.Period == 180, "%v", seen)
	r.has(seen.Citation.String(), "parameters ungrounded", "NOT EVALUABLE")
	r.decide(seen.Cadence.Pause.Review, true)
	r.check(must(r.Observe(nil)).Cadence.ExitCode() == 0, "the review did not clear it")
	r.check(must(r.Observe([]conduct.Post{nth(6)}, start.Add(400*time.Second))).Cadence.ExitCode() == 0, "a gap did not break the run")
	r.check(must(r.Observe([]conduct.Post{nth(7), nth(8)})).Cadence.PauseApplied, "a new run did not pause it")
	r.has(fmt.Sprint(errOf(r.Observe([]conduct.Post{{ID: "soon", Time: time.Now().Add(time.Hour)}}))), "ahead of the clock")
	r.has(fmt.Sprint(errOf(r.Observe([]conduct.Post{{ID: key, Time: start}}))), "never stores one")
}

func TestASendFeedsTheCitations(t *testing.T) {
	r := newRig(t)
	r.edit("outbound.json", "null", `{"min_outbound_edges": 2, "min_cluster_size": 3, "min_reciprocal_edges": 2, "max_external_degree_ratio": 0.25}`)
	r.commit()
	r.release()
	cites := func(source string) conduct.Post {
		return conduct.Post{ID: source, Source: source, Targets: []string{"@ContinuumAgent"}, Time: time.Now().Add(-6 * 24 * time.Hour)}
	}
	r.has(must(r.Observe([]conduct.Post{cites("b"), cites("c")})).Citation.WhyNot, "insufficient outbound citation history (0/2 required edges)")
	must(r.Send(t.Context(), gate.Draft{Action: "reply", ParentPostID: "b", ReplyingTo: "B", Content: "As @c says."}))
	r.has(r.blocked(gate.AutonomousPostingPaused, r.approve("more")), "closed cluster of 3")
}

func TestAProfileThatCannotBeJudgedIsNoPass(t *testing.T) {
	r := newRig(t)
	r.edit("outbound.pi", `ready_when:   cadence_observation_ready`, `ready_when: 1 / common_period_seconds > 0`)
	r.commit()
	r.release()
	for i := range 4 {
		r.skew += time.Duration(i+1) * time.Minute
		must(r.Send(t.Context(), post("hello")))
	}
	r.has(r.blocked(gate.AutonomousPostingPaused, r.approve("more")), "could not be checked")
}

func TestThePolicyHoldsTheThresholds(t *testing.T) {
	r := newRig(t)
	r.edit("outbound.pi", "const max_spread_seconds = 10", "const max_spread_seconds = 60")
	r.edit("outbound.pi", "const min_outbound_edges        = 0", "const min_outbound_edges        = 2")
	r.commit()
	r.release()
	start := time.Now().Add(-time.Hour)
	var posts []conduct.Post
	for i, seconds := range []time.Duration{0, 180, 390, 570, 780, 960} {
		posts = append(posts, conduct.Post{ID: fmt.Sprint("earlier", i), Time: start.Add(seconds * time.Second)})
	}
	posts[0].Targets = []string{"b", "c"}
	for _, source := range []string{"b", "c"} {
		posts = append(posts, conduct.Post{ID: source, Source: source, Targets: []string{"@ContinuumAgent"}, Time: start})
	}
	seen := must(r.Observe(posts))
	r.check(seen.Cadence.Violated, "a spread of 30 seconds passed a threshold of 60: %v", seen.Cadence)
	r.check(seen.Citation.Violated, "a closed cluster passed: %v", seen.Citation)
}
