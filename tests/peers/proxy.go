package main

import (
	"bytes"
	"fmt"
	"path/filepath"
)

const proxyPolicy = `domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
entity Call when tool == "check_governance" { tool: text  cost: number from "input.state.cost" }
constraint Budget { priority: high on_violation: flag rule: Call must satisfy %s }
enforce { entity: Call constraints: [Budget] }`

// measureProxy compares what the proxy adds to a call of an empty tool with one
// persisted check of the same call, by the same rule, over MCP.
func measureProxy(b *bench) {
	ours, empty := b.build("../../cmd/continuum"), b.build("emptytool")
	for _, c := range []struct {
		name, rule string
		padding    int
	}{
		{"a sum", `sum_over(cost, "1 day") < 1e12`, 0},
		{"a sum, 64 KB", `sum_over(cost, "1 day") < 1e12`, 64 << 10},
		{"happened", `cost > 0 or happened(cost > 0)`, 0},
	} {
		policy, folder := b.write("proxy.pi", fmt.Appendf(nil, proxyPolicy, c.rule)), filepath.Join(b.folder, c.name)
		arguments := fmt.Appendf(nil, `{"cost":1,"text":"%s"}`, bytes.Repeat([]byte("word "), c.padding/5))
		calls := callsOf(checkArguments{}, [][]byte{arguments})
		checks := callsOf(checkArguments{}, [][]byte{fmt.Appendf(nil, `{"tool":"check_governance","input":{"state":%s}}`, arguments)})
		const operations = 128 // enough to include the upkeep of the index
		for len(calls) < operations {
			calls, checks = append(calls, calls[0]), append(checks, checks[0])
		}
		askProxied, stopProxied := overPipes(ours, "proxy", policy, "--state", filepath.Join(folder, "proxy", "state.json"), "--", empty, "-bare")
		askDirect, stopDirect := overPipes(empty, "-bare")
		askCheck, stopCheck := overPipes(ours, "mcp", "--policy", policy, "--state", filepath.Join(folder, "check", "state.json"))
		added, direct := caller("Continuum", askProxied, calls, `"ok"`), caller("direct", askDirect, calls, `"ok"`)
		persisted := caller("a persisted check", askCheck, checks, `"persisted":true`)
		b.race(operations, added, direct, persisted)
		added.best -= direct.best
		b.report(c.name, added, persisted, 1)
		stopProxied()
		stopDirect()
		stopCheck()
	}
}
