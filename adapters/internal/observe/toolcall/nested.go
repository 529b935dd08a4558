package toolcall

// Commands that another program runs, where wrappers.go does not know how.

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"continuum/lang/english"
)

// follow reads a script for its effects alone. Elsewhere, its files are those of another machine or a container.
func (p *program) follow(script string, elsewhere bool) *Call {
	const maxNesting = 3
	inner := &observer{Call: new(Call), root: p.root, folder: cmp.Or(p.dirOf(p.state), p.root), home: p.home, made: links{}, moved: map[string]string{}, nesting: p.nesting + 1}
	if inner.nesting > maxNesting || !p.spend(maxWork/100, len(script)) {
		return inner.Call
	}
	if elsewhere {
		inner.root, inner.folder = filepath.Join(os.DevNull, "elsewhere"), filepath.Join(os.DevNull, "elsewhere")
	}
	inner.worktrees, inner.place.Wants = p.worktrees, func(string) bool { return false }
	inner.shell(script, false)
	for _, effect := range inner.Effects {
		// What a package's own script does to the worktree is routine, and cannot be shown here.
		if elsewhere || effect.Area != "files" && (effect.Area != "git" || effect.Action == Rewrites) {
			effect.Line = p.line
			p.Effects = append(p.Effects, effect)
		}
	}
	for _, path := range inner.Deletes {
		if elsewhere && !isGenerated(path) && !fitsAny(path, "/tmp/?*|/var/tmp/?*|*.log|*.pid|*.lock|*cache*|*/apt/lists/*|dist|build|*/dist|*/build|tmp/*") {
			p.cause("system", Destroys, path+", through "+p.name)
		}
	}
	return inner.Call
}

// runsElsewhere describes a program that runs a command on another machine, or in a container.
func (p *program) runsElsewhere(name string) {
	feed := ""
	if text, known := p.stdin(); !known {
		feed = " <<< " + anything
	} else if text != "" {
		feed = " <<< " + singleQuoted(text)
	}
	if name == "ssh" {
		words := after(1, parseLeading(p.args, toolNamed(name).valued).operands)
		p.follow(strings.Join(orElse(parseLeading(words, "").operands, "sh"), " ")+feed, true)
		return
	}
	// The command starts at a word that names a program. A container may be named like one, so several are tried.
	effects, tries := len(p.Effects), 0
	for i, arg := range p.args {
		if _, value, attached := strings.Cut(arg, "="); attached && arg[0] == '-' {
			arg = value
		}
		script := strings.Join(mapped(p.args[i:], singleQuoted), " ")
		if first, _, several := strings.Cut(arg, " "); several && acts(first) {
			script = arg
		} else if !acts(arg) || i == 0 {
			continue
		}
		found := p.follow(script+feed, true)
		if roleOf(found) == Test && english.Among(name, "docker docker-compose podman podman-compose") && !anyAmong(p.args[:i], "-d --detach") {
			p.role = Test
		}
		tries++
		if len(p.Effects) > effects || tries == 3 || english.Among(path.Base(arg), "sh bash") {
			return
		}
	}
}

// acts reports whether a word names a program that is known to do harm with some arguments, or to run another.
func acts(word string) bool {
	if strings.ContainsAny(word, " \n") {
		return false
	}
	name := programName(word)
	return english.Among(name, `git rm rmdir unlink shred find mv cp dd tee sed truncate rsync sh bash zsh dash sudo env xargs timeout npx bunx uv poetry
		bundle python php continuum`) || strings.HasPrefix(name, "mkfs.") || toolNamed(name) != nil
}

// maxWrapperArguments is how far into a program's arguments a command is looked for.
const maxWrapperArguments = 64

// startsCommand reports whether some of a program's arguments are a command that it runs.
func (p *program) startsCommand(args []string) bool {
	if len(args) < 2 || !acts(args[0]) || p.state.hasFolder(args[0]) {
		return false
	}
	// With no flag and no file, "rm" is the program's own subcommand.
	return args[0] != "rm" || slices.ContainsFunc(args[1:], func(word string) bool {
		return strings.HasPrefix(word, "-") || isRooted(word) || strings.HasPrefix(word, ".") || hasGap(word) || p.state.has(word)
	})
}

// followWrapped follows the first command among a program's arguments, and reports whether there is one.
func (p *program) followWrapped(args []string) (found bool) {
	const commandFlags = "-c -x --cmd --command --run --exec --execute --shell-command"
	const proseFlags = "-m -p -t -d --message --body --title --text --prompt --description --comment --reason --subject --grep --query"
	for i, arg := range args[:min(len(args), maxWrapperArguments)] {
		flag := ""
		if i > 0 {
			flag = args[i-1]
		}
		if name, value, attached := strings.Cut(arg, "="); attached && arg[0] == '-' {
			flag, arg = name, value
		}
		words := strings.Fields(arg)
		switch {
		case len(words) == 0 || english.Among(flag, proseFlags) && len(words) > 1:
		case len(words) > 1:
			// One argument may be prose that only starts with a program's name. A command has a flag, or is given as one.
			hasFlag := slices.ContainsFunc(words[1:min(4, len(words))], func(word string) bool { return len(word) > 1 && word[0] == '-' })
			runner := english.Among(p.name, "hyperfine concurrently tmux screen watchexec nodemon entr")
			if (acts(words[0]) || words[0] == "cd") && (hasFlag || runner || english.Among(flag, commandFlags)) {
				p.runs(arg)
				found = true
			}
		case p.startsCommand(args[i:]):
			p.process(p.state, func() result { return p.run(slices.Concat([]string{arg}, args[i+1:]), p.state, p.input) })
			return true
		}
	}
	return found
}
