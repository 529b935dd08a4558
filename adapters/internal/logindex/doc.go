// Package logindex keeps a log in brief for the dashboard: when each check was
// made and how it went, and how each instance stands.
//
// An Index takes in records one by one. Whoever writes a state stores the index
// now and then as the state's summary (Refresh), so that a reader loads that (Load)
// and has only the latest records left to read.
package logindex
