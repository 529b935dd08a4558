// Package record reads a repository's memory: notes, WORK and Initiative records, and the index of skills. Package markdown finds
// their parts, and this package says what each part means.
package record
