// Package runs records scheduled runs in a state, and decides which problems deserve an alert.
//
// A run has three stages. [LoadBefore] reads what the last run left. The scheduler then observes the system, without a lock, and
// fills in an [Input]. [Conclude] judges its documents in one transaction, compares the problems that it finds with the active
// alerts, puts any new [Alert] in the outbox, and returns a [Result]. A [Delivery] later claims the outbox and records what arrived.
// [Health] and [Metrics] report on the latest [Run].
//
// The values that it keeps in a state, by key:
//
//	schedule     the latest run, and how far its alerts have been sent
//	trouble/KEY  an active alert
//	alert/N      an alert that has not been sent
package runs
