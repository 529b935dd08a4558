package web

import (
	"os"
	"strings"
	"testing"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/web/board"
	"continuum/adapters/service"
	"continuum/adapters/store"
)

// change does something to a system's state, as another process would.
func (s *site) change(system string, do func(*store.Tx) error) {
	state := must(service.OpenState(s.location(system)))
	defer state.Close()
	must(state.Do(govern.Signature{By: "a", Reason: "b"}, func(tx *store.Tx, _ govern.Signature) ([]string, error) { return nil, do(tx) }))
}

func TestARunThatChecksNothingHidesNoViolation(t *testing.T) {
	s := emptySite(t)
	for range 3 {
		s.refund("broken", "c1", 180)
	}
	s.refund("calm", "c1", 5)
	s.judge(s.location("vague"), time.Time{}, `{"customer": "c1"}`)
	s.start()
	policy := govern.NewPolicy(must(service.CompilePolicy("../../../examples/refunds/policy.pi", nil)))
	for system, want := range map[string]runs.Condition{"broken": runs.Violated, "calm": runs.Passing, "vague": runs.Undecided} {
		s.change(system, func(tx *store.Tx) error {
			_, err := (&runs.Input{System: system, Policy: policy, Before: runs.Before{Now: time.Now()}}).Apply(tx)
			return err
		})
		if got := read[board.Summary](s, "/systems/"+system); got.Condition != want || got.Run == nil {
			t.Errorf("%s is %s after the run %v, want %s", system, got.Condition, got.Run, want)
		}
	}
	s.expect(200, "could not be checked", "/systems/vague", "")
}

func TestALogThatIsEditedInPlaceIsReadAgain(t *testing.T) {
	for name, replacements := range map[string]int{"an early record": 1, "every record": -1} {
		t.Run(name, func(t *testing.T) {
			s := emptySite(t)
			for range 3 {
				s.refund("shop", "c1", 5)
			}
			path, hourAgo := s.location("shop").State+".log", time.Now().Add(-time.Hour)
			check(os.Chtimes(path, hourAgo, hourAgo))
			s.start().expect(200, `"condition":"passing"`, api+"/systems/shop", "")
			sound := string(must(os.ReadFile(path)))
			s.write("shop/state.json.log", strings.Replace(sound, `"amount":5`, `"amount":6`, replacements))
			s.expect(503, "record 2 is damaged", "/systems/shop", "")
			s.write("shop/state.json.log", sound)
			if g := read[board.Summary](s, "/systems/shop"); g.Condition != runs.Passing || g.Checks != 3 {
				t.Errorf("once it is restored: %+v", g)
			}
		})
	}
}

func TestAFreezeThatNoRuleMadeSaysWhy(t *testing.T) {
	s := emptySite(t)
	s.refund("bot", "c1", 5)
	s.change("bot", func(tx *store.Tx) error {
		govern.Operation{Kind: "kill_switch", What: "engaged: the account posts by itself", Details: []byte("{}")}.Halt(tx, "KillSwitch", "operator_command")
		return nil
	})
	if page := s.start().expect(200, "Engaged: the account posts by itself.", "/review", ""); strings.Contains(page, "the rule") {
		t.Errorf("it blames a rule:\n%s", page)
	}
	s.expect(200, "<b>Kill switch</b>", "/systems/bot?show=acts", "")
}

func TestAGatesListNamesEachCall(t *testing.T) {
	s := emptySite(t)
	state := must(service.OpenState(s.location("gate")))
	defer state.Close()
	policy := govern.NewPolicy(must(service.CompilePolicy("../../../examples/refund-proxy/policy.pi", nil)))
	must(state.Gate(policy, govern.Call{ID: "1", Request: govern.Request{JSON: []byte(`{"tool": "refund", "gate_files": [], "input": {"customer": "c1", "amount": -1}}`)}}))
	s.start().expect(200, `"call":"refund {\"customer\":\"c1\",\"amount\":-1}"`, api+"/systems/gate/records", "")
	s.expect(200, "<code>refund amount=-1 customer=", "/systems/gate", "")
}
