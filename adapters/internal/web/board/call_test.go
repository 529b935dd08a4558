package board

import (
	"testing"

	"continuum/adapters/govern"
)

func TestALineStartsWithWhatTheRuleSaw(t *testing.T) {
	findings := []govern.Finding{{Evaluation: `env is "prod"`}}
	for document, want := range map[string]string{
		`{"tool":"deploy","gate_files":[],"input":{"notes":"a long account of the change","replicas":3,"env":"prod"}}`: `deploy env="prod" replicas=3 notes="a long account of the change"`,
		`{"tool":"ping","gate_files":[],"input":{}}`:    `ping`,
		`{"tool":"sum","gate_files":[],"input":[1, 2]}`: `sum [1,2]`,
		`{"tool":"saw","input":1,"env":"prod"}`:         `env="prod" tool="saw" input=1`,
	} {
		if got := OneLine([]byte(document), findings); got != want {
			t.Errorf("%s: got %s, want %s", document, got, want)
		}
	}
}
