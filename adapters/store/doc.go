// Package store keeps governance state: a hash-chained log, and the keyed
// values that follow from it. A record in the log is the one commit point, and
// holds every value that it changed, so the values can always be rebuilt.
//
// A Backend supplies locking and storage. This package supplies the chain,
// transactions, and one sync for all the writers that are waiting.
//
// A record is appended as a line of JSON (record.go). The backend later seals
// runs of lines into compressed segments (segment.go), and gives back the same
// lines from those. A large document is stored by the first record that has it
// (document.go). Pruning, erasing and repairing put placeholders where records
// were (removal.go), and Verify checks all of this (verify.go).
package store
