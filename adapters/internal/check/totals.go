package check

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"continuum/adapters/internal/input"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver"
)

// Totals counts documents by what became of them.
type Totals struct {
	Passed    int `json:"passed"`
	Failed    int `json:"failed"`
	Tolerated int `json:"tolerated"` // with violations milder than the run fails on
	Undecided int `json:"undecided"`
	Uncovered int `json:"uncovered"` // that no entity took
	Bad       int `json:"bad_input"`

	EmptyFolders int `json:"empty_folders"`
	EmptyFiles   int `json:"empty_files,omitzero"`
	Waived       int `json:"waived,omitzero"` // violations, not documents

	UnmatchedGlobs []string `json:"unmatched_globs,omitempty"`
	UncoveredKinds []Kind   `json:"-"` // in the order that they were met
}

// A Kind is the documents that no rule covers and that have the same "kind".
type Kind struct {
	Name      string
	Documents int
	Files     []string // the first few
	MoreFiles bool
}

// Names of kinds that no document's own can be, since those are escaped.
const (
	unmatchedFile = "\x00unmatched"
	otherKinds    = "\x00other"
)

// Limits that keep the list of uncovered documents to a screen.
const (
	maxKinds     = 30
	maxKindFiles = 3
)

// A nearMiss is the problem of a document that nearly meets a "when".
type nearMiss struct{ resolver.NearMiss }

func (m nearMiss) Error() string {
	return fmt.Sprintf("%s = %s is nearly %s, so the rules for %s were not tried; correct it, or leave the file out with --ignore",
		strings.Join(m.Field.Path, "."), plain.Quoted(m.Got), plain.Quoted(m.Wanted), m.Entity.Name)
}

// isBadInput is false for a problem that only leaves something unchecked.
func isBadInput(problem *input.Problem) bool {
	return !IsNearMiss(problem) && !errors.Is(problem, input.ErrEmptyFolder) && !errors.Is(problem, input.ErrEmptyFile)
}

// An outcome sums up the results of one document.
type outcome struct {
	covered, undecided bool
	effects            program.Effects
}

func (o *outcome) add(verdict resolver.Verdict, effects program.Effects, suspended bool) {
	o.covered, o.effects = true, o.effects|effects
	o.undecided = o.undecided || suspended || verdict == resolver.Undecided
}

func hasWaivers(policy *program.Program) bool {
	return slices.ContainsFunc(policy.Entities, func(entity *program.Entity) bool {
		return slices.ContainsFunc(entity.Constraints, func(c *program.Constraint) bool { return c.Waivers != nil })
	})
}

// waivers counts the violations that the policy excuses.
func waivers(r *resolver.Resolution) (count int) {
	for i := range r.Results {
		if r.Results[i].Status == resolver.Inactive && r.Waiver(i) != nil {
			count++
		}
	}
	return count
}

// Checked returns how many documents reached an entity.
func (t Totals) Checked() int { return t.Passed + t.Failed + t.Tolerated + t.Undecided }

// ExitCode returns the worst that happened. Checking nothing is not success.
func (t Totals) ExitCode() service.ExitCode {
	switch {
	case t.Bad > 0:
		return service.BadInput
	case t.Failed > 0:
		return service.Violation
	case t.Undecided+t.EmptyFolders+t.EmptyFiles > 0 || t.Checked() == 0:
		return service.Undecided
	}
	return service.Holds
}

func (t *Totals) count(o *offer, result outcome, problem *input.Problem, failOn program.Effects) {
	switch {
	case problem != nil && errors.Is(problem, input.ErrEmptyFolder):
		t.EmptyFolders++
	case problem != nil && errors.Is(problem, input.ErrEmptyFile):
		t.EmptyFiles++
	case problem != nil && !IsNearMiss(problem):
		t.Bad++
	case result.effects != 0 && result.effects >= failOn:
		t.Failed++
	case result.undecided || problem != nil:
		t.Undecided++
	case result.effects != 0:
		t.Tolerated++
	case result.covered:
		t.Passed++
	case !o.wrapper:
		t.countUncovered(o.Kind(), o.File)
	}
}

