package mcp

import (
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/workspace"
	"continuum/lang/english"
	"continuum/lang/plain"
)

const instructions = "Call check_governance before an action that a policy governs, and act only if passed is true. " +
	"Only a person can lift a freeze, approve a review or change a state's policy."

// A Server answers requests. It keeps no session, so any server can answer any of them.
type Server struct {
	tools  []tool
	budget httpguard.MemoryBudget
}

// NewServer returns a server with the governance tools, and the tool sets named.
func NewServer(workspace *workspace.Workspace, sets []string) (*Server, error) {
	s := &Server{budget: httpguard.NewMemoryBudget(), tools: governanceTools(workspace)}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(sets))) {
		tools, known := toolSets()[name]
		if !known {
			return nil, fmt.Errorf("there is no tool set %s; --tools takes %s", plain.Quoted(name), english.Choices(ToolSets()))
		}
		if name != governanceSet {
			s.tools = append(s.tools, tools(workspace)...)
		}
	}
	return s, nil
}

// answer returns the reply to a request. Header is nil except over HTTP.
func (s *Server) answer(ctx context.Context, r *mcpwire.Message, header http.Header) mcpwire.Reply {
	called := slices.IndexFunc(s.tools, func(t tool) bool { return t.Name == r.Params.Name })
	switch {
	case r.Batch != nil:
		return s.answerBatch(ctx, r.Batch, header)
	case r.Flaw != nil && r.WellFormed && r.IsNotification():
		return mcpwire.Reply{}
	case r.Flaw != nil && r.HasID() && r.IsCall() && called >= 0:
		return r.ToolReply(s.tools[called].refusal(r.Flaw))
	case r.Flaw != nil && r.WellFormed:
		return r.Refuse(mcp.INVALID_REQUEST, r.Flaw)
	case r.Flaw != nil:
		return r.Refuse(mcp.PARSE_ERROR, r.Flaw)
	case r.Version != mcp.JSONRPC_VERSION || r.Method == "" && !r.IsResponse() || r.ID != nil && !r.HasID():
		return r.Refuse(mcp.INVALID_REQUEST, errors.New(`a request has "jsonrpc": "2.0", a method, and an id that is text or a number`))
	case r.ID == nil || r.Method == "":
		return mcpwire.Reply{} // a notification or a response, which gets no answer
	}
	if refusal, refused := r.CheckVersion(header); refused {
		return refusal
	}
	switch modern := r.IsModern(); {
	case r.IsCall() && called >= 0:
		return r.ToolReply(s.tools[called].run(ctx, r.Params.Arguments))
	case r.IsCall():
		return r.Refuse(mcp.INVALID_PARAMS, fmt.Errorf("there is no tool %s; tools/list names them", plain.Quoted(r.Params.Name)))
	case r.Method == mcp.MethodToolsList:
		list := mcp.ListToolsResult{}
		for _, t := range s.tools {
			list.Tools = append(list.Tools, t.Tool)
		}
		return r.Reply(&list)
	case r.Method == mcp.MethodPing && !modern:
		return r.Reply(&mcp.Result{})
	case r.Method == mcp.MethodInitialize && !modern:
		return r.Reply(&mcp.InitializeResult{
			ProtocolVersion: mcp.NegotiateLegacyVersion(r.Params.ProtocolVersion),
			Capabilities:    capabilities(), ServerInfo: mcpwire.Identity(), Instructions: instructions,
		})
	case r.Method == mcp.MethodServerDiscover && modern:
		return r.Reply(&mcp.DiscoverResult{SupportedVersions: mcp.ValidProtocolVersions, Capabilities: capabilities(), Instructions: instructions})
	}
	return r.Refuse(mcp.METHOD_NOT_FOUND, fmt.Errorf("there is no method %s here", plain.Quoted(string(r.Method))))
}

func capabilities() (c mcp.ServerCapabilities) {
	_ = stdjson.Unmarshal([]byte(`{"tools": {}}`), &c) // the field's type has no name
	return c
}
