package repo

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/record"
)

// Memory is the facts of what a repository keeps as Markdown.
type Memory struct {
	Snapshots []Snapshot
	Moves     []Snapshot // that were committed since the base
	Records   []*Record  // by file
}

// An observation is one reading of a memory.
type observation struct {
	Options
	*tree
	targets targets
	today   time.Time

	notes []Snapshot     // by entry; zero for what is not a note
	kept  []*record.Note // by entry, for those that other facts come from

	past          past
	defaultBranch string
	elsewhere     []*Record // in other worktrees
	branch        branchFacts
}

// Memory reads every note and record. A file that cannot be read is a fact, and not an error.
func (r Root) Memory(ctx context.Context, options Options) (*Memory, error) {
	o := &observation{Options: options}
	if o.Now.IsZero() {
		o.Now = time.Now()
	}
	o.today = time.Date(o.Now.Year(), o.Now.Month(), o.Now.Day(), 0, 0, 0, 0, time.UTC)

	var asking errgroup.Group // Git answers while the files are read
	if r.noGit == nil && r.kindOf(record.WorkDir) == folder {
		asking.Go(func() (err error) { o.past, err = r.recordsAt(ctx, "HEAD"); return err })
		asking.Go(func() (err error) { o.defaultBranch, _, err = r.git.DefaultBranch(ctx); return err })
		if o.AllWorktrees {
			asking.Go(func() (err error) { o.elsewhere, err = r.workElsewhere(ctx); return err })
		}
	}
	o.tree = r.walk()
	if o.Trial != nil && o.find(o.Trial.File) < 0 {
		o.entries = append(o.entries, entry{file: o.Trial.File})
	}
	o.targets = newTargets(r, o.entries)
	o.readNotes(ctx)
	if err := cmp.Or(asking.Wait(), ctx.Err()); err != nil {
		return nil, err
	}

	memory := &Memory{Records: o.records()}
	if err := o.findPrevious(ctx, memory.Records); err != nil {
		return nil, err
	}
	if err := o.readBranch(ctx, memory.Records); err != nil {
		return nil, err
	}
	facts, encoder := o.memoryFacts(), newEncoder()
	memory.Snapshots = slices.Concat(
		[]Snapshot{snapshotOf(encoder, MemoryEntity, facts.File, &facts)},
		slices.DeleteFunc(o.notes, func(s Snapshot) bool { return s.JSON == nil }),
		o.recordSnapshots(memory.Records, facts.PredatesInitiatives),
		o.skillSnapshots(encoder),
	)
	for _, m := range o.branch.moves {
		snapshot := o.workSnapshot(encoder, newRecord(m.file, m.after), m.before, nil, facts.PredatesInitiatives)
		snapshot.Commit = m.commit
		memory.Moves = append(memory.Moves, snapshot)
	}
	return memory, nil
}

// InParallel shares the numbers below n among the cores. start is called once
// on each, and returns what is done with a number.
func InParallel(n int, start func() func(i int)) {
	const batch = 16
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+batch-1)/batch) {
		workers.Go(func() {
			for do := start(); ; {
				first := int(next.Add(batch)) - batch
				if first >= n {
					return
				}
				for i := first; i < min(first+batch, n); i++ {
					do(i)
				}
			}
		})
	}
	workers.Wait()
}

func (o *observation) readNotes(ctx context.Context) {
	o.notes, o.kept = make([]Snapshot, len(o.entries)), make([]*record.Note, len(o.entries))
	InParallel(len(o.entries), func() func(int) {
		files, encoder, facts := new(reader), newEncoder(), new(noteFacts)
		return func(i int) {
			e := o.entries[i]
			if !e.isNote() || ctx.Err() != nil {
				return
			}
			keep := recordPrefix(e.file) != "" || e.file == record.EntryNote || strings.HasPrefix(e.file, record.SkillsDir)
			note, err := o.parse(files, e, keep)
			if keep {
				o.kept[i] = note
			}
			o.describe(facts, e.file, note, err)
			o.notes[i] = snapshotOf(encoder, NoteEntity, e.file, facts)
		}
	})
}