func (t *Totals) countUncovered(kind, file string) {
	t.Uncovered++
	t.addKind(Kind{Name: kind, Documents: 1, Files: []string{file}})
}

func (t *Totals) addKind(more Kind) {
	at := slices.IndexFunc(t.UncoveredKinds, func(kind Kind) bool { return kind.Name == more.Name })
	if at < 0 && len(t.UncoveredKinds) >= maxKinds && more.Name != otherKinds {
		more.Name = otherKinds
		t.addKind(more)
		return
	}
	if at < 0 {
		at, t.UncoveredKinds = len(t.UncoveredKinds), append(t.UncoveredKinds, Kind{Name: more.Name})
	}
	kind := &t.UncoveredKinds[at]
	kind.Documents += more.Documents
	kind.MoreFiles = kind.MoreFiles || more.MoreFiles
	for _, file := range more.Files {
		switch {
		case slices.Contains(kind.Files, file):
		case len(kind.Files) < maxKindFiles:
			kind.Files = append(kind.Files, file)
		default:
			kind.MoreFiles = true
		}
	}
}

func (t *Totals) add(more Totals) {
	t.Passed += more.Passed
	t.Failed += more.Failed
	t.Tolerated += more.Tolerated
	t.Undecided += more.Undecided
	t.Uncovered += more.Uncovered
	t.Bad += more.Bad
	t.EmptyFolders += more.EmptyFolders
	t.EmptyFiles += more.EmptyFiles
	t.Waived += more.Waived
	for _, kind := range more.UncoveredKinds {
		t.addKind(kind)
	}
}

// finish adds what the sources left out. When only files are named, most globs
// are expected to match none, so they are listed only if nothing was checked.
func (t *Totals) finish(leftOut Totals, sources input.Sources) {
	t.add(leftOut)
	if t.Checked() > 0 && !HasDirectory(sources.Paths) {
		return
	}
	for i, glob := range sources.Globs {
		if !sources.Matched[i] && len(sources.Paths) > 0 && !slices.Contains(t.UnmatchedGlobs, glob) {
			t.UnmatchedGlobs = append(t.UnmatchedGlobs, glob)
		}
	}
}

// HasDirectory reports whether any of the paths is one.
func HasDirectory(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir() && path != "-"
	})
}

// String names the documents in one line.
func (k Kind) String() string {
	what := english.Count(k.Documents, "document")
	switch k.Name {
	case unmatchedFile:
		what = english.Count(k.Documents, "file") + ` that no "in" matches`
	case otherKinds:
		what += " of other kinds"
	case "":
		what += " with no kind"
	default:
		what += " of kind " + plain.Shorten(scrub.Text(k.Name))
	}
	files := strings.Join(k.Files, ", ")
	if k.MoreFiles {
		files += " and others"
	}
	return plain.Escaped("not covered: " + what + " (" + scrub.Text(files) + ")")
}

// String gives the totals in one line.
func (t Totals) String() string {
	var line strings.Builder
	if t.Checked() == 0 {
		line.WriteString("Nothing was checked, which is not a pass.")
	} else {
		fmt.Fprintf(&line, "%s checked: %d passed, %d failed", english.Count(t.Checked(), "document"), t.Passed, t.Failed)
		if t.Tolerated > 0 {
			fmt.Fprintf(&line, ", %d with milder violations", t.Tolerated)
		}
		fmt.Fprintf(&line, ", %d undecided.", t.Undecided)
	}
	say := func(count int, noun, rest string) {
		if count > 0 {
			fmt.Fprintf(&line, " %s%s.", english.Count(count, noun), rest)
		}
	}
	say(t.Waived, "violation", " waived")
	say(t.Uncovered, "document", " that no rule covers")
	say(t.Bad, "bad input", "")
	say(t.EmptyFiles, "empty file", "")
	say(t.EmptyFolders, "folder", " with nothing to read")
	for _, glob := range t.UnmatchedGlobs {
		fmt.Fprintf(&line, " No file matches \"%s\".", plain.Escaped(glob))
	}
	return line.String()
}
