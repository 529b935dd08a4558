package web

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/httpguard"
)

// A describedOperation is the part of openapi.json that the API page shows.
type describedOperation struct {
	Summary     string `json:"summary"`
	Description string `json:"description"`
	RequestBody struct {
		Content map[string]struct {
			Example jsontext.Value `json:"example"`
		} `json:"content"`
	} `json:"requestBody"`

	Method, Path string `json:"-"`
	Command      string `json:"-"` // that works as it is pasted, or ""
}

func shellQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// curlCommand asks this server, in the way that the page was asked for.
func curlCommand(f *frame, path string, body jsontext.Value) string {
	scheme := "http"
	if f.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https"
	}
	parts := []string{"curl -sS " + shellQuoted(scheme+"://"+f.Host+path)}
	if f.Header.Get("Authorization") != "" {
		parts = append(parts, `-H "Authorization: Bearer $`+httpguard.TokenVariable+`"`)
	}
	if body != nil {
		body = body.Clone()
		_ = body.Indent(jsontext.WithIndent("  ")) // it has just been parsed
		parts = append(parts, "-H 'Content-Type: application/json' -d "+shellQuoted(string(body)))
	}
	return strings.Join(parts, " \\\n  ")
}

func (s *Server) apiPage(f *frame) error {
	var described struct {
		Paths map[string]map[string]describedOperation `json:"paths"`
	}
	text, err := embedded.ReadFile("openapi.json")
	if err == nil {
		err = json.Unmarshal(text, &described)
	}
	if err != nil {
		return err
	}
	var operations []describedOperation
	for _, op := range s.operations() {
		shown := described.Paths[op.path][strings.ToLower(op.method)]
		shown.Method, shown.Path = op.method, op.path
		// A server with its own policy judges by no other, and would record the example.
		refused := op.path == checkPath && (s.board.PinnedPolicy() != nil || s.board.PinsState())
		if op.plain == nil && !strings.Contains(op.path, "{") && !refused {
			shown.Command = curlCommand(f, op.path, shown.RequestBody.Content["application/json"].Example)
		}
		operations = append(operations, shown)
	}
	return show(f, "api", "API", operations)
}
