package toolcall

import (
	"path"
	"slices"
	"strings"

	"continuum/lang/english"
)

// run follows one simple command, through the programs that only run another.
func (r *reader) run(argv []string, s state, input stream) result {
	r.depth++
	defer func() { r.depth-- }()
	if len(argv) == 0 || !r.spend(1+len(argv)/8, 0) {
		return unchanged(s)
	}
	r.record(argv)
	name, args := programName(argv[0]), argv[1:]
	if name == argv[0] {
		if end, found := r.builtin(name, args, s, input); found {
			return end
		}
	}
	switch {
	case hasGap(name):
		r.unclear("it runs a command that cannot be named: " + quoted(strings.Join(argv, " ")))
	case inPowerShell(argv):
		r.unclear("it is PowerShell, which is not read: " + quoted(argv[0]))
	case english.Among(name, "sh bash zsh dash ksh ash fish source ."):
		if end, found := r.subshell(name, args, s, input); found {
			return end
		}
	case name == "xargs":
		return r.xargs(args, s, input)
	case name == "setsid":
		return r.background(s, func() result { return r.run(parseLeading(args, "").operands, s, input) })
	case name == "watch":
		script := strings.Join(parseLeading(args, "-n --interval").operands, " ")
		return r.background(s, func() result { return r.script(script, s.child(nil), nil) })
	case english.Among(name, "parallel su script pwsh powershell cmd at batch"):
		r.unclear(name + " runs commands in a way that is not followed")
	default:
		if inner, within := r.unwrap(name, args, s); len(inner) > 0 {
			return r.process(s, func() result { return r.run(inner, within, input) })
		}
	}
	return r.program(argv[0], args, s, input)
}

// record lists a command, unless it has just been listed.
func (r *reader) record(argv []string) {
	shown := make([]string, len(argv))
	for i, word := range argv {
		shown[i] = visible(word)
	}
	if n := len(r.Commands); n == 0 || !slices.Equal(r.Commands[n-1], shown) {
		r.Commands = append(r.Commands, shown)
	}
}

// programName returns "git" for /usr/bin/git and Git.exe, and "python" for python3.12.
func programName(word string) string {
	name := strings.TrimSuffix(strings.ToLower(path.Base(word)), ".exe")
	if bare := strings.TrimRight(name, "0123456789."); bare == "python" || bare == "pip" {
		return bare
	}
	return name
}

// unwrap returns the command that a program would run in its place, if it is of that sort.
func (r *reader) unwrap(name string, args []string, s state) (inner []string, within state) {
	switch sub := firstOf(args); {
	case english.Among(name, "env cross-env sudo doas"):
		valued := "-u --unset -C --chdir -S --split-string"
		if name == "sudo" || name == "doas" {
			valued = "-u --user -g --group -h -p -C -D --chdir -R -T -U"
		}
		o := parseLeading(args, valued)
		s, inner = s.in(o.values("-C -D --chdir")...), o.operands
		if o.value("-S --split-string") != "" {
			return []string{"sh", "-c", o.value("-S --split-string") + " " + strings.Join(inner, " ")}, s
		}
		for len(inner) > 0 && (strings.Contains(inner[0], "=") || inner[0] == "-") {
			variable, value, _ := strings.Cut(inner[0], "=")
			s, inner = s.set(variable, value).export(variable), inner[1:]
		}
	case english.Among(name, "nohup nice ionice stdbuf busybox caffeinate chronic unbuffer xvfb-run corepack winpty"):
		inner = parseLeading(args, "-n -c -o -e -s --adjustment --server-args").operands
	case english.Among(name, "time strace ltrace"):
		o := parseLeading(args, "-f? -o --output -e -s -p")
		r.affect(writing, s, o.values("-o --output")...)
		inner = o.operands
	case english.Among(name, "timeout gtimeout taskset flock"):
		inner = after(1, parseLeading(args, "-k --kill-after -s --signal -w -E").operands)
		if firstOf(inner) == "-c" {
			inner = slices.Concat([]string{"sh"}, inner)
		}
	case name == "dotenv":
		o := parseLeading(args, "-e -f")
		r.affect(reading, s, orElse(o.values("-e -f"), ".env")...)
		inner = o.operands
		if firstOf(inner) == "run" {
			inner = parseLeading(inner[1:], "").operands
		}
	case name == "coverage" && sub == "run":
		if o := parseLeading(args[1:], "--source --rcfile --include --omit"); o.has("-m") {
			inner = o.operands
		}
	case name == "python":
		if o := parseLeading(args, "-c -W -X"); o.has("-m") && !o.has("-c") {
			inner = o.operands
		}
	case english.Among(name, "npx bunx pnpx uvx"):
		return r.packaged(args, s)
	case sub == "run" && english.Among(name, "uv poetry pipenv pdm hatch pipx conda mamba micromamba rye"),
		english.Among(sub, "exec dlx x") && english.Among(name, "npm pnpm yarn bun bundle composer pyenv rbenv asdf"):
		return r.packaged(args[1:], s)
	case name == "direnv" && sub == "exec":
		inner = after(2, args)
	case english.Among(name, "nix nix-shell"):
		if at := slices.IndexFunc(args, func(arg string) bool { return english.Among(arg, "-c --command --run") }); at >= 0 {
			inner = args[at+1:]
			if name == "nix-shell" {
				inner = []string{"sh", "-c", firstOf(inner)}
			}
		}
	case english.Among(name, "mise rtx op doppler aws-vault infisical dotenvx chamber fnm devbox flox") && slices.Contains(args, "--") && (name != "mise" || sub != "run"):
		inner = args[slices.Index(args, "--")+1:]
	}
	return inner, s
}

