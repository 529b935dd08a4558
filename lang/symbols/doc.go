// Package symbols finds what each word of a source file stands for, and what may
// be written at a cursor. It takes any text: what it cannot read, it steps over.
//
// A Reader goes over the tokens twice, first to declare names and then to
// resolve them. The word at the cursor is a hole: each part of the reader that
// would take a word there offers those that it knows.
package symbols
