package toolcall

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"continuum/adapters/scrub"
	"continuum/lang/english"
)

// A program is one command that is being described.
type program struct {
	*reader
	command string // its first word, as it was written
	name    string
	args    []string // as its step shows them
	state   state
	input   stream
	output  stream
	unknown bool // it may do more to files than is recorded

	index      int     // of its step
	stdinFile  string  // what it has after "<"
	parsed     options // its arguments after the subcommand
	subcommand string
	role       Role
	dryRun     bool
}

func (r *reader) program(command string, args []string, s state, input stream) result {
	name := programName(command)
	index, changes, effects, outerLine := len(r.Steps), r.changes, len(r.Effects), r.line
	p := &program{reader: r, command: command, name: name, args: args, state: s, input: input, index: index, stdinFile: r.inputFile, parsed: parse(args, "")}
	r.step("", s)
	r.line = visible(strings.Join(slices.Concat([]string{name}, args), " "))
	p.describe()
	p.findEffects()
	r.line = outerLine
	argv := slices.Concat([]string{p.name}, p.args)
	if len(r.Steps) == index+1 {
		r.record(argv)
	}
	for i := effects; i < len(r.Effects); i++ {
		effect := &r.Effects[i]
		effect.DryRun, effect.Production = effect.DryRun || p.dryRun, effect.Production || p.namesProduction()
		if effect.Area == "database" && !effect.Production && p.inTestEnvironment() {
			effect.Action = Changes
		}
	}
	step := &r.Steps[index]
	step.Line, step.Known, step.Changes = visible(strings.Join(argv, " ")), !p.unknown, r.changes > changes
	step.Folder, step.dir = r.folderOf(p.state), r.dirOf(p.state)
	p.addArguments(step)
	end := result{s, s, p.output}
	end.ok.proof = s.proof.and(index)
	return end
}

// addArguments fills in what a step's arguments mean.
func (p *program) addArguments(step *Step) {
	step.Program, step.Subcommand, step.Role, step.DryRun = visible(p.name), visible(p.subcommand), p.role, p.dryRun
	if !p.wants("flags") && !p.wants("options") && !p.wants("operands") {
		return
	}
	for _, f := range p.parsed.flags {
		step.Flags = append(step.Flags, visible(f.name))
		if f.value == "" {
			continue
		}
		if step.Options == nil {
			step.Options = map[string]string{}
		}
		step.Options[visible(f.name)] = visible(f.value)
	}
	step.Flags = withoutSpelledSecrets(step.Flags, step.Line)
	step.Operands = mapped(p.parsed.operands, visible)
}

// withoutSpelledSecrets drops the letters of a password that was joined to its flag, and so was
// read as more flags. They are none, and no scrubber could find the password in them.
func withoutSpelledSecrets(flags []string, line string) []string {
	for _, found := range scrub.Find(line) {
		var letters []string
		for _, letter := range line[found.Start:found.End] {
			letters = append(letters, "-"+string(letter))
		}
		for at := 1; at < len(flags); at++ {
			n := 0
			for n < len(letters) && at+n < len(flags) && flags[at+n] == letters[n] {
				n++
			}
			if n >= 4 && flags[at-1] == "-"+line[max(0, found.Start-1):found.Start] {
				flags = slices.Delete(flags, at, at+n)
				break
			}
		}
	}
	return flags
}

func (p *program) reads(words ...string) {
	p.affect(reading, p.state, withoutDash(words)...)
}

func (p *program) writes(words ...string) {
	p.affect(writing, p.state, withoutDash(words)...)
}

func (p *program) deletes(words ...string) { p.affect(deleting, p.state, words...) }

// withoutDash leaves out "-", which is standard input or output.
func withoutDash(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "-" })
}

