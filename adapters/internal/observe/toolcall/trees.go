package toolcall

// A program that reads a whole directory reads files that it does not name. To list them
// all would be slow, so only those are listed that a rule about secrets may be about.

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"continuum/adapters/internal/git"
	"continuum/lang/english"
)

const (
	maxTreeEntries  = 1_000 // that one call looks at, the nearest first
	maxSearchedFile = 1 << 20
	othersFolders   = ".git node_modules vendor .venv venv target __pycache__"
)

// mayBePrivate tells by a file's name.
func mayBePrivate(name string) bool {
	name = strings.ToLower(name)
	return name[0] == '.' || strings.HasPrefix(name, "id_") || strings.Contains(name, "secret") || strings.Contains(name, "credential") ||
		english.Among(filepath.Ext(name), ".env .pem .key .p12 .pfx")
}

// A sweep is how a program goes through a directory. The zero value takes every file.
type sweep struct {
	only, except []string // patterns of names
	skipsHidden  bool
	skipsIgnored bool
	shows        func(text []byte) bool // whether anything of a file comes out
}

func (s sweep) passesOver(entry os.DirEntry) bool {
	name := entry.Name()
	matches := func(pattern string) bool { return fits(filepath.Base(pattern), name) }
	return s.skipsHidden && name[0] == '.' ||
		slices.ContainsFunc(s.except, func(pattern string) bool {
			return !hasGap(pattern) && matches(pattern) && !fits(filepath.Base(pattern), "\x01")
		}) ||
		!entry.IsDir() && len(s.only) > 0 && !slices.ContainsFunc(s.only, matches)
}

// readTree records the private files that a sweep of a directory reads.
func (o *observer) readTree(folder string, s sweep) {
	var found []string
	for folders := []string{folder}; len(folders) > 0 && o.swept < maxTreeEntries; folders = folders[1:] {
		entries, _ := os.ReadDir(folders[0]) // the program could not read it either
		o.swept += len(entries) + 1
		for _, entry := range entries {
			switch path := filepath.Join(folders[0], entry.Name()); {
			case entry.IsDir() && !english.Among(entry.Name(), othersFolders) && !s.passesOver(entry):
				folders = append(folders, path)
			case !entry.IsDir() && mayBePrivate(entry.Name()) && !s.passesOver(entry) && s.showsFile(path):
				found = append(found, path)
			}
		}
	}
	if s.skipsIgnored && len(found) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		listed, _ := git.Read(ctx, folder, append([]string{"check-ignore", "--"}, found...)...) // it fails if none is
		ignored := strings.Split(string(listed), "\n")
		found = slices.DeleteFunc(found, func(path string) bool { return slices.Contains(ignored, path) })
	}
	for _, path := range found {
		o.note(reading, path)
	}
}

func (s sweep) showsFile(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	} else if s.shows == nil || info.Size() > maxSearchedFile {
		return true
	}
	text, _ := os.ReadFile(path) // as above
	return s.shows(text)
}

// readsAll is reads for a program that goes into directories.
func (p *program) readsAll(s sweep, words ...string) {
	p.reads(words...)
	p.sweeps(s, words...)
}

func (p *program) sweeps(s sweep, words ...string) {
	for _, word := range words {
		for _, path := range p.state.paths(word) {
			if !hasGap(path) && isFolder(path) {
				p.readTree(p.made.resolve(path), s)
			}
		}
	}
}

// A dialect is how a search's patterns are written.
type dialect int

const (
	extended dialect = iota
	basic
	fixed
)

// finding returns whether a search finds any of its patterns in a text; or nil, if that cannot be told.
func finding(patterns []string, written dialect, anyCase bool) func(text []byte) bool {
	if len(patterns) == 0 || hasGap(strings.Join(patterns, "")) {
		return nil
	}
	return func(text []byte) bool {
		return slices.ContainsFunc(strings.Split(strings.Join(patterns, "\n"), "\n"), func(pattern string) bool {
			switch written {
			case fixed:
				pattern = regexp.QuoteMeta(pattern)
			case basic:
				swaps := []string{`\\`, `\\`}
				for _, mark := range strings.Split("|(){}+?", "") {
					swaps = append(swaps, `\`+mark, mark, mark, `\`+mark)
				}
				pattern = strings.NewReplacer(swaps...).Replace(pattern)
			}
			pattern = strings.NewReplacer(`\<`, `\b`, `\>`, `\b`).Replace(pattern)
			if anyCase {
				pattern = "(?i)" + pattern
			}
			compiled, err := regexp.Compile("(?m)" + pattern)
			return err != nil || compiled.Match(text)
		})
	}
}

// searchSweep returns how grep, or one of its like, goes through a directory.
func (p *program) searchSweep(o options) sweep {
	s, written := sweep{only: o.values("--include"), except: o.values("--exclude --exclude-dir")}, extended
	for _, pattern := range o.values("-g --glob") {
		if excluded, found := strings.CutPrefix(pattern, "!"); found {
			s.except = append(s.except, excluded)
		} else {
			s.only = append(s.only, pattern)
		}
	}
	if p.name == "rg" || p.name == "ag" {
		s.skipsIgnored = !o.has("-u --unrestricted --no-ignore --no-ignore-vcs")
		s.skipsHidden = !o.has("--hidden -.") && !anyAmong(p.args, "-uu -uuu") && (p.name == "rg" || s.skipsIgnored)
	}
	if p.name == "fgrep" || o.has("-F --fixed-strings") {
		written = fixed
	} else if english.Among(p.name, "grep zgrep") && !o.has("-E -P --extended-regexp --perl-regexp") {
		written = basic
	}
	if !o.has("-v --invert-match -f --file --passthru") {
		patterns := orElse(o.values("-e --regexp"), firstOf(o.operands))
		s.shows = finding(patterns, written, p.name == "ag" || o.has("-i --ignore-case -S --smart-case"))
	}
	return s
}
