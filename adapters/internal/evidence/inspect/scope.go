package inspect

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/evidence"
	"continuum/adapters/internal/git"
	"continuum/adapters/scrub"
	"continuum/lang"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// Limits of the scopes that a repository declares.
const (
	MaxDeclared = 24
	MaxPatterns = 64 // of one scope
)

// A Scope is one project of a repository.
type Scope struct {
	evidence.ScopeName
	Kind    string   `json:"kind"`
	Origin  string   `json:"origin"`
	Signals []string `json:"signals"` // the files that show it

	include, exclude []string
}

// A Choice says which scope a question is about.
type Choice struct {
	Status     string            `json:"status"` // resolved, ambiguous or not_found
	Selected   *Scope            `json:"selected"`
	Candidates []*Scope          `json:"candidates"`
	Requested  evidence.Optional `json:"requestedScope"`
	Reason     string            `json:"reason"`

	isWhole bool // Selected stands for all the scopes
}

// NotFound is the status of a Choice when the scope that was asked for is not there.
const NotFound = "not_found"

type declaration struct {
	ID      string   `json:"id"`
	Label   string   `json:"label"`
	Root    string   `json:"root"`
	Kind    string   `json:"kind"`
	Include []string `json:"include"`
	Exclude []string `json:"exclude"`

	Others map[string]jsontext.Value `json:",embed"`
}

// declaredScopes reports a bad declaration, and goes on without it.
func (r *Reply) declaredScopes(ctx context.Context, tree Tree, entries []git.Entry) (scopes []*Scope, err error) {
	var files []git.Entry
	for _, entry := range entries {
		if (entry.Path == "continuity.config.json" || entry.Path == ".continuity/config.json") && barredByKind(entry) == "" {
			files = append(files, entry)
		}
	}
	contents, err := tree.Contents(ctx, files, maxConfigBytes)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		var config struct {
			Scopes []declaration `json:"projectScopes"`
		}
		text, _ := lang.AsText(contents[file.Path])
		if json.Unmarshal([]byte(text), &config) != nil || len(scopes)+len(config.Scopes) > MaxDeclared {
			r.Diagnostics = append(r.Diagnostics, fmt.Sprintf("%s was not used: it must be JSON of at most %d KiB, with at most %d projectScopes.", file.Path, maxConfigBytes>>10, MaxDeclared))
			continue
		}
		for i, d := range config.Scopes {
			if len(d.Others) > 0 {
				key := plain.Quoted(scrub.Text(slices.Min(slices.Collect(maps.Keys(d.Others)))))
				r.Diagnostics = append(r.Diagnostics, fmt.Sprintf("In %s, projectScopes[%d] has the key %s, which was not read; a scope has id, label, root, kind, include and exclude.", file.Path, i, key))
			}
			if scope := d.scope(file.Path); scope != nil {
				scopes = append(scopes, scope)
			} else {
				r.Diagnostics = append(r.Diagnostics, fmt.Sprintf("In %s, projectScopes[%d] was not used: it needs a plain id and label, a root inside the repository, a known kind, and valid patterns of at most 6 stars, 2 braces and 10 commas.", file.Path, i))
			}
		}
	}
	return scopes, nil
}

// scope returns nil unless the declaration is sound.
func (d declaration) scope(file string) *Scope {
	root, label, patterns := path.Clean(d.Root), cmp.Or(d.Label, d.ID), slices.Concat(d.Include, d.Exclude)
	shown := d.ID + " " + label + " " + root
	if d.ID == "" || !fs.ValidPath(root) || !english.Among(cmp.Or(d.Kind, "product"), " product story example fixture subtree ") ||
		len(shown) > 3*evidence.MaxName || scrub.Text(shown) != shown || evidence.AddressesModel(shown) || len(patterns) > MaxPatterns ||
		slices.ContainsFunc(patterns, unfitPattern) {
		return nil
	}
	return &Scope{evidence.ScopeName{ID: d.ID, Label: label, Root: root}, cmp.Or(d.Kind, kindOf(root)), "repository_declared", []string{file}, d.Include, d.Exclude}
}

// unfitPattern bounds the choices too: every combination of them is tried on every path.
func unfitPattern(p string) bool {
	return len(p) > evidence.MaxName || strings.Count(p, "*") > 6 || strings.Count(p, "{") > 2 || strings.Count(p, ",") > 10 || !doublestar.ValidatePattern(p)
}

func anyFolder(list, name string) bool {
	for folder := range strings.SplitSeq(name, "/") {
		if english.Among(strings.ToLower(folder), list) {
			return true
		}
	}
	return false
}

// vendored is for other people's projects, which are no part of this one's story.
const vendored = " node_modules vendor "

func kindOf(root string) string {
	switch {
	case anyFolder(" fixture fixtures testdata test-data ", root):
		return "fixture"
	case anyFolder(" example examples demo demos sample samples ", root):
		return "example"
	}
	return "product"
}

func scopeAt(root, prefix, kind, origin string) *Scope {
	return &Scope{ScopeName: evidence.ScopeName{ID: prefix + "-" + strings.Join(evidence.Words(root), "-"), Label: path.Base(root), Root: root}, Kind: kind, Origin: origin}
}

