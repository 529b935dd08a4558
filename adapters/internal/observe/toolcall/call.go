// Package toolcall describes an agent's tool call as one document, whichever
// client made it: what it runs, and what it would read, write and delete. It
// looks at the file system, and changes nothing. A policy judges the document.
package toolcall

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Kind is what sort of tool is called.
type Kind string

// The kinds.
const (
	Read  Kind = "read"
	Write Kind = "write"
	Shell Kind = "shell"
	Fetch Kind = "fetch"
	MCP   Kind = "mcp"
	Other Kind = "other"
)

// A Call is the document. Its paths have their links resolved and forward
// slashes, and are relative to Root if they are inside it.
type Call struct {
	Session string         `json:"session"`
	Root    string         `json:"root"`
	Tool    string         `json:"tool"`
	Server  string         `json:"server,omitzero"` // of an MCP tool, if it is known
	Input   jsontext.Value `json:"input"`
	Kind    Kind           `json:"kind"`

	Commands [][]string `json:"commands"`
	Steps    []Step     `json:"steps"`

	Reads   []string `json:"reads"`
	Writes  []string `json:"writes"`
	Deletes []string `json:"deletes"`
	Network bool     `json:"network"`

	Opaque  bool     `json:"opaque"`
	Unclear []string `json:"unclear"` // why it is opaque

	GateFiles []string `json:"gate_files"` // the policy, its state, and whatever else the gate stands on

	// Only the proxy knows these.
	Annotations *Annotations `json:"annotations,omitzero"`
	Result      *Result      `json:"result,omitzero"`

	Phase Phase `json:"phase,omitzero"`
}

// A Step is one thing that a shell call does, in the order of the text.
type Step struct {
	// Line is the command without its wrappers: "git push" for "env X=1 /bin/git -C . push".
	Line   string `json:"line"`
	Folder string `json:"folder"` // "" if it cannot be told
	// Changes says that it writes or deletes inside the root.
	Changes bool `json:"changes"`
	// Known says that the call lists what this program does to files. A script, or make, may do anything.
	Known bool `json:"known"`
	// Proven says that the call cannot succeed unless this step has.
	Proven bool `json:"proven"`
	// Guards is how many of the steps straight after it run only if it succeeds.
	Guards int `json:"guards"`
}

// JSON returns the document. It fails if the input is not JSON, or repeats a key.
func (c *Call) JSON() ([]byte, error) {
	// Clients cut text in the middle of a character, and file names may be any bytes.
	return json.Marshal(c, jsontext.AllowInvalidUTF8(true))
}
