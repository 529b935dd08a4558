// Package authoring holds the tools for people who write policies: lint, diff and the test runner. [PolicyFiles] finds the files
// that a command names. Each tool compiles them with service.Compile, and returns plain data, which the command prints as text,
// as JSON, or through package report. Package testrun plays one test against a state in memory, and package starter holds what
// init writes.
package authoring
