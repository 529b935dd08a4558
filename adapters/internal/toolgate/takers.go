package toolgate

import (
	"errors"
	"fmt"
	"slices"

	"continuum/lang/program"
	"continuum/resolver/snapshot"
)

// callTakers returns the Request.Entity under which an entity with no "when" takes
// every tool call. It refuses a policy with rules that no call could ever meet.
func callTakers(policy *program.Program) (entity string, err error) {
	enforced := false
	for _, e := range policy.Entities {
		if len(e.Constraints) == 0 {
			continue
		}
		needed := e.Inputs()
		enforced = true
		if e.When == nil {
			entity = snapshot.AnyEntity
		} else {
			needed = e.When.Fields()
		}
		if len(needed) > 0 && !slices.ContainsFunc(needed, program.InCalls) {
			return "", fmt.Errorf(`%s cannot judge tool calls, since none has the field %s; give an argument from "input.%[2]s", or an entity that is not about calls "when false"`,
				e.Name, needed[0].Name)
		}
	}
	if !enforced {
		return "", errors.New("the policy enforces nothing, so it would let every call through")
	}
	return entity, nil
}
