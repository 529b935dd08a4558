// Package workspace serves callers who are not trusted. The MCP server and the HTTP API both translate their requests into calls of a
// [Workspace], so the two cannot differ in what they allow.
//
// A workspace owns a root directory, outside which no path from a caller may lead, and a cache of compiled policies. A request
// names a policy by its text or its file; [Workspace.Policy] compiles it with service.Load, or returns the policy that the server
// has pinned. The request is then judged, with a state or without one, and the answer is returned with no secret in it.
package workspace
