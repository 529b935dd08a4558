package gate_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"continuum/adapters/gate"
	"continuum/adapters/gate/conduct"
	"continuum/adapters/govern"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/tests/postgrestest"
)

func TestAStateOfFormat1Opens(t *testing.T) {
	r := newRig(t)
	r.check(os.CopyFS(r.path(".continuum/outbound"), os.DirFS("testdata/format1")) == nil, "the sample was not copied")
	r.has(must(r.Status()).String(), "SessionFrozen", "KillSwitchEngaged", "LATCHED     LinkRestriction", "every 60 seconds", "UNVERIFIED  first", "seen as claimed")
	r.check(must(r.Envelope("first")).PayloadHash == gate.Payload{"content": "hello", "submolt_name": "general", "title": "Notes"}.Hash(), "the envelope is another")
}

func TestLaterFormatsAreRefused(t *testing.T) {
	r := newRig(t)
	r.release()
	_ = must(r.state().Transact(false, func(tx *store.Tx) error {
		store.Put(tx, "outbound/ledger", map[string]int{"version": 2})
		govern.Operation{Kind: "session"}.Record(tx)
		return nil
	}))
	_, err := r.Status()
	r.has(fmt.Sprint(err), "format 2", "upgrade")

	text := strings.Replace(string(must(os.ReadFile(r.path("outbound.json")))), `"version": 1`, `"novelty": true, "version": 2`, 1)
	r.check(os.WriteFile(r.path("later.json"), []byte(text), 0o600) == nil, "it was not written")
	_, err = gate.Open(r.path("later.json"), r.options)
	r.has(fmt.Sprint(err), "format 2", "upgrade")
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
