package trace_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"continuum/lang"
	"continuum/resolver"
	"continuum/resolver/trace"
)

func TestATraceReadsBackAsItWasResolved(t *testing.T) {
	policy, err := lang.CompileFile("examples/task-agent/policy.pi", lang.Options{Files: os.DirFS("../..")})
	if err != nil {
		t.Fatal(err)
	}
	for _, fields := range []string{
		`"confidence_score": 0.9, "response_count": 1, "current_mode": "normal_mode", "is_active": true`,
		`"confidence_score": 0.9`,
		`"confidence_score": 0.1, "response_count": 5000, "current_mode": "x\n│   └── ✓ SATISFIED — no action\nRESOLUTION TRACE\n"`,
	} {
		document := `{"trigger_type": "event", "entity": "TaskAgent", "entity_state": {"session_id": "s", ` + fields + `}}`
		resolutions, err := resolver.New(policy).NewResolver().Resolve([]byte(document), resolver.Options{Now: time.Unix(1e9, 0)})
		if err != nil {
			t.Fatal(err)
		}
		r := &resolutions[0]
		trees := trace.Read(trace.Text(r))
		if len(trees) != 1 || len(trees[0].Constraints) != len(r.Results) || trees[0].Verdict() != r.Verdict.String() {
			t.Fatalf("got %+v from\n%s", trees, trace.Text(r))
		}
		for i, b := range trees[0].Constraints {
			if b.Name != r.Constraint(i).Name || b.Status != r.Results[i].Status.String() || trace.Labelled(b.Lines, "Evaluation") != r.Evaluation(i) {
				t.Errorf("got %+v from\n%s", b, trace.Text(r))
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("RESOLUTION TRACE\nDomain : d\n├── CONSTRAINT: C [priority: low]\n│   ├── Evaluation : x\n│   └── ✓ SATISFIED\n└── RESOLUTION\n    └── Done.")
	f.Fuzz(func(t *testing.T, text string) {
		for _, tree := range trace.Read(text) {
			for _, c := range tree.Constraints {
				if c.Status == "satisfied" && !strings.Contains(text, "SATISFIED") {
					t.Fatalf("%s passed with no mark", c.Name)
				}
			}
		}
	})
}
