package report_test

import (
	"encoding/xml"
	"strings"
	"testing"

	"continuum/adapters/internal/report"
	"continuum/lang/diag"
)

const awkward = "100% <b>&\"]]>\x00\x1b[2J\xff\r\n::error::forged, [a](b)\uffff"

func written(t *testing.T, format report.Format, findings ...report.Finding) string {
	t.Helper()
	var out strings.Builder
	w := report.NewWriter(&out, format, "check")
	w.Add(findings...)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func everyOutcome() (findings []report.Finding) {
	for outcome := report.Undecided; outcome <= report.Passed; outcome++ {
		findings = append(findings, report.Finding{Outcome: outcome, Rule: awkward, File: awkward, Message: awkward, Detail: awkward})
	}
	return findings
}

type suites struct {
	Suites []struct {
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Errors   int        `xml:"errors,attr"`
		Cases    []testcase `xml:"testcase"`
	} `xml:"testsuite"`
}

type testcase struct {
	Line    int    `xml:"line,attr"`
	Failure string `xml:"failure"`
	Error   string `xml:"error"`
}

func TestJUnitIsWellFormedAndCountsInEverySuite(t *testing.T) {
	var findings []report.Finding
	for range 1000 {
		findings = append(findings, everyOutcome()...)
	}
	var got suites
	if err := xml.Unmarshal([]byte(written(t, report.JUnit, findings...)), &got); err != nil {
		t.Fatal(err)
	}
	tests, failures, errors := 0, 0, 0
	for _, suite := range got.Suites {
		if suite.Tests != len(suite.Cases) {
			t.Errorf("a suite of %d cases says %d", len(suite.Cases), suite.Tests)
		}
		tests, failures, errors = tests+suite.Tests, failures+suite.Failures, errors+suite.Errors
	}
	if len(got.Suites) < 2 || tests != 7000 || failures != 2000 || errors != 2000 {
		t.Errorf("got %d suites, %d tests, %d failures and %d errors", len(got.Suites), tests, failures, errors)
	}
	if first := got.Suites[0].Cases[0]; first.Line != 1 || !strings.Contains(first.Error, `100% <b>&"]]>\x00\x1b[2J`) {
		t.Errorf("an undecided case is %+v", first)
	}
}

func TestAnAnnotationIsOneLineWithItsPlace(t *testing.T) {
	got := written(t, report.GitHub, report.Finding{Outcome: report.Passed},
		report.Finding{Outcome: report.Failed, Rule: "a::b", File: "./x,y.pi", At: diag.Position{Line: 3, Column: 7}, Message: "5%0A", Detail: "one\r\n::warning::two"})
	if want := `::error file=x%2Cy.pi,line=3,col=7,title=a%3A%3Ab::5%250A%0Aone\r%0A::warning::two` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := written(t, report.GitHub, everyOutcome()...); strings.Count(got, "\n") != 6 || strings.ContainsAny(got, "\r\x00\x1b") {
		t.Errorf("got %q", got)
	}
}

func TestSecretsAreRedacted(t *testing.T) {
	secret := "ghp_" + "Zq8kT3vXw1LmN5pR7sYb2DfG4hJ6cK9aE0uV"
	for _, format := range append(report.Formats(), string(report.Short)) {
		got := written(t, report.Format(format), report.Finding{Name: secret, Subject: secret, NeedsSubject: true, File: secret, Message: "is " + secret, Detail: secret})
		if strings.Contains(got, secret[4:]) || !strings.Contains(got, "REDACTED") {
			t.Errorf("%s: %s", format, got)
		}
	}
}
