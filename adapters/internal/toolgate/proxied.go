package toolgate

import (
	"errors"

	"continuum/adapters/govern"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/store"
	"continuum/lang/program"
)

// document returns what a policy sees of a call. The keys that only the proxy
// knows are left out unless the policy has a field for them, which keeps the log small.
func document(policy *program.Program, request Request) ([]byte, error) {
	call := *request.Call
	call.Abridge(policy.ReadsArgument)
	if !policy.Declares("annotations") {
		call.Annotations = nil
	}
	if policy.Declares("phase") {
		call.Phase = toolcall.BeforeCall
		if call.Result != nil {
			call.Phase = toolcall.AfterResult
		}
	}
	if call.Result != nil {
		call.Result = call.Result.Only(policy.ReadsResult)
	}
	return call.JSON()
}

// endingShown returns how a call has ended, if its document has a result.
func endingShown(call *toolcall.Call) govern.Ending {
	switch {
	case call.Result == nil:
		return ""
	case call.Result.IsError:
		return govern.Unsure
	}
	return govern.Succeeded
}

// JudgesResults reports whether the policy has rules about results.
func (g *Gate) JudgesResults() bool { return g.Policy().Program().Declares("result") }

// RecordRefusal records a call that has been refused without a rule's ruling.
func (g *Gate) RecordRefusal(call *toolcall.Call, reason string) error {
	policy := g.Policy()
	text, err := document(policy.Program(), Request{Call: call})
	if err != nil {
		return err
	}
	return g.update(func(tx *store.Tx) error { return policy.RecordRefusal(tx, text, reason) })
}

// Pin remembers the tools that are new, and returns those that have changed, by name.
func (g *Gate) Pin(tools []govern.Tool) (changes map[string]*govern.ToolChange, err error) {
	policy := g.Policy()
	err = g.update(func(tx *store.Tx) (err error) {
		changes, err = policy.PinTools(tx, tools)
		return err
	})
	return changes, err
}

// Decide closes a review, as the command review does.
func (g *Gate) Decide(review int64, approve bool, by govern.Signature) error {
	return g.update(func(tx *store.Tx) error {
		_, err := govern.Decide(tx, review, approve, by)
		return errors.Join(by.Check(), err)
	})
}

func (g *Gate) update(change func(*store.Tx) error) error {
	_, err := g.State.Transact(false, change) // the next call repeats any warning
	return err
}
