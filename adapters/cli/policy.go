package cli

import (
	"fmt"
	"os"

	"continuum/adapters/govern"
	"continuum/adapters/service"
	"continuum/lang/diag"

	// The command can keep a state in PostgreSQL.
	_ "continuum/adapters/store/postgres"
)

// loadPolicy loads a policy, and prints its warnings.
func loadPolicy(path string, options service.LoadOptions) (*govern.Policy, error) {
	policy, err := service.Load(path, options)
	if err == nil {
		printWarnings(policy)
	}
	return policy, err
}

// printWarnings does nothing for a nil policy, which is what a server has when its callers bring their own.
func printWarnings(policy *govern.Policy) {
	if policy != nil {
		fmt.Fprint(scrubbing{os.Stderr}, diag.Render(policy.Warnings()))
	}
}
