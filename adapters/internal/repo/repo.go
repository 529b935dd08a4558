package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/repo/record"
)

// The entities that snapshots are of.
const (
	RepositoryEntity = "Repository"
	MemoryEntity     = "Memory"
	NoteEntity       = "Note"
	WorkEntity       = "Work"
	InitiativeEntity = "Initiative"
	SkillEntity      = "Skill"
)

// Entities lists them, in the order of their snapshots.
func Entities() []string {
	return []string{RepositoryEntity, MemoryEntity, NoteEntity, WorkEntity, InitiativeEntity, SkillEntity}
}

// Options adjusts an observation. The zero value works.
type Options struct {
	Now          time.Time // ages are counted to its day; zero for the clock
	Base         string    // what changes are measured against; "" for the default branch
	AllWorktrees bool      // owned paths are also compared with those of other worktrees
	Trial        *Trial
}

// A Trial is an edit that has not been written. A WORK then has two snapshots: one
// whose previous state is the last commit's, and one whose is the file on disk.
type Trial struct {
	File string // from the root, with slashes
	Text string
}

// A Snapshot is the facts of one thing, as `continuum check` takes them.
type Snapshot struct {
	Entity, File string
	JSON         []byte
	// Commit is set if it is of a move that a WORK made in that commit. Only a rule about moves can judge it.
	Commit string
}

// A Root is the directory that is observed.
type Root struct {
	Path string // absolute, with links resolved

	git   git.Repository
	noGit error // why it is in no repository, or nil
}

// FindRoot returns the nearest directory at or above dir, within its repository,
// that keeps a memory; or else the repository's root; or, outside Git, dir.
func FindRoot(dir string) (Root, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Root{}, fmt.Errorf("%s is not a directory", dir)
	}
	var root Root
	path, err := filepath.Abs(dir)
	if err == nil {
		root.Path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return Root{}, err
	}
	root.git, root.noGit = git.Find(root.Path)
	if errors.Is(root.noGit, git.ErrNoRepository) {
		return root, nil
	}
	for root.noGit == nil && root.Path != root.git.Root && !root.keepsMemory() {
		root.Path = filepath.Dir(root.Path)
	}
	return root, root.noGit
}

func (r Root) keepsMemory() bool { return r.kindOf(record.NotesDir) == folder }

func (r Root) abs(file string) string {
	return r.Path + string(filepath.Separator) + filepath.FromSlash(file)
}

// Prefix is the way from the top of the worktree to the root: "." or a directory.
func (r Root) Prefix() string {
	prefix, err := filepath.Rel(r.git.Root, r.Path)
	if err != nil {
		return "."
	}
	return filepath.ToSlash(prefix)
}

// Observe returns every snapshot of the repository that holds dir.
func Observe(ctx context.Context, dir string, options Options) ([]Snapshot, error) {
	root, err := FindRoot(dir)
	if err != nil {
		return nil, err
	}
	memory, err := root.Memory(ctx, options)
	if err != nil {
		return nil, err
	}
	if root.noGit != nil && root.keepsMemory() {
		return memory.Snapshots, nil
	}
	repository, err := root.Repository(ctx, options.Base, memory)
	if err != nil {
		return nil, err
	}
	return append([]Snapshot{repository}, memory.Snapshots...), nil
}

// Documents is Observe, for a caller that wants only the JSON.
func Documents(ctx context.Context, dir string) ([][]byte, error) {
	snapshots, err := Observe(ctx, dir, Options{})
	documents := make([][]byte, len(snapshots))
	for i, snapshot := range snapshots {
		documents[i] = snapshot.JSON
	}
	return documents, err
}

// An encoder writes snapshots, in a buffer that it uses again.
type encoder struct {
	buffer  bytes.Buffer
	options json.Options
	among   string // and what stands around it
}

func newEncoder() *encoder {
	// A file's name need not be UTF-8.
	options := json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
	return &encoder{options: options, among: `","among":["` + strings.Join(Entities(), `","`) + `"],"entity_state":`}
}

func snapshotOf[Facts any](e *encoder, entity, file string, facts Facts) Snapshot {
	e.open(entity)
	writeFacts(e, facts)
	return e.close(entity, file)
}

// open writes the snapshot up to its facts. It
// names every entity, so that a policy need declare only those that it judges.
func (e *encoder) open(entity string) {
	e.buffer.Reset()
	e.buffer.WriteString(`{"trigger_type":"event","entity":"`)
	e.buffer.WriteString(entity)
	e.buffer.WriteString(e.among)
}

// writeFacts returns the JSON that it adds.
func writeFacts[Facts any](e *encoder, facts Facts) []byte {
	start := e.buffer.Len()
	if err := json.MarshalWrite(&e.buffer, facts, e.options); err != nil {
		panic(err) // facts are text, numbers and booleans
	}
	return e.buffer.Bytes()[start:]
}

func (e *encoder) close(entity, file string) Snapshot {
	e.buffer.WriteByte('}')
	return Snapshot{Entity: entity, File: file, JSON: bytes.Clone(e.buffer.Bytes())}
}
