// Package mcpwire holds what the MCP server and the MCP proxy share: JSON-RPC
// messages, the rules by which a request names its revision, and the framing
// of the stdio transport. It judges nothing.
//
// Bytes come in through EachLine or an HTTP body, and Parse makes a Message of
// them. A Message makes its own Reply, which a LineWriter sends.
package mcpwire
