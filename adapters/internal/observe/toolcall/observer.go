package toolcall

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"continuum/adapters/internal/fileuri"

	"github.com/go-json-experiment/json/jsontext"
)

// An observer fills in one Call.
type observer struct {
	*Call
	root, folder, home string
	made               links
	changes            int // counts the writes and deletes inside the root
	swept              int // entries of the folders that are read whole
}

func (p Place) observe(session, tool string, input jsontext.Value) *observer {
	here, _ := os.Getwd() // needed only for relative paths
	o := &observer{Call: &Call{Session: session, Tool: tool, Input: input, Kind: Other}, made: links{}}
	if len(input) == 0 {
		o.Input = jsontext.Value("{}")
	}
	o.root = o.made.resolve(join(here, p.Root))
	o.folder = o.made.resolve(join(here, cmp.Or(p.Folder, o.root)))
	o.home, _ = os.UserHomeDir()
	o.Root = filepath.ToSlash(o.root)
	for _, file := range p.GateFiles {
		o.GateFiles = append(o.GateFiles, o.names(join(here, file))...)
	}
	return o
}

func (o *observer) done() *Call {
	for _, list := range []*[]string{&o.Reads, &o.Writes, &o.Deletes, &o.Unclear} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return o.Call
}

// shown writes a resolved path as the document has it.
func (o *observer) shown(path string) string {
	if relative, inside := within(o.root, path); inside {
		path = relative
	}
	return filepath.ToSlash(path)
}

// names returns where an absolute path leads. A link in the repository is named
// as well, since a rule about ".env" is about that name, wherever it leads.
func (o *observer) names(path string) []string {
	target, entry := o.made.resolve(path), o.made.entry(path)
	if _, inside := within(o.root, entry); inside && entry != target {
		return []string{o.shown(target), o.shown(entry)}
	}
	return []string{o.shown(target)}
}

// An effect is what is done to a file.
type effect int

const (
	reading effect = iota
	writing
	replacing // writing, of a link itself and not of what it leads to
	deleting
)

// note records an effect on an absolute path.
func (o *observer) note(what effect, path string) {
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
func (o *observer) noteGiven(what effect, path string) {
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

func (o *observer) unclear(why string) {
	o.Opaque, o.Unclear = true, append(o.Unclear, why)
}
