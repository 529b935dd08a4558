// Package observe fetches a system's documents for a scheduled run. It judges nothing. When it cannot reach the system it returns
// an error, never an earlier answer.
//
// An [Observer] reads a file, runs a command, makes an HTTP request, or calls package elastic or repo. What the first three return
// is split into documents and routed to entities by package check, so a run sees the same documents as the check command. The result
// is a [runs.Observation], in which each document has the time that its source gave it.
package observe
