package authoring

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/authoring/testrun"
	"continuum/adapters/internal/report"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// Tested is what came of a Test. Its texts hold no secret.
type Tested struct {
	Passed       int          `json:"passed"`
	Failed       int          `json:"failed"`
	Tests        []TestResult `json:"tests"`
	Coverage     *Coverage    `json:"coverage,omitzero"`
	Untested     []string     `json:"untested"` // policies with no test
	EmptyFolders []string     `json:"empty_folders"`
	Warnings     []string     `json:"warnings,omitempty"`
	Errors       []FileError  `json:"errors"`
}

// A PolicyLine is a line of a policy.
type PolicyLine struct {
	File          string `json:"file"`
	diag.Position `json:",inline"`
}

func lineOf(at diag.Span) PolicyLine { return PolicyLine{shown(at.File.Path), at.Position()} }

func shown(text string) string { return plain.Escaped(scrub.Text(text)) }

func (p PolicyLine) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A TestResult is how one test ended.
type TestResult struct {
	Name       string `json:"name"`
	PolicyLine `json:",inline"`
	Passed     bool          `json:"passed"`
	BadInput   bool          `json:"bad_input,omitzero"`
	Failures   []TestFailure `json:"failures,omitempty"`
	Trace      string        `json:"trace,omitempty"`
}

// A TestFailure is one step that went wrong.
type TestFailure struct {
	PolicyLine `json:",inline"`
	Message    string `json:"message"`
}

// Coverage counts the constraints that tests show both holding and failing.
type Coverage struct {
	Constraints int         `json:"constraints"`
	Covered     int         `json:"covered"`
	Uncovered   []Uncovered `json:"uncovered"`
	Untried     []Untried   `json:"untried_paths,omitempty"`
}

// An Untried is a "from" path that no test's file had, of a field that has a value without it.
type Untried struct {
	Field      string `json:"field"`
	Path       string `json:"path"`
	PolicyLine `json:",inline"`
	// Gap is false if the policy's tests give no file at all, which is only noted.
	Gap bool `json:"gap"`
}

func (u Untried) message() string {
	return fmt.Sprintf("no file that a passing test gives has %s, so a mistake in the path of %s would go unseen", u.Path, u.Field)
}

func (t *Tested) coverPaths(paths []testrun.UntriedPath, gaveFiles bool) {
	for _, path := range paths {
		t.Coverage.Untried = append(t.Coverage.Untried, Untried{path.Field, shown(path.Path), lineOf(path.At), gaveFiles})
	}
}

func (t *Tested) untried() []Untried {
	if t.Coverage == nil {
		return nil
	}
	return t.Coverage.Untried
}

// An Uncovered is one of the rest.
type Uncovered struct {
	Constraint string `json:"constraint"`
	PolicyLine `json:",inline"`
	Missing    []string `json:"missing"`
}

func (u Uncovered) message() string {
	return "no passing test expects " + u.Constraint + " to be " + english.Choices(u.Missing)
}

// A FileError says why a file's tests were not run.
type FileError struct {
	File string
	Err  error
}

// MarshalJSON writes the error as the terminal would show it.
func (e FileError) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]string{"file": shown(e.File), "message": e.String()}, json.Deterministic(true))
}

func (e FileError) String() string {
	if failure, ok := errors.AsType[*diag.Failure](e.Err); ok {
		return scrub.Text(failure.Error())
	}
	if message := e.Err.Error(); strings.Contains(message, e.File) {
		return shown(message)
	}
	return shown(e.File + ": " + e.Err.Error())
}

func (t *Tested) add(name string, at diag.Span, r testrun.Result) {
	result := TestResult{Name: shown(name), PolicyLine: lineOf(at), Passed: r.Failures == nil, BadInput: r.BadInput, Trace: scrub.Text(r.Trace)}
	for _, failure := range r.Failures {
		result.Failures = append(result.Failures, TestFailure{lineOf(failure.At), shown(failure.Message)})
	}
	t.Tests = append(t.Tests, result)
	if result.Passed {
		t.Passed++
	} else {
		t.Failed++
	}
}

func (t *Tested) cover(covered int, gaps []testrun.Gap) {
	t.Coverage.Constraints += covered + len(gaps)
	t.Coverage.Covered += covered
	for _, gap := range gaps {
		t.Coverage.Uncovered = append(t.Coverage.Uncovered, Uncovered{gap.Constraint, lineOf(gap.At), gap.Missing})
	}
}

