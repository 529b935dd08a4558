package hook

// Reading back the hooks that are in the clients' settings.

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"continuum/adapters/internal/observe/toolcall"
	"continuum/lang/packs"
)

// An installed is a hook that was found in a client's settings, for the event before a call.
type installed struct {
	Hook
	file    string
	program string
	below   string // if it is only for the sessions that start below a directory
	entry   entry
}

// An entry is a handler in a client's settings, or a group of them.
type entry struct {
	Command string  `json:"command"`
	Timeout int64   `json:"timeout"`
	Matcher string  `json:"matcher"`
	Hooks   []entry `json:"hooks"`

	group, position int
}

// A settingsFile is what the doctor needs of a client's settings.
type settingsFile struct {
	Hooks      map[string]jsontext.Value `json:"hooks"`
	DisableAll bool                      `json:"disableAllHooks"`
	Gemini     struct {
		Enabled *bool `json:"enabled"`
	} `json:"hooksConfig"`
}

func (s settingsFile) turnsHooksOff() bool {
	return s.DisableAll || s.Gemini.Enabled != nil && !*s.Gemini.Enabled
}

// readSettings returns empty settings for a file that is not there.
func readSettings(path string) (file settingsFile, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	} else if err != nil {
		return file, err
	}
	parsed, err := parseSettings(text)
	if err != nil {
		return file, err
	}
	parsed.root.Standardize()
	return file, json.Unmarshal(parsed.root.Pack(), &file)
}

// hooksFor returns our handlers for an event. project is where the client's variables would point.
func (s settingsFile) hooksFor(event, path, project string) (found []installed) {
	var groups []entry
	_ = json.Unmarshal(s.Hooks[event], &groups) // the client would not run them either
	for i, group := range groups {
		for j, handler := range append(group.Hooks, group) {
			handler.group, handler.position, handler.Matcher = i, j, group.Matcher
			if in, ours := readCommand(handler.Command, project); ours {
				in.file, in.entry = path, handler
				found = append(found, in)
			}
		}
	}
	return found
}

// readCommand finds "PROGRAM hook CLIENT POLICY FLAGS" in a handler's command. It runs nothing.
func readCommand(command, project string) (in installed, ours bool) {
	root, _ := toolcall.RepositoryOf(project)
	script, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(command, gitRoot, shellWord(root))), "")
	if err != nil {
		return in, false
	}
	config := &expand.Config{Env: expand.FuncEnviron(func(name string) string {
		if strings.HasSuffix(name, "_PROJECT_DIR") {
			return project
		}
		return os.Getenv(name)
	})}
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CaseItem:
			pattern, _ := expand.Literal(config, node.Patterns[0]) // as below
			in.below = filepath.FromSlash(strings.TrimSuffix(pattern, "/?*"))
		case *syntax.CallExpr:
			words := make([]string, len(node.Args))
			for i, word := range node.Args {
				words[i], _ = expand.Literal(config, word) // what cannot be expanded names no policy
			}
			if len(words) >= 4 && words[1] == "hook" && slices.Contains(Clients(), words[2]) {
				in.program, in.Hook, ours = words[0], hookOf(words[2:], project), true
			}
		}
		return !ours
	})
	return in, ours
}

// hookOf reads the arguments of "continuum hook" that bear on a ruling.
func hookOf(args []string, project string) Hook {
	h := Hook{Client: Client(args[0]), Policy: args[1], Set: map[string]string{}, Shadow: slices.Contains(args, "--shadow")}
	if !filepath.IsAbs(h.Policy) && !packs.Is(h.Policy) {
		h.Policy = filepath.Join(project, h.Policy)
	}
	for i, arg := range args {
		flag, value, attached := strings.Cut(arg, "=")
		if !attached && i+1 < len(args) {
			value = args[i+1]
		}
		switch flag {
		case "--state":
			h.State.State = value
		case "--system":
			h.State.System = value
		case "--root":
			h.Root = value
		case "--set":
			name, constant, _ := strings.Cut(value, "=")
			h.Set[name] = constant
		}
	}
	return h
}

// Installed returns the hook that a client would run in a directory, as it was installed; or
// else one for agent.pi at the root of the repository.
func Installed(dir string) *Hook {
	root, _ := toolcall.RepositoryOf(dir)
	for _, project := range []string{dir, root} {
		for _, name := range Clients() {
			if hooks, _ := Client(name).hooksAt(project); len(hooks) > 0 {
				return &hooks[0].Hook
			}
		}
	}
	return &Hook{Client: Claude, Policy: filepath.Join(root, "agent.pi")}
}
