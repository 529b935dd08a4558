// Package scrub replaces the secrets in text and JSON with markers such as
// [REDACTED:github-pat]. It stops accidents, not someone who hides a secret.
//
// Every function takes linear time, is safe for goroutines, and leaves its own
// output alone. Text with nothing like a secret in it costs no allocation.
//
// Each search in find reads a text for one kind of secret, and gives its places.
// JSON is walked string by string, so that each is judged with its key. A [Record]
// remembers what was found, and a second pass replaces those values wherever else
// they occur. [Rules] add a policy's own fields and patterns.
package scrub
