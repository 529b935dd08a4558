//go:build linux

package clients

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// A model answers each request that offers tools with the next of its commands, and then with plain text.
// It speaks as much of four APIs as the clients need.
type model struct {
	mutex    sync.Mutex
	commands []string
	sent     int
	last     string // the latest request that offered tools, which holds every result so far
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // the tests' text is valid
	return string(encoded)
}

// next returns the command to call and an id for the call, or "" if it is time to stop.
func (m *model) next(request string) (command, id string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !strings.Contains(request, `"tools":[{`) {
		return "", ""
	}
	m.last = request
	if m.sent == len(m.commands) {
		return "", ""
	}
	m.sent++
	return m.commands[m.sent-1], fmt.Sprint("call_", m.sent)
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a broken request offers no tools
	var events []string
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		events = anthropicEvents(m.next(string(body)))
	case strings.HasSuffix(path, "/responses"):
		events = responsesEvents(m.next(string(body)))
	case strings.HasSuffix(path, "/chat/completions"):
		events = chatEvents(m.next(string(body)))
	case strings.HasSuffix(path, ":streamGenerateContent"):
		events = geminiEvents(m.next(string(body)))
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		var named struct {
			Type string `json:"type"`
		}
		if json.Unmarshal([]byte(event), &named) == nil && named.Type != "" {
			fmt.Fprintf(w, "event: %s\n", named.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

func anthropicEvents(command, id string) []string {
	block, delta, reason := `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
	if command != "" {
		block, reason = `{"type":"tool_use","id":"`+id+`","name":"Bash","input":{}}`, "tool_use"
		delta = `{"type":"input_json_delta","partial_json":` + quoted(`{"command":`+quoted(command)+`}`) + `}`
	}
	return []string{
		`{"type":"message_start","message":{"id":"msg_` + id + `","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + reason + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

func responsesEvents(command, id string) []string {
	item := `{"type":"message","role":"assistant","id":"msg","content":[{"type":"output_text","text":"Done."}]}`
	if command != "" {
		item = `{"type":"function_call","call_id":"` + id + `","name":"exec_command","arguments":` + quoted(`{"cmd":`+quoted(command)+`}`) + `}`
	}
	return []string{
		`{"type":"response.created","response":{"id":"response"}}`,
		`{"type":"response.output_item.done","item":` + item + `}`,
		`{"type":"response.completed","response":{"id":"response","usage":{"input_tokens":1,"output_tokens":1,"total_tokens":2}}}`,
	}
}

func chatEvents(command, id string) []string {
	delta, reason := `{"role":"assistant","content":"Done."}`, "stop"
	if command != "" {
		arguments := quoted(`{"command":` + quoted(command) + `,"description":"A step"}`)
		delta, reason = `{"role":"assistant","tool_calls":[{"index":0,"id":"`+id+`","type":"function","function":{"name":"bash","arguments":`+arguments+`}}]}`, "tool_calls"
	}
	const start = `{"id":"chat","object":"chat.completion.chunk","created":1,"model":"mock","choices":[{"index":0,"delta":`
	return []string{start + delta + `}]}`, start + `{},"finish_reason":"` + reason + `"}],"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`, "[DONE]"}
}

func geminiEvents(command, _ string) []string {
	part := `{"text":"Done."}`
	if command != "" {
		part = `{"functionCall":{"name":"run_shell_command","args":{"command":` + quoted(command) + `}}}`
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
}
