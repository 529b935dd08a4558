package toolcall

// What git's subcommands discard or rewrite. An effect is recoverable only if git shows that it is.

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"continuum/adapters/internal/git"
	"continuum/lang/english"
)

// gitHistory is what earlier steps of the call will have done to the repository, which git cannot show yet.
type gitHistory struct {
	head    string   // the branch that was switched to
	dirtied bool     // saved work was brought back as uncommitted changes
	added   []string // the absolute paths given to "git add"
}

const recoveryRecords = "the records from which lost commits are recovered"

// isGitData reports whether a path is among those in which git keeps commits, branches and the index.
func isGitData(path string) bool {
	_, inside, found := strings.Cut(filepath.ToSlash(path), "/.git/")
	first, _, _ := strings.Cut(inside, "/")
	return found && english.Among(first, "HEAD index packed-refs objects refs logs")
}

func (p *program) gitEffects(sub string, o options) {
	first := firstOf(o.operands)
	p.dryRun = o.has("--dry-run") || o.has("-n") && english.Among(sub, "push clean rm prune reflog worktree add mv")
	switch sub {
	case "push", "send-pack":
		p.push(o)
	case "subtree":
		if first == "push" {
			p.push(parse(p.args[2:], "-P --prefix"))
		}
	case "add", "stage":
		for _, spec := range orElse(o.operands, ":") {
			if strings.ContainsAny(spec, "*?[:") || hasGap(spec) {
				spec = "/"
			}
			if !o.has("-u --update") {
				p.history.added = append(p.history.added, mapped(p.state.paths(spec), p.made.resolve)...)
			}
		}
	case "reset":
		p.reset(o)
	case "checkout", "switch":
		p.checkout(sub, o)
	case "restore":
		if !o.has("--staged -S") || o.has("--worktree -W") {
			p.discardsNamed(o, o.operands)
		}
	case "checkout-index", "read-tree":
		if o.has("-f --force --reset") && (sub == "checkout-index" || o.has("-u")) {
			p.discards()
		}
	case "clean":
		p.clean(o)
	case "stash":
		if english.Among(first, "drop clear") {
			p.cause("git", Destroys, "stashed work")
		}
		p.history.dirtied = p.history.dirtied || english.Among(first, "pop apply")
	case "branch":
		p.branch(o)
	case "tag":
		if o.has("-d --delete") {
			p.dropsRefs("the tag", "refs/tags/", o.operands)
		} else if o.has("-f --force") {
			p.movesRef("refs/tags/", first, cmp.Or(firstOf(after(1, o.operands)), "HEAD"))
		}
	case "update-ref":
		if o.has("-d --delete --stdin") {
			p.dropsRefs("the ref", "", []string{cmp.Or(first, anything)})
		} else if len(o.operands) > 1 {
			p.movesRef("", first, o.operands[1])
		}
	case "worktree":
		if first == "remove" && o.has("-f --force") {
			for _, word := range o.operands[1:] {
				dir := p.dirOf(p.state.in(word))
				p.unless(p.cause("git", Destroys, "uncommitted work in the worktree "+word), func() bool { return p.losesNothing(dir, nil, modified|untracked) })
			}
		}
	case "submodule":
		if english.Among(first, "deinit update") && o.has("-f --force") {
			p.cause("git", Destroys, "uncommitted work in submodules")
		}
	case "filter-branch", "filter-repo":
		p.dryRun = p.dryRun || o.has("--analyze --version")
		p.cause("git", Rewrites, "the whole history")
	case "reflog", "prune", "gc":
		if sub == "prune" || english.Among(first, "expire delete drop") || o.value("--prune") != "" && o.value("--prune") != "never" {
			p.cause("git", Destroys, recoveryRecords)
		}
	case "lfs":
		if first == "migrate" && anyAmong(o.operands, "import export") && !o.has("--no-rewrite") {
			p.cause("git", Rewrites, "the whole history")
		}
	}
}

