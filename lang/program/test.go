package program

import (
	"time"

	"continuum/lang/diag"
	"continuum/lang/eval"
	"continuum/lang/value"
)

// A Test is a test block. Tests are not in the IR, so they are no part of what a policy means.
type Test struct {
	Name  string
	At    diag.Span
	Steps []TestStep
	// Program is the domain that the test is written in, which may be a library.
	Program *Program
}

// A StepKind says what a step of a test does.
type StepKind uint8

// The kinds of step.
const (
	Given StepKind = iota
	Heartbeat
	After
	Declare
	ExpectStatus // of a constraint
	ExpectState
	ExpectAction
	ExpectVerdict // on a goal
)

// What a test may expect of a whole registry. An ExpectVerdict with no Goal has one as Said.
const (
	SoftLocks       = "soft_locks"
	DeadTransitions = "dead_transitions"
)

// A TestStep has the parts that its Kind uses.
type TestStep struct {
	Kind StepKind
	At   diag.Span

	Entity   *Entity   // may be nil with a File
	File     *TestFile // in place of Settings
	Settings []Setting
	With     value.Value // a map of more members for the snapshot; may be absent
	Wait     time.Duration
	Said     string

	Constraint *Constraint
	Registry   *Registry
	Goal       *Goal
	Want       string // as a trace would word it
}

// A TestFile holds documents for a test.
type TestFile struct {
	Name string
	Read func() ([]byte, error)
}

// A Setting gives a field a value, or with Nil takes it away. The keys of a record are its fields' names.
type Setting struct {
	Field *eval.Field
	Value value.Value
}
