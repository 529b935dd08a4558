package hook

// The clients' own records of their sessions. Each is JSON Lines, but for Gemini CLI's earlier ones, which are one object.

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxTranscriptLine is also the limit of a transcript that is one object.
const maxTranscriptLine = 256 << 20

// A pastCall is a call in a transcript, as the event that would have come after it.
type pastCall struct {
	event
	at   time.Time
	line int
}

// A transcriptLine has the keys of all the clients.
type transcriptLine struct {
	Type      string `json:"type"`
	Timestamp string `json:"timestamp"`
	Session   string `json:"sessionId"`
	Folder    string `json:"cwd"`

	// Of Claude Code.
	Message jsontext.Value `json:"message"`
	Result  jsontext.Value `json:"toolUseResult"`

	Payload jsontext.Value `json:"payload"` // of Codex
	Data    jsontext.Value `json:"data"`    // of Copilot CLI

	// Of Gemini CLI.
	Messages  []transcriptLine `json:"messages"`
	Update    *transcriptLine  `json:"$set"`
	ToolCalls []struct {
		ID     string         `json:"id"`
		Name   string         `json:"name"`
		Args   jsontext.Value `json:"args"`
		Status string         `json:"status"`
		Result jsontext.Value `json:"result"`
	} `json:"toolCalls"`
}

// A transcript gathers the calls of one file.
type transcript struct {
	calls      []*pastCall
	byID       map[string]*pastCall
	session    string
	folder     string
	now        time.Time
	line       int
	unreadable int // lines
}

func readTranscript(from io.Reader) (*transcript, error) {
	t := &transcript{byID: map[string]*pastCall{}}
	lines := bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxTranscriptLine)
	var whole []byte // if the first line only opens an object
	for lines.Scan() {
		t.line++
		switch text := bytes.TrimSpace(lines.Bytes()); {
		case whole != nil || t.line == 1 && string(text) == "{":
			whole = append(whole, text...)
			if len(whole) > maxTranscriptLine {
				return nil, bufio.ErrTooLong
			}
		case len(text) > 0:
			t.read(text)
		}
	}
	if whole != nil {
		t.line = 1
		t.read(whole)
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is over the limit of %d MiB", t.line+1, maxTranscriptLine>>20)
	case err != nil:
		return nil, err
	case t.session == "" && len(t.calls) == 0:
		return nil, errors.New("it is no transcript of Claude Code, Codex, Gemini CLI or Copilot CLI")
	}
	return t, nil
}

// decoded returns what fits of a value. A client's other records have other shapes under the same keys.
func decoded[T any](value jsontext.Value) (v T) {
	_ = json.Unmarshal(value, &v, lenient())
	return v
}

func (t *transcript) read(text []byte) {
	var line transcriptLine
	if json.Unmarshal(text, &line, lenient()) != nil {
		t.unreadable++
		return
	}
	t.take(line)
}

func (t *transcript) take(line transcriptLine) {
	t.session, t.folder = cmp.Or(t.session, line.Session), cmp.Or(line.Folder, t.folder)
	if at, err := time.Parse(time.RFC3339, line.Timestamp); err == nil && at.After(t.now) {
		t.now = at
	}
	switch {
	case line.Message.Kind() == '{':
		t.claude(line)
	case line.Payload.Kind() == '{':
		t.codex(line)
	case line.Data.Kind() == '{':
		t.copilot(line)
	case line.Update != nil:
		t.take(*line.Update)
	}
	for _, message := range line.Messages {
		t.take(message)
	}
	for _, call := range line.ToolCalls {
		t.start(Gemini, call.ID, call.Name, call.Args)
		type part struct {
			Function struct {
				Response struct {
					Output string `json:"output"`
				} `json:"response"`
			} `json:"functionResponse"`
		}
		for _, result := range decoded[[]part](call.Result) {
			t.end(call.ID, call.Status == "success", objectWith("llmContent", result.Function.Response.Output))
		}
	}
}

// start adds a call, unless it has been seen: some clients write a message again as it grows.
func (t *transcript) start(client Client, id, tool string, input jsontext.Value) {
	if id != "" && t.byID[id] != nil {
		return
	}
	call := &pastCall{event{client: client, moment: failed, Folder: t.folder, Tool: tool, Input: unwrapped(input)}, t.now, t.line}
	t.byID[id], t.calls = call, append(t.calls, call)
}

func (t *transcript) end(id string, succeeded bool, response jsontext.Value) {
	if call := t.byID[id]; call != nil && succeeded {
		call.moment, call.Response = after, response
	}
}

func (t *transcript) claude(line transcriptLine) {
	type block struct {
		Type    string         `json:"type"`
		ID      string         `json:"id"`
		Name    string         `json:"name"`
		Input   jsontext.Value `json:"input"`
		UseID   string         `json:"tool_use_id"`
		IsError bool           `json:"is_error"`
	}
	message := decoded[struct {
		Content []block `json:"content"`
	}](line.Message)
	for _, b := range message.Content {
		switch b.Type {
		case "tool_use":
			t.start(Claude, b.ID, b.Name, b.Input)
		case "tool_result":
			t.end(b.UseID, !b.IsError, line.Result)
		}
	}
}

func (t *transcript) codex(line transcriptLine) {
	item := decoded[struct {
		Type      string         `json:"type"`
		ID        string         `json:"id"`
		Folder    string         `json:"cwd"`
		CallID    string         `json:"call_id"`
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Input     jsontext.Value `json:"input"`
		Action    jsontext.Value `json:"action"`
		Output    jsontext.Value `json:"output"`
	}](line.Payload)
	switch cmp.Or(item.Type, line.Type) {
	case "session_meta", "turn_context":
		t.session, t.folder = cmp.Or(t.session, item.ID), cmp.Or(item.Folder, t.folder)
	case "function_call":
		t.start(Codex, item.CallID, item.Name, item.Arguments)
	case "custom_tool_call":
		t.start(Codex, item.CallID, item.Name, item.Input)
	case "local_shell_call":
		t.start(Codex, item.CallID, "local_shell", item.Action)
	case "function_call_output", "custom_tool_call_output":
		t.end(item.CallID, true, unwrapped(item.Output))
	}
}

func (t *transcript) copilot(line transcriptLine) {
	data := decoded[struct {
		Session string `json:"sessionId"`
		Context struct {
			Folder string `json:"cwd"`
		} `json:"context"`
		CallID    string         `json:"toolCallId"`
		Name      string         `json:"toolName"`
		Arguments jsontext.Value `json:"arguments"`
		Success   bool           `json:"success"`
		Result    struct {
			Content string `json:"content"`
		} `json:"result"`
	}](line.Data)
	switch line.Type {
	case "session.start":
		t.session, t.folder = data.Session, data.Context.Folder
	case "tool.execution_start":
		t.start(Copilot, data.CallID, data.Name, data.Arguments)
	case "tool.execution_complete":
		t.end(data.CallID, data.Success, objectWith("text_result_for_llm", data.Result.Content))
	}
}
