package toolcall

import "github.com/go-json-experiment/json/jsontext"

// Annotations are what an MCP server says about a tool. Nothing holds it to them.
type Annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	Idempotent  bool `json:"idempotentHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

// A Phase says whether a document is of a call that is yet to be made, or of its result.
type Phase string

// The phases.
const (
	BeforeCall  Phase = "call"
	AfterResult Phase = "result"
)

// A Result is what a tool has returned.
type Result struct {
	IsError    bool           `json:"is_error"`
	Bytes      int            `json:"bytes"`
	Text       *string        `json:"text,omitzero"` // all the text that a model could be shown
	Structured jsontext.Value `json:"structured,omitzero"`
}

// Only returns the result without the content that is not needed.
func (r Result) Only(needed func(key string) bool) *Result {
	if !needed("text") {
		r.Text = nil
	}
	if !needed("structured") {
		r.Structured = nil
	}
	return &r
}