func (p *program) describe() {
	switch name := p.name; {
	case p.prints(), p.filters(), p.changesFiles(), p.connects():
	case name == "git" || name == "hub":
		p.name = "git"
		p.git()
	case name == "find":
		p.find()
	case english.Among(name, "fd fdfind"):
		p.fd()
	case english.Among(name, "sed gsed"):
		p.sed()
	case english.Among(name, "awk gawk mawk"):
		p.awk()
	case english.Among(name, "python node bun deno ruby perl php"):
		p.interpreter()
	default:
		p.other()
	}
}

// prints describes the programs that neither show the contents of a file nor change one.
func (p *program) prints() bool {
	o := parse(p.args, "")
	switch first := firstOf(o.operands); p.name {
	case "echo":
		if text := strings.Join(parseLeading(p.args, "").operands, " "); !strings.Contains(text, `\`) {
			p.output = linesOf(strings.Split(text, "\n")...)
		}
	case "printf":
		if english.Among(first, `%s\n %s\0`) {
			p.output = linesOf(o.operands[1:]...)
		} else if text := strings.ReplaceAll(first, `\n`, "\n"); !strings.ContainsAny(text, `%\`) {
			p.output = linesOf(strings.Split(strings.TrimSuffix(text, "\n"), "\n")...)
		}
	case "pwd":
		p.output = linesOf(p.variable(p.state, "PWD")...)
	case "which":
		p.output = linesOf("/bin/" + first)
	case "basename":
		p.output = linesOf(strings.TrimSuffix(path.Base(first), firstOf(after(1, o.operands))))
		if strings.ContainsAny(first, anything+anyFile) {
			p.output = nil
		}
	case "dirname":
		if !strings.ContainsAny(first, anything+anyFile) {
			p.output = linesOf(path.Dir(first))
		}
	case "realpath", "readlink":
		if paths := p.state.paths(first); len(paths) == 1 && !hasGap(paths[0]) {
			p.output = linesOf(p.made.resolve(paths[0]))
		}
	case "date", "seq", "whoami", "uname", "hostname", "nproc", "uuidgen", "id":
		if !strings.Contains(strings.Join(p.args, ""), "/") && (!strings.HasPrefix(first, "+") || strings.Contains(first, "%")) {
			p.output = linesOf(anyName)
		}
	case "mktemp":
		o = parse(p.args, "-p --suffix")
		folder := cmp.Or(o.value("-p --tmpdir"), firstOf(p.variable(p.state, "TMPDIR")), os.TempDir())
		if template := firstOf(o.operands); template != "" && !o.has("-t -p --tmpdir") {
			folder = path.Dir(template)
		}
		p.output = linesOf(path.Join(folder, "tmp."+anyName))
	case "type":
		p.mentions(o.operands) // PowerShell's shows a file
	case "ls":
		if len(o.operands) > 0 && !o.has("-l -R") && (o.has("-d") || !slices.ContainsFunc(o.operands, p.state.hasFolder)) {
			p.output = linesOf(o.operands...)
		} else if len(o.operands) == 1 && strings.Trim(strings.Join(p.args[:len(p.args)-1], ""), "-1tr") == "" && !hasGap(first) {
			p.output = func() []string {
				names := mapped(p.contents(first, "."), func(entry string) string { return entry[len("./"):] })
				return slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' })
			}
		}
	default:
		return english.Among(p.name, `: [ test true false sleep wait jobs kill pkill killall ps pgrep top lsof ss netstat df du free uptime stat file
			whereis printenv env tr yes expr bc cal tput clear man history umask ulimit dirs disown groups locale lscpu sw_vers
			wc cksum md5 md5sum shasum sha1sum sha256sum sha512sum`)

	}
	return true
}

// filters describes the programs that print what they read.
func (p *program) filters() bool {
	switch name := p.name; {
	case english.Among(name, "grep egrep fgrep rg ag ack zgrep"):
		p.search()
	case english.Among(name, "jq yq"):
		p.query()
	case english.Among(name, "cat head tail sort uniq tac"):
		valued := map[string]string{"head": "-n -c", "tail": "-n -c", "sort": "-k -t -o -S -T --output", "uniq": "-f -s -w"}[name]
		o := parse(p.args, valued)
		if name == "uniq" && len(o.operands) == 2 {
			p.writes(o.operands[1])
			o.operands = o.operands[:1]
		}
		p.reads(o.operands...)
		// What comes out is among what went in.
		p.writes(o.values("-o --output")...)
		if len(o.operands) == 0 && !o.has("-c") {
			p.output = p.input
		} else if name == "cat" {
			p.catFiles = o.operands
		}
	case english.Among(name, "tree base64 iconv shuf"):
		o := parse(p.args, "-o --output -L -I -P -w -f -t -n")
		p.writes(o.values("-o --output")...)
		if name != "tree" {
			p.reads(o.operands...)
		}
	case english.Among(name, "cut less more bat nl rev od hexdump strings diff cmp comm join paste column fold fmt expand zcat envsubst"):
		p.reads(parse(p.args, map[string]string{"cut": "-d -f -c -b", "diff": "-U -x -I", "column": "-s", "paste": "-d", "nl": "-b"}[name]).operands...)
	case name == "xxd":
		o := parse(p.args, "-l -s -c -g")
		p.reads(firstOf(o.operands))
		p.writes(after(1, o.operands)...)
	default:
		return false
	}
	return true
}

func (p *program) search() {
	valued := "-e --regexp -f --file -A -B -C -m --max-count --context --include --exclude --exclude-dir"
	if p.name == "rg" {
		valued += " -g --glob -t --type -T --type-not -r --replace -M -j --max-depth --sort --pre --color"
	}
	o := parse(p.args, valued)
	files := o.operands
	if !o.has("-e --regexp -f --file --files") {
		files = after(1, files)
	}
	deep := o.has("-r -R --recursive") || !strings.HasSuffix(p.name, "grep")
	if len(files) == 0 && (!deep || p.input != nil) {
		if !o.has("-o -c -n -r --only-matching --count --replace") {
			p.output = p.input
		}
	} else if names := o.has("-l -L --files --files-with-matches"); names {
		p.output = func() []string { return p.filesIn(orElse(files, "."), o.values("--include -g --glob")) }
	}
	p.reads(o.values("-f --file")...)
	// These show nothing that is in the files.
	if !o.has("-q --quiet -c --count -l --files --files-with-matches") {
		p.reads(files...)
		if deep && (len(files) > 0 || p.input == nil || strings.HasSuffix(p.name, "grep")) {
			p.sweeps(p.searchSweep(o), orElse(files, ".")...)
		}
		p.reads(slices.DeleteFunc(o.values("--include -g --glob"), func(pattern string) bool { return pattern[0] == '!' })...)
	}
	if o.has("--pre") {
		p.unknown = true
	}
}

func (p *program) query() {
	args := slices.Clone(p.args)
	for i := 0; i+2 < len(args); i++ {
		if english.Among(args[i], "--arg --argjson --slurpfile --rawfile") {
			if strings.HasSuffix(args[i], "file") {
				p.reads(args[i+2])
			}
			args[i+1], args[i+2] = "--name", "--value"
		}
	}
	o := parse(args, "-f --from-file --indent -o -p")
	files := o.operands
	if english.Among(firstOf(files), "e eval ea eval-all") {
		files = files[1:]
	}
	if !o.has("-f --from-file") && (len(files) != 1 || p.name == "jq") {
		files = after(1, files)
	}
	p.reads(files...)
	if p.name == "yq" && o.has("-i --inplace --in-place") {
		p.writes(files...)
	}
}

// other describes a program by the look of its arguments.
func (p *program) other() {
	p.unknown = true
	p.mentions(p.args)
	if setsUpShell(p.name, p.args) {
		p.output = linesOf()
	}
	o := parse(p.args, "-o -C --cwd --dir --prefix --directory --output --out --outfile --out-dir --outdir --outDir --output-dir --target-dir --target --root -out")
	if english.Among(p.name, "make go npm pnpm yarn bun uv poetry") {
		p.state = p.state.in(o.values("-C --cwd --dir --prefix --directory")...)
	}
	for _, value := range o.values("-o --output --out --outfile --out-dir --outdir --outDir --output-dir --target-dir --target -out") {
		if strings.ContainsAny(value, "./") && !strings.ContainsAny(value, "={"+anything) {
			p.writes(value)
		}
	}
	p.Network = p.Network || fetchesPackages(p.name, o.operands)
	if p.rewrites(o) {
		// Which of the repository's files it tidies matters to no rule.
		files := slices.DeleteFunc(o.operands, func(word string) bool { return hasGap(word) || !p.state.has(word) && !isRooted(word) })
		p.writes(orElse(files, ".")...)
	}
	switch {
	case english.Among(p.name, "vi vim nvim ex ed nano emacs sponge dos2unix unix2dos"):
		p.writes(slices.DeleteFunc(parse(p.args, "-c -u -S --cmd").operands, func(word string) bool { return strings.HasPrefix(word, "+") })...)
	case english.Among(p.name, "venv virtualenv"):
		p.writes(parse(p.args, "-p --python --prompt").operands...)
	case p.name == "sd":
		p.writes(after(2, parse(p.args, "-f -n").operands)...)
	case p.name == "rename":
		p.affect(replacing, p.state, after(1, parse(p.args, "").operands)...)
	}
}

// setsUpShell reports whether a program prints settings for "eval", as version managers do.
func setsUpShell(name string, args []string) bool {
	return name == "ssh-agent" || english.Among(name, "pyenv rbenv nodenv goenv fnm mise brew conda opam") && english.Among(firstOf(args), "init env activate shellenv shell.bash")
}

// rewrites reports whether this is a formatter, or the like, that changes the files which it is given.
func (p *program) rewrites(o options) bool {
	switch sub := firstOf(o.operands); {
	case o.has("--check --diff --dry-run --check-only --help --version"):
		return false
	case anyAmong(p.args, "--fix --write --in-place --autocorrect"):
		return true
	case english.Among(p.name, "gofmt gofumpt goimports shfmt prettier"):
		return o.has("-w")
	case english.Among(p.name, "go cargo ruff terraform deno dart mix zig continuum dotnet"):
		return english.Among(sub, "fmt format fix")
	}
	return english.Among(p.name, "black isort rustfmt") || english.Among(p.name, "clang-format autopep8 yapf") && o.has("-i")
}

// mentions takes each file that is named among the arguments for one that is read, and a URL for the network.
func (p *program) mentions(args []string) {
	for _, arg := range args {
		if isURL(arg) || isURL(arg[strings.IndexByte(arg, '=')+1:]) {
			p.Network = true
			continue
		}
		// It may be --flag=FILE, @FILE or name=@FILE.
		for _, word := range []string{arg, arg[strings.LastIndexAny(arg, "=@<")+1:]} {
			if len(word) < maxPath && p.state.has(word) && !p.state.hasFolder(word) || looksHidden(word) {
				p.reads(word)
			}
		}
	}
}

// maxPath is longer than any path that can be opened.
const maxPath = 4096

// looksHidden reports whether a word is surely a path, to a hidden file such as an earlier step may have made.
func looksHidden(word string) bool {
	name := path.Base(word)
	return len(name) > 3 && name[0] == '.' && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz.-_") == "" && !strings.ContainsAny(word, "=@< ")
}

func isURL(word string) bool {
	scheme, _, found := strings.Cut(word, "://")
	return found && english.Among(strings.ToLower(scheme), "http https ftp ftps sftp ssh git git+https git+ssh ws wss s3 gs tcp postgres postgresql mysql redis mongodb")
}
