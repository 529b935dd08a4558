package hook

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"

	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A Diagnosis says whether a client that starts in some directory is gated.
type Diagnosis struct {
	Client    Client    `json:"client"`
	Installed bool      `json:"installed"` // for this project, though perhaps not for this directory
	WillRun   bool      `json:"will_run"`
	Settings  string    `json:"settings,omitzero"`
	Policy    string    `json:"policy,omitzero"`
	LastRun   time.Time `json:"last_run,omitzero"`
	Problems  []string  `json:"problems,omitempty"` // why it will not run, or will refuse every call
	Notes     []string  `json:"notes,omitempty"`
}

func (d Diagnosis) String() string {
	var out strings.Builder
	verdict := "the hook will run here"
	switch {
	case !d.Installed && len(d.Problems) == 0:
		return fmt.Sprintf("%-8s no hook. To add one: continuum hook install %[1]s\n", d.Client)
	case !d.WillRun:
		verdict = "the hook will NOT work here"
	}
	ran := "It has not run yet."
	if !d.LastRun.IsZero() {
		ran = "It last ran at " + d.LastRun.Format(time.RFC3339) + "."
	}
	fmt.Fprintf(&out, "%-8s %s. %s\n", d.Client, verdict, ran)
	lines := slices.Concat(d.Problems, d.Notes)
	if d.Installed {
		lines = slices.Insert(lines, 0, d.Settings+" names "+d.Policy+".")
	}
	for _, line := range lines {
		fmt.Fprintf(&out, "         %s\n", plain.Escaped(line))
	}
	return out.String()
}

// settingsAt returns the files that the client reads when it starts in a directory, each with the project that its hooks are told of.
func (c Client) settingsAt(dir string) (files [][2]string) {
	root, _ := toolcall.RepositoryOf(dir)
	add := func(client Client, scope Scope, in, project string) {
		files = append(files, [2]string{Installation{Client: client, Scope: scope, Folder: in}.File(), project})
	}
	switch c {
	case Claude:
		add(c, Project, dir, dir)
		add(c, Local, root, dir)
	case Gemini, Cursor:
		add(c, Project, dir, dir)
	case Codex:
		add(c, Project, root, dir)
	case Copilot, VSCode:
		add(c, Project, root, root)
		add(Claude, Project, root, root)
		files = append(files, [2]string{filepath.Join(root, ".github", "copilot", "settings.json"), root}, [2]string{filepath.Join(root, ".github", "copilot", "settings.local.json"), root})
	}
	add(c, User, "", dir)
	return files
}

// hooksAt returns our hooks that the client would load in a directory, and what in its settings would keep them from working.
func (c Client) hooksAt(dir string) (hooks []installed, problems []string) {
	before, after := c.events()
	for _, source := range c.settingsAt(dir) {
		path, project := source[0], source[1]
		settings, err := readSettings(path)
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s cannot be read: %v.", path, err))
		} else if settings.turnsHooksOff() {
			problems = append(problems, path+" turns every hook off.")
		}
		for _, in := range settings.hooksFor(before[0], path, project) {
			if below, err := filepath.Rel(in.below, dir); in.below != "" && (err != nil || below == "." || !filepath.IsLocal(below)) {
				continue
			}
			if len(settings.hooksFor(after[0], path, project)) == 0 {
				problems = append(problems, fmt.Sprintf("%s has no hook for %s, so no tests can pass. Install it again.", path, after[0]))
			}
			hooks = append(hooks, in)
		}
	}
	return hooks, problems
}

// Diagnose says, for each client, whether its hook will run if it starts in a directory. It changes nothing.
func Diagnose(dir string) (all []Diagnosis, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	root, _ := toolcall.RepositoryOf(dir)
	for _, name := range Clients() {
		d := Diagnosis{Client: Client(name)}
		hooks, problems := d.Client.hooksAt(dir)
		if len(hooks) == 0 && dir != root {
			hooks, _ = d.Client.hooksAt(root)
			if len(hooks) > 0 {
				problems = append(problems, d.Client.subdirectoryAdvice(root))
			}
		}
		d.Problems = problems
		if len(hooks) > 0 {
			d.examine(hooks[0], root)
		}
		all = append(all, d)
	}
	return all, nil
}

func (c Client) subdirectoryAdvice(root string) string {
	advice := fmt.Sprintf("%s reads no hooks from %s when it starts in a subdirectory. Start it there", c.Title(), root)
	switch c {
	case Claude:
		return advice + ", or run there: continuum hook install claude"
	case Gemini:
		return advice + ", or run there: continuum hook install gemini --subdirectories"
	}
	return advice + "."
}

