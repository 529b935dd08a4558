package gate_test

import (
	"os"
	"testing"
	"time"

	"continuum/adapters/gate"
	"continuum/adapters/gate/conduct"
	"continuum/adapters/service"
	"continuum/adapters/store/postgres/postgrestest"
)

func TestAStateOfFormat1Opens(t *testing.T) {
	r := newRig(t)
	r.check(os.CopyFS(r.path(".continuum/outbound"), os.DirFS("testdata/format1")) == nil, "the sample was not copied")
	r.has(must(r.Status()).String(), "SessionFrozen", "KillSwitchEngaged", "LATCHED     LinkRestriction", "every 60 seconds", "UNVERIFIED  first", "seen as claimed")
	r.check(must(r.Envelope("first")).PayloadHash == gate.Payload{"content": "hello", "submolt_name": "general", "title": "Notes"}.Hash(), "the envelope is another")
}

func TestTheLedgerInPostgreSQL(t *testing.T) {
	r := newRig(t)
	r.options.State = service.Location{State: postgrestest.URL(t), System: postgrestest.System()}
	r.restart()
	r.release()
	var posts []conduct.Post
	for i, id := range []string{"a%", "b_", `c\`, "é", "e/e", "f"} {
		posts = append(posts, conduct.Post{ID: id, Time: time.Now().Add(time.Duration(i-10) * time.Hour)})
	}
	r.check(must(r.Observe(posts)).Cadence.PauseApplied, "it is not paused")
	r.blocked(gate.AutonomousPostingPaused, r.approve("more"))
	r.check(r.Kill(operator) == nil, "it was not killed")
	r.has(r.shown(), "FROZEN  KillSwitch", "WAITING MoltbookAgentProfile")
}
