// Package upstream connects the proxy to the MCP servers behind it. It carries
// messages, and judges none.
//
// ReadConfig turns a file in the mcpServers form into Servers. Connect returns
// one Conn for them: a child process on stdio, a remote server on Streamable
// HTTP, or a hub, which makes several servers look like one. Each message goes
// in through Conn.Send as a line of JSON, and comes out through the Handler.
//
// Every request is answered, or else the connection ends.
package upstream
