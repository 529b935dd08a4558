package input

import (
	"errors"
	"fmt"
	"io/fs"

	"continuum/lang/diag"
	"continuum/lang/plain"
)

// A Problem is bad input, and where it is.
type Problem struct {
	File string
	diag.Position
	Err error
}

func (p *Problem) Error() string {
	place := p.File
	if p.Line > 0 {
		place += fmt.Sprintf(":%d", p.Line)
	}
	if p.Column > 0 {
		place += fmt.Sprintf(":%d", p.Column)
	}
	return plain.Escaped(place + ": " + p.Err.Error())
}

func (p *Problem) Unwrap() error { return p.Err }

// These problems are not bad input, but leave something unchecked.
var (
	ErrEmptyFolder = errors.New("this directory has no .json, .jsonl, .ndjson, .yaml or .yml file")
	ErrEmptyFile   = errors.New("this file holds no document")
)

// ErrUnknownFormat is the problem of a file that cannot be read by its name.
var ErrUnknownFormat = errors.New("its name does not say what it holds; end it in .json, .jsonl or .yaml, or give --input")

var errIndented = errors.New("this looks like indented JSON; JSON Lines has one whole document on each line")

func fileProblem(path string, err error) *Problem {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return &Problem{File: path, Err: err}
}
