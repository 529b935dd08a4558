// Package schedule runs the systems of continuum.yaml: once, or on their policies' intervals. Systems run side by side, and one
// that fails stops no other.
//
// Each system is a job. A job loads its policy, asks package observe for documents, has package runs judge and record them, and
// hands the state's unsent alerts to package alert. While a state cannot be used, its alerts wait in a fallback outbox on disk.
package schedule
