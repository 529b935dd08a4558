package toolcall

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"continuum/adapters/internal/git"
	"continuum/lang/english"
)

// Git's subcommands, by what they do to the files that are checked out.
const (
	gitLooks = `status log diff show blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree ls-remote cat-file
		check-ignore check-attr merge-base name-rev for-each-ref show-ref show-branch count-objects diff-tree diff-index diff-files
		range-diff cherry whatchanged verify-commit verify-tag fsck var version help merge-tree hash-object archive format-patch
		difftool check-ref-format check-mailmap show-index verify-pack patch-id stripspace column request-pull fast-export get-tar-commit-id`
	gitRecords = `add stage commit commit-tree write-tree branch tag notes remote reflog config fetch push send-pack send-email gc prune repack
		maintenance prune-packed pack-refs symbolic-ref update-ref update-index replace bundle lfs rerere`
	gitRewrites = `checkout switch restore reset stash merge rebase pull cherry-pick revert am apply bisect submodule subtree sparse-checkout
		checkout-index read-tree filter-branch filter-repo mergetool rm mv clean clone init worktree`
)

func (p *program) git() {
	global := parseLeading(p.args, "-C -c --git-dir --work-tree --namespace --config-env")
	p.state = p.state.in(append(global.values("-C"), global.values("--work-tree")...)...)
	if tree := p.variable(p.state, "GIT_WORK_TREE"); slices.Contains(p.state.exported, "GIT_WORK_TREE") {
		p.state = p.state.in(tree...)
	}
	aliases, expiresEarly := map[string]string{}, false
	for _, setting := range global.values("-c") {
		key, value, _ := strings.Cut(setting, "=")
		if name, isAlias := strings.CutPrefix(strings.ToLower(key), "alias."); isAlias {
			aliases[name] = value
		} else if english.Among(strings.ToLower(key), gitPrograms) {
			p.runs(value)
		} else if fitsAny(key, "gc.*expire*") && value != "never" {
			expiresEarly = true
		}
	}
	p.args = global.operands
	if len(p.args) == 0 {
		return
	}
	sub := p.args[0]
	p.subcommand, p.parsed = sub, parse(p.args[1:], gitValued(sub))
	spellOutFlags(sub, p.parsed.flags)
	if expiresEarly && english.Among(sub, "gc maintenance") {
		p.cause("git", Destroys, recoveryRecords)
	}
	if p.parsed.has("--help") || len(p.args) == 2 && p.args[1] == "-h" {
		p.dryRun = true
		return
	}
	switch {
	case english.Among(sub, gitLooks):
	case english.Among(sub, gitRecords), english.Among(sub, gitRewrites):
		if dir := p.dirOf(p.state); dir != "" && p.worktreeOf(dir) == "" && !english.Among(sub, "clone config remote branch tag reflog stash worktree symbolic-ref fetch") && !english.Among(firstOf(p.parsed.operands), "list status show ls-files") {
			p.writes(".") // another repository
		}
	default:
		p.alias(sub, aliases)
		return
	}
	p.gitFiles(sub, p.args[1:])
	p.gitEffects(sub, p.parsed)
}

// spellOutFlags completes the flags that matter to an effect, since git takes the start of a long flag for the whole.
func spellOutFlags(sub string, flags []flag) {
	var whole string
	switch sub {
	case "push":
		whole = "--force --force-with-lease --delete --mirror --prune --all"
	case "reset":
		whole = "--hard --merge"
	case "checkout", "switch", "checkout-index", "worktree", "submodule":
		whole = "--force --force-create --discard-changes"
	case "branch", "tag":
		whole = "--force --delete --move --copy"
	case "restore":
		whole = "--worktree"
	case "gc":
		whole = "--prune"
	}
	for i, f := range flags {
		for name := range strings.FieldsSeq(whole) {
			if len(f.name) > 2 && strings.HasPrefix(name, f.name) {
				flags[i].name = name
				break
			}
		}
	}
}

