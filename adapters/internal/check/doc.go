// Package check runs a policy over files, for the check command.
//
// Package input gives the documents. A router says which entities each is offered
// to, by their "in", and opens a Kubernetes List into its items. Run judges them
// on every core with no state, or in order against one; for a policy with joins it
// gathers them all first. Each result is put in words, as a trace or as findings
// for package report. Totals counts what
// became of everything, including what no rule looked at.
package check