// parse reads a note. Unless it is to be kept, it is good only until the reader's next file.
func (o *observation) parse(files *reader, e entry, keep bool) (*record.Note, error) {
	if o.Trial != nil && e.file == o.Trial.File {
		return record.Parse(o.Trial.Text)
	}
	if e.problem != "" {
		return nil, &markdown.UnreadableError{Line: 1, Cause: e.problem}
	}
	data, err := files.read(o.root.abs(e.file))
	if err != nil {
		return nil, err
	}
	if keep {
		return record.Decode(string(data))
	}
	return record.Decode(unsafe.String(unsafe.SliceData(data), len(data)))
}

func (t *tree) find(file string) int {
	return slices.IndexFunc(t.entries, func(e entry) bool { return e.file == file })
}

// note returns one that was kept, or nil.
func (o *observation) note(file string) *record.Note {
	if i := o.find(file); i >= 0 {
		return o.kept[i]
	}
	return nil
}

type memoryFacts struct {
	File                string              `json:"file"`
	Lines               map[string]int      `json:"lines"`
	Present             bool                `json:"present"`
	Layout              []layoutFacts       `json:"layout"`
	Baseline            *string             `json:"baseline"` // nil if its note cannot be read
	PredatesInitiatives bool                `json:"predates_initiatives"`
	OtherWorkFiles      []place             `json:"other_work_files"`
	MovedRecords        []place             `json:"moved_records"`
	Skills              int                 `json:"skills"`
	NoneRows            []place             `json:"none_rows"`
	Journal             []decisions.Problem `json:"journal_problems"`
}

type layoutFacts struct {
	File string `json:"file"`
	Kind kind   `json:"kind"`
}

type place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// layout lists the paths whose presence is a fact.
func layout() []string {
	paths := []string{
		"AGENTS.md", "CLAUDE.md", "INIT.md", ".repo-continuity-template", ".ai-collaboration-workflow-template", ".continuum-staging/journal",
		record.SkillsDir, record.SkillIndex, record.WorkDir,
	}
	for name := range strings.FieldsSeq(`AI workflow skill-lifecycle git-collaboration project architecture decisions gotchas glossary
		quick-reference validation-policy validation-runbook work/README
		templates/work-item templates/initiative templates/workflow-observations templates/project-skill templates/README`) {
		paths = append(paths, record.NotesDir+"/"+name+".md")
	}
	return paths
}

func (o *observation) memoryFacts() memoryFacts {
	facts := memoryFacts{File: record.EntryNote, Present: o.root.keepsMemory(), Skills: len(o.skills)}
	journalRoot, _ := decisions.RootOf(o.root.Path)
	facts.Journal = decisions.Open(journalRoot, decisions.Options{}).Problems()
	above, _ := filepath.Rel(o.root.Path, journalRoot) // both are absolute
	for i := range facts.Journal {
		facts.Journal[i].File = path.Join(filepath.ToSlash(above), facts.Journal[i].File)
	}
	for _, file := range layout() {
		facts.Layout = append(facts.Layout, layoutFacts{file, o.root.kindOf(file)})
	}
	if note := o.note(record.EntryNote); note != nil {
		baseline, at := note.Baseline()
		facts.Baseline, facts.PredatesInitiatives = &baseline, predatesInitiatives(baseline)
		facts.Lines = map[string]int{"baseline": note.LineOf(at.Start)}
	}
	for _, e := range o.entries {
		switch dir, name := path.Split(e.file); {
		case dir == record.WorkDir+"/" && prefixOfName(name) == "":
			facts.OtherWorkFiles = append(facts.OtherWorkFiles, place{e.file, 1})
		case dir != record.WorkDir+"/" && prefixOfName(name) != "" && record.ValidID(prefixOfName(name), record.IDOf(name)):
			facts.MovedRecords = append(facts.MovedRecords, place{e.file, 1})
		}
	}
	for _, row := range o.indexRows() {
		if row.Skill == noSkill {
			facts.NoneRows = append(facts.NoneRows, place{record.SkillIndex, row.Line})
		}
	}
	return facts
}

// predatesInitiatives reports whether a baseline is before v4.4.0. That of v4.0.0 is not a version.
func predatesInitiatives(baseline string) bool {
	var major, minor int
	_, err := fmt.Sscanf(baseline, "v%d.%d", &major, &minor)
	return baseline == "canonical-payload-v4" || err == nil && (major < 4 || major == 4 && minor < 4)
}
