package toolcall

// Whether what a call deletes could be had again: from a commit, from a build, or because the agent made it.

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"continuum/adapters/internal/git"
	"continuum/lang/english"
)

// gitTime is for all the runs of git in one call. What is not shown by then is not recoverable, and not tested.
const gitTime = 3 * time.Second

func (o *observer) gitContext() (context.Context, context.CancelFunc) {
	if o.deadline.IsZero() {
		o.deadline = time.Now().Add(gitTime)
	}
	return context.WithDeadline(context.Background(), o.deadline)
}

func (o *observer) runGit(dir string, args ...string) ([]byte, error) {
	if dir == "" {
		return nil, errors.New("the directory is not known")
	}
	ctx, cancel := o.gitContext()
	defer cancel()
	return git.Read(ctx, dir, args...)
}

// addRepositoryFacts fetches what the call's own text does not say, as far as the rules want it.
func (o *observer) addRepositoryFacts() {
	if o.wants("branch") {
		o.Branch = o.branchAt(o.folder)
	}
	if len(o.Pushes) > 0 && o.wants("runs") {
		for i := range o.Pushes {
			o.Pushes[i].Worktree, o.Pushes[i].Runs = o.runsOn(o.sources[i])
		}
		for i := range o.Steps {
			o.Steps[i].Worktree = o.projectOf(o.Steps[i].dir)
		}
	}
	if len(o.Effects)+len(o.deleted) == 0 {
		return
	}
	prove := o.wants("recoverable")
	for _, proof := range o.proofs {
		if prove {
			proof()
		}
	}
	if o.wants("effects") {
		o.addDeletions(prove)
	}
}

// A deletion is an absolute path whose contents go, and the step that does it.
type deletion struct{ path, line string }

// empties records that files lose their contents, though they stay.
func (r *reader) empties(s state, words ...string) {
	for _, word := range words {
		for _, path := range s.paths(word) {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				r.deleted = append(r.deleted, deletion{r.made.resolve(path), r.line})
			}
		}
	}
}

// overwrites records that other files take the place of these. That is an edit if git tracks the file. It is also
// taken for one if an earlier command of the call names the file, to test for it, save it or make its new text.
func (p *program) overwrites(words ...string) {
	earlier := slices.Concat(p.Commands[:max(0, len(p.Commands)-1)]...)
	for _, word := range words {
		if slices.ContainsFunc(earlier, func(other string) bool { return filepath.Clean(other) == filepath.Clean(word) }) {
			continue
		}
		for _, path := range p.state.paths(word) {
			if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
				continue
			}
			path = p.made.resolve(path)
			if worktree := p.worktreeOf(path); worktree != "" {
				p.unless(p.cause("files", Destroys, p.shown(path)), func() bool {
					relative, _ := within(worktree, path)
					return p.isOwn(path) || p.losesNothing(worktree, []string{":(literal)" + relative}, untracked|ignored)
				})
			}
		}
	}
}

// outputFiles returns the files that a statement's stdout goes to, by one of those operators.
func (r *reader) outputFiles(statement *syntax.Stmt, s state, operators ...syntax.RedirOperator) (words []string) {
	for _, redirect := range statement.Redirs {
		if redirect.N == nil && slices.Contains(operators, redirect.Op) && !runsCommands(redirect.Word) {
			words = append(words, r.fields(s, redirect.Word)...)
		}
	}
	return words
}

// emptying finds "> FILE" and its like, which write nothing in place of what was there, and
// "git show HEAD:FILE > FILE", which writes what was there before. The statement has just been followed.
func (r *reader) emptying(statement *syntax.Stmt, s state) {
	var last []string
	if calls(statement, "cat echo printf git") && len(r.Commands) > 0 {
		last = slices.DeleteFunc(slices.Clone(r.Commands[len(r.Commands)-1]), func(word string) bool { return word == "" || word == "-n" })
	}
	printsNothing := statement.Cmd == nil || calls(statement, ": true") ||
		slices.Equal(last, []string{"cat", "/dev/null"}) || len(last) == 1 && english.Among(last[0], "echo printf")
	for _, word := range r.outputFiles(statement, s, syntax.RdrOut, syntax.RdrClob) {
		if printsNothing || len(last) == 3 && last[1] == "show" && strings.HasSuffix(last[2], ":"+word) {
			r.empties(s, word)
		}
	}
}

// moves remembers a rename, since deleting the new name then deletes what the old one has now.
func (p *program) moves(source, destination string) {
	for _, to := range p.state.paths(destination) {
		for _, from := range p.state.paths(source) {
			p.moved[p.made.entry(from)] = p.made.entry(to)
		}
	}
}

// addDeletions makes an effect of each deleted path.
func (o *observer) addDeletions(prove bool) {
	first := len(o.Effects)
	present := map[string][]string{} // by worktree
	var targets [][]string
	seen := map[string]bool{}
	for _, d := range o.deleted {
		if seen[d.path] {
			continue
		}
		seen[d.path] = true
		o.Effects = append(o.Effects, Effect{Area: "files", Action: Destroys, What: o.shown(d.path), Line: d.line})
		if !prove {
			continue
		}
		paths := o.presentAt(d.path)
		targets = append(targets, paths)
		for _, path := range paths {
			worktree := o.worktreeOf(path)
			present[worktree] = append(present[worktree], path)
		}
	}
	var lost []string
	for worktree, paths := range present {
		lost = append(lost, o.lostAmong(worktree, paths)...)
	}
	for i, paths := range targets {
		o.Effects[first+i].Recoverable = !slices.ContainsFunc(paths, func(path string) bool {
			return slices.ContainsFunc(lost, func(file string) bool { return holds(path, file) || holds(file, path) })
		})
	}
}