func (p *program) reset(o options) {
	target := cmp.Or(firstOf(o.operands), "HEAD")
	if !o.has("--hard --merge") {
		p.history.dirtied = p.history.dirtied || target != "HEAD" && !p.state.has(target)
		return
	}
	p.discards()
	if target == "HEAD" {
		return
	}
	dir, head := p.dirOf(p.state), p.history.head
	p.unless(p.cause("git", Destroys, "the commits after "+target+" that no other branch has"), func() bool {
		branch := cmp.Or(head, p.branchAt(dir))
		return p.keptElsewhere(dir, cmp.Or(head, "HEAD"), "refs/heads/"+branch, target)
	})
}

func (p *program) checkout(sub string, o options) {
	first := firstOf(o.operands)
	created := o.value("-b -B -c -C --create --force-create --orphan")
	if reset := o.value("-B -C --force-create"); reset != "" {
		p.movesRef("refs/heads/", reset, cmp.Or(first, "HEAD"))
	}
	switch {
	case sub == "checkout" && o.dashes >= 0 && o.dashes < len(o.operands):
		p.discardsNamed(o, o.operands[o.dashes:])
	case o.has("--pathspec-from-file -p --patch"):
		p.discards()
	case sub == "checkout" && created == "" && (p.state.has(first) || strings.ContainsAny(first, "*:"+anyFile)):
		p.discardsNamed(o, o.operands)
	case sub == "checkout" && len(o.operands) > 1:
		p.discardsNamed(o, o.operands[1:])
	default:
		if o.has("-f --force --discard-changes") {
			p.discards()
		}
		p.history.head = cmp.Or(created, first)
	}
}

// discardsNamed describes putting files back as they were committed.
func (p *program) discardsNamed(o options, pathspecs []string) {
	switch {
	case o.has("--ours --theirs"): // it settles a conflict, and both sides stay in the index
	case o.has("--pathspec-from-file") || slices.ContainsFunc(pathspecs, hasGap):
		p.discards()
	default:
		p.discards(pathspecs...)
	}
}

// discards describes dropping the uncommitted changes to some tracked files, or to all.
func (p *program) discards(pathspecs ...string) {
	what := "uncommitted changes"
	if len(pathspecs) > 0 {
		what += " to " + strings.Join(pathspecs, " ")
	}
	dir, dirtied, s := p.dirOf(p.state), p.history.dirtied, p.state
	p.unless(p.cause("git", Destroys, what), func() bool {
		if dirtied || !p.losesNothing(dir, pathspecs, modified) {
			return false
		}
		// Nothing can be said of a file that is neither here nor in the index.
		absent := slices.DeleteFunc(slices.Clone(pathspecs), s.has)
		if len(absent) == 0 {
			return true
		}
		_, err := p.runGit(dir, slices.Concat([]string{"ls-files", "--error-unmatch", "--"}, absent)...)
		return err == nil
	})
}

func (p *program) clean(o options) {
	kinds, what := untracked, "untracked files"
	if o.has("-X") {
		kinds, what = ignored, "ignored files"
	} else if o.has("-x") {
		kinds, what = untracked|ignored, "untracked and ignored files"
	}
	dir, pathspecs, dirtied := p.dirOf(p.state), orElse(o.operands, "."), p.history.dirtied
	p.unless(p.cause("git", Destroys, what), func() bool {
		return !dirtied && !slices.ContainsFunc(pathspecs, hasGap) && p.losesNothing(dir, pathspecs, kinds)
	})
}

func (p *program) branch(o options) {
	forced := o.has("-f --force")
	switch {
	case o.has("-r --remotes"): // a fetch brings those back
	case o.has("-D") || o.has("-d --delete") && forced:
		p.dropsRefs("the branch", "refs/heads/", o.operands)
	case o.has("-M -C") || o.has("-m --move -c --copy") && forced:
		source := "HEAD"
		if len(o.operands) > 1 {
			source = o.operands[0]
		}
		p.movesRef("refs/heads/", lastOf(o.operands), source)
	case forced:
		p.movesRef("refs/heads/", firstOf(o.operands), cmp.Or(firstOf(after(1, o.operands)), "HEAD"))
	}
}

// dropsRefs describes deleting refs. Their commits must be on a ref that stays.
func (p *program) dropsRefs(kind, prefix string, names []string) {
	dir, refs := p.dirOf(p.state), mapped(names, func(name string) string { return prefix + name })
	p.unless(p.cause("git", Destroys, kind+" "+strings.Join(names, " ")), func() bool {
		return !slices.ContainsFunc(refs, func(ref string) bool {
			return !strings.HasPrefix(ref, "refs/") || !p.keptElsewhere(dir, ref, strings.Join(refs, " "))
		})
	})
}

