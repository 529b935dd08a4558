// Package service is the Go API that every entry point is built on. It owns loading a policy, opening a state, and the exit codes.
//
//	policy, err := service.Load("policy.pi", service.LoadOptions{})
//	answer, err := policy.Check(govern.Request{JSON: document})      // with no state
//
//	state, err := service.OpenState(service.Location{State: ".continuum/state.json"})
//	answer, err := state.Check(policy, govern.Request{JSON: document}) // counted and logged
//
// [State.Gate] judges a call, and [State.Do] carries out a person's act. A [Conversation] takes a user's
// declarations, and a [Reach] asks a question about a registry.
//
// Nothing here knows a protocol, and nothing here links a database driver: see [OpenState].
package service
