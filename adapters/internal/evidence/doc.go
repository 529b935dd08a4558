// Package evidence verifies what a caller says that some documents say. The
// caller proposes claims, mentions and relations; each is held to an exact span,
// or rejected with the reason. What is accepted is only what a source asserts.
//
// It reads no file, calls no model, and gives the same reply to the same packet.
package evidence
