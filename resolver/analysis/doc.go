// Package analysis says how two policies differ, and what the arbiter of the
// old one makes of that. It calls a change harmless only on a proof, and a
// relaxation only on a snapshot that the resolver has judged under both.
// It reads no file and no clock, so the same policies give the same report.
//
// [Compare] takes two compiled policies and returns a [Report], which lists each change with its class, and the
// arbiter's ruling.
package analysis
