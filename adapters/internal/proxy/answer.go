package proxy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/govern"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/proxy/upstream"
	"continuum/adapters/scrub"
	"continuum/lang/plain"
)

// fromServer passes a server's message on. This is the one way to the client, and all of it is redacted.
func (s *session) fromServer(line []byte) {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	var batch []jsontext.Value
	if jsontext.Value(line).Kind() != '[' || json.Unmarshal(line, &batch, jsontext.AllowInvalidUTF8(true)) != nil {
		batch = []jsontext.Value{line}
	}
	for _, message := range batch {
		if shown := s.returned(mcpwire.OneLine(message)); shown != nil {
			s.toClient(redacted(shown))
		}
	}
}

// returned settles the call that a message answers, and returns what the client gets, or nil.
func (s *session) returned(line []byte) []byte {
	if len(line) > mcpwire.MaxMessageBytes {
		return s.unreadable(line, errors.New("it is over the proxy's limit of 32 MiB"))
	}
	message, err := mcpwire.ReadObject(line)
	if err != nil || message == nil {
		return s.unreadable(line, cmp.Or(mcpwire.FlawOf(err), errors.New("a message is one JSON object")))
	}
	if s.askServer.Receive(message) {
		return nil
	}
	if message["method"] != nil && message["result"] == nil {
		if message.Text("method") == mcp.MethodNotificationToolsListChanged {
			s.expireTools()
		}
		return s.withTaskJudged(line, message, "params", false)
	}
	f := s.land(message["id"])
	switch {
	case f == nil && message["result"] != nil:
		// A lenient client could take it for the answer to a request of its own, unchecked.
		s.say("the server answered a request that was not made, with the id %s", plain.Quoted(scrub.Text(string(message["id"]))))
		return nil
	case f == nil:
		return line
	case f.call != nil:
		return s.endCall(f, line, message)
	case f.method == mcp.MethodToolsList:
		return s.shownTools(f, line, message)
	case f.method == mcp.MethodTasksResult:
		return s.withResultJudged(s.callOfTask(f.task), f, line, message)
	case f.task != "":
		return s.withTaskJudged(line, message, "result", f.modern)
	}
	return line
}

// unreadable fails the request that a line seems to answer, since nothing in the line can be checked.
func (s *session) unreadable(line []byte, flaw error) []byte {
	if message := mcpwire.Parse(line); message.Method == "" {
		if f := s.land(message.ID); f != nil {
			s.settle(f, govern.Unsure)
			return upstream.LostAnswer(f.id, fmt.Errorf("the server's answer cannot be read: %w", flaw))
		}
	}
	if len(line) <= mcpwire.MaxMessageBytes && !bytes.Contains(line, []byte(`"result"`)) {
		return []byte(scrub.Text(string(line))) // some servers log to stdout
	}
	s.say("the server sent a message that cannot be read: %v", flaw)
	return nil
}

func (s *session) endCall(f *flight, line []byte, answer mcpwire.Object) []byte {
	result := answer.Object("result")
	f.task = upstream.TaskStarted(result)
	isPaused := result.Text("resultType") == string(mcp.ResultTypeInputRequired)
	if hasContent := result["content"] != nil || result["structuredContent"] != nil; hasContent || !isPaused && f.task == "" {
		line = withDecisions(s.withResultJudged(f.call, f, line, answer), f.brought)
	}
	s.mutex.Lock()
	if f.task != "" {
		s.tasks = keep(s.tasks, f)
	} else if isPaused && f.pending {
		s.paused = keep(s.paused, f) // one that is pushed out stays pending, and is judged again if it goes on
	}
	cancelled := f.cancelled
	s.mutex.Unlock()
	switch isError := answer["error"].Kind() == '{' || result["isError"].Kind() == 't'; {
	case isPaused:
	// Servers answer a cancellation with an error, however far the work had got.
	case isError && f.forgiving && !cancelled && !upstream.IsLost(answer):
		s.settle(f, govern.Failed)
	case isError || result == nil || result["task"] != nil || f.task != "": // a task goes on out of sight
		s.settle(f, govern.Unsure)
	default:
		s.settle(f, govern.Succeeded)
	}
	return line
}

// withDecisions adds decisions to a result: as data for the client, and as text, since a model is not shown _meta.
func withDecisions(line []byte, brought []decisions.Summary) []byte {
	if len(brought) == 0 {
		return line
	}
	message, _ := mcpwire.ReadObject(line)
	result := message.Object("result")
	if result["content"].Kind() != '[' {
		return line
	}
	result["content"] = mcpwire.Encode(append(result.List("content"), textContent(decisions.Reminder(brought))))
	result.Set(mcpwire.Encode(brought), "_meta", "relevantDecisions")
	message["result"] = result.JSON()
	return message.Line()
}
