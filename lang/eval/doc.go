// Package eval type-checks expressions and rule forms, and lowers them to
// closures over numbered slots. It is the one evaluator.
//
// expr parses the source. Its VM is not used: it wraps integers, adds in
// binary, boxes every value, and can neither count steps nor say which part of
// an expression failed. A test holds this package equal to a patched VM.
//
// Package program declares entities, constants and functions in a [Scope], which compiles each expression to an
// [Expr]. For each document, the resolver fills the slots of a [Frame] and evaluates the expressions on it.
package eval
