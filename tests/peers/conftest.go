package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"continuum/adapters/peers/workload"
)

// nestedRego is the rules of workload.Nested, as a Conftest user would write them.
const nestedRego = `package main

deployment if input.kind == "Deployment"
containers := input.spec.template.spec.containers
replicas_fit if { input.spec.replicas >= 2; input.spec.replicas <= 20 }

deny contains "R0" if { deployment; not replicas_fit }
deny contains "R1" if { deployment; not input.metadata.labels.team }
deny contains "R2" if { deployment; startswith(input.metadata.name, "test-") }
deny contains "R3" if { deployment; some c in containers; c.securityContext.privileged }
deny contains "R4" if { deployment; some c in containers; not c.resources.limits.memory }
deny contains "R5" if { deployment; some c in containers; not c.imagePullPolicy in {"Always", "IfNotPresent"} }
`

// writeManifests fills a directory with Deployments in YAML, and returns how many rules and documents fail.
func writeManifests(directory string, count int) (violations, failed int) {
	w := workload.Nested()
	pool, judge := w.Pool(), exprPeers(w)[0].fromBytes(w, workload.Decode)
	for i := range count {
		var content map[string]any
		check(json.Unmarshal(pool[i%len(pool)], &content))
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		check(encoder.Encode(content))
		path := filepath.Join(directory, fmt.Sprint("team", i/50), fmt.Sprint("app", i, ".yaml"))
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, []byte(text.String()), 0o600))
		broken := judge(pool[i%len(pool)])
		for rule := range w.Rules {
			if broken.Has(rule) {
				violations++
			}
		}
		if broken != (workload.Violations{}) {
			failed++
		}
	}
	return violations, failed
}

// measureManifests times a directory beside Conftest, and each report beside --quiet.
func measureManifests(b *bench) {
	const count = 2000
	directory := filepath.Join(b.folder, "manifests")
	violations, failed := writeManifests(directory, count)
	args := []string{b.build("../../cmd/continuum"), "check", b.write("nested.pi", workload.Nested().Policy()), directory}
	with := func(flags ...string) *side {
		return process{args: append(args[:len(args):len(args)], flags...), want: fmt.Sprintf("%d passed, %d failed", count-failed, failed)}.side(strings.Join(flags, " "))
	}
	theirs := process{want: fmt.Sprintf("%d failures", violations), args: []string{
		must(exec.LookPath("conftest")), "test", "--no-color", "--policy", b.write("nested.rego", []byte(nestedRego)), directory,
	}}.side("conftest test")
	sides := []*side{with(), theirs, with("--quiet"), with("--format", "sarif"), with("--format", "github"), with("--format", "junit")}
	b.race(1, sides...)
	b.report("2,000 manifests", sides[0], theirs, 7)
	for _, report := range sides[3:] {
		b.report(report.name, report, sides[2], 1.0/3)
	}
}
