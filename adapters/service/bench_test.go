package service_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"continuum/adapters/govern"
	"continuum/adapters/service"
)

// BenchmarkDurableCheck is for profiling. tests/peers compares the same with a bare append and sync.
func BenchmarkDurableCheck(b *testing.B) {
	policy, err := service.Load("p.pi", service.LoadOptions{Source: []byte(`
entity Refund { customer: identifier key  amount: number }
constraint Cap { rule: Refund must satisfy amount <= 500 }`)})
	if err != nil {
		b.Fatal(err)
	}
	for name, amount := range map[string]int{"pass": 5, "violation": 900} {
		b.Run(name, func(b *testing.B) {
			state, err := service.OpenState(service.Location{State: filepath.Join(b.TempDir(), "state.json")})
			if err != nil {
				b.Fatal(err)
			}
			defer state.Close()
			document := fmt.Appendf(nil, `{"trigger_type": "event", "entity": "Refund", "entity_state": {"customer": "c1", "amount": %d}}`, amount)
			for b.Loop() {
				if _, err := state.Check(policy, govern.Request{JSON: document, Untrusted: true}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
