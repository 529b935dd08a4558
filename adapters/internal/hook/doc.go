// Package hook gates the tool calls of a coding agent through its client's hooks.
//
// [Hook.Run] reads one event (event.go), has package toolcall describe the call and package
// toolgate judge it, and answers in the client's terms (reply.go). The event after a call says
// how it ended (outcome.go). Before a call, whatever goes wrong is a denial with a reason, in time
// for the client to hear it: a hook that fails or is late lets the call through.
//
// [Installation] edits a client's settings, and [Diagnose] reads them back. [Hook.Explain] and
// [Hook.Replay] try a policy on one command, or on the clients' transcripts, and record nothing.
package hook
