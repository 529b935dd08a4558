package input

import (
	"bytes"
	"errors"
	"io"
	"os"

	"go.yaml.in/yaml/v3"
)

// ReadYAML reads a file of settings, keeping the place of each. It returns nil
// if the file is empty. Its error is a *Problem.
func ReadYAML(path string) (*yaml.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fileProblem(path, err)
	}
	defer file.Close()
	var s stream
	var text []byte
	for s.start(&Source{Path: path, Format: YAML}, file); err == nil && len(text) <= MaxYAMLBytes; {
		text, err = s.read(text)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fileProblem(path, err)
	}
	root, err := parseYAML(text)
	if err == nil {
		return root, nil
	}
	problem := fileProblem(path, err)
	if placed, ok := errors.AsType[*yamlError](err); ok {
		problem.Position = placed.Position
		if placed.message == secondDocument {
			placed.message = `a second document starts here, and the file holds one; remove the "---" before it`
		}
		if lines := bytes.Split(text, []byte("\n")); placed.Line <= len(lines) && bytes.Contains(lines[max(placed.Line, 1)-1], []byte(" ${")) {
			placed.message += `; inside { } or [ ], put "${NAME}" in quotes`
		}
	}
	return nil, problem
}
