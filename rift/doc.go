// Package rift turns what a person declares in plain words into what a policy
// enforces. It reads no file and no clock.
//
//	program, err := rift.Parse("assistant.rift", source)
//	session := rift.NewSession(program, embedder)
//	match, change := session.Declare("I shelved Veritas")
//
// A Program compiles to Pi Script. What stands declared is kept in a Memory, and
// reaches that policy as ordinary fields of a snapshot: see Program.Fields.
package rift