func (d *Diagnosis) examine(in installed, root string) {
	d.Installed, d.Settings, d.Policy, d.LastRun = true, in.file, in.Policy, in.notes().LastRun(string(d.Client))
	if _, err := exec.LookPath(in.program); err != nil {
		d.Problems = append(d.Problems, in.program+" is not on the PATH, so no call can be judged.")
	}
	if _, err := in.Explain("true", root); err != nil {
		problem, _, _ := strings.Cut(scrub.Text(err.Error()), "\n")
		d.Problems = append(d.Problems, "No call can be judged: "+problem)
	}
	switch d.Client {
	case Codex:
		d.Problems = append(d.Problems, codexProblems(in, root)...)
	case Gemini:
		if !geminiTrusts(root) {
			d.Notes = append(d.Notes, "Gemini CLI reads a project's hooks only once you have trusted its directory.")
		}
	case Cursor, Copilot, VSCode:
		d.Notes = append(d.Notes, d.Client.Title()+" reads a project's hooks only once you have trusted its directory.")
	}
	if d.Client == VSCode && in.Client == Claude {
		d.Notes = append(d.Notes, "Its settings may leave out Claude Code's hooks. To be sure: continuum hook install vscode")
	}
	if matcher := in.entry.Matcher; matcher != "" && !english.Among(matcher, "* .* **") {
		d.Notes = append(d.Notes, "It sees only the tools that match "+matcher+".")
	}
	if in.Shadow {
		d.Notes = append(d.Notes, "It is in shadow, so it stops nothing.")
	}
	d.WillRun = len(d.Problems) == 0
}

// codexProblems reads Codex's own record of what its user trusts. Codex skips any other hook, and does not say so.
func codexProblems(in installed, root string) (problems []string) {
	var config struct {
		Features struct{ Hooks *bool }
		Projects map[string]struct {
			Trust string `toml:"trust_level"`
		}
		Hooks struct {
			State map[string]struct {
				Hash    string `toml:"trusted_hash"`
				Enabled *bool
			}
		}
	}
	path := filepath.Join(Codex.home(), "config.toml")
	text, _ := os.ReadFile(path) // with no file, nothing is trusted
	if toml.Unmarshal(text, &config) != nil {
		return []string{path + " cannot be read."}
	}
	if config.Features.Hooks != nil && !*config.Features.Hooks {
		problems = append(problems, path+" turns every hook off.")
	}
	if filepath.Dir(in.file) != Codex.home() && config.Projects[root].Trust != "trusted" {
		problems = append(problems, "Codex does not trust this project yet, so it reads none of its hooks.")
	}
	switch trust := config.Hooks.State[fmt.Sprintf("%s:pre_tool_use:%d:%d", in.file, in.entry.group, in.entry.position)]; {
	case trust.Enabled != nil && !*trust.Enabled:
		problems = append(problems, "The hook is turned off in Codex. Open /hooks there.")
	case trust.Hash != codexHash(in.entry):
		problems = append(problems, "Codex skips the hook until you trust it as it is now written. Open /hooks there.")
	}
	return problems
}

// codexHash returns the digest by which Codex knows a handler of PreToolUse.
func codexHash(e entry) string {
	type handler struct {
		Async   bool   `json:"async"`
		Command string `json:"command"`
		Timeout int64  `json:"timeout"`
		Type    string `json:"type"`
	}
	const usualTimeout = 600
	if e.Timeout == 0 {
		e.Timeout = usualTimeout
	}
	text, _ := json.Marshal(struct { // it has been read from JSON
		Event   string    `json:"event_name"`
		Hooks   []handler `json:"hooks"`
		Matcher string    `json:"matcher,omitzero"`
	}{"pre_tool_use", []handler{{Command: e.Command, Timeout: e.Timeout, Type: "command"}}, e.Matcher})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

func geminiTrusts(root string) bool {
	var folders map[string]string
	text, _ := os.ReadFile(filepath.Join(Gemini.home(), "trustedFolders.json")) // with no file, nothing is trusted
	_ = json.Unmarshal(text, &folders, jsontext.AllowDuplicateNames(true))
	for dir, trust := range folders {
		if trust == "TRUST_PARENT" {
			dir = filepath.Dir(dir)
		}
		if below, err := filepath.Rel(dir, root); err == nil && filepath.IsLocal(below) && trust != "DO_NOT_TRUST" {
			return folders[root] != "DO_NOT_TRUST"
		}
	}
	return false
}
