// Package gate governs one agent that writes to a platform whose incoming text
// is hostile. Detectors observe a draft, a policy judges it, a person authorises
// it, and the transport carries only that, once.
//
//	agent, err := gate.Open("outbound.json", gate.Options{Connect: moltbook.Connect})
//	envelope, err := agent.Approve(ctx, gate.Draft{Submolt: "general", Title: "Hello", Content: text})
//	result, err := agent.Transmit(ctx, *envelope)
//
// All that must outlast a restart is in the state, so any number of processes
// may act for one agent. An error means that nothing was sent, unless a Result
// comes with it.
//
// A draft goes to the detectors in package detect, and then to the policy as a call. An approved draft becomes an [Envelope] in the
// ledger, which is a set of values in the state. A person's [Authorization] lets it be sent, and the outcome is recorded. Package
// conduct measures days of posts, which the policy judges in the same way.
package gate
