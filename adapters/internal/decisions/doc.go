// Package decisions keeps what a project has decided, and why, in an append-only
// journal that Git merges by union. The journal is the only source of truth: the
// caches beside it say where to look, and every word of an answer is read from it.
// Nothing is written, and nothing returned, that has not been scrubbed of secrets.
package decisions