// movesRef describes pointing a ref, which may not exist yet, at another commit.
func (p *program) movesRef(prefix, name, target string) {
	dir, ref := p.dirOf(p.state), prefix+name
	p.unless(p.cause("git", Destroys, "the commits that only "+name+" has"), func() bool {
		if hasGap(ref) || !strings.HasPrefix(ref, "refs/") {
			return false
		}
		_, err := p.runGit(dir, "show-ref", "--verify", "--quiet", ref)
		return git.Exited(err, 1) || p.keptElsewhere(dir, ref, ref, target)
	})
}

// keptElsewhere reports whether every commit of tip is also on a ref that is not among those that go, or behind a target.
func (o *observer) keptElsewhere(dir, tip, going string, targets ...string) bool {
	if all := tip + strings.Join(targets, " "); hasGap(all) || strings.HasPrefix(tip, "-") || strings.HasPrefix(firstOf(targets), "-") {
		return false
	}
	args := []string{"rev-list", "--max-count=1", tip, "--not"}
	for ref := range strings.FieldsSeq(going) {
		args = append(args, "--exclude="+ref)
	}
	only, err := o.runGit(dir, slices.Concat(args, []string{"--glob=refs/*"}, targets, []string{"--"})...)
	return err == nil && len(only) == 0
}

// A pushSource is where the content of a push comes from.
type pushSource struct {
	dir   string
	refs  []string // "HEAD" for what is checked out, and "*" for many
	added []string // see gitHistory
}

func (p *program) push(o options) {
	dir := p.dirOf(p.state)
	current := cmp.Or(p.history.head, p.branchAt(dir), "HEAD")
	push := Push{Step: p.index, Remote: visible(cmp.Or(firstOf(o.operands), o.value("--repo"))), Branches: []string{}}
	source := pushSource{dir: dir, added: p.history.added}
	refspecs := after(1, o.operands)
	switch {
	case o.has("--all --branches --mirror"):
		refspecs = []string{"*"}
	case len(refspecs) == 0:
		refspecs = []string{"HEAD"}
	}
	if o.has("--mirror --prune") {
		p.cause("git", Destroys, "the remote's branches that are not here")
	}
	for _, refspec := range refspecs {
		refspec, plus := strings.CutPrefix(refspec, "+")
		from, to, _ := strings.Cut(refspec, ":")
		branch := strings.TrimPrefix(cmp.Or(to, from), "refs/heads/")
		if english.Among(branch, "HEAD @") {
			branch = current
		}
		push.Branches = append(push.Branches, visible(branch))
		if from == "" || o.has("-d --delete") {
			p.cause("git", Destroys, "the remote's "+branch)
			continue
		}
		push.Sends, source.refs = true, append(source.refs, from)
		if forced := plus || o.has("-f --force --mirror"); forced || o.has("--force-with-lease") {
			push.Forced = true
			effect := p.cause("git", Rewrites, "the history of the remote's "+branch)
			// A lease replaces only commits that this clone has seen, and so still has. Others build on a shared branch.
			p.unless(effect, func() bool { return !forced && !p.isShared(dir, branch) })
		}
	}
	if !p.dryRun {
		p.Pushes, p.sources = append(p.Pushes, push), append(p.sources, source)
	}
}

// isShared reports whether a branch may be one that work is merged into or released from.
func (o *observer) isShared(dir, branch string) bool {
	group, _, _ := strings.Cut(branch, "/")
	if hasGap(branch) || english.Among(branch, "HEAD * main master trunk develop dev next stable staging prod production") || english.Among(group, "release releases refs") {
		return true
	}
	heads, err := o.runGit(dir, "for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
	return err != nil || english.Among(branch, string(heads))
}

// branchAt returns the branch that is checked out in a directory, or "".
func (o *observer) branchAt(dir string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	repository, err := git.Find(dir)
	if err != nil {
		return ""
	}
	ctx, cancel := o.gitContext()
	defer cancel()
	branch, _ := repository.Branch(ctx) // with an error there is none
	return branch
}