// discover finds a scope at the root, and wherever a build file is. A declared one
// stands in for that at its own root, and hides no other.
func discover(entries []git.Entry, declared []*Scope) []*Scope {
	const buildFiles = " package.json pyproject.toml Cargo.toml go.mod pom.xml build.gradle build.gradle.kts composer.json Gemfile "
	found := []*Scope{{ScopeName: evidence.ScopeName{ID: "repository-root", Label: "Repository root", Root: "."}, Kind: "product", Origin: "discovered"}}
	byRoot := map[string]*Scope{".": found[0]}
	for _, entry := range entries {
		if !english.Among(path.Base(entry.Path), buildFiles) || anyFolder(vendored, entry.Path) || !evidence.SafeName(entry.Path) {
			continue
		}
		root := path.Dir(entry.Path)
		if byRoot[root] == nil {
			byRoot[root] = scopeAt(root, "project", kindOf(root), "discovered")
			found = append(found, byRoot[root])
		}
		byRoot[root].Signals = append(byRoot[root].Signals, entry.Path)
	}
	found = slices.DeleteFunc(found, func(s *Scope) bool {
		return slices.ContainsFunc(declared, func(d *Scope) bool { return d.Root == s.Root && d.Kind != "example" && d.Kind != "fixture" })
	})
	scopes, uses := slices.Concat(declared, found), map[string]int{}
	for _, s := range scopes {
		uses[s.ID]++
		if uses[s.ID] > 1 {
			s.ID = fmt.Sprint(s.ID, "~", uses[s.ID])
		}
	}
	return scopes
}

func choose(scopes []*Scope, entries []git.Entry, requested, question string) Choice {
	c := Choice{Status: "resolved", Requested: evidence.Optional(plain.Abridged(scrub.Text(requested))), Candidates: scopes}
	var fitting []*Scope
	switch {
	case requested != "":
		fitting, c.Reason = named(scopes, entries, requested), "It was asked for."
	case len(scopes) == 1:
		fitting, c.Reason = scopes, "It is the only one."
	default:
		fitting, c.Reason = mentioned(scopes, question), "The question names it."
	}
	switch {
	case requested == "" && len(fitting) != 1:
		c.Selected, c.Reason = scopeAt(".", "whole", "subtree", "explicit_subtree"), "The question names no one project, so all were searched."
		c.Selected.ID, c.isWhole = "whole-repository", true
	case len(fitting) == 1:
		c.Selected = fitting[0]
	case len(fitting) == 0 && requested != "":
		c.Status, c.Reason = NotFound, "No scope has that id, and no directory that path."
	default:
		c.Status, c.Reason = "ambiguous", "Several projects have that root."
	}
	if len(scopes) > MaxListed {
		c.Candidates = slices.Concat(fitting, slices.DeleteFunc(slices.Clone(scopes[:MaxListed]), func(s *Scope) bool { return slices.Contains(fitting, s) }))[:MaxListed]
	}
	return c
}

// named goes by id, then by root, and then takes any directory.
func named(scopes []*Scope, entries []git.Entry, requested string) (fitting []*Scope) {
	root := path.Clean(strings.ReplaceAll(requested, `\`, "/"))
	for _, s := range scopes {
		if s.ID == requested {
			return []*Scope{s}
		} else if s.Root == root {
			fitting = append(fitting, s)
		}
	}
	subtree := scopeAt(root, "subtree", "subtree", "explicit_subtree")
	if fitting == nil && evidence.SafeName(root) && slices.ContainsFunc(entries, func(e git.Entry) bool { return subtree.Holds(e.Path) }) {
		return []*Scope{subtree}
	}
	return fitting
}

// mentioned returns the scopes that a question fits best, if it fits any.
func mentioned(scopes []*Scope, question string) (best []*Scope) {
	const generic = " canon repository repo root project projects product example examples demo demos sample samples app apps package packages src lib docs test tests "
	terms, most := slices.DeleteFunc(evidence.Terms(question), func(term string) bool { return english.Among(term, generic) }), 1
	for _, s := range scopes {
		score, own := 0, evidence.Words(s.ID+" "+s.Label+" "+s.Root)
		for _, term := range terms {
			if slices.Contains(own, term) {
				score += min(2, 1+len(term)/4)
			}
		}
		if evidence.Says(question, s.ID) {
			score += 4
		}
		if len(s.Label) >= 4 && !english.Among(strings.ToLower(s.Label), generic) && evidence.Says(question, s.Label) {
			score += 6
		}
		if score > most {
			best, most = nil, score
		}
		if score == most {
			best = append(best, s)
		}
	}
	return best
}

// members leaves out the projects nested in a scope, unless it includes their files by name.
func (s *Scope) members(entries []git.Entry, scopes []*Scope) (members []git.Entry) {
	nested := map[string]bool{}
	for _, other := range scopes {
		nested[other.Root] = other.Root != s.Root && s.Holds(other.Root)
	}
	for _, entry := range entries {
		if !s.Holds(entry.Path) || s.matches(s.exclude, entry.Path) {
			continue
		}
		belongs := s.matches(s.include, entry.Path)
		if len(s.include) == 0 {
			belongs = !anyFolder(vendored, strings.TrimPrefix(entry.Path, s.Root+"/"))
			for end, c := range []byte(entry.Path) {
				belongs = belongs && (c != '/' || !nested[entry.Path[:end]])
			}
		}
		if belongs {
			members = append(members, entry)
		}
	}
	return members
}

// matches reads a pattern from the top of the repository, or from the scope's root. A directory stands for all under it.
func (s *Scope) matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = path.Clean(pattern) + "{,/**}"
		return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(name, s.Root+"/"))
	})
}
