// Package syntax reads Pi Script into a tree that keeps positions and
// comments. Blocks are parsed apart, so that each can report its own error.
//
// [Parse] takes source text and returns a [File]. Package translate turns that into IR, and package format
// prints it again.
package syntax
