package mcpwire

import (
	"bytes"
	stdjson "encoding/json"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// CheckHTTP reports whether a request is for the MCP endpoint, with JSON if it is a POST. Otherwise it answers.
func CheckHTTP(w http.ResponseWriter, r *http.Request) bool {
	switch contentType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case strings.TrimSuffix(r.URL.Path, "/") != Path:
		http.Error(w, "MCP is served at "+Path, http.StatusNotFound)
	case r.Method == http.MethodPost && contentType != "application/json":
		http.Error(w, "send Content-Type: application/json", http.StatusUnsupportedMediaType)
	default:
		return true
	}
	return false
}

// WriteReply answers a request, which came with a header, as plain JSON.
func WriteReply(w http.ResponseWriter, answer Reply, request *Message, header http.Header) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(answer.Line)))
	w.WriteHeader(statusOf(answer, request, header))
	_, _ = w.Write(answer.Line) // it fails only if the client has gone
}

// MirroredTool returns a tool's definition if it has some arguments repeated in headers, and otherwise nil.
func MirroredTool(definition Object) *mcp.Tool {
	if !bytes.Contains(definition["inputSchema"], []byte("x-mcp-header")) {
		return nil
	}
	return &mcp.Tool{Name: definition.Text("name"), RawInputSchema: stdjson.RawMessage(definition["inputSchema"])}
}
