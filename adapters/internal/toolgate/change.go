package toolgate

import (
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/service"
	"continuum/adapters/store"
)

// How long a call waits for slow work on a change of policy. After that it is judged by the policy before.
const (
	waitForMeasuring = 250 * time.Millisecond
	waitForRemote    = 2 * time.Second
)

// rereadAfter is how often a gate reads its policy again while a change waits.
const rereadAfter = time.Second

// follow reads the policy again, brings it to the state, and takes the policy that is then in force.
func (g *Gate) follow(dryRun bool) (notices []string, err error) {
	defer func() { g.followed = time.Now() }()
	_ = g.Load() // after an error, the one that was loaded before is brought
	if dryRun {
		return nil, g.State.Store().View(func(tx *store.Tx) error {
			inForce, err := g.loaded.InForce(tx)
			if err != nil {
				return err
			}
			return g.use(inForce)
		})
	}
	proposal, err := g.State.ProposeQuickly(g.loaded)
	if err != nil {
		return nil, err
	}
	if proposal.Slow && finishes(g.inBackground(), proposal.Measuring) {
		notices = proposal.Notices
		if proposal, err = g.State.ProposeQuickly(g.loaded); err != nil {
			return nil, err
		}
		if !proposal.InForce.StandsIn() {
			notices = nil
		}
	}
	return append(notices, proposal.Notices...), g.use(proposal.InForce)
}

func finishes(work func(), measuring bool) bool {
	limit, done := waitForRemote, make(chan struct{})
	if measuring {
		limit = waitForMeasuring
	}
	go func() {
		defer close(done)
		work()
	}()
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// inBackground returns the slow work. It opens the state for itself, so that it may outlast the gate.
// If it fails, the change still shows as waiting, and it is tried again.
func (g *Gate) inBackground() func() {
	if g.Background != nil {
		return g.Background
	}
	policy, at := g.loaded, g.at
	return func() {
		if state, err := service.OpenState(at); err == nil {
			defer state.Close()
			_, _ = state.Propose(policy)
		}
	}
}

func (g *Gate) use(policy *govern.Policy) error {
	if g.policy != nil && g.policy.Meaning() == policy.Meaning() && g.policy.StandsInFor() == policy.StandsInFor() {
		return nil
	}
	takers, err := callTakers(policy.Program())
	if err == nil {
		g.policy, g.takers = policy, takers
	}
	return err
}
