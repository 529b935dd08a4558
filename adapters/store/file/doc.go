// Package file keeps a state in a directory, for any number of processes on one
// machine.
//
//	state.json          the head of the log, so that a cut log is noticed
//	state.json.lock     taken with flock, and never deleted
//	state.json.log      the recent records, one on each line: the commit point
//	state.json.sealed/  the older records, in compressed segments
//	state.json.index    the values as of some record; rebuilt if it is missing or damaged
//	state.json.summary  what the dashboard has worked out from the log
//	traces/             one file for each violation
//
// A commit is one append and one sync. The records after the index are read
// into memory, and there are never many, so no cost grows with the log.
//
// When the log has grown, a commit also seals it: it writes the lines to a segment,
// and then renames over the log a new one whose first line says how far the
// segments reach. That rename is the only step that changes what readers read.
package file
