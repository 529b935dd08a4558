package program

import (
	"maps"
	"slices"

	"continuum/lang/plain"
	"continuum/lang/value"
)

func (c *checker) bounds() {
	seen := map[[2]string]bool{}
	for _, bound := range c.policy.Arbiter.Bounds {
		name, at := bound.Constant.Text, c.place(bound.Constant.At)
		constant, declared := c.scope.Constants[name]
		switch {
		case !declared:
			c.diags.Errorf(at, "there is no constant named %s", plain.Quoted(name)).WithFix(c.diags.DidYouMean(name, slices.Values(slices.Sorted(maps.Keys(c.scope.Constants)))))
		case seen[[2]string{name, bound.Item()}]:
			c.diags.Errorf(at, "%s is bounded twice", name).WithFix("keep one")
		case constant.Usable() && constant.Kind() != value.Number:
			c.diags.Errorf(at, "%s is not a number, so it cannot rise or fall", name)
		case bound.Limit.Value.Kind() != value.Number && (bound.Limit.Value.Usable() || c.diags.Errors() == 0):
			c.diags.Errorf(at, "the limit of %s must be a number", name)
		}
		seen[[2]string{name, bound.Item()}] = true
	}
}
