package service

import (
	"errors"
	"path/filepath"

	"continuum/adapters/govern"
	"continuum/adapters/store"
)

// Gate judges a call before it happens, and answers once all that follows is
// durable. After an error nothing has changed, and the call must be denied.
// ended, if any, are settled first, in the same write.
func (s *State) Gate(policy *govern.Policy, call govern.Call, ended ...Ended) (*govern.Decision, error) {
	gated, err := policy.PrepareCall(call)
	if err != nil {
		return nil, err
	}
	s.UseAsGate()
	var decision *govern.Decision
	warning, err := s.Transact(call.DryRun, func(tx *store.Tx) (err error) {
		if err = SettleAll(tx, ended); err == nil {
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

// SettleAll records how some calls ended.
func SettleAll(tx *store.Tx, ended []Ended) (err error) {
	for _, call := range ended {
		err = errors.Join(err, govern.Settle(tx, call.ID, call.Ending))
	}
	return err
}

// GateState returns where a gate keeps its state: at, or by default beside its
// policy. It also lists the files that the one being governed must leave alone.
func GateState(policy string, at Location) (state Location, files []string) {
	if at == (Location{}) {
		at.State = filepath.Join(filepath.Dir(policy), stateFolder, "state.json")
	}
	files = []string{policy}
	if !store.IsURL(at.State) {
		files = append(files, at.State, at.State+".log", at.State+".index", at.State+".lock", at.State+".sealed", at.State+".summary", at.State+compiledSuffix, filepath.Join(filepath.Dir(at.State), "traces"))
	}
	if state, err := OpenState(at); err == nil {
		files = append(files, markerDirectories(state.Path())...)
	}
	return at, files
}
