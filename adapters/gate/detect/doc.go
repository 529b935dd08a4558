// Package detect observes what an agent is about to say: credentials, links and
// claims of identity. It reads no file, clock or network, and takes linear time.
// What follows from a finding is for a policy to say.
//
// [Credential] looks for keys, [Allowlist.Links] for links, and [Identity.Contradiction] for claims to be
// someone else. Each takes a draft's text and returns facts, which package gate puts in a snapshot.
package detect
