// Package mcp serves a workspace's use cases as Model Context Protocol tools.
// It only translates: no policy, path or state is judged here.
//
// The protocol's types, versions and header rules are mcp-go's. Its server
// package is not linked, since that compiles JSON Schema's metaschemas at
// start-up, which every other command would pay for.
//
// A request arrives through [Server.ServeStream] or [Server.ServeHTTP], and is dispatched to a tool. Each of the
// [ToolSets] has a file, whose tools read their arguments, make one call to package workspace or another
// application package, and return its answer.
package mcp
