// Package snapshot reads JSON straight into the slots that a policy's rules
// use. It checks the whole document, keeps only what rules need, and once warm
// allocates nothing.
//
// The scanner is ours because the libraries that are as strict take twice as
// long, and those that are as quick accept repeated keys or bad UTF-8. A fuzz
// test holds it equal to jsontext.
//
// [NewPlan] works out once which keys a policy reads. A [Decoder] made from that plan then turns each document
// into one [Snapshot] for each entity that takes it, which the resolver judges.
package snapshot
