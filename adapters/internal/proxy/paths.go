package proxy

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/fileuri"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/internal/proxy/upstream"
	"continuum/lang/english"
	"continuum/lang/program"
)

// pathKeys are the keys of a call's document that hold paths.
const pathKeys = "reads writes deletes effects"

// pathKeysOf returns those that an entity's rules read.
func pathKeysOf(entity *program.Entity) (keys []string) {
	for _, field := range entity.Inputs() {
		for _, path := range pathsOf(field, nil) {
			if len(path) > 0 && english.Among(path[0], pathKeys) {
				keys = append(keys, path[0])
			}
		}
	}
	return keys
}

// A workplace is where a server may resolve a relative path from.
type workplace struct {
	bases []string // besides the root
	// isKnown says that someone has told the server, in the proxy's sight, where its files are.
	// Otherwise its own settings may name any directory.
	isKnown bool
}

func workplaceOf(server *upstream.Server, root string) workplace {
	start, given := server.Directories()
	var w workplace
	for _, directory := range given {
		w.bases = append(w.bases, directory.Path)
		w.isKnown = w.isKnown || directory.HoldsWork
	}
	if resolved, err := filepath.EvalSymlinks(start); err == nil && start != "" {
		// A server that is given directories works in them, and not wherever its client was started.
		relative, _ := filepath.Rel(root, resolved)
		if !w.isKnown || server.Directory != "" || filepath.IsLocal(relative) {
			w.bases = append(w.bases, resolved)
		}
	}
	w.bases = slices.DeleteFunc(union(w.bases, nil), func(directory string) bool { return filepath.ToSlash(directory) == root })
	return w
}

// describe returns the document of a call. The protocol does not say where a server resolves a relative
// path from, so the document has every file that it could mean. unplaced lists the keys for which that cannot be told.
func (s *session) describe(name string, arguments jsontext.Value) (call *toolcall.Call, unplaced []string) {
	server, tool := s.route(name)
	from := func(base string, arguments jsontext.Value) *toolcall.Call {
		place := toolcall.Place{Root: s.root, RootIsResolved: true, Folder: base, Wants: s.Gate.Policy().Program().ReadsKey}
		return place.MCP(s.Session, server, tool, arguments)
	}
	call = from("", arguments)
	call.GateFiles = s.gateFiles
	if len(call.Reads)+len(call.Writes)+len(call.Deletes) == 0 {
		return call, nil
	}
	own := s.workplaces[server]
	s.mutex.Lock()
	bases, isKnown := slices.Concat(own.bases, s.roots), own.isKnown || s.RootGiven || len(s.roots) > 0
	s.mutex.Unlock()
	named := directoryArguments(arguments, append([]string{s.root}, bases...))
	if !isKnown && !slices.ContainsFunc(named, func(a directoryArgument) bool { return a.isAbsolute }) {
		unplaced = differingKeys(call, from(filepath.Join(s.root, "some other directory"), arguments))
	}
	for _, base := range bases {
		addFiles(call, from(base, arguments))
	}
	for _, argument := range named {
		addFiles(call, from(argument.path, argument.others))
	}
	return call, unplaced
}

// A directoryArgument names a directory that a call's other paths may start in, as repo_path does for git.
type directoryArgument struct {
	path       string
	isAbsolute bool           // as it was given
	others     jsontext.Value // the call's arguments without it
}

func directoryArguments(arguments jsontext.Value, bases []string) (found []directoryArgument) {
	given, _ := mcpwire.ReadObject(arguments) // what is no object has none
	for _, key := range slices.Sorted(maps.Keys(given)) {
		namesBase := slices.ContainsFunc(english.NameWords(key), func(word string) bool {
			return english.Among(word, "repo repository project workspace root base cwd workdir dir folder directory vault")
		})
		if !namesBase || given.Text(key) == "" {
			continue
		}
		others := maps.Clone(given)
		delete(others, key)
		for _, path := range upstream.DirectoriesAt(given.Text(key), bases...) {
			found = append(found, directoryArgument{path, filepath.IsAbs(given.Text(key)), others.JSON()})
		}
	}
	return found
}

func differingKeys(a, b *toolcall.Call) (keys []string) {
	for key, isSame := range map[string]bool{
		"reads": slices.Equal(a.Reads, b.Reads), "writes": slices.Equal(a.Writes, b.Writes),
		"deletes": slices.Equal(a.Deletes, b.Deletes), "effects": slices.Equal(a.Effects, b.Effects),
	} {
		if !isSame {
			keys = append(keys, key)
		}
	}
	return keys
}

func addFiles(call, other *toolcall.Call) {
	for _, effect := range other.Effects {
		if !slices.Contains(call.Effects, effect) {
			call.Effects = append(call.Effects, effect)
		}
	}
	call.Reads, call.Writes, call.Deletes = union(call.Reads, other.Reads), union(call.Writes, other.Writes), union(call.Deletes, other.Deletes)
}

// checkPlace refuses a call if its rules read paths that could lie anywhere.
func (s *session) checkPlace(c *catalogue, name string, unplaced []string) *refusal {
	if c.byName[name] == nil {
		name = ""
	}
	if !slices.ContainsFunc(unplaced, func(key string) bool { return slices.Contains(c.pathKeys[name], key) }) {
		return nil
	}
	s.sayOnce("a relative path cannot be judged, since nothing says where the server resolves it from; give that directory as --root")
	return &refusal{reason: "It has a relative path, and the proxy has not been told where the server resolves one from. " +
		"Use an absolute path, or ask the user to start the proxy with --root."}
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
