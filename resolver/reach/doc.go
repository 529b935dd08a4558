// Package reach searches a registry: what can be reached and how soon, what
// cannot and why, and where a goal is lost. It reads no file and no clock, and
// the same question always gets the same answer.
//
//	report, err := reach.New(compiled, compiled.Registries[0]).Ask(ctx, reach.Question{Explore: true})
//
// It is never wrong: whatever stops short of a proof is Unknown.
package reach

// For maintainers. A Model codes the registry as integer terms, and packs a
// state into a few words (layout.go). A machine finds a state's successors,
// mostly by table look-ups (sieve.go, machine.go, memo.go). A graph is a breadth-first
// search that keeps states but no edges (states.go, graph.go); what lies ahead
// of each state is settled afterwards, by finding its edges again (settle.go, luck.go).
//
// A survey (survey.go) runs that search, and turns to shortcuts (shortcut.go)
// when it will not finish:
//   - Intervals and value sets prove that a goal is out of reach (relax.go, bounds.go).
//   - Variables that nothing will read again are cleared (location.go).
//   - Variables that only ever help (monotone.go) become the inventory of a
//     world for package items (itemworld.go), which decides goals and soft locks.
//   - What is spent, or shuts a door, is bounded from both sides (approximate.go).
//   - A best-first search finds some way where none of those applies (greedy.go).
//
// Every path that is shown is first replayed on the ordinary evaluator (referee.go).
