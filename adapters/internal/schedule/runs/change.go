package runs

import (
	"strings"

	"continuum/adapters/govern"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/resolver/analysis"
)

// InForce returns the policy to judge a run by. While a change of policy waits, that is the policy that the state is bound to. After
// an error it is the given policy. Only a run with an observer proposes its policy to the state.
func InForce(s *service.State, policy *govern.Policy, observed bool) (inForce *govern.Policy, notices []string, err error) {
	if observed {
		proposal, err := s.Propose(policy)
		if err != nil {
			return policy, nil, err
		}
		return proposal.InForce, proposal.Notices, nil
	}
	inForce = policy
	_, err = s.Transact(true, func(tx *store.Tx) error {
		if wait := govern.WaitingChange(tx); wait == nil {
			return nil
		}
		own, err := policy.InForce(tx)
		if err == nil {
			inForce = own
		}
		return err
	})
	return inForce, nil, err
}

// noteWaitingChange raises one alert for each change of policy that waits for a person.
func (s *evaluation) noteWaitingChange() {
	wait := govern.WaitingChange(s.tx)
	if wait == nil || wait.Measuring && wait.Ruling == analysis.Accepted {
		return
	}
	detail := english.Sentence(wait.Summary()) + " " + plain.Abridged(strings.Join(wait.Changes, "; ")) + ". To accept it, a person runs: " + s.AcceptCommand
	s.found[ThePolicy+"/waiting"] = activeAlert{Problem: Problem{Condition: InReview, Subject: ThePolicy, Detail: plain.Escaped(detail)}, Marks: []string{wait.Policy}}
	s.next.Waiting++
}
