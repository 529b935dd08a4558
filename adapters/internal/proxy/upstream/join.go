package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/mcpwire"
	"continuum/lang/plain"
)

// AnswerTimeout is how long a server has for the handshake or a list. A command
// such as npx may first have to download it.
const AnswerTimeout = time.Minute

// listKey returns the member of a list's result that holds its items, or "".
func listKey(method mcp.MCPMethod) string {
	return map[mcp.MCPMethod]string{
		mcp.MethodToolsList: "tools", mcp.MethodPromptsList: "prompts", mcp.MethodTasksList: "tasks",
		mcp.MethodResourcesList: "resources", mcp.MethodResourcesTemplatesList: "resourceTemplates",
	}[method]
}

// join answers a request that names no server.
func (h *hub) join(method mcp.MCPMethod, request mcpwire.Object) {
	ctx, cancel := context.WithTimeout(context.Background(), AnswerTimeout)
	defer cancel()
	params, result := request.Object("params"), mcpwire.Object{}
	isModern := mcp.IsModernProtocol(params.Object("_meta").Text(mcp.MetaKeyProtocolVersion))
	var err error
	switch uri := cmp.Or(params.Text("uri"), params.Object("ref").Text("uri")); {
	case method == mcp.MethodInitialize || method == mcp.MethodServerDiscover:
		result, err = h.introduce(ctx, method, params)
	case listKey(method) != "":
		result[listKey(method)] = mcpwire.Encode(h.list(ctx, method, params["_meta"]))
	case uri != "":
		h.sendTo(h.ownerOf(ctx, uri, params["_meta"]), request)
		return
	case method == mcp.MethodSetLogLevel && !isModern:
		h.each(func(_ int, m *member) { _, _ = m.own.Request(ctx, method, params) }) // some keep no log
	case method != mcp.MethodPing || isModern:
		err = &mcpwire.Refusal{Code: mcp.METHOD_NOT_FOUND, Message: "there is no method " + plain.Quoted(string(method)) + " here"}
	}
	if err != nil {
		code := mcp.INTERNAL_ERROR
		if refusal, ok := errors.AsType[*mcpwire.Refusal](err); ok {
			code = refusal.Code
		}
		h.Message(mcpwire.ErrorLine(request["id"], code, err))
		return
	}
	if isModern {
		result["resultType"], result["ttlMs"], result["cacheScope"] = mcpwire.Encode(mcp.ResultTypeComplete), mcpwire.Encode(0), mcpwire.Encode(mcp.CacheScopePrivate)
		result.Set(mcpwire.IdentityJSON(), "_meta", mcp.MetaKeyServerInfo)
	}
	h.Message(mcpwire.ResultLine(request["id"], result))
}

func (h *hub) each(ask func(i int, m *member)) {
	var asking sync.WaitGroup
	for i, m := range h.members {
		asking.Go(func() { ask(i, m) })
	}
	asking.Wait()
}

// introduce offers what any server does, in a revision that all of them speak.
// If one lacks server/discover then so does the hub, and the client shakes hands.
func (h *hub) introduce(ctx context.Context, method mcp.MCPMethod, params mcpwire.Object) (mcpwire.Object, error) {
	results, errs := make([]mcpwire.Object, len(h.members)), make([]error, len(h.members))
	h.each(func(i int, m *member) { results[i], errs[i] = m.own.Request(ctx, method, params) })
	var capabilities jsontext.Value
	var instructions, versions []string
	shared := results[0].List("supportedVersions")
	for i, result := range results {
		if errs[i] != nil {
			return nil, fmt.Errorf("%s: %w", h.members[i].name, errs[i])
		}
		capabilities, versions = union(capabilities, result["capabilities"]), append(versions, result.Text("protocolVersion"))
		shared = slices.DeleteFunc(shared, func(version jsontext.Value) bool {
			return !strings.Contains(string(result["supportedVersions"]), string(version))
		})
		if text := result.Text("instructions"); text != "" {
			instructions = append(instructions, fmt.Sprintf("About the tools whose names start with %s%s:\n%s", h.members[i].name, separator, text))
		}
	}
	joined := mcpwire.Object{"capabilities": union(capabilities, jsontext.Value("{}"))}
	if instructions != nil {
		joined["instructions"] = mcpwire.Encode(strings.Join(instructions, "\n\n"))
	}
	if method == mcp.MethodInitialize {
		joined["protocolVersion"], joined["serverInfo"] = mcpwire.Encode(slices.Min(versions)), mcpwire.IdentityJSON()
	} else {
		joined["supportedVersions"] = mcpwire.Encode(shared)
	}
	return joined, nil
}

// union has each member of two objects, and is true where either is.
func union(a, b jsontext.Value) jsontext.Value {
	if a == nil || b.Kind() == 't' {
		return b
	}
	first, _ := mcpwire.ReadObject(a)
	second, _ := mcpwire.ReadObject(b)
	if first == nil {
		return a
	}
	for key, value := range second {
		first[key] = union(first[key], value)
	}
	return first.JSON()
}

// list joins every page of every server's list. A server that fails is left out, so that the others can be used.
func (h *hub) list(ctx context.Context, method mcp.MCPMethod, meta jsontext.Value) []jsontext.Value {
	lists := make([][]jsontext.Value, len(h.members))
	h.each(func(i int, m *member) {
		items, err := m.own.List(ctx, method, listKey(method), meta)
		if mcpwire.IsUnknownMethod(err) {
			err = nil
		} else if err != nil {
			fmt.Fprintf(h.log, "continuum: %s is left out of %s: %v\n", m.name, method, err)
		}
		h.mutex.Lock()
		defer h.mutex.Unlock()
		if method == mcp.MethodToolsList {
			m.unlisted = err
		}
		for _, text := range items {
			item, _ := mcpwire.ReadObject(text)
			if item == nil {
				continue
			}
			if uri := cmp.Or(item.Text("uri"), item.Text("uriTemplate")); uri != "" {
				h.resources[uri] = m
			}
			if method == mcp.MethodToolsList || method == mcp.MethodPromptsList {
				item["name"] = mcpwire.Encode(m.name + separator + item.Text("name"))
			}
			lists[i] = append(lists[i], item.JSON())
		}
	})
	return slices.Concat(lists...)
}

// ownerOf returns the server that lists a resource, or else the one that lists
// the most like it under the same scheme. No other server is told the URI.
func (h *hub) ownerOf(ctx context.Context, uri string, meta jsontext.Value) (owner *member) {
	h.mutex.Lock()
	owner = h.resources[uri]
	h.mutex.Unlock()
	if owner != nil {
		return owner
	}
	h.list(ctx, mcp.MethodResourcesList, meta)
	h.list(ctx, mcp.MethodResourcesTemplatesList, meta)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	longest := max(0, strings.IndexByte(uri, ':'))
	for _, known := range slices.Sorted(maps.Keys(h.resources)) {
		shared := 0
		for shared < min(len(known), len(uri)) && known[shared] == uri[shared] {
			shared++
		}
		if shared > longest {
			longest, owner = shared, h.resources[known]
		}
	}
	return owner
}
