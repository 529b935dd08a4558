// Package toolcall describes an agent's tool call as one document, whichever client made
// it: what it runs, what it would read, write and delete, and what it would destroy or
// publish. It runs none of the call. A policy judges the document.
//
// [Place.Tool] and [Place.MCP] read a tool's arguments. A shell script among them is
// followed down every branch (shell.go, words.go), through the programs that only run
// another (wrappers.go), and each program that is left becomes a [Step]. What a program
// does to files is written in Go (programs.go, files.go, git.go). What it does to anything
// else is looked up in catalogue.txt, or read from its SQL (database.go), and becomes an [Effect].
// One that is in neither is judged by the look of its words (unknown.go).
//
// Some facts cost a run of git: whether a deleted file could be recovered (recover.go), and
// what a worktree holds (content.go). They are fetched last, and only if [Place.Wants] them.
// [Notes] keep between calls what the file system does not show: which files the agent made,
// and what the worktree held when the tests ran.
package toolcall
