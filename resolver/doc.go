// Package resolver judges snapshots against a compiled policy. It reads no
// file and no clock, so the same inputs always give the same resolution.
//
//	compiled, err := lang.Compile("policy.pi", source, lang.Options{})
//	policy := resolver.New(compiled)
//	resolutions, err := policy.Resolve(document, resolver.Options{Now: now})
//	fmt.Print(trace.Text(&resolutions[0]))
//
// A violation is a resolution; an error means that there is no verdict.
//
// Package snapshot reads the fields that rules need from a document into numbered slots. A [Resolver] evaluates each constraint
// on those, and gives a [Resolution], which holds statuses and no words. Package trace renders one when asked. Package reach
// searches registries, and package analysis compares two policies.
package resolver
