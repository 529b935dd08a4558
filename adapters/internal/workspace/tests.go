package workspace

import (
	"context"

	"continuum/adapters/internal/authoring/testrun"
	"continuum/adapters/scrub"
	"continuum/lang/diag"
	"continuum/lang/program"
)

// A TestResult is how one of a policy's own tests ended.
type TestResult struct {
	Name     string        `json:"name"`
	Passed   bool          `json:"passed"`
	Failures []TestFailure `json:"failures,omitempty"`
	Trace    string        `json:"rendered_trace,omitempty"`
}

// A TestFailure is an expectation that was not met. File is empty if it is in the source that was sent.
type TestFailure struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// runTests runs a policy's tests, within the limits of one survey.
func (w *Workspace) runTests(ctx context.Context, source Source, compiled *program.Program) (results []TestResult, err error) {
	if len(compiled.Tests) == 0 {
		return nil, nil
	}
	ctx, done, err := w.startSearch(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	own, _ := source.fileName() // it has compiled
	stages := map[*program.Program]*testrun.Stage{}
	for _, test := range compiled.Tests {
		if ctx.Err() != nil {
			results = append(results, TestResult{Name: scrub.Text(test.Name), Failures: []TestFailure{failureAt(compiled.Place(test.At), own, "there was no time left to run it; use continuum test")}})
			continue
		}
		if stages[test.Program] == nil {
			stages[test.Program] = testrun.NewStage(test.Program)
			stages[test.Program].LimitSearches(ctx, maxSurveyed)
		}
		ran := stages[test.Program].Run(test, compiled.Place)
		result := TestResult{Name: scrub.Text(test.Name), Passed: ran.Failures == nil, Trace: scrub.Text(ran.Trace)}
		for _, failure := range ran.Failures {
			result.Failures = append(result.Failures, failureAt(failure.At, own, failure.Message))
		}
		results = append(results, result)
	}
	return results, nil
}

func failureAt(at diag.Span, ownFile, message string) TestFailure {
	failure := TestFailure{Message: scrub.Text(message)}
	if at.File == nil {
		return failure
	}
	failure.Line = at.Position().Line
	if at.File.Path != ownFile {
		failure.File = at.File.Path
	}
	return failure
}
