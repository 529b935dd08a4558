// Package proxy puts a gate between MCP clients and other people's servers. It
// translates the protocol; package toolgate judges, and package upstream connects.
//
// A client arrives on stdio (ServeStream) or on Streamable HTTP (Listener), and
// gets a session with its own connection to the servers. In a session:
//
//	client.go     reads the client's messages, and passes on all but calls
//	call.go       checks a call, has it judged, and sends or refuses it
//	approve.go    asks the client's user, where a call needs a person
//	catalogue.go  keeps the servers' tools: pinned, and checked against the policy (outlook.go, mistakes.go)
//	paths.go      works out which files a relative path could mean
//	answer.go     reads the servers' messages, and settles calls
//	result.go     describes a result to the policy, and withholds it
//	redact.go     takes the secrets out of everything that a server sends
//
// A message that needs no change passes byte for byte.
package proxy
