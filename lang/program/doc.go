// Package program checks IR and lowers it to what the resolver runs. Source
// and IR files pass through the same checks, so neither can hold a rule that
// cannot be evaluated. A Program is immutable, and goroutines may share it.
//
// [Check] takes the IR of a policy and returns a [Program]: its entities, the constraints enforced on each with
// their compiled rules, its registries and its warnings.
package program
