package input

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"continuum/resolver/snapshot"
)

// A Format says how documents are written.
type Format string

// The formats. Those after YAML hold one document in a file.
const (
	JSON       Format = "json"  // one document
	JSONLines  Format = "jsonl" // one on each line
	JSONValues Format = "json values"
	YAML       Format = "yaml" // any number, between "---"
	JSONC      Format = "jsonc"
	TOML       Format = "toml"
	HCL        Format = "hcl"
	Dockerfile Format = "dockerfile"
	XML        Format = "xml"
	INI        Format = "ini"
	Dotenv     Format = "dotenv"
	Properties Format = "properties"
	Lines      Format = "lines"
)

// FormatNames lists the formats that a user can name.
func FormatNames() []string {
	return strings.Fields("json jsonl yaml jsonc toml hcl dockerfile xml ini dotenv properties lines")
}

// formatOf returns "" for a name that does not say.
func formatOf(path string) Format {
	name := strings.ToLower(filepath.Base(path))
	stem, _, _ := strings.Cut(name, ".")
	switch filepath.Ext(name) {
	case ".json":
		// The tools that own these files allow comments in them.
		if stem == "tsconfig" || stem == "jsconfig" || strings.HasSuffix(name, "devcontainer.json") || filepath.Base(filepath.Dir(path)) == ".vscode" {
			return JSONC
		}
		return JSON
	case ".jsonl", ".ndjson":
		return JSONLines
	case ".yaml", ".yml":
		return YAML
	case ".jsonc":
		return JSONC
	case ".toml":
		return TOML
	case ".tf", ".tfvars", ".hcl", ".tofu":
		return HCL
	case ".dockerfile", ".containerfile":
		return Dockerfile
	case ".xml", ".csproj":
		return XML
	case ".ini":
		return INI
	case ".env":
		return Dotenv
	case ".properties":
		return Properties
	case ".dockerignore", ".md":
		return "" // even after "Dockerfile"
	}
	switch {
	case stem == "dockerfile" || stem == "containerfile":
		return Dockerfile
	case strings.HasPrefix(name, ".env."):
		return Dotenv
	}
	return ""
}

// isJSONOrYAML reports whether a directory's file is read though no glob names it.
func isJSONOrYAML(path string) bool {
	format := formatOf(path)
	return format.streams() || format == JSON || strings.EqualFold(filepath.Ext(path), ".json")
}

// streams reports whether a file may hold several documents.
func (f Format) streams() bool { return f == JSONLines || f == JSONValues || f == YAML }

func (f Format) isJSON() bool { return f == JSON || f == JSONLines || f == JSONValues }

// AsJSON returns the one document of a file, which is JSON or YAML if its
// name says so, or else of no known format and read as lines. Its error is a *Problem.
func AsJSON(name string, content []byte) ([]byte, error) {
	var only []byte
	for document, problem := range Parse(name, content, nil) {
		switch {
		case problem != nil:
			return nil, problem
		case only != nil:
			return nil, document.Locate(errors.New("one document is wanted, and this is a second"))
		}
		if err := snapshot.Validate(document.JSON); err != nil {
			return nil, document.Locate(err)
		}
		only = bytes.Clone(document.JSON)
	}
	return only, nil
}

// Parse yields the documents of a file that is in memory, as a Reader would. A
// file that holds none is a problem.
func Parse(name string, content []byte, convert Converter) Documents {
	return func(yield func(*Document, *Problem) bool) {
		from := &Source{Path: name, Format: cmp.Or(formatOf(name), Lines), Named: true, mustHold: true, convert: convert}
		new(fileReader).read(from, bytes.NewReader(content), yield)
	}
}

// besideDockerfile reports whether a file is named after a Dockerfile and is not one, as Dockerfile.dockerignore is.
func besideDockerfile(path string) bool {
	return formatOf(path) == "" && formatOf(strings.TrimSuffix(path, filepath.Ext(path))) == Dockerfile
}
