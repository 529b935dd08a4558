// Package service is the Go API that every entry point is built on. It owns loading a policy, opening a state, and the exit codes.
//
//	policy, err := service.Load("policy.pi", service.LoadOptions{})
//	answer, err := policy.Check(govern.Request{JSON: document})      // with no state
//
//	state, err := service.OpenState(service.Location{State: ".continuum/state.json"})
//	answer, err := state.Check(policy, govern.Request{JSON: document}) // counted and logged
//
// A [Check] runs a policy over files and streams on all cores, and a [StoredCheck] does so against a state, in order. Both read
// documents with package input, judge them with package govern, and add them up in [Totals]. A [Conversation] takes a user's
// declarations, and a [Reach] asks a question about a registry.
//
// Nothing here knows a protocol, and nothing here links a database driver: see [OpenState].
package service
