package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/govern"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
)

// returned settles the call that a server's message answers, and returns what the client gets.
func (p *Proxy) returned(line []byte) []byte {
	var message members
	if len(line) > mcpwire.MaxMessageBytes {
		r := mcpwire.Parse(line)
		p.land(r.ID, nil, false)
		return r.Refuse(mcp.INTERNAL_ERROR, errors.New("the server's answer is over the proxy's limit of 32 MiB")).Line
	}
	if json.Unmarshal(line, &message, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil {
		return []byte(scrub.Text(string(line)))
	}
	if message["method"] != nil {
		if message.text("method") == string(mcp.MethodNotificationMessage) {
			return scrub.JSON(line)
		}
		return line
	}
	clean := line
	if p.carriesContent(message["id"]) {
		clean = scrubbedAnswer(line, message)
	}
	brought := p.broughtTo(message["id"])
	p.land(message["id"], message, !bytes.Equal(clean, line))
	return withDecisions(clean, brought)
}

// carriesContent is false for lists and the like, in which a schema may name a password.
func (p *Proxy) carriesContent(id jsontext.Value) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	f := p.inFlight[requestKey(id)]
	return f == nil || slices.Contains([]mcp.MCPMethod{
		mcp.MethodToolsCall, mcp.MethodResourcesRead, mcp.MethodPromptsGet, mcp.MethodTasksGet, mcp.MethodTasksResult,
	}, f.method)
}

// scrubbedAnswer leaves alone the tokens that the client must hand back.
func scrubbedAnswer(line []byte, message members) []byte {
	scrubbed := scrub.JSON(line)
	if bytes.Equal(scrubbed, line) {
		return line
	}
	clean, err := membersOf(scrubbed)
	if err != nil {
		return scrubbed
	}
	if before, err := membersOf(message["result"]); err == nil && before != nil {
		result, _ := membersOf(clean["result"]) // it has the same shape
		for _, key := range []string{"requestState", "task", "taskId"} {
			if before[key] != nil {
				result[key] = before[key]
			}
		}
		clean["result"] = result.encoded()
	}
	if message["id"] != nil {
		clean["id"] = message["id"]
	}
	return append(clean.encoded(), '\n')
}

func (m members) encoded() []byte {
	text, _ := json.Marshal(m, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // its values have been read
	return text
}

// land ends a flight. answer is nil if it could not be read.
func (p *Proxy) land(id jsontext.Value, answer members, redacted bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	key := requestKey(id)
	f := p.inFlight[key]
	delete(p.inFlight, key)
	if f == nil || f.id == "" {
		return
	}
	for i := 0; redacted && i < len(f.call.Reads); i++ {
		p.redacted[f.call.Reads[i]] = true
	}
	if !f.recorded {
		return
	}
	result, _ := membersOf(answer["result"])
	ending := govern.Succeeded
	switch kind := result.text("resultType"); {
	case kind == string(mcp.ResultTypeInputRequired):
		const mostPaused = 100 // one that is pushed out stays pending, and is judged again if it goes on
		p.paused = append(p.paused[max(0, len(p.paused)+1-mostPaused):], f)
		return
	case answer["error"].Kind() == '{' || result["isError"].Kind() == 't':
		// Servers answer a cancellation with an error, however far the work had got.
		ending = govern.Failed
		if p.CountErrors || f.cancelled {
			ending = govern.Unsure
		}
	case result == nil || result["task"] != nil || kind == "task": // it goes on out of sight
		ending = govern.Unsure
	}
	// An ending that changes nothing for later calls shares the next one's write.
	p.Gate.SettleSoon(f.id, ending)
	if ending == govern.Failed || f.awaited {
		if err := p.Gate.Flush(); err != nil {
			fmt.Fprintln(p.Log, "continuum: a call's ending is not yet recorded:", service.Explain(err)[0])
		}
	}
}

// withDecisions adds decisions to another server's result: as data for the
// client, and as text, since a model is not shown _meta.
func withDecisions(line []byte, brought []decisions.Summary) []byte {
	if len(brought) == 0 {
		return line
	}
	message, _ := membersOf(line) // each of these is nil if the one before is not an object
	result, _ := membersOf(message["result"])
	var content []jsontext.Value
	if json.Unmarshal(result["content"], &content, jsontext.AllowInvalidUTF8(true)) != nil {
		return line
	}
	meta, _ := membersOf(result["_meta"])
	if meta == nil {
		meta = members{}
	}
	reminder, _ := json.Marshal(map[string]string{"type": "text", "text": decisions.Reminder(brought)}, json.Deterministic(true))
	meta["relevantDecisions"], _ = json.Marshal(brought)
	result["content"], _ = json.Marshal(append(content, reminder), jsontext.AllowInvalidUTF8(true))
	result["_meta"] = meta.encoded()
	message["result"] = result.encoded()
	return append(message.encoded(), '\n')
}

func (p *Proxy) broughtTo(id jsontext.Value) []decisions.Summary {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if f := p.inFlight[requestKey(id)]; f != nil {
		return f.brought
	}
	return nil
}