// holds reports whether a clean path is another, or a directory above it.
func holds(dir, path string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// presentAt returns the files that are there now and would go with a path, which may have wildcards for its gaps.
func (o *observer) presentAt(path string) (paths []string) {
	dir, _, some := strings.Cut(path, "**")
	switch {
	case some:
		paths = []string{filepath.Dir(dir + "x")}
	case filepath.Base(path) == "*": // a search that found nothing
	case strings.Contains(path, "*"):
		paths, _ = filepath.Glob(path) // a bad pattern names nothing
	default:
		paths = []string{path}
	}
	for from, to := range o.moved {
		if holds(path, to) || holds(to, path) || len(o.moved) > 1 && o.moved[to] != "" {
			paths = append(paths, from)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return os.IsNotExist(err)
	})
}

// lostAmong returns what could not be had again, among or under paths of one worktree, or of none.
func (o *observer) lostAmong(worktree string, paths []string) (lost []string) {
	var pathspecs []string
	for _, path := range paths {
		relative, _ := within(worktree, path)
		inGit := strings.Contains("/"+filepath.ToSlash(relative)+"/", "/.git/")
		switch {
		case inGit && strings.HasSuffix(path, ".lock"), !isFolder(path) && o.isOwn(path), worktree == "" && o.isOwn(path):
		case worktree == "" || inGit || exists(filepath.Join(path, ".git")):
			lost = append(lost, path)
		case !isGenerated(relative):
			pathspecs = append(pathspecs, ":(literal)"+relative)
		}
	}
	if len(pathspecs) == 0 {
		return lost
	}
	unsaved, err := o.unsaved(worktree, pathspecs, modified|untracked|ignored)
	if err != nil {
		return slices.DeleteFunc(paths, func(path string) bool { return o.isOwn(path) })
	}
	return append(lost, unsaved...)
}

// A standing is how git sees a file that no commit holds.
type standing int

const (
	modified standing = 1 << iota
	untracked
	ignored
)

// losesNothing reports whether git shows that no file of those standings, among the pathspecs, is worth keeping.
func (o *observer) losesNothing(dir string, pathspecs []string, kinds standing) bool {
	unsaved, err := o.unsaved(dir, pathspecs, kinds)
	return err == nil && len(unsaved) == 0
}

// unsaved returns the absolute paths of the files whose contents exist nowhere else.
func (o *observer) unsaved(dir string, pathspecs []string, kinds standing) (paths []string, err error) {
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"}
	if kinds != modified {
		args = append(args, "--untracked-files=all", "--ignored=matching")
	}
	output, err := o.runGit(dir, slices.Concat(args, []string{"--"}, pathspecs)...)
	if err != nil {
		return nil, err
	}
	repository, err := git.Find(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range git.Fields(output) {
		code, name := entry[:2], entry[3:]
		path, kind := filepath.Join(repository.Root, name), modified
		switch code {
		case "??":
			kind = untracked
		case "!!":
			kind = ignored
		}
		switch {
		case kind&kinds == 0, code == " D", code == "D ":
		case kind != modified && isGenerated(name), kind == ignored && isBuildOutput(name, path):
		case (kind != modified || code[0] == 'A') && o.isOwn(path):
		default:
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// isGenerated reports whether a path is one that only tools write, in any project.
func isGenerated(path string) bool {
	const names = `node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .hypothesis .next .nuxt .turbo .parcel-cache
		.svelte-kit .gradle .dart_tool .DS_Store Thumbs.db .coverage .eslintcache`
	return anyAmong(strings.Split(filepath.ToSlash(path), "/"), names) || english.Among(filepath.Ext(path), ".pyc .pyo .tsbuildinfo .egg-info")
}

// isBuildOutput reports whether something that git ignores can be made again. Secrets, local
// databases and notes are ignored too, so what is not recognised is not build output.
func isBuildOutput(name, path string) bool {
	const words = `build builds dist out output outputs target bin obj lib libs pkg deps vendor packages pods venv virtualenv cache caches
		tmp temp log logs coverage cov htmlcov gen generated compiled bundle site public static release debug artifacts reports results
		derived egg eggs wheels bazel classes esm cjs docusaurus angular expo astro vite wrangler serverless storybook zig nyc components cmake`
	const endings = `.o .a .so .dylib .dll .exe .obj .lib .class .jar .war .wasm .whl .gem .tgz .log .out .tmp .map .js .mjs .cjs .css .d .test
		.prof .pprof .lcov .info .pid .swp .orig .rej .aux .toc .lock .beam .rlib`
	base, ending := filepath.Base(name), strings.ToLower(filepath.Ext(name))
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return false
	case info.IsDir():
		return base == ".terraform" || anyAmong(english.NameWords(base), words) || exists(filepath.Join(path, "pyvenv.cfg")) || exists(filepath.Join(path, "CACHEDIR.TAG"))
	case mayBePrivate(base) && !english.Among(ending, endings), english.Among(ending, ".db .sqlite .sqlite3 .tfstate"):
		return false
	}
	return english.Among(ending, endings) || ending == "" && info.Mode()&0o100 != 0 || anyAmong(english.NameWords(filepath.Base(filepath.Dir(name))), words) ||
		anyAmong(english.NameWords(base), "coverage generated gen lock pb")
}
