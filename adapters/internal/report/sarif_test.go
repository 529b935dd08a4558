package report_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/owenrumney/go-sarif/v3/pkg/report/utils" // keeps the module, for the schema that it carries
	"github.com/santhosh-tekuri/jsonschema/v6"

	"continuum/adapters/internal/report"
	"continuum/lang/diag"
)

// officialSchema reads OASIS's schema from the source of a module, which does not export it.
func officialSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	folder, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3").Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(folder)), "pkg/report/v210/sarif/schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(strings.Split(string(source), "`")[1]))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("sarif.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("sarif.json")
}

func TestSARIFFitsItsSchema(t *testing.T) {
	schema := officialSchema(t)
	validate := func(text string) error {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			return err
		}
		return schema.Validate(document)
	}
	placed := written(t, report.SARIF, report.Finding{File: "/a b/é#.pi", At: diag.Position{Line: 2, Column: 3}}, report.Finding{File: "c:d.pi"}, report.Finding{File: "<stdin>"})
	every := written(t, report.SARIF, everyOutcome()...)
	for _, text := range []string{written(t, report.SARIF), placed, every} {
		if err := validate(text); err != nil {
			t.Errorf("%v\n%s", err, text)
		}
	}
	if !strings.Contains(placed, `"uri":"file:///a%20b/%C3%A9%23.pi"},"region":{"startLine":2,"startColumn":3}`) || strings.Count(every, `"level":"error"`) != 3 {
		t.Errorf("got\n%s%s", placed, every)
	}
	if validate(strings.Replace(placed, `"startLine":2`, `"startLine":0`, 1)) == nil {
		t.Error("the schema takes line 0, so it checks nothing")
	}
}

func TestSARIFMessagesHoldNoPlaceholder(t *testing.T) {
	if got := written(t, report.SARIF, report.Finding{File: "a.pi", Message: `does not match "a{0}"`}); !strings.Contains(got, `a{{0}}`) {
		t.Errorf("got %s", got)
	}
}

func TestSARIFKeepsWithinGitHubsLimitsAndKeepsItsErrors(t *testing.T) {
	findings := slices.Repeat([]report.Finding{{Outcome: report.Notice, File: "a", Message: "mild"}}, 25_000)
	got := written(t, report.SARIF, append(findings, report.Finding{Outcome: report.Failed, File: "a", Message: "severe"})...)
	if results := strings.Count(got, `"ruleId"`); results != 25_000 || !strings.Contains(got, "severe") || !strings.Contains(got, "the rest are left out") {
		t.Errorf("got %d results, ending %s", results, got[len(got)-400:])
	}
}

func TestFingerprintsOutlastMovesAndTellFindingsApart(t *testing.T) {
	fingerprints := func(line int, messages ...string) []string {
		var findings []report.Finding
		for _, message := range messages {
			findings = append(findings, report.Finding{File: "a", At: diag.Position{Line: line}, Message: message})
		}
		return regexp.MustCompile(`LineHash":"[^"]+`).FindAllString(written(t, report.SARIF, findings...), -1)
	}
	before, after := fingerprints(1, "a[0] = 1", "a[1] = 1", "a[2] = 2"), fingerprints(9, "a[10] = 1", "a[11] = 1", "a[12] = 2")
	if !slices.Equal(before, after) || len(slices.Compact(before)) != 3 {
		t.Errorf("got %v, and then %v", before, after)
	}
}
