// Package postgres keeps a state in PostgreSQL, for servers on several machines.
//
//	continuum.format   the version of the tables
//	continuum.systems  a row for each state, which its writers lock in turn
//	continuum.records  the log: recent records byte for byte, and older ones in compressed segments
//	continuum.entries  the values, and the hash of the record that they follow from
//
// Each session checks these against one another, and against the head that this
// process saw last, so a state that has lost rows is never taken for a new one.
// An update is two round trips, and one more for each value that is not cached.
package postgres
