package proxy

import (
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/fileuri"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/internal/proxy/upstream"
)

// basesOf returns the directories, besides the root, from which a server may resolve a relative path.
func basesOf(server *upstream.Server, root string) []string {
	start, given := server.Directories()
	if resolved, err := filepath.EvalSymlinks(start); err == nil && start != "" {
		// A server that is given directories works in them, and not wherever its client was started.
		relative, _ := filepath.Rel(root, resolved)
		if given == nil || server.Directory != "" || filepath.IsLocal(relative) {
			given = append(given, resolved)
		}
	}
	return slices.DeleteFunc(given, func(directory string) bool { return filepath.ToSlash(directory) == root })
}

// describe returns the document of a call. The protocol does not say where a server
// resolves a relative path from, so the document has every file that it could mean.
func (s *session) describe(name string, arguments jsontext.Value) *toolcall.Call {
	server, tool := s.route(name)
	place := toolcall.Place{Root: s.root, Wants: s.Gate.Policy().Program().ReadsKey}
	call := place.MCP(s.Session, server, tool, arguments)
	call.GateFiles = s.gateFiles
	if len(call.Reads)+len(call.Writes)+len(call.Deletes) == 0 {
		return call
	}
	s.mutex.Lock()
	bases := slices.Concat(s.bases[server], s.roots)
	s.mutex.Unlock()
	for _, base := range bases {
		place.Folder = base
		other := place.MCP(s.Session, server, tool, arguments)
		for _, effect := range other.Effects {
			if !slices.Contains(call.Effects, effect) {
				call.Effects = append(call.Effects, effect)
			}
		}
		call.Reads, call.Writes, call.Deletes = union(call.Reads, other.Reads), union(call.Writes, other.Writes), union(call.Deletes, other.Deletes)
	}
	return call
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// route returns the names of the server and the tool, as a policy sees them.
func (p *Proxy) route(name string) (server, tool string) {
	found, tool := upstream.Route(p.Servers, name)
	if found == nil {
		return "", name
	}
	return found.Name, tool
}

// noteRoots remembers the directories in any member that answers roots/list, since
// a file server may move to them. One that the client withdraws stays: the server may keep it.
func (s *session) noteRoots(answers mcpwire.Object) {
	for key := range answers {
		for _, item := range answers.Object(key).List("roots") {
			root, _ := mcpwire.ReadObject(item)
			directory, isFile := fileuri.Path(root.Text("uri"))
			s.mutex.Lock()
			if isFile && !slices.Contains(s.roots, directory) {
				s.roots = keep(s.roots, directory)
			}
			s.mutex.Unlock()
		}
	}
}
