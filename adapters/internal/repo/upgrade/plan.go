// Package upgrade brings a repository's memory from one release of its template
// to another. It compares three versions of each file: the old release's, the
// repository's and the new release's. What the project wrote is never lost.
package upgrade

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/repo/template"
	"continuum/adapters/internal/repo/writer"
)

// An Action is what an upgrade does with one file.
type Action string

// The first three write. The last two wait for a person.
const (
	AddUpstream    Action = "add-upstream"
	ApplyUpstream  Action = "apply-upstream"
	MergeClean     Action = "merge-clean"
	Unchanged      Action = "unchanged"
	PreserveLocal  Action = "preserve-local"
	Conflict       Action = "conflict"
	PendingRemoval Action = "pending-removal"
)

// Waits reports whether the file is left for a person.
func (a Action) Waits() bool { return a == Conflict || a == PendingRemoval }

// category says which sides changed.
func (a Action) category() string {
	switch a {
	case Unchanged:
		return "unchanged"
	case AddUpstream:
		return "added"
	case ApplyUpstream, PendingRemoval:
		return "upstream-modified"
	case PreserveLocal:
		return "local-modified"
	}
	return "both-modified"
}

// A File is one path's part in an upgrade.
type File struct {
	Path     string `json:"path"`
	Category string `json:"category"`
	Action   Action `json:"action"`
	Reason   string `json:"reason,omitempty"` // of a conflict
	*Detail  `json:",inline"`
}

// A Detail is what a report adds. Both diffs are against the old release.
type Detail struct {
	BaselineState string `json:"baseline_state"`
	LocalState    string `json:"local_state"`
	UpstreamState string `json:"upstream_state"`
	LocalDiff     string `json:"local_diff"`
	UpstreamDiff  string `json:"upstream_diff"`
}

// versions are those of one file. Nil is absent.
type versions struct {
	base, local, upstream []byte
	unreadable            error // why there is no local
}

const noBaseline = "it differs from the new release's, and there is no old one to compare with"

func same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// reconcile returns the action, and the content if it writes or the reason if it is a conflict.
func (v versions) reconcile(ctx context.Context) (action Action, content []byte, reason string, err error) {
	switch {
	case v.unreadable != nil:
		return Conflict, nil, v.unreadable.Error(), nil //nolint:nilerr // it stops this file, not the upgrade
	case same(v.local, v.upstream):
		return Unchanged, nil, "", nil
	case v.base == nil && v.local == nil:
		return AddUpstream, v.upstream, "", nil
	case v.base == nil:
		return Conflict, nil, noBaseline, nil
	case v.upstream == nil && same(v.local, v.base):
		return PendingRemoval, nil, "", nil
	case v.upstream == nil:
		return Conflict, nil, "it was edited here, and the new release drops it", nil
	case same(v.upstream, v.base):
		return PreserveLocal, nil, "", nil
	case same(v.local, v.base):
		return ApplyUpstream, v.upstream, "", nil
	case v.local == nil:
		return Conflict, nil, "it was deleted here, and the new release changes it", nil
	case !v.areText():
		return Conflict, nil, "both sides changed it, and it is not UTF-8 text", nil
	}
	switch merged, clean, err := v.merge(ctx); {
	case err != nil:
		return Conflict, nil, "", err
	case !clean:
		return Conflict, nil, "both sides changed the same lines", nil
	case same(merged, v.local): // as after an earlier run
		return PreserveLocal, nil, "", nil
	default:
		return MergeClean, merged, "", nil
	}
}

func (v versions) areText() bool {
	return !slices.ContainsFunc([][]byte{v.base, v.local, v.upstream}, func(content []byte) bool {
		return !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0
	})
}

func (v versions) merge(ctx context.Context) (merged []byte, clean bool, err error) {
	folder, err := os.MkdirTemp("", "continuum-merge")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(folder)
	for name, content := range map[string][]byte{"local": v.local, "base": v.base, "upstream": v.upstream} {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			return nil, false, err
		}
	}
	merged, err = git.Read(ctx, folder, "merge-file", "--stdout", "local", "base", "upstream")
	if exit, ok := errors.AsType[*git.ExitError](err); ok && exit.Status > 0 && exit.Status < 128 { // the number of conflicts
		return nil, false, nil
	}
	return append([]byte{}, merged...), true, err
}

func (v versions) detail(path string) *Detail {
	d := &Detail{BaselineState: "present", LocalState: "modified", UpstreamState: "modified"}
	switch {
	case errors.Is(v.unreadable, writer.ErrUnsafe):
		d.LocalState = "unsafe"
	case v.unreadable != nil:
		d.LocalState = "unreadable"
	case v.local == nil:
		d.LocalState = "absent"
	case same(v.local, v.base):
		d.LocalState = "unchanged"
	case same(v.local, v.upstream):
		d.LocalState = "matches-target"
	case v.base == nil:
		d.LocalState = "present"
	}
	switch {
	case v.base == nil:
		d.BaselineState, d.UpstreamState = "absent", "added"
	case v.upstream == nil:
		d.UpstreamState = "removed"
	case same(v.upstream, v.base):
		d.UpstreamState = "unchanged"
	}
	if v.areText() {
		d.UpstreamDiff = string(diff.Diff("baseline/"+path, v.base, "upstream/"+path, v.upstream))
		if v.unreadable == nil {
			d.LocalDiff = string(diff.Diff("baseline/"+path, v.base, "local/"+path, v.local))
		}
	}
	return d
}

// plan fills in the result's files, and returns what must be written.
func (r *Result) plan(ctx context.Context, o Options, base map[string][]byte, release *template.Template) ([]writer.Change, error) {
	project, upstream := o.Project.In(o.Root), release.Files(o.Overlays)
	paths := slices.AppendSeq(slices.Collect(maps.Keys(base)), maps.Keys(upstream))
	slices.Sort(paths)
	var changes []writer.Change
	for _, path := range slices.Compact(paths) {
		var v versions
		v.local, v.unreadable = writer.Read(o.Root, path)
		v.base, v.upstream = project.Fill(path, base[path], v.local), project.Fill(path, upstream[path], v.local)
		action, content, reason, err := v.reconcile(ctx)
		if err != nil {
			return nil, fmt.Errorf("cannot merge %s: %w", path, err)
		}
		if content != nil {
			changes = append(changes, writer.Change{Path: path, Old: v.local, New: content, Executable: release.Executable[path]})
		}
		if action.Waits() {
			r.Blocked++
		}
		file := File{Path: path, Category: action.category(), Action: action, Reason: reason}
		if o.Mode == Report {
			file.Detail = v.detail(path)
			r.Summary[file.Category]++
		} else {
			r.Summary[string(action)]++
		}
		r.Files = append(r.Files, file)
	}
	return changes, nil
}
