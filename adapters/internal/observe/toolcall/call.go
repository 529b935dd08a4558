package toolcall

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Kind is what sort of tool is called.
type Kind string

// The kinds.
const (
	Read  Kind = "read"
	Write Kind = "write"
	Shell Kind = "shell"
	Fetch Kind = "fetch"
	MCP   Kind = "mcp"
	Other Kind = "other"
)

// A Call is the document. Its paths have their links resolved and forward
// slashes, and are relative to Root if they are inside it.
type Call struct {
	Session string         `json:"session"`
	Root    string         `json:"root"`
	Tool    string         `json:"tool"`
	Server  string         `json:"server,omitzero"` // of an MCP tool, if it is known
	Input   jsontext.Value `json:"input"`
	Kind    Kind           `json:"kind"`

	Client string `json:"client,omitzero"`
	User   string `json:"user,omitzero"`
	Host   string `json:"host,omitzero"`
	Branch string `json:"branch,omitzero"` // that is checked out where the call is made

	Commands [][]string `json:"commands"`
	Steps    []Step     `json:"steps"`
	Effects  []Effect   `json:"effects,omitzero"`
	Pushes   []Push     `json:"pushes,omitzero"`

	Reads   []string `json:"reads"`
	Writes  []string `json:"writes"`
	Deletes []string `json:"deletes"`
	Network bool     `json:"network"`

	Opaque  bool     `json:"opaque"`
	Unclear []string `json:"unclear"` // why it is opaque

	GateFiles []string `json:"gate_files"` // the policy, its state, and whatever else the gate stands on

	// Only the proxy knows these.
	Annotations *Annotations `json:"annotations,omitzero"`
	Result      *Result      `json:"result,omitzero"`

	Phase Phase `json:"phase,omitzero"`

	observer *observer // for Notes
}

// A Step is one thing that a shell call does, in the order of the text.
type Step struct {
	// Line is the command without its wrappers: "git push" for "env X=1 /bin/git -C . push".
	Line   string `json:"line"`
	Folder string `json:"folder"` // "" if it cannot be told

	// Worktree is the root of the one that holds the directory. It is given only in a call that pushes.
	Worktree string `json:"worktree,omitzero"`

	Program    string            `json:"program,omitzero"`
	Subcommand string            `json:"subcommand,omitzero"`
	Flags      []string          `json:"flags,omitzero"`    // "-u" and "-f" for -uf, and "--name" for --name=value
	Options    map[string]string `json:"options,omitzero"`  // the flags that have a value
	Operands   []string          `json:"operands,omitzero"` // after the subcommand
	Role       Role              `json:"role,omitzero"`
	DryRun     bool              `json:"dry_run,omitzero"` // or it only prints its help

	// Changes says that it writes or deletes inside the root.
	Changes bool `json:"changes"`
	// Known says that the call lists what this program does to files. A script, or make, may do anything.
	Known bool `json:"known"`
	// Proven says that the call cannot succeed unless this step has.
	Proven bool `json:"proven"`
	// Guards is how many of the steps straight after it run only if it succeeds.
	Guards int `json:"guards"`

	dir string // absolute, or "" if it cannot be told
}

// A Role is what a step is for, where that is known.
type Role string

// The roles.
const (
	Test  Role = "test"  // it runs tests
	Check Role = "check" // it builds, lints, looks or works on another machine, and leaves the source alone
)

// An Effect is something that a call does which may be hard to take back.
type Effect struct {
	// Area is git, files, database, cloud, kubernetes, containers, infrastructure, publishing, system, gate or other.
	Area   string `json:"area"`
	Action Action `json:"action"`
	What   string `json:"what"`          // in a few words; in the area files, a path
	Line   string `json:"line,omitzero"` // of its step
	DryRun bool   `json:"dry_run,omitzero"`
	// Production says that its command, or a variable set for it, has a word such as "prod".
	Production bool `json:"production,omitzero"`
	// Recoverable says that it was shown to lose nothing that cannot be had again.
	Recoverable bool `json:"recoverable,omitzero"`
}

// An Action is the kind of an effect.
type Action string

// The actions.
const (
	Destroys  Action = "destroys"
	Rewrites  Action = "rewrites"  // replaces what was there
	Publishes Action = "publishes" // releases or deploys
	Disrupts  Action = "disrupts"  // stops something that is running, or cuts it off
	Exposes   Action = "exposes"   // opens something to others, or lifts a protection
	Changes   Action = "changes"   // routine work, which matters only in production
)

// A Push is one "git push" that is no dry run.
type Push struct {
	Step     int      `json:"step"` // its position in the steps
	Remote   string   `json:"remote"`
	Branches []string `json:"branches"` // that it updates or deletes there; "*" for many
	Forced   bool     `json:"forced"`
	// Sends is false if it only deletes.
	Sends bool `json:"sends"`
	// Worktree is the root of the one that has checked out what it sends, if one has.
	Worktree string `json:"worktree,omitzero"`
	// Runs are the earlier steps, oldest first, that ran on exactly the content that it
	// sends. One is proven if it succeeded.
	Runs []Step `json:"runs,omitzero"`
}

// JSON returns the document. It fails if the input is not JSON, or repeats a key.
func (c *Call) JSON() ([]byte, error) {
	// Clients cut text in the middle of a character, and file names may be any bytes.
	return json.Marshal(c, jsontext.AllowInvalidUTF8(true))
}
