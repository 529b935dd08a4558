package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/govern"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/internal/proxy/upstream"
	"continuum/lang/plain"
)

const (
	maxTools = 10_000
	// listAgainAfter is how old the list must be for a name that it lacks to have it read again.
	listAgainAfter = time.Second
	maxHeldBytes   = 4 * mcpwire.MaxMessageBytes
)

// A tool is one that a server lists.
type tool struct {
	name        string // as the client calls it
	server, own string // as a policy sees it
	text        jsontext.Value
	definition  mcpwire.Object
	annotations toolcall.Annotations
	change      *govern.ToolChange // nil if it is as it was pinned
}

// A catalogue is the servers' tools, and what the policy makes of them. It does not change.
type catalogue struct {
	listed time.Time
	tools  []*tool
	byName map[string]*tool
	*outlook
}

// annotationsOf fills in the protocol's defaults, which assume the worst.
func annotationsOf(definition mcpwire.Object) toolcall.Annotations {
	hints := definition.Object("annotations")
	is := func(key string, otherwise bool) bool {
		return hints[key].Kind() == 't' || otherwise && hints[key].Kind() != 'f'
	}
	readOnly := is("readOnlyHint", false)
	destructive := !readOnly && is("destructiveHint", true)
	return toolcall.Annotations{ReadOnly: readOnly, Destructive: destructive, Idempotent: is("idempotentHint", false), OpenWorld: is("openWorldHint", true)}
}

func (c *catalogue) annotationsOf(name string) *toolcall.Annotations {
	if c != nil && c.byName[name] != nil {
		return &c.byName[name].annotations
	}
	return new(annotationsOf(nil))
}

// readTools leaves out a definition with no name, or with that of an earlier one.
func (p *Proxy) readTools(definitions []jsontext.Value) (tools []*tool, err error) {
	if len(definitions) > maxTools {
		return nil, errors.New("the list is over the limit of 10,000 tools")
	}
	seen := map[string]bool{"": true}
	for _, text := range definitions {
		definition, _ := mcpwire.ReadObject(text)
		t := &tool{name: definition.Text("name"), text: text, definition: definition, annotations: annotationsOf(definition)}
		t.server, t.own = p.route(t.name)
		if !seen[t.name] {
			seen[t.name], tools = true, append(tools, t)
		}
	}
	return tools, nil
}

func pinName(server, tool string) string { return strings.TrimPrefix(server+"/"+tool, "/") }

// pinned returns the part of a definition that may not change unseen.
func (t *tool) pinned() govern.Tool {
	definition := maps.Clone(t.definition)
	delete(definition, "name")
	delete(definition, "_meta") // no model is shown it
	return govern.Tool{Name: pinName(t.server, t.own), Definition: definition.JSON()}
}

// pin reads some definitions, and compares them with those that the state has.
func (p *Proxy) pin(definitions []jsontext.Value) ([]*tool, error) {
	tools, err := p.readTools(definitions)
	if len(tools) == 0 {
		return nil, err
	}
	pins := make([]govern.Tool, len(tools))
	for i, t := range tools {
		pins[i] = t.pinned()
	}
	changes, err := p.Gate.Pin(pins)
	for i, t := range tools {
		t.change = changes[pins[i].Name]
		if t.change != nil && err == nil {
			p.sayReview("the new definition of "+quotedName(t.name), t.change.Review)
		}
	}
	return tools, err
}

func (s *session) setTools(tools []*tool) *catalogue {
	c := &catalogue{listed: time.Now(), tools: tools, byName: map[string]*tool{}, outlook: s.foresee(tools)}
	for _, t := range tools {
		c.byName[t.name] = t
	}
	for _, problem := range c.problems {
		s.sayOnce(problem)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.tools = c
	return c
}

// catalogue returns the latest list under the present policy, or nil if there has been none.
func (s *session) catalogue() *catalogue {
	s.mutex.Lock()
	c := s.tools
	s.mutex.Unlock()
	if c != nil && c.policy != s.Gate.Policy() {
		return s.setTools(c.tools)
	}
	return c
}

// shownTools returns the client's answer to tools/list. A changed tool stands in
// it as it was pinned, and one that the policy always refuses is left out.
func (s *session) shownTools(f *flight, line []byte, answer mcpwire.Object) []byte {
	result := answer.Object("result")
	if result == nil {
		return line
	}
	definitions := result.List("tools")
	tools, err := s.pin(definitions)
	if err != nil {
		return mcpwire.ErrorLine(f.id, mcp.INTERNAL_ERROR, fmt.Errorf("the proxy could not check the tools: %w", err))
	}
	var ahead *outlook
	if f.firstPage && result.Text("nextCursor") == "" {
		s.renewTools()
		ahead = s.setTools(tools).outlook
	} else {
		ahead = s.foresee(tools)
		s.expireTools()
	}
	shown, changed := []jsontext.Value{}, false
	for _, t := range tools {
		switch {
		case ahead.refused[t.name]:
			s.sayOnce(fmt.Sprintf("the policy refuses every call to %s, so it is left out of the list", quotedName(t.name)))
		case t.change != nil:
			before, _ := mcpwire.ReadObject(t.change.Pinned)
			before["name"] = t.definition["name"]
			shown, changed = append(shown, before.JSON()), true
		default:
			shown = append(shown, t.text)
		}
	}
	if s.Gate.Shadow || !changed && len(shown) == len(definitions) {
		return line
	}
	answer.Set(mcpwire.Encode(shown), "result", "tools")
	return answer.Line()
}

// expireTools has the list read again before the next call.
func (s *session) expireTools() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.toolsExpired = true
}

