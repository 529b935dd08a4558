// Package translate turns syntax trees into IR: it gathers each domain's
// blocks, and resolves constants and imports. What IR can get wrong by itself
// is left to package program, which also checks IR that comes from a file.
package translate
