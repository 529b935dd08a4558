package service

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"continuum/adapters/govern"
	"continuum/adapters/store"
	"continuum/adapters/store/postgres"
	"continuum/lang/program"
	"continuum/resolver/snapshot"
)

// Gate judges a call before it happens, and answers once all that follows is
// durable. After an error nothing has changed, and the call must be denied.
// ended, if any, are settled first, in the same write.
func (s *State) Gate(policy *govern.Policy, call govern.Call, ended ...Ended) (*govern.Decision, error) {
	gated, err := policy.PrepareCall(call)
	if err != nil {
		return nil, err
	}
	var decision *govern.Decision
	warning, err := s.transact(call.DryRun, func(tx *store.Tx) (err error) {
		if err = settleAll(tx, ended); err == nil {
			decision, err = gated.Apply(tx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if warning != nil {
		decision.Notices = append(decision.Notices, "warning: "+warning.Error())
	}
	return decision, nil
}

// Ended says how a call ended.
type Ended struct {
	ID     string
	Ending govern.Ending
}

// Settle records how a call ended. It does nothing for one that is not pending.
func (s *State) Settle(id string, ending govern.Ending) error {
	_, err := s.store.Update(func(tx *store.Tx) error { return govern.Settle(tx, id, ending) })
	return err
}

func settleAll(tx *store.Tx, ended []Ended) (err error) {
	for _, call := range ended {
		err = errors.Join(err, govern.Settle(tx, call.ID, call.Ending))
	}
	return err
}

// CallTakers returns the Request.Entity under which an entity with no "when" takes
// every tool call. It refuses a policy with rules that no call could ever meet.
func CallTakers(policy *program.Program) (entity string, err error) {
	enforced := false
	for _, e := range policy.Entities {
		if len(e.Constraints) == 0 {
			continue
		}
		needed := e.Inputs()
		enforced = true
		if e.When == nil {
			entity = snapshot.AnyEntity
		} else {
			needed = e.When.Fields()
		}
		if len(needed) > 0 && !slices.ContainsFunc(needed, program.InCalls) {
			return "", fmt.Errorf(`%s cannot judge tool calls, since none has the field %s; give an argument from "input.%[2]s", or an entity that is not about calls "when false"`,
				e.Name, needed[0].Name)
		}
	}
	if !enforced {
		return "", errors.New("the policy enforces nothing, so it would let every call through")
	}
	return entity, nil
}

// GateState returns where a gate keeps its state: at, or by default beside its
// policy. It also lists the files that the one being governed must leave alone.
func GateState(policy string, at Location) (state Location, files []string) {
	if at == (Location{}) {
		at.State = filepath.Join(filepath.Dir(policy), stateFolder, "state.json")
	}
	files = []string{policy}
	if !postgres.IsURL(at.State) {
		files = append(files, at.State, at.State+".log", at.State+".index", at.State+".lock", at.State+compiledSuffix, filepath.Join(filepath.Dir(at.State), "traces"))
	}
	return at, files
}
