package toolcall

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"continuum/adapters/internal/fileuri"

	"github.com/go-json-experiment/json/jsontext"
)

// An observer fills in one Call.
type observer struct {
	*Call
	root, folder, home string
	made               links
	changes            int // counts the writes and deletes inside the root
	swept              int // entries of the directories that are read whole

	place     Place
	worktrees func() []string   // the other ones of the repository, which a call with no path never needs
	line      string            // of the step that is being described
	written   []string          // absolute paths
	deleted   []deletion        // likewise
	moved     map[string]string // where each file that the call moves came from
	proofs    []func()          // each tries to show that an effect is recoverable
	sources   []pushSource      // one for each push
	history   gitHistory
	started   []string  // the names of the containers that it starts
	deadline  time.Time // for all runs of git
	own       *ownFiles // read when first needed
	nesting   int       // of the scripts that are followed only for their effects
}

func (p Place) observe(session, tool string, input jsontext.Value) *observer {
	absolute := func(path string) string {
		if isRooted(path) {
			return path
		}
		here, _ := os.Getwd() // with no current directory, nothing can be said
		return join(here, path)
	}
	o := &observer{Call: &Call{Session: session, Tool: tool, Input: input, Kind: Other}, made: links{}, place: p, moved: map[string]string{}}
	o.observer = o
	if len(input) == 0 {
		o.Input = jsontext.Value("{}")
	}
	o.root = filepath.FromSlash(p.Root)
	if !p.RootIsResolved {
		o.root = o.made.resolve(absolute(p.Root))
	}
	o.folder = o.root
	if p.Folder != "" {
		o.folder = o.made.resolve(absolute(p.Folder))
	}
	o.home, _ = os.UserHomeDir()
	o.worktrees = sync.OnceValue(func() []string { return otherWorktrees(o.root) })
	o.Root = filepath.ToSlash(o.root)
	resolved := map[string]string{} // most of the gate's files share a directory
	for _, file := range p.GateFiles {
		dir, name := filepath.Split(absolute(file))
		if resolved[dir] == "" {
			resolved[dir] = o.made.resolve(dir)
		}
		path := filepath.Join(resolved[dir], name)
		if _, err := os.Readlink(path); err == nil {
			o.GateFiles = append(o.GateFiles, o.names(path)...)
		} else {
			o.GateFiles = append(o.GateFiles, o.shown(path))
		}
	}
	return o
}

func (o *observer) wants(key string) bool { return o.place.Wants == nil || o.place.Wants(key) }

func (o *observer) done() *Call {
	o.addRepositoryFacts()
	for _, list := range []*[]string{&o.Reads, &o.Writes, &o.Deletes, &o.Unclear} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return o.Call
}

// shown writes a resolved path as the document has it.
func (o *observer) shown(path string) string {
	if worktree := o.worktreeOf(path); worktree != "" {
		path, _ = within(worktree, path)
	}
	return filepath.ToSlash(path)
}

// names returns where an absolute path leads. A link in the repository is named
// as well, since a rule about ".env" is about that name, wherever it leads.
func (o *observer) names(path string) []string {
	target, entry := o.made.resolve(path), o.made.entry(path)
	if entry != target && o.worktreeOf(entry) != "" {
		return []string{o.shown(target), o.shown(entry)}
	}
	return []string{o.shown(target)}
}

// An access is what is done to a file.
type access int

const (
	reading access = iota
	writing
	replacing // writing, of a link itself and not of what it leads to
	deleting
)

// note records an access to an absolute path.
func (o *observer) note(what access, path string) {
	var names []string
	if what >= replacing {
		names = []string{o.shown(o.made.entry(path))}
	} else {
		names = o.names(path)
		if isStream(names[0]) {
			return
		} else if strings.HasPrefix(names[0], "/dev/tcp/") || strings.HasPrefix(names[0], "/dev/udp/") {
			o.Network = true
			return
		}
	}
	list := [...]*[]string{reading: &o.Reads, writing: &o.Writes, replacing: &o.Writes, deleting: &o.Deletes}[what]
	*list = append(*list, names...)
	if what == deleting {
		o.deleted = append(o.deleted, deletion{o.made.entry(path), o.line})
	} else if what != reading {
		entry := o.made.entry(path)
		o.written = append(o.written, entry)
		if isGitData(entry) {
			o.cause("git", Rewrites, "git's own file "+o.shown(entry))
		}
	}
	if what != reading && slices.ContainsFunc(names, func(name string) bool { return !isRooted(name) }) {
		o.changes++
	}
}

// isStream reports whether a path is no file, but a way to drop or pass on bytes.
func isStream(path string) bool {
	switch name, isDevice := strings.CutPrefix(path, "/dev/"); name {
	case "null", "stdin", "stdout", "stderr", "tty", "zero", "random", "urandom":
		return isDevice
	default:
		return isDevice && strings.HasPrefix(name, "fd/") && strings.Count(name, "/") == 1
	}
}

// noteGiven is note for a path in a tool's arguments.
func (o *observer) noteGiven(what access, path string) {
	if file, isFile := fileuri.Path(path); isFile {
		o.note(what, join(o.folder, file))
	}
	path = strings.TrimPrefix(path, "file://") // as a tool that decodes nothing would
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = o.home + path[1:]
	}
	o.note(what, join(o.folder, path))
	// Some tools tidy a path before they open it, and some do not.
	if strings.Contains(path, "..") {
		o.note(what, filepath.Clean(join(o.folder, path)))
	}
}

// cause records an effect of the step that is being described, and returns its position.
func (o *observer) cause(area string, action Action, what string) int {
	o.Effects = append(o.Effects, Effect{Area: area, Action: action, What: visible(what), Line: o.line})
	return len(o.Effects) - 1
}

// unless marks an effect as recoverable, if a rule asks and the proof succeeds.
func (o *observer) unless(effect int, recoverable func() bool) {
	o.proofs = append(o.proofs, func() { o.Effects[effect].Recoverable = recoverable() })
}

func (o *observer) unclear(why string) {
	o.Opaque, o.Unclear = true, append(o.Unclear, why)
}
