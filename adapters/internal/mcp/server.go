// Package mcp serves a workspace's use cases as Model Context Protocol tools.
// It only translates: no policy, path or state is judged here.
//
// The protocol's types, versions and header rules are mcp-go's. Its server
// package is not linked, since that compiles JSON Schema's metaschemas at
// start-up, which every other command would pay for.
package mcp

import (
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"golang.org/x/sync/semaphore"

	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/resolver/snapshot"
)

// MaxMessageBytes is the limit of one request.
const MaxMessageBytes = snapshot.MaxBytes

// Calls in progress share a budget of bytes; past it, more wait to be read.
const (
	budgetBytes   = 4 * MaxMessageBytes
	leastCallCost = 128 << 10
)

const instructions = "Call check_governance before an action that a policy governs, and act only if passed is true. " +
	"Only a person can lift a freeze, approve a review or change a state's policy."

// A Server answers requests. It keeps no session, so any server can answer any of them.
type Server struct {
	tools  []tool
	budget *semaphore.Weighted
}

// NewServer returns a server with the governance tools, and the tool sets named.
func NewServer(workspace *service.Workspace, sets []string) (*Server, error) {
	s := &Server{budget: semaphore.NewWeighted(budgetBytes), tools: governanceTools(workspace)}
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

// reserve waits for room for a message of some size, and returns what frees it.
func (s *Server) reserve(ctx context.Context, size int) (release func(), err error) {
	cost := int64(min(max(size, leastCallCost), MaxMessageBytes))
	return func() { s.budget.Release(cost) }, s.budget.Acquire(ctx, cost)
}

// answer returns the reply to a request. Header is nil except over HTTP.
func (s *Server) answer(ctx context.Context, r *request, header http.Header) reply {
	called := slices.IndexFunc(s.tools, func(t tool) bool { return t.Name == r.Params.Name })
	switch {
	case r.batch != nil:
		return s.answerBatch(ctx, r.batch, header)
	case r.flaw != nil && r.hasID() && r.isCall() && called >= 0:
		return r.toolReply(s.tools[called].refusal(r.flaw))
	case r.flaw != nil && r.wellFormed:
		return r.refuse(mcp.INVALID_REQUEST, r.flaw)
	case r.flaw != nil:
		return r.refuse(mcp.PARSE_ERROR, r.flaw)
	case r.Version != mcp.JSONRPC_VERSION || r.Method == "" && !r.isResponse() || r.ID != nil && !r.hasID():
		return r.refuse(mcp.INVALID_REQUEST, errors.New(`a request has "jsonrpc": "2.0", a method, and an id that is text or a number`))
	case r.ID == nil || r.Method == "":
		return reply{} // a notification or a response, which gets no answer
	}
	if refusal, refused := r.checkVersion(header); refused {
		return refusal
	}
	switch modern := r.isModern(); {
	case r.isCall() && called >= 0:
		return r.toolReply(s.tools[called].run(ctx, r.Params.Arguments))
	case r.isCall():
		return r.refuse(mcp.INVALID_PARAMS, fmt.Errorf("there is no tool %s; tools/list names them", plain.Quoted(r.Params.Name)))
	case r.Method == mcp.MethodToolsList:
		list := mcp.ListToolsResult{}
		for _, t := range s.tools {
			list.Tools = append(list.Tools, t.Tool)
		}
		return r.reply(&list)
	case r.Method == mcp.MethodPing:
		return r.reply(&mcp.Result{})
	case r.Method == mcp.MethodInitialize && !modern:
		return r.reply(&mcp.InitializeResult{
			ProtocolVersion: mcp.NegotiateLegacyVersion(r.Params.ProtocolVersion),
			Capabilities:    capabilities(), ServerInfo: identity(), Instructions: instructions,
		})
	case r.Method == mcp.MethodServerDiscover && modern:
		return r.reply(&mcp.DiscoverResult{SupportedVersions: mcp.ValidProtocolVersions, Capabilities: capabilities(), Instructions: instructions})
	}
	return r.refuse(mcp.METHOD_NOT_FOUND, fmt.Errorf("there is no method %s here", plain.Quoted(string(r.Method))))
}

// checkVersion applies the rules by which a request says which revision it speaks.
func (r *request) checkVersion(header http.Header) (refusal reply, refused bool) {
	inBody, inHeader := r.Params.Meta.ProtocolVersion, header.Get(mcp.HeaderProtocolVersion)
	for _, version := range []string{inBody, inHeader} {
		if version != "" && !mcp.IsValidProtocolVersion(version) {
			return r.fail(mcp.UnsupportedProtocolVersionError{Version: plain.Shorten(version), Supported: mcp.ValidProtocolVersions}.JSONRPCError().Error), true
		}
	}
	switch {
	case !r.isModern() && !mcp.IsModernProtocol(inHeader):
		return reply{}, false
	case inBody == "" || r.Params.Meta.Capabilities.Kind() != '{':
		return r.refuse(mcp.INVALID_PARAMS, errors.New("_meta needs "+mcp.MetaKeyProtocolVersion+" and "+mcp.MetaKeyClientCapabilities)), true
	case header == nil:
		return reply{}, false
	}
	err := mcp.ValidateStandardHeadersFunc(header.Get, inBody, r.Method, func() (string, bool) { return r.Params.Name, true })
	if inHeader != inBody {
		err = mcp.HeaderMismatchError{Header: mcp.HeaderProtocolVersion, Reason: "it must be the version in _meta"}
	}
	if err != nil {
		return r.refuse(mcp.HEADER_MISMATCH, err), true
	}
	return reply{}, false
}

func capabilities() (c mcp.ServerCapabilities) {
	_ = stdjson.Unmarshal([]byte(`{"tools": {}}`), &c) // the field's type has no name
	return c
}

func identity() mcp.Implementation {
	return mcp.Implementation{Name: "continuum", Version: service.ThisBuild().Version}
}
