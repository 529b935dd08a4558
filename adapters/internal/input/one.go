package input

import (
	"errors"
	"fmt"
	"io"
	"os"

	"continuum/resolver/snapshot"
)

// A File is one file of documents, or with the path "-" standard input.
type File struct {
	Path   string
	Stdin  io.Reader
	Format Format
}

// Locate names the file in an error, which may be nil.
func (f File) Locate(err error) error {
	if err == nil {
		return nil
	}
	if f.Path == "-" {
		f.Path = StdinName
	}
	return fmt.Errorf("%s: %w", f.Path, err)
}

// Each visits the documents, which are well formed, and gives the first error its line.
func (f File) Each(visit func(document []byte) error) error {
	if info, err := os.Stat(f.Path); f.Path != "-" && err == nil && info.IsDir() {
		return f.Locate(errors.New("it is a directory; name a file"))
	}
	if f.Path == "-" && f.Stdin == nil {
		return nil
	}
	for document, problem := range (Sources{Paths: []string{f.Path}, Stdin: f.Stdin, Format: f.Format}).Documents() {
		if problem != nil {
			return problem
		}
		err := snapshot.Validate(document.JSON)
		if err == nil {
			err = visit(document.JSON)
		}
		if err != nil {
			return document.Locate(err)
		}
	}
	return nil
}

// One decodes a file that must hold a single document.
func One[T any](from File, decode func([]byte) (*T, error)) (only *T, err error) {
	err = from.Each(func(document []byte) (err error) {
		if only != nil {
			return errors.New("one document is wanted, and this is a second")
		}
		only, err = decode(document)
		return err
	})
	if err == nil && only == nil {
		err = from.Locate(errors.New("there is no document"))
	}
	if err != nil {
		return nil, err
	}
	return only, nil
}