// gitValued lists the flags of a subcommand that take a value.
func gitValued(sub string) string {
	switch sub {
	case "diff", "log", "show", "blame", "grep", "status", "rm", "ls-files", "config":
		return "-e --output -S -G -L --file"
	case "clean":
		return "-e --exclude"
	case "branch":
		return "-u --set-upstream-to --format --sort --points-at"
	case "tag":
		return "-m --message -F --file -u --local-user --format --sort"
	case "push":
		return "-o --push-option --repo --receive-pack --exec"
	case "checkout", "switch", "restore":
		return "-b -B -c -C --create --force-create --orphan -s --source -U --unified --conflict --pathspec-from-file --inter-hunk-context"
	}
	return "-m --message -F --file -b -B -c -C -x --exec -s --source -e -o --output --output-directory --depth --branch --onto -X --author --date --reason"
}

const gitPrograms = "core.pager core.editor core.sshcommand core.fsmonitor sequence.editor diff.external"

// startsPrograms reports whether a setting decides what git will run. Others, such as a user's name, matter to no rule.
func startsPrograms(key string) bool {
	return english.Among(strings.ToLower(key), gitPrograms+" core.hookspath include.path")
}

// runs follows a script that the program hands to a shell.
func (p *program) runs(script string, parameters ...string) {
	p.process(p.state, func() result { return p.script(script, p.state.child(parameters), nil) })
}

func (p *program) alias(name string, given map[string]string) {
	meaning, found := given[strings.ToLower(name)]
	if folder := p.state.folders[0]; !found && !hasGap(name+folder) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		meaning, _ = git.Line(ctx, folder, "config", "--get", "alias."+name) // it fails if there is none
	}
	script, isShell := strings.CutPrefix(meaning, "!")
	if !isShell {
		script = "git"
		for _, other := range sortedKeys(given) {
			script += " -c " + singleQuoted("alias."+other+"="+given[other])
		}
		script += " " + meaning
	}
	if meaning == "" && (toolNamed("git-"+name) != nil || p.onlyLooks()) {
		p.runs("git-"+name+` "$@"`, p.args[1:]...) // an extension, which git finds on the PATH
		return
	}
	if meaning == "" {
		p.unknown = true
		p.unclear("git has no known subcommand or alias " + quoted(name))
		return
	}
	p.runs(script+` "$@"`, p.args[1:]...)
}

// onlyLooks reports whether an unknown subcommand's words say that it shows something, as in "git annex status".
func (p *program) onlyLooks() bool {
	const looks = "list ls show status info log view help version"
	return english.Among(firstOf(english.NameWords(p.subcommand)), looks) || english.Among(firstOf(p.parsed.operands), looks) ||
		len(p.parsed.operands) == 0 && p.parsed.has("-l --list --version")
}

// gitFiles describes what a subcommand does to files.
func (p *program) gitFiles(sub string, args []string) {
	o := p.parsed
	first := firstOf(o.operands)
	p.Network = p.Network || english.Among(sub, "fetch pull push clone ls-remote send-pack send-email") ||
		english.Among(sub, "remote submodule subtree lfs") && english.Among(first, "update add show prune push pull fetch") && (sub != "remote" || first != "add")
	switch sub {
	case "diff", "log", "show", "blame", "annotate", "grep", "cat-file", "archive", "format-patch":
		p.gitShows(sub, o)
	case "add":
		if o.has("-f --force") { // what git ignores is then on its way out
			p.readsAll(sweep{}, o.operands...)
		}
	case "ls-files":
		p.output = func() []string { return p.listed(o.operands) }
	case "rev-parse":
		p.output = linesOf(anyName)
		if o.has("--show-toplevel") {
			root, _ := RepositoryOf(p.state.folders[0])
			p.output = linesOf(root)
		}
		if len(p.state.folders) > 1 || hasGap(p.state.folders[0]) || strings.Contains(strings.Join(args, " "), "-dir") || o.has("--git-path --show-cdup") {
			p.output = nil
		}
	case "branch", "describe":
		p.output = linesOf(anyName)
	case "config":
		if sets := len(o.operands) > 1 && !english.Among(first, "get list") && !o.has("--get --get-all --get-regexp") || o.has("--unset --unset-all --remove-section"); sets {
			p.writes(o.values("--file")...)
			if o.has("--global --system") {
				p.writes(p.home + "/.gitconfig")
			} else if slices.ContainsFunc(o.operands, startsPrograms) {
				root, _ := RepositoryOf(p.state.folders[0])
				p.writes(root + "/.git/config")
			}
		}
	case "rm":
		if !o.has("--cached -n --dry-run") {
			p.deletes(p.pathspecs(o.operands)...)
		}
	case "clean":
		// Without -x it spares what is ignored, as the gate's own state is.
		deleted := len(p.deleted)
		if paths := orElse(o.operands, "."); o.has("-n --dry-run") {
			return
		} else if o.has("-x -X") || len(o.operands) > 0 && first != "." {
			p.deletes(paths...)
		} else {
			p.deletes(anyName)
		}
		p.deleted = p.deleted[:deleted] // it spares tracked files too, so gitEffects tells what is lost
	case "mv":
		(&program{reader: p.reader, name: "mv", args: args, state: p.state}).transfer()
	case "clone":
		p.writes(orElse(after(1, o.operands), strings.TrimSuffix(path.Base(first), ".git"))...)
	case "init":
		p.writes(first)
	case "worktree":
		switch first {
		case "add":
			if dir := firstOf(o.operands[1:]); !p.isBesideClone(dir) {
				p.writes(dir)
			}
		case "move":
			p.writes(o.operands[1:]...)
		}
	case "apply":
		if !o.has("--check --stat --numstat --summary --cached") || o.has("--apply") {
			p.state = p.state.in(o.values("--directory")...)
			p.applyPatches(o.operands)
		}
	default:
		if english.Among(sub, gitRewrites) {
			p.gitRewrites(sub, o)
		}
	}
}