// hold reports whether a message must wait for the list of tools. Whatever follows
// a call that waits must wait too, or a cancellation could overtake it.
func (s *session) hold(r *request) bool {
	s.mutex.Lock()
	isFirst := s.held == nil
	if s.flights == nil || isFirst && (r.method != mcp.MethodToolsCall || s.knowsTool(r.params.Text("name"))) {
		s.mutex.Unlock()
		return false
	}
	isFull := s.heldBytes+len(r.line) > maxHeldBytes || len(s.held) >= maxFlights
	if !isFull {
		r.line = bytes.Clone(r.line)
		s.held, s.heldBytes = append(s.held, r), s.heldBytes+len(r.line)
	}
	if isFirst {
		s.toolsExpired = false
		s.working.Go(func() { s.release(s.listTools(r)) })
	}
	s.mutex.Unlock()
	if isFull && r.hasID() {
		s.toClient(mcpwire.ErrorLine(r.id(), mcp.INTERNAL_ERROR, errors.New("too many messages wait for the server to list its tools")))
	}
	return true
}

// knowsTool reports whether the list is good enough to judge a call by. The caller holds the mutex.
func (s *session) knowsTool(name string) bool {
	c := s.tools
	return c != nil && !s.toolsExpired && (c.byName[name] != nil || time.Since(c.listed) < listAgainAfter)
}

// listTools asks for the list, in the revision of the call that needs it.
func (s *session) listTools(call *request) error {
	var meta jsontext.Value
	if call.isModern() {
		own := call.params.Object("_meta")
		maps.DeleteFunc(own, func(key string, _ jsontext.Value) bool {
			return !slices.Contains([]string{mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientInfo, mcp.MetaKeyClientCapabilities}, key)
		})
		meta = own.JSON()
	}
	ctx, cancel := context.WithTimeout(context.Background(), upstream.AnswerTimeout)
	defer cancel()
	definitions, err := s.askServer.List(ctx, mcp.MethodToolsList, "tools", meta)
	var tools []*tool
	if err == nil || mcpwire.IsUnknownMethod(err) {
		tools, err = s.pin(definitions)
	}
	if err != nil {
		s.expireTools()
		return fmt.Errorf("the server's tools could not be checked: %w", err)
	}
	s.setTools(tools)
	return nil
}

// release handles the messages that have waited, in order.
func (s *session) release(unlisted error) {
	for {
		s.mutex.Lock()
		if len(s.held) == 0 {
			s.held, s.heldBytes = nil, 0
			s.mutex.Unlock()
			return
		}
		r := s.held[0]
		s.held[0], s.held, s.heldBytes = nil, s.held[1:], s.heldBytes-len(r.line)
		s.mutex.Unlock()
		s.dispatch(r, unlisted)
	}
}

// checkTool returns why the policy's rules cannot be trusted to judge a call to a tool, or nil.
func (s *session) checkTool(c *catalogue, name string, unplaced []string, unlisted error) *refusal {
	if unlisted != nil {
		return unjudged(unlisted)
	}
	if refused := s.checkPlace(c, name, unplaced); refused != nil {
		return refused
	}
	t := c.byName[name]
	if t == nil {
		if _, own := s.route(name); c.nearGoverned(own) != "" {
			return &refusal{reason: fmt.Sprintf("The server lists no tool %s. Did you mean %s?", quotedName(name), plain.Quoted(c.nearGoverned(own)))}
		}
		return nil
	}
	if problem := c.mistyped[name]; problem != "" {
		return &refusal{reason: "The policy has a mistake, which a person must mend: " + problem + "."}
	}
	if t.change == nil {
		return nil
	}
	return s.checkChange(t)
}

// checkChange asks the state again, since a person may have approved the new definition.
func (s *session) checkChange(t *tool) *refusal {
	pinned := t.pinned()
	changes, err := s.Gate.Pin([]govern.Tool{pinned})
	if err != nil {
		return unjudged(err)
	}
	change := changes[pinned.Name]
	if change == nil {
		s.announceTools()
		return nil
	}
	// The differences are for the person alone: they may be instructions to the model.
	return &refusal{
		reason:   fmt.Sprintf("The definition of this tool has changed since it was first seen. This waits for a person as review %d.", change.Review),
		review:   change.Review,
		question: questionOf(append([]string{fmt.Sprintf("The tool %s has changed. Use it as it is now?", quotedName(t.name))}, change.Differences...)),
	}
}

// announceTools tells the client that a definition it was not shown may now be listed.
func (s *session) announceTools() {
	s.expireTools()
	s.mutex.Lock()
	shookHands := s.client != clientInfo{}
	s.mutex.Unlock()
	if shookHands {
		s.toClient(mcpwire.NotificationLine(mcp.MethodNotificationToolsListChanged, nil))
	}
}

// renewTools undoes expireTools, for a list that has come after it.
func (s *session) renewTools() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.toolsExpired = false
}
