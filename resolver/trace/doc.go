// Package trace puts a resolution into words, as a RESOLUTION TRACE or as
// JSON. Text from a snapshot is escaped, so it cannot forge a line of the
// trace or drive a terminal.
package trace
