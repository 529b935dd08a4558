package gate

import (
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/store"
)

// A Trigger is why the kill switch changed. Nothing else moves it: neither
// repeated violations nor a rejected key.
type Trigger string

// The triggers.
const (
	OperatorCommand             Trigger = "operator_command"
	OperatorClear               Trigger = "operator_clear"
	UnresolvedAmbiguousWrite    Trigger = "unresolved_ambiguous_write"
	ReconciliationContradiction Trigger = "reconciliation_contradiction"
	CaptchaSuspensionRisk       Trigger = "captcha_suspension_risk"
)

// An OperationalFreeze says that the kill switch engaged. It is no violation.
type OperationalFreeze struct {
	Reason      Trigger    `json:"reason"`
	ActionClass ActionType `json:"action_class"`
}

// A switching is the log's record of a change of the kill switch.
type switching struct {
	Mode     string     `json:"mode"`
	Trigger  Trigger    `json:"trigger"`
	Detail   string     `json:"detail"`
	Operator string     `json:"operator,omitempty"`
	At       time.Time  `json:"timestamp"`
	Class    ActionType `json:"affected_action_class"`
	Extra    *haltExtra `json:"extra,omitzero"`
}

type haltExtra struct {
	ActionID  string         `json:"action_id"`
	Code      string         `json:"verification_code,omitempty"`
	Failures  int            `json:"confirmed_failure_count,omitzero"`
	Threshold int            `json:"local_threshold,omitzero"`
	Limit     int            `json:"platform_suspension_limit,omitzero"`
	Response  jsontext.Value `json:"last_platform_response,omitzero"`
}

// Kill engages the kill switch. Only a person's govern.Clear of the entity KillSwitch lifts it.
func (a *Agent) Kill(by govern.Signature) error {
	if err := by.Check(); err != nil {
		return err
	}
	how := recording
	if err := a.take(looking, func(t *transaction) error {
		if t.tx.Head().Records == 0 {
			how = governing
		}
		return nil
	}); err != nil {
		return err
	}
	return a.take(how, func(t *transaction) error {
		t.engage(switching{Mode: "manual", Trigger: OperatorCommand, Detail: by.Reason, Operator: by.By, Class: "*"}, by)
		return nil
	})
}

// Kill engages the kill switch of a configuration's agent. If the agent already has a state, Kill reads none of the agent's files, so
// a broken file cannot prevent it.
func Kill(configuration string, options Options, by govern.Signature) error {
	a := &Agent{options: options}
	err := a.openState(configuration)
	if err != nil {
		return err
	}
	var used bool
	if _, err = a.state.Transact(true, func(tx *store.Tx) error { _, used = store.Get[ledger](tx, ledgerKey); return nil }); err == nil && !used {
		_ = a.Close() // it has only been looked at
		if a, err = Open(configuration, options); err == nil {
			a.notify("no agent has used " + a.state.Name + " yet; if one is running, its state is elsewhere, and this does not stop it")
		}
	}
	if a != nil {
		defer a.Close()
	}
	if err != nil {
		return err
	}
	return a.Kill(by)
}

func (t *transaction) halt(trigger Trigger, act *action, detail string, extra *haltExtra) *OperationalFreeze {
	if extra == nil {
		extra = &haltExtra{ActionID: act.Envelope.ActionID}
	}
	t.engage(switching{Mode: "automated", Trigger: trigger, Detail: detail, Class: act.Envelope.ActionType, Extra: extra}, govern.Signature{})
	return &OperationalFreeze{trigger, act.Envelope.ActionType}
}

// engage turns the kill switch on. It also withdraws every authorisation, so that clearing the switch does not by itself let anything
// be sent.
func (t *transaction) engage(change switching, by govern.Signature) {
	change.At, t.Release = t.now, nil
	if t.Halted == 0 {
		t.Halted = t.tx.Head().Records + 1
	}
	operation(t, killSwitchEvent, change, by, "engaged, by "+string(change.Trigger)+": "+change.Detail).Halt(t.tx, killSwitchEntity, string(change.Trigger))
	for _, id := range slices.Sorted(maps.Keys(t.open)) {
		t.void(t.action(id), "the kill switch engaged")
	}
}

func (t *transaction) killed() error {
	if freeze := govern.HoldOn(t.tx, killSwitchEntity, "").Freeze; freeze != nil {
		return refuse(KillSwitchEngaged, "by %s since %s, until a person runs continuum review clear --entity %s",
			freeze.Constraint, freeze.Since.Format(time.RFC3339), killSwitchEntity)
	}
	return nil
}

// noticeClearing logs that a person has cleared the switch, in the same form as its other changes.
func (t *transaction) noticeClearing() {
	if t.Halted == 0 || t.killed() != nil {
		return
	}
	act := govern.Lifting(t.tx, killSwitchEntity, "", t.Halted)
	t.Halted = 0
	if act != nil {
		change := switching{Mode: "manual", Trigger: OperatorClear, Detail: act.Reason, Operator: act.By, At: act.At, Class: "*"}
		operation(t, killSwitchEvent, change, act.Signature, "was cleared").Record(t.tx)
	}
}