func (t *Tested) uncovered() []Uncovered {
	if t.Coverage == nil {
		return nil
	}
	return t.Coverage.Uncovered
}

// Status returns the worst that happened. Testing nothing is not success.
func (t *Tested) Status() service.ExitCode {
	switch {
	case t.Errors != nil || slices.ContainsFunc(t.Tests, func(r TestResult) bool { return r.BadInput }):
		return service.BadInput
	case t.Failed > 0:
		return service.Violation
	case t.Passed == 0 || t.EmptyFolders != nil || t.uncovered() != nil || slices.ContainsFunc(t.untried(), func(u Untried) bool { return u.Gap }):
		return service.Undecided
	}
	return service.Holds
}

const noTests = "No test was run, which is not a pass."

// Text gives each failure with its trace, and the totals. With all, it names the tests that passed too.
func (t *Tested) Text(all bool) string {
	var out strings.Builder
	for _, test := range t.Tests {
		if test.Passed && all {
			fmt.Fprintf(&out, "ok   %s: %s\n", test.PolicyLine, test.Name)
		} else if !test.Passed {
			fmt.Fprintf(&out, "FAIL %s: %s\n%s\n\n", test.PolicyLine, test.Name, test.details())
		}
	}
	for _, gap := range t.uncovered() {
		fmt.Fprintf(&out, "%s: %s\n", gap.PolicyLine, gap.message())
	}
	for _, path := range t.untried() {
		fmt.Fprintf(&out, "%s: %s\n", path.PolicyLine, path.message())
	}
	for _, path := range t.Untested {
		fmt.Fprintf(&out, "%s has no tests\n", path)
	}
	return out.String() + t.Totals() + "\n"
}

func (r *TestResult) details() string {
	var out strings.Builder
	for _, failure := range r.Failures {
		fmt.Fprintf(&out, "     %s: %s\n", failure.PolicyLine, failure.Message)
	}
	return strings.TrimRight(out.String()+"\n"+r.Trace, "\n")
}

// Totals gives them in one line.
func (t *Tested) Totals() string {
	line := noTests
	if len(t.Tests) > 0 {
		line = fmt.Sprintf("%s: %d passed, %d failed.", english.Count(len(t.Tests), "test"), t.Passed, t.Failed)
	}
	if t.Errors != nil {
		line += fmt.Sprintf(" %s could not be compiled.", english.Count(len(t.Errors), "file"))
	}
	if c := t.Coverage; c != nil {
		line += fmt.Sprintf(" %d of %s shown both holding and failing.", c.Covered, english.Count(c.Constraints, "constraint"))
	}
	return line
}

// Report writes the results for CI, and closes the report.
func (t *Tested) Report(w *report.Writer) error {
	for _, e := range t.Errors {
		w.Add(report.OfError(e.File, e.Err)...)
	}
	for _, test := range t.Tests {
		f := report.Finding{Outcome: report.Passed, Rule: "test", Name: test.Name, File: test.File, At: test.Position}
		if !test.Passed {
			rest := test
			rest.Failures = test.Failures[1:]
			f.Outcome, f.At, f.Message, f.Detail = report.Failed, test.Failures[0].Position, test.Name+": "+test.Failures[0].Message, rest.details()
		}
		if test.BadInput {
			f.Outcome = report.BadInput
		}
		w.Add(f)
	}
	for _, gap := range t.uncovered() {
		w.Add(report.Finding{Rule: "coverage", Name: "coverage of " + gap.Constraint, File: gap.File, At: gap.Position, Message: gap.message()})
	}
	for _, path := range t.untried() {
		f := report.Finding{Rule: "coverage", Name: "coverage of " + path.Field, File: path.File, At: path.Position, Message: path.message()}
		if !path.Gap {
			f.Outcome = report.Notice
		}
		w.Add(f)
	}
	for _, path := range t.EmptyFolders {
		w.Add(report.Finding{Rule: "no-tests", File: path, Message: ErrNoPolicy.Error()})
	}
	if len(t.Tests)+len(t.Errors)+len(t.EmptyFolders) == 0 {
		w.Add(report.Finding{Rule: "no-tests", File: append(t.Untested, ".")[0], Message: noTests})
	}
	return w.Close()
}
