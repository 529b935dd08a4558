package web

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"continuum/adapters/govern"
	"continuum/adapters/service"
)

func TestAPolicysWaiverIsShownAsOne(t *testing.T) {
	const policy = `use "base.pi" as base { waive NoRoot when name == "exporter" because "reads metrics" }`
	s := emptySite(t)
	s.write("pods.pi", policy)
	s.write("base.pi", `entity Pod { name: identifier key  root: boolean  cpu: number }
constraint NoRoot { rule: Pod must satisfy not root  on_violation: flag }
constraint Small { rule: Pod must satisfy cpu <= 4  on_violation: flag }`)
	compiled := govern.NewPolicy(must(service.CompilePolicy(filepath.Join(s.root, "pods.pi"), nil)))
	state := must(service.OpenState(s.location("pods")))
	for _, cpu := range []string{"1", "9"} {
		must(state.Check(compiled, govern.Request{JSON: []byte(`{"name": "exporter", "root": true, "cpu": ` + cpu + `}`), Entity: "Pod"}))
	}
	state.Close()
	s.start()

	s.expect(200, "base.NoRoot was waived", "/systems/pods/records/2", "")
	form := url.Values{"source": {policy}, "document": {"{name: exporter, root: true, cpu: 1}"}}
	for _, page := range []string{
		s.expect(200, "Waived by the policy", "/systems/pods/records/3", ""),
		s.expect(200, "Waived by the policy", "/playground?policy=pods.pi", form.Encode(), "Content-Type", formType),
	} {
		if strings.Contains(page, "Could not be checked") || !strings.Contains(page, "reads metrics") {
			t.Errorf("got:\n%s", page)
		}
	}
}
