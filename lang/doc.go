// Package lang compiles Pi Script. The result is immutable, and is what
// package resolver judges snapshots against.
//
// A policy that does not compile gives a *diag.Failure, which holds every
// error that one run could find, each with its place and often its fix.
//
// Source passes through these packages in turn. syntax parses it. internal/translate resolves includes and constants, and
// produces the IR of package ir, which can be stored. program type-checks the IR, with eval lowering each expression to a
// closure over the exact values of package value. Beside that path, format lays source out, symbols indexes names for
// editors, diag carries errors, plain makes users' text safe to show, and english words messages.
package lang
