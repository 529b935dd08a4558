package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/authoring/starter"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/proxy/upstream"
)

// ListTools starts or reaches some servers, and returns their tools. It calls none.
func ListTools(ctx context.Context, servers []upstream.Server, log io.Writer) ([]starter.Tool, error) {
	ctx, cancel := context.WithTimeout(ctx, upstream.AnswerTimeout)
	defer cancel()
	var conn upstream.Conn
	requester, ended := mcpwire.NewRequester(func(line []byte) error { return conn.Send(line) }), make(chan error, 1)
	conn, err := upstream.Connect(servers, log, upstream.Handler{
		Message: func(line []byte) {
			message, _ := mcpwire.ReadObject(redacted(line))
			requester.Receive(message)
		},
		Ended: func(cause error) {
			ended <- cause
			requester.End()
		},
	})
	if err != nil {
		return nil, err
	}
	defer conn.Stop()
	definitions, err := shakeHandsAndList(ctx, conn, requester)
	if err != nil && len(ended) > 0 {
		err = cmp.Or(<-ended, errEnded)
	}
	if err != nil {
		return nil, fmt.Errorf("the tools could not be listed: %w", err)
	}
	tools, err := (&Proxy{Servers: servers}).readTools(definitions)
	var listed []starter.Tool
	for _, t := range tools {
		listed = append(listed, starter.Tool{Server: t.server, Name: t.own, Schema: t.definition["inputSchema"], Destructive: t.annotations.Destructive})
	}
	return listed, err
}

func shakeHandsAndList(ctx context.Context, conn upstream.Conn, requester *mcpwire.Requester) ([]jsontext.Value, error) {
	identity, none := mcpwire.IdentityJSON(), jsontext.Value("{}")
	hello := mcpwire.Object{"protocolVersion": mcpwire.Encode(mcp.LATEST_LEGACY_PROTOCOL_VERSION), "capabilities": none, "clientInfo": identity}
	_, err := requester.Request(ctx, mcp.MethodInitialize, hello)
	if refusal, ok := errors.AsType[*mcpwire.Refusal](err); ok && refusal.Code != mcp.INTERNAL_ERROR { // it may speak only the revision with no handshake
		meta := mcpwire.Object{mcp.MetaKeyProtocolVersion: mcpwire.Encode(mcp.LATEST_PROTOCOL_VERSION), mcp.MetaKeyClientCapabilities: none, mcp.MetaKeyClientInfo: identity}
		return requester.List(ctx, mcp.MethodToolsList, "tools", meta.JSON())
	}
	if err == nil {
		err = conn.Send(mcpwire.NotificationLine(mcp.MethodNotificationInitialized, nil))
	}
	if err != nil {
		return nil, err
	}
	return requester.List(ctx, mcp.MethodToolsList, "tools", nil)
}