func (p *program) gitShows(sub string, o options) {
	p.writes(o.values("--output -o --output-directory")...)
	if o.has("--name-only") {
		p.output = linesOf(p.root + "/" + anyFile)
	} else if sub == "grep" && o.has("-l") {
		p.output = func() []string { return p.listed(after(1, o.operands)) }
	}
	if sub == "log" && !o.has("-p --patch") || o.has("--stat --name-only --name-status --quiet") {
		return
	}
	for i, operand := range o.operands {
		if _, file, inCommit := strings.Cut(operand, ":"); inCommit && sub != "grep" {
			p.reads(file)
		} else if p.state.has(operand) && (sub != "grep" || i > 0) {
			p.reads(operand)
		}
	}
}

// listed returns the files that pathspecs may select.
func (p *program) listed(pathspecs []string) []string {
	if len(pathspecs) > 0 && !slices.ContainsFunc(pathspecs, func(spec string) bool { return !strings.HasPrefix(spec, "*") || strings.Contains(spec, "/") }) {
		return p.filesIn([]string{"."}, pathspecs)
	} else if strings.ContainsAny(strings.Join(pathspecs, ""), "*?[:") {
		pathspecs = nil
	}
	return p.filesIn(orElse(pathspecs, "."), nil)
}

// pathspecs expands the wildcards that git expands by itself.
func (p *program) pathspecs(specs []string) (paths []string) {
	for _, spec := range specs {
		if strings.ContainsAny(spec, "*?") || strings.HasPrefix(spec, ":") {
			paths = append(paths, p.listed([]string{spec})...)
		} else {
			paths = append(paths, spec)
		}
	}
	return paths
}

// gitRewrites describes a subcommand that may change any file that is checked out.
func (p *program) gitRewrites(sub string, o options) {
	first := firstOf(o.operands)
	var files []string
	switch sub {
	case "checkout", "switch":
		if o.has("-b -B -c -C --create --orphan") && !o.has("-f --force") && (len(o.operands) == 0 || first == "HEAD") {
			return
		}
		files = slices.DeleteFunc(slices.Clone(o.operands), func(word string) bool { return sub == "switch" || !p.state.has(word) })
		if o.dashes >= 0 {
			files = o.operands[o.dashes:]
		}
	case "restore":
		files = o.operands
		if o.has("--staged -S") && !o.has("--worktree -W") {
			return
		}
	case "reset":
		if !o.has("--hard --merge --keep") {
			return
		}
	case "stash", "submodule", "bisect", "sparse-checkout":
		if english.Among(first, "list show drop clear status summary log") || sub == "submodule" && first == "" {
			return
		}
		if sub == "stash" && first == "push" {
			files = o.operands[1:]
		} else if sub == "stash" && o.dashes == 0 {
			files = o.operands
		}
		if at := slices.IndexFunc(p.args, func(word string) bool { return word == "foreach" || word == "run" }); at == 1 {
			p.runs(strings.Join(parseLeading(p.args[2:], "").operands, " "))
		}
	case "rebase":
		for _, script := range o.values("-x --exec") {
			p.runs(script)
		}
	}
	p.writes(orElse(p.pathspecs(files), ".")...)
}
