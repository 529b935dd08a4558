package main

import (
	"testing"

	"continuum/adapters/peers/workload"
	"continuum/resolver"
)

func TestEveryEngineAgreesOnEveryConstraint(t *testing.T) {
	for _, w := range workload.All() {
		t.Run(w.Name, func(t *testing.T) {
			engines := map[string]func([]byte) workload.Violations{}
			for _, p := range peersOf(w) {
				engines[p.name] = p.fromBytes(w, workload.Decode)
			}
			for _, p := range exprPeers(w) {
				engines[p.name+" behind jx"] = p.fromBytes(w, newJXDecoder())
			}
			ours, pool := resolve(w), w.Pool()
			passed, broken := 0, map[int]bool{}
			for _, document := range pool {
				resolution := ours(document)[0]
				if resolution.Verdict == resolver.Passed {
					passed++
				}
				for name, judge := range engines {
					violations := judge(document)
					for i, result := range resolution.Results {
						want := resolver.Satisfied
						if violations.Has(i) {
							want, broken[i] = resolver.Violated, true
						}
						if result.Status != want {
							t.Fatalf("%q is %v, and %s finds it %v in %s", w.Rules[i].Pi, result.Status, name, want, document)
						}
					}
				}
			}
			if min(passed, len(pool)-passed) < len(pool)/8 || len(broken) < len(w.Rules)/2 {
				t.Errorf("the pool is not varied: %d of %d pass, and %d of %d rules are ever broken", passed, len(pool), len(broken), len(w.Rules))
			}
		})
	}
}

func TestAVerdictFromBytesAllocatesNothing(t *testing.T) {
	for _, w := range workload.All() {
		if allocations := testing.AllocsPerRun(3, over("", w.Pool(), resolve(w)).run); allocations > 0 {
			t.Errorf("%s: got %v allocations for the pool, want 0", w.Name, allocations)
		}
	}
}
