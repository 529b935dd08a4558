package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/template"
	"continuum/adapters/internal/repo/writer"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A Mode says how far an upgrade goes.
type Mode int

// Only Apply writes.
const (
	Report Mode = iota // with each side's diff
	DryRun
	Apply
)

// Options describe one upgrade.
type Options struct {
	Root     string
	Mode     Mode
	Project  template.Project
	Overlays []string

	Source         string // the new release's directory; "" is the latest of ours
	BaselineSource string // the old release's directory
	BaselineRef    string // the old release's name, in place of the recorded one
}

// A Result says what an upgrade did, or would do.
type Result struct {
	Target          string         `json:"target"`
	BaselineRef     string         `json:"baseline_ref"`
	BaselineFound   bool           `json:"baseline_found"` // if not, nothing that exists is changed
	TargetRef       string         `json:"target_ref"`
	ReadOnly        bool           `json:"read_only"`
	DryRun          bool           `json:"dry_run"`
	BaselineUpdated bool           `json:"baseline_updated"` // never: that is a person's last step
	Written         int            `json:"written"`          // or would be
	Blocked         int            `json:"blocked"`          // files that wait for a person
	Summary         map[string]int `json:"summary"`          // by category in a report, and otherwise by action
	Files           []File         `json:"files"`
}

// Run upgrades the repository, all or nothing. A [writer.Refusal] says that its state forbids it.
func Run(ctx context.Context, o Options) (*Result, error) {
	upstream, err := template.Open(o.Source)
	if err == nil {
		err = upstream.Require(o.Overlays)
	}
	if err != nil {
		return nil, err
	}
	var w *writer.Writer
	if o.Mode == Apply {
		if w, err = openClean(ctx, o.Root); err != nil {
			return nil, err
		}
		defer w.Close()
	}
	r := &Result{Target: o.Root, TargetRef: upstream.Version, ReadOnly: o.Mode != Apply, DryRun: o.Mode == DryRun, Summary: map[string]int{}}
	base, err := r.baseline(ctx, o, upstream)
	if err != nil {
		return nil, err
	}
	changes, err := r.plan(ctx, o, base, upstream)
	r.Written = len(changes)
	if err == nil && w != nil {
		err = w.Write(changes...)
	}
	return r, err
}

// baseline returns the old release's files, or nil if they are not to be had.
func (r *Result) baseline(ctx context.Context, o Options, upstream *template.Template) (map[string][]byte, error) {
	entry, err := writer.Read(o.Root, record.EntryNote)
	if _, unreadable := record.Parse(string(entry)); unreadable != nil {
		err = fmt.Errorf("cannot read %s: %w", record.EntryNote, unreadable)
	}
	r.BaselineRef = cmp.Or(o.BaselineRef, template.Baseline(entry))
	switch {
	case err != nil:
		return nil, err
	case entry == nil:
		return nil, fmt.Errorf("%s has no %s, so there is nothing to upgrade; continuum repo init sets a repository up", o.Root, record.EntryNote)
	case template.Baseline(entry) == "":
		return nil, fmt.Errorf("%s does not say which release it came from; add a line like: Template baseline: `%s`", record.EntryNote, template.Latest)
	}
	base, err := findRelease(ctx, o, r.BaselineRef, upstream)
	switch {
	case errors.Is(err, template.ErrNoRelease) && o.BaselineRef == "":
		return nil, nil
	case errors.Is(err, template.ErrNoRelease):
		return nil, fmt.Errorf("%s is neither a release of Continuum's template nor a tag or commit of the source", plain.Quoted(o.BaselineRef))
	case err != nil:
		return nil, err
	case o.BaselineRef == "" && base.Version != r.BaselineRef && o.BaselineSource != "":
		// Against the wrong base, the changes of the releases between would pass for the project's own.
		return nil, fmt.Errorf("this repository follows %s, but %s holds %s; if that is meant, add --baseline-ref %[3]s",
			plain.Quoted(r.BaselineRef), o.BaselineSource, plain.Quoted(base.Version))
	}
	r.BaselineFound = true
	return base.Files(o.Overlays), nil
}

func findRelease(ctx context.Context, o Options, name string, upstream *template.Template) (*template.Template, error) {
	if o.BaselineSource != "" {
		found, err := template.Open(o.BaselineSource)
		if err != nil || found.Version == name {
			return found, err
		}
		tagged, err := template.OpenAt(ctx, o.BaselineSource, name)
		if errors.Is(err, template.ErrNoRelease) && o.BaselineRef == "" {
			return found, nil
		}
		return tagged, err
	}
	found, err := template.Release(name)
	if errors.Is(err, template.ErrNoRelease) && o.Source != "" {
		found, err = template.OpenAt(ctx, o.Source, name)
	}
	if errors.Is(err, template.ErrNoRelease) && upstream.Version == name {
		return upstream, nil
	}
	return found, err
}

// openClean takes the lock of a worktree in which Git can show, and undo, all that the upgrade does.
func openClean(ctx context.Context, root string) (*writer.Writer, error) {
	const preview = "; --dry-run works anywhere"
	repository, err := git.Find(root)
	if errors.Is(err, git.ErrNoRepository) || err == nil && repository.Root != root {
		return nil, writer.Refusal(root + " is not the top of a Git repository" + preview)
	} else if err != nil {
		return nil, err
	}
	if _, err := writer.TaskBranch(ctx, repository, "upgrade"); err != nil {
		return nil, err
	}
	w, err := writer.Open(ctx, root) // first, since it tidies up after a kill
	if err != nil {
		return nil, err
	}
	status, err := git.Read(ctx, root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
	if changed := git.Fields(status); err == nil && len(changed) > 0 {
		err = writer.Refusal(fmt.Sprintf("the worktree has %s, such as %s; commit first%s", english.Count(len(changed), "uncommitted change"), plain.Quoted(changed[0][3:]), preview))
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}