// packaged is unwrap for a package manager that runs a program.
func (r *reader) packaged(args []string, s state) ([]string, state) {
	o := parseLeading(args, "-p --package --from --with --python --extra --group --project --directory --env-file -c --call -n -w --workspace")
	r.affect(reading, s, o.values("--env-file")...)
	s = s.in(o.values("--directory")...)
	if o.has("-c --call") {
		return []string{"sh", "-c", o.value("-c --call")}, s
	}
	inner := slices.Clone(o.operands)
	if at := strings.LastIndexByte(firstOf(inner), '@'); at > 0 {
		inner[0], r.Network = inner[0][:at], true // a version to fetch
	}
	return inner, s
}

// subshell follows a script that is given as text. One in a file is a program like any other.
func (r *reader) subshell(name string, args []string, s state, input stream) (end result, found bool) {
	o := parseLeading(args, "-o -O --rcfile --init-file")
	var script string
	switch file := firstOf(o.operands); {
	case o.has("--version --help -n"):
		return end, false
	case o.has("-c"):
		script = file
	case file == "" || file == "-" || file == "/dev/stdin" || o.has("-s"):
		script, input = strings.Join(input.lines(), "\n"), nil
	case strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "+"):
		script = anything
	default:
		return end, false
	}
	child := s.child(after(2, o.operands))
	child.pipefail = slices.Contains(o.values("-o"), "pipefail")
	if len(o.operands) > 1 {
		child = child.set("0", o.operands[1])
	}
	if name == "source" || name == "." {
		return r.script(script, s, input), true
	}
	return r.process(s, func() result { return r.script(script, child, input) }), true
}

func (r *reader) xargs(args []string, s state, input stream) result {
	o := parseLeading(args, "-I -J -i? -n -L -P -d -E -s -a --arg-file --max-args --max-procs --delimiter")
	if file := o.value("-a --arg-file"); file != "" {
		input = nil
		r.affect(reading, s, file)
	}
	argv, items, mark := orElse(o.operands, "echo"), input.lines(), o.value("-I -J -i --replace")
	if mark == "" && o.has("-i --replace") {
		mark = "{}"
	}
	if mark == "" && !o.has("-0 --null -d --delimiter") {
		items = strings.Fields(strings.Join(items, "\n"))
	}
	if mark == "" {
		r.each(append(slices.Clip(argv), anything+"item"), anything+"item", items, !o.has("-n -L --max-args"), s)
	} else {
		r.each(argv, mark, items, false, s)
	}
	return unchanged(s) // with no items, nothing runs and all succeeds
}

// each runs a command with a mark replaced by each item, or by all at once.
func (r *reader) each(argv []string, mark string, items []string, together bool, s state) {
	if together && lastOf(argv) == mark {
		r.process(s, func() result { return r.run(slices.Concat(argv[:len(argv)-1], items), s, nil) })
		return
	}
	for _, item := range items {
		filled := make([]string, len(argv))
		for i, word := range argv {
			if !r.spend(0, len(word)+strings.Count(word, mark)*len(item)) {
				return
			}
			filled[i] = strings.ReplaceAll(word, mark, item)
		}
		r.process(s, func() result { return r.run(filled, s, nil) })
	}
}
