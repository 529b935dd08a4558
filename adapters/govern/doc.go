// Package govern gives a policy a memory: counts, history, freezes and reviews,
// kept in a store. Each use case is one transaction, and each leaves a record.
//
// A check has two halves. [Policy.Prepare] reads the document and redacts a copy of
// it, with no lock. [Check.Apply] then runs in a transaction: it checks that the
// state is bound to the policy (binding.go), places the check in each instance's
// time (clock.go), judges it against that instance's history (judge.go, and late.go
// for an event that is out of order), carries out the actions (act.go), and appends
// one record. A gate's call is a check with a ruling (gate.go), and later an ending
// (pending.go). History is kept as running summaries (past.go, sample.go).
//
// Another policy goes before the arbiter of the bound one (arbiter.go). If it is
// accepted, its new windows are measured from the log (measure.go) and it is bound
// (accept.go). If not, it waits, and gates go on under the bound one (wait.go,
// wait_counts.go). So they do while its files cannot be compiled (stored_policy.go).
//
// The values that it keeps, by key:
//
//	binding, policy       which policy the state answers to, and its IR
//	compiled, arbitration that IR exactly, for its arbiter; former policies, and rulings
//	accepted              the accepted policy's IR, while a waiting change adds to it
//	trust                 the remote's branch whose policy needs no review
//	ledger                the last reading of the clock, and what is counted state-wide
//	unassigned            counts from v0.2 that belong to no instance yet
//	instance/ID           counts and freeze of one entity and key
//	reviews/ID            its open reviews and unspent approvals
//	past/ID[/MEASURE/N]   its history, summarised for each function over time
//	recent/ID/…           the times of its violations, for "within" steps
//	request/HASH, requests/N   the answers that a retry will get, and their order
//	call/HASH, calls/N, asks/N   pending calls, their order, and those put to a user
//	pin/ID                the definitions of an MCP tool that have been accepted
//	trace/N               a ring of the names of trace files
//	declared/…            standing declarations and confirmed wordings, for Rift
package govern
