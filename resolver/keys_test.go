package resolver_test

import (
	"testing"

	"continuum/resolver"
	"continuum/resolver/snapshot"
)

func TestWhichKeysAreNear(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"host_pid", "hostPID"}: true, {"id", "ID"}: true, {"run-as user", "runAsUser"}: true, {"размер", "РАЗМЕР"}: true,
		{"privileged", "priviledged"}: true, {"privileged", "privilegde"}: true, {"privileged", "Rivileged"}: true,
		{"hostNetwork", "host_netwerk"}: true, {"ipAddress", "ipAddres"}: true, {"readOnly", "readOny"}: true,
		{"port", "sort"}: false, {"enabled", "enbled"}: false, {"same", "same"}: false, {"_", "-"}: false,
		{"clusterIP", "clusterIPs"}: false, {"http_proxy", "https_proxy"}: false, {"ipv4_address", "ipv6_address"}: false,
		{"password", "password2"}: false, {"client_id", "client_ip"}: false, {"position_x", "position_y"}: false,
		{"position", "positionX"}: false, {"minReplicas", "maxReplicas"}: false,
	} {
		if snapshot.Near(pair[0], pair[1]) != want || snapshot.Near(pair[1], pair[0]) != want {
			t.Errorf("Near(%q, %q) should be %v", pair[0], pair[1], want)
		}
	}
}

func TestADefaultDoesNotHideANearKey(t *testing.T) {
	policy := ruleOn(t, `entity E {
		host_pid: boolean = false
		root: optional boolean from "securityContext.privileged"
		unread: optional text from "securityContext.privilegee" }`, "not host_pid and root != true")
	expectVerdicts(t, policy, resolver.Options{File: true},
		verdictOn{`{"name": "a", "securityContext": {"runAsUser": 1}}`, holds, ""},
		verdictOn{`{"hostPID": true}`, suspended, `host_pid is missing; the document has "hostPID"`},
		verdictOn{`{"_HOST_PID_": true}`, suspended, "_HOST_PID_"},
		verdictOn{`{"securityContext": {"priviledged": true}}`, suspended, "priviledged"},
		verdictOn{`{"security_context": {"privileged": true}}`, suspended, "security_context"},
		verdictOn{`{"securityContext": {"privilegee": "declared"}}`, holds, ""},
		verdictOn{`{"hostPID": true, "host_pid": false}`, holds, ""},
		verdictOn{`{"host_pid": true, "hostPID": false}`, broken, ""},
		verdictOn{`{"SecurityContext": {"privileged": true}, "securityContext": {}}`, holds, ""})
	expectVerdicts(t, policy, resolver.Options{},
		verdictOn{`{"hostPID": true, "host_pid": false}`, suspended, `both "host_pid" and "hostPID"`},
		verdictOn{`{"host_pid": false, "HOST_PID": true}`, suspended, "given twice"},
		verdictOn{`{"SecurityContext": {"privileged": true}, "securityContext": {"privileged": false}}`, suspended, "given twice"},
		verdictOn{`{"securityContext": {"privileged": false}, "SecurityContext": {"privileged": true}}`, suspended, "given twice"})
}

func TestAKeyThatAnotherEntityReadsIsStillNear(t *testing.T) {
	policy := ruleOn(t, `entity E when kind == "a" { kind: text  host_pid: boolean = false }
		entity F when kind == "b" { kind: text  pid: boolean from "hostPID" }
		constraint S { rule: F must satisfy pid }`, "not host_pid")
	resolutions, err := policy.Resolve([]byte(`{"kind": "a", "hostPID": true}`), resolver.Options{File: true})
	if err != nil || resolver.Overall(resolutions) != resolver.Undecided {
		t.Errorf("got %v, %v; want undecided", resolver.Overall(resolutions), err)
	}
}

func TestPathsStepIntoLists(t *testing.T) {
	expectVerdicts(t, ruleOn(t, `entity E { on: boolean from "versioning.1.enabled" = true  first: text from "args.0" = "" }`, `on and first != "sh"`), resolver.Options{},
		verdictOn{`{"versioning": [{"enabled": false}, {"enabled": true}], "args": ["ls", "sh"]}`, holds, ""},
		verdictOn{`{"versioning": [7, {"enabled": false}]}`, broken, ""},
		verdictOn{`{"versioning": {"1": {"enabled": false}}}`, broken, ""},
		verdictOn{`{"args": ["sh"]}`, broken, ""},
		verdictOn{`{"versioning": []}`, holds, ""},
		verdictOn{`{"versioning": [1, 2]}`, suspended, "cannot be reached"},
		verdictOn{`{"versioning": {"enabled": false}}`, suspended, "where the path expects a list"})
}

func TestAFieldMayBeTheWholeDocument(t *testing.T) {
	expectVerdicts(t, ruleOn(t, `entity E { steps: sequence(Step) from "." }  entity Step { op: text from "." }`, `none(steps, .op == "remove")`), resolver.Options{},
		verdictOn{`["add"]`, holds, ""},
		verdictOn{`["add", "remove"]`, broken, ""},
		verdictOn{`{"trigger_type": "event", "entity": "E", "entity_state": ["remove"]}`, broken, ""},
		verdictOn{`{"steps": []}`, suspended, `steps (from ".") is an object`})
	expectVerdicts(t, ruleOn(t, `entity E { all: map(any) from "."  name: text }`, `len(all) == 2 and name == "a"`), resolver.Options{},
		verdictOn{`{"name": "a", "b": null}`, holds, ""},
		verdictOn{`{"name": "a"}`, broken, ""},
		verdictOn{`[1]`, suspended, ""})
}

func TestOnlyYAMLHasOctalIntegers(t *testing.T) {
	policy := ruleOn(t, `entity E { mode: integer }`, "mode == 420")
	expectVerdicts(t, policy, resolver.Options{YAML: true}, verdictOn{`{"mode": "0644"}`, holds, ""}, verdictOn{`{"mode": "0649"}`, suspended, ""})
	expectVerdicts(t, policy, resolver.Options{File: true}, verdictOn{`{"mode": "0644"}`, suspended, ""})
}
