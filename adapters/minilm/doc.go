// Package minilm turns sentences into vectors with all-MiniLM-L6-v2, in Go and
// its assembler. The vectors have length one, so their dot product is their cosine.
// The files are checked when they are opened: a damaged model is an error, never a wrong vector.
//
// Package hub finds and downloads the files, internal/wordpiece splits a sentence into tokens, and internal/kernel does the arithmetic.
package minilm
