package gate_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"continuum/adapters/gate"
	"continuum/adapters/gate/moltbook"
	"continuum/adapters/gate/moltbook/moltbooktest"
	"continuum/adapters/govern"
	"continuum/adapters/internal/authoring/starter"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/tests/gittest"
)

var (
	key      = "moltbook_" + "q7Lm2Xv9" + "Tb4Zc8Rn" + "Hd3Kw6Ys"
	operator = govern.Signature{By: "the operator", Reason: "a test"}
)

// A rig is the starter, signed and committed, in front of a stand-in for the platform.
type rig struct {
	*testing.T
	*gate.Agent
	platform *moltbooktest.Platform
	folder   string
	options  gate.Options
	skew     time.Duration // of the agent's clock
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, platform: moltbooktest.Start(), folder: gittest.New(t)}
	t.Cleanup(r.platform.Close)
	r.options = gate.Options{Key: gate.NewKey(key), Connect: moltbook.Connect, Now: func() time.Time { return time.Now().Add(r.skew) }}
	kinds := starter.Kinds()
	must(kinds[slices.IndexFunc(kinds, func(k starter.Kind) bool { return k.Name == "outbound" })].Write(r.folder))
	r.edit("outbound.json", `"platform": ""`, fmt.Sprintf(`"platform": %q`, r.platform.URL))
	gittest.Commit(t, r.folder, "Start")
	r.edit("GO.md", "| | | | |", "| pass | "+r.head()+" | the operator | today |")
	r.commit()
	t.Cleanup(func() {
		// Whatever a test did, the log is whole and has no key in it.
		if log, err := os.ReadFile(r.location().State + ".log"); err == nil {
			r.check(!strings.Contains(strings.ToLower(string(log)), strings.ToLower(key[13:25])), "the key is in the log")
			must(r.state().Verify(""))
		}
		_ = r.Close()
	})
	return r
}

func (r *rig) check(ok bool, format string, args ...any) {
	r.Helper()
	if !ok {
		r.Fatalf(format, args...)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.folder, name) }
func (r *rig) head() string            { return gittest.Run(r.T, r.folder, "rev-parse", "HEAD") }
func (r *rig) location() service.Location {
	return gate.StateOf(r.path("outbound.json"), r.options.State)
}

func (r *rig) edit(name, old, replacement string) {
	r.Helper()
	text := string(must(os.ReadFile(r.path(name))))
	r.check(strings.Contains(text, old), "%s does not hold %s", name, old)
	gittest.Write(r.T, r.folder, name, strings.ReplaceAll(text, old, replacement))
}

// commit also restarts the agent.
func (r *rig) commit() {
	gittest.Run(r.T, r.folder, "commit", "-qam", "Change", "--allow-empty")
	r.restart()
}

func (r *rig) restart() {
	if r.Agent != nil {
		_ = r.Close()
	}
	r.Agent = must(gate.Open(r.path("outbound.json"), r.options))
}

func (r *rig) state() *service.State {
	state := must(service.OpenState(r.location()))
	r.Cleanup(func() { _ = state.Close() })
	return state
}

func post(content string) gate.Draft {
	return gate.Draft{Submolt: "general", Title: "Notes", Content: content}
}

func (r *rig) approve(content string) gate.Envelope {
	return *must(r.Approve(r.Context(), post(content)))
}

func (r *rig) rider(id string) gate.Rider {
	rider := gate.Rider{}
	for _, field := range gate.RiderFields() {
		rider[field] = "see the runbook"
	}
	rider["action_id"], rider["execution_commit_reference"] = id, r.head()
	return rider
}

func (r *rig) authorize(e gate.Envelope) gate.Envelope {
	must(r.Authorize(r.Context(), e.ActionID, time.Minute, r.rider(e.ActionID), operator))
	return e
}

// send makes one write under a GO-2, which gets the replies that are queued.
func (r *rig) send(replies ...moltbooktest.Reply) *gate.Result {
	r.platform.Queue(moltbooktest.Write, replies...)
	return must(r.Transmit(r.Context(), r.authorize(r.approve("hello"))))
}

func (r *rig) release() {
	r.check(r.Discharge(r.send().ActionID, operator) == nil, "the rider was not discharged")
	must(r.Release(r.Context(), 24*time.Hour, operator))
}

func (r *rig) writes() int { return len(r.platform.Received(moltbooktest.Write)) }

func (r *rig) refused(want gate.Code, err error) (reason string) {
	r.Helper()
	refusal, ok := errors.AsType[*gate.Refusal](err)
	r.check(ok && refusal.Code == want, "got %v, want %s", err, want)
	r.check(!strings.Contains(err.Error(), key[13:25]), "the key is in the error %v", err)
	return refusal.Reason
}

func errOf[T any](_ T, err error) error { return err }

// blocked transmits, and holds the platform to having got no write.
func (r *rig) blocked(want gate.Code, e gate.Envelope) (reason string) {
	r.Helper()
	before := r.writes()
	reason = r.refused(want, errOf(r.Transmit(r.Context(), e)))
	r.check(r.writes() == before, "it was refused, and sent")
	return reason
}

func (r *rig) act(act service.Act) { must(r.state().Do(operator, act)) }

func (r *rig) clear(entity string) {
	r.act(func(tx *store.Tx, by govern.Signature) ([]string, error) {
		return govern.Clear(tx, govern.Selection{Entity: entity}, by)
	})
}

func (r *rig) decide(review int64, approve bool) {
	r.act(func(tx *store.Tx, by govern.Signature) ([]string, error) {
		return govern.Decide(tx, review, approve, by)
	})
}

// shown is what continuum status prints.
func (r *rig) shown() string {
	return must(r.state().Status(func(govern.Identity, string) bool { return true })).String()
}

// logged returns the details of each record of a kind.
func (r *rig) logged(kind govern.EventKind) (details []string) {
	err := r.state().Audit(service.AuditQuery{}, func(e govern.Entry) error {
		if e.Kind == kind && e.Document != nil {
			details = append(details, string(e.Document.State))
		}
		return nil
	})
	r.check(err == nil, "%v", err)
	return details
}

func (r *rig) has(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		r.check(strings.Contains(text, part), "%s is not in:\n%s", part, text)
	}
}
