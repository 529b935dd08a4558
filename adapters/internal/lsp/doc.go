// Package lsp serves editors over the Language Server Protocol. It translates:
// what words mean comes from the index, and what is wrong from the compiler.
//
// Requests are answered in order, each from the text as it then is. Only
// diagnostics are worked out aside, so that typing never waits for a compile.
package lsp
