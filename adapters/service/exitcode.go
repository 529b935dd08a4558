package service

import "continuum/resolver/analysis"

// An ExitCode sums up a run.
type ExitCode int

// The exit codes.
const (
	Holds     ExitCode = 0
	Violation ExitCode = 1
	BadInput  ExitCode = 2
	Undecided ExitCode = 3
)

// ExitCodeOfRuling returns the exit code that an arbiter's ruling stands for.
func ExitCodeOfRuling(ruling analysis.Ruling) ExitCode {
	switch ruling {
	case analysis.Accepted:
		return Holds
	case analysis.Refused:
		return Violation
	}
	return Undecided
}
