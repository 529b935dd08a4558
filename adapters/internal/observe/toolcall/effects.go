package toolcall

// What a program does beyond the files that it names.

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"continuum/lang/english"
)

// findEffects looks a program up in the catalogue, or else goes by the look of its arguments.
func (p *program) findEffects() {
	name, args := p.name, p.args
	if name == "git" {
		return
	}
	// A script of a framework, as in "python manage.py", has an entry of its own.
	if english.Among(name, "python php node ruby sh bash zsh tsx ts-node") {
		script := parseLeading(args, "-c -e -r -d -W -X")
		if len(script.operands) > 0 && !script.has("-c -e -r -n --test") && script.operands[0] != "-" {
			name, args = programName(script.operands[0]), script.operands[1:]
		}
	}
	if strings.HasPrefix(name, "mkfs.") || strings.HasPrefix(name, "newfs_") {
		name = "mkfs"
	}
	t := toolNamed(name)
	switch {
	case p.steersGate():
	case t != nil:
		p.catalogued(name, t, args)
	case p.unknown && firstOf(args) != "{": // a block is PowerShell's, and opaque
		p.uncatalogued(name, args)
	}
	p.followScriptFile()
}

// namesProduction reports whether the command, or a variable that it inherits, has a word for production.
func (p *program) namesProduction() bool {
	words := slices.Clone(p.args)
	for _, name := range p.state.exported {
		if !english.Among(name, "HOME TMPDIR USER CLAUDE_PROJECT_DIR") {
			words = append(words, p.state.variables[name]...)
		}
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return !strings.Contains(word, " ") && anyAmong(english.NameWords(word), "prod production prd")
	})
}

// inTestEnvironment reports whether a framework is told to use its test database.
func (p *program) inTestEnvironment() bool {
	framework := slices.ContainsFunc(slices.Concat([]string{p.name}, p.args), func(word string) bool { return english.Among(word, "rails rake mix") })
	return framework && slices.ContainsFunc(p.state.exported, func(name string) bool {
		return english.Among(name, "RAILS_ENV MIX_ENV") && firstOf(p.state.variables[name]) == "test"
	})
}

// asksForHelp reports whether the arguments make any program only describe itself.
func asksForHelp(args []string, o options) bool {
	return o.hasFlag("--help") || firstOf(o.operands) == "help" || len(args) == 1 && args[0] == "--version"
}

func (p *program) catalogued(name string, t *tool, args []string) {
	o := parse(args, t.valued)
	p.parsed = o
	if t.has("remote") {
		p.role = Check
	}
	if first := firstOf(o.operands); t.area != "system" && o.follows[0] == "" && first != "" && !strings.ContainsAny(first, " /.=") {
		p.subcommand, p.parsed = first, o.shifted(1)
	}
	own := o // what follows "--" is for another program
	if at := slices.Index(args, "--"); at >= 0 && slices.ContainsFunc(t.rules, func(r rule) bool { return r.outcome == "runs" }) {
		own = parse(args[:at], t.valued)
	}
	dry := append(t.dry, "--dry-run|--dryrun|--what-if|--whatif")
	p.dryRun = asksForHelp(args, own) || lastOf(args) == "-h" && t.area != "system" || slices.ContainsFunc(dry, func(pattern string) bool {
		_, fits := own.fit(strings.Fields(pattern), false)
		return fits
	})
	effects := len(p.Effects)
	p.special(name, o)
	if len(p.Effects) > effects || p.applyRules(name, t, o) {
		return
	}
	if t.has("tasks") {
		p.tasks(name, o)
	}
	// Many tools can also run a command, as "pixi run" and "lerna exec --" do.
	at := slices.IndexFunc(args, func(arg string) bool { return english.Among(arg, "run exec x foreach") })
	if at >= 0 && p.unknown && !english.Among(name, "go cargo dotnet swift zig dart mix") && p.followWrapped(args[at+1:]) {
		if p.role == Check {
			p.role = ""
		}
		return
	}
	position, verb := o.verbIn(6, false)
	if position < 0 {
		position, verb = o.verbIn(6, true)
	}
	if t.has("verbs") && position >= 0 {
		p.takeSubcommand(o, position)
		if action, _ := actionOfVerb(verb); action != "" {
			p.cause(t.area, action, name+" "+p.subcommand)
		}
	} else if t.has("remote") && t.area != "database" && strings.HasPrefix(firstOf(o.operands), anything) {
		p.unclear("what it tells " + name + " to do cannot be named")
	}
}

// takeSubcommand takes the operands up to a position for the subcommand.
func (p *program) takeSubcommand(o options, last int) {
	p.subcommand, p.parsed = o.subcommandTo(last), o.shifted(last+1)
}

// subcommandTo joins the operands up to a position, without those that may be the values of flags.
func (o options) subcommandTo(last int) string {
	var words []string
	for i, word := range o.operands[:last+1] {
		if o.follows[i] == "" || i == last {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// applyRules acts on the first rule that fits, and reports whether one did.
func (p *program) applyRules(name string, t *tool, o options) bool {
	for _, r := range t.rules {
		// A guess may find an accident, and never a run of the tests.
		positions, fits := o.fit(r.pattern, !english.Among(r.outcome, "tests checks nothing"))
		if !fits {
			continue
		}
		// The words of the pattern that are spelt out are the subcommand.
		words := slices.DeleteFunc(slices.Clone(r.pattern), func(token string) bool { return token == ".." || strings.IndexAny(token, "-!") == 0 })
		for len(positions) > 0 && english.Among(words[len(positions)-1], "* ?") {
			positions = positions[:len(positions)-1]
		}
		if len(positions) > 0 && !slices.Contains(r.pattern, "..") {
			p.takeSubcommand(o, positions[len(positions)-1])
		}
		switch r.outcome {
		case "nothing":
		case "tests":
			p.role = Test
		case "checks":
			p.role = Check
			if slices.ContainsFunc(p.args, func(arg string) bool { return fitsAny(arg, "*:fix|*-fix|fix|--write|fmt|format") }) {
				p.role = ""
			}
		case "runs":
			p.runsElsewhere(name)
		default:
			said := mapped(positions, func(at int) string { return o.operands[at] })
			effect := p.cause(cmp.Or(r.area, t.area), Action(r.outcome), strings.Join(append([]string{name}, said...), " "))
			p.ownContainers(effect, o)
		}
		return true
	}
	return false
}

// ownContainers lets a session remove the containers that it started.
func (p *program) ownContainers(effect int, o options) {
	if names := p.parsed.operands; p.Effects[effect].Area == "containers" && english.Among(lastOf(strings.Fields(p.subcommand)), "rm") && !anyAmong(o.operands, "volume image network compose") {
		p.unless(effect, func() bool {
			return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !p.isOwn(container + name) })
		})
	}
}

// container marks a container's name among the files that a session made.
const container = "container:"

// special describes what a pattern cannot.
func (p *program) special(name string, o options) {
	switch {
	case english.Among(name, "docker podman nerdctl"):
		if started := o.value("--name"); started != "" && anyAmong(o.operands[:min(2, len(o.operands))], "run create") {
			p.started = append(p.started, container+started)
		}
	case english.Among(name, "curl wget http https xh"):
		p.request(name, o)
	case english.Among(name, "chmod chown chgrp"):
		p.permissions(name, o)
	case name == "kill":
		if lastOf(p.args) == "1" && !o.has("-l -0") || slices.Contains(after(1, p.args), "-1") {
			p.cause("system", Disrupts, "every process")
		}
	default:
		p.database(name, o)
	}
}

// request describes a call to a web API by its method and its address.
func (p *program) request(name string, o options) {
	method, addresses := strings.ToUpper(o.value("-X --request --method")), append(o.values("--url"), o.operands...)
	if !english.Among(name, "curl wget") && method == "" {
		method, addresses = strings.ToUpper(firstOf(o.operands)), after(1, o.operands)
	}
	for _, address := range addresses {
		_, rest, found := strings.Cut(address, "://")
		if !found {
			rest = address
		}
		host, _, _ := strings.Cut(rest, "/")
		host = host[strings.LastIndexByte(host, '@')+1:]
		isStore := fitsAny(host, "*:9200|*:5984|*:8123|*:6333|*:8086|*:7700|*:8983")
		switch {
		case strings.Contains(rest, "/_delete_by_query"), method == "DELETE" && isStore:
			p.cause("database", Destroys, "DELETE at "+host)
		case isStore:
			p.sql(strings.Join(o.values("-d --data --data-binary --data-raw"), ";"))
		case method == "DELETE" && strings.ContainsAny(rest, "./"+anything) && !fitsAny(host, "|:*|localhost|localhost:*|127.0.0.1*|0.0.0.0*|*.localhost|*.localhost:*"):
			p.cause("cloud", Destroys, "DELETE at "+host)
		}
	}
}

// permissions describes a change of owner or mode that goes through a whole tree, or opens it to all.
func (p *program) permissions(name string, o options) {
	if !o.has("-R --recursive") {
		return
	}
	wide := slices.ContainsFunc(o.operands, func(word string) bool {
		return slices.ContainsFunc(p.state.paths(word), func(path string) bool { return holds(p.made.resolve(path), p.root) })
	})
	if mode := firstOf(o.operands); name == "chmod" && fitsAny(mode, "777|0777|666|0666|000|0000|a+rwx|a+w|o+w|ugo+rwx|a=rwx") {
		p.cause("system", Exposes, "chmod -R "+mode)
	} else if wide && (name != "chmod" || !strings.Contains(mode, "+")) {
		p.cause("system", Rewrites, name+" of the whole repository")
	}
}

// tasks describes the named scripts of a task runner.
func (p *program) tasks(name string, o options) {
	for i, task := range o.operands {
		if o.dashes >= 0 && i >= o.dashes || english.Among(task, "install i add remove uninstall view info search why update") && english.Among(name, "npm pnpm yarn bun composer deno") {
			return
		}
		effects := len(p.Effects)
		if english.Among(name, "npm pnpm yarn bun") {
			p.packageScript(task, after(i+1, o.operands))
		}
		if area, action := effectOfTask(task); action != "" && len(p.Effects) == effects && !strings.ContainsAny(task, "=/") {
			p.cause(area, action, name+" "+task)
		}
	}
	// "yarn prisma migrate reset" and "pnpm --filter web exec vercel" run a program of a package.
	if at := slices.IndexFunc(o.operands, func(word string) bool { return toolNamed(word) != nil }); at >= 0 && english.Among(name, "pnpm yarn bun") {
		inner := p.args[slices.Index(p.args, o.operands[at]):]
		if found := p.follow(strings.Join(mapped(inner, singleQuoted), " "), false); at == 0 || english.Among(o.operands[at-1], "run exec") {
			p.role = roleOf(found)
		}
	}
}

// packageScript follows a script of package.json for its effects.
func (p *program) packageScript(name string, args []string) {
	dir := p.dirOf(p.state)
	if dir == "" || english.Among(name, "run run-script") {
		return
	}
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	if json.Unmarshal([]byte(smallFile(filepath.Join(dir, "package.json"))), &manifest) == nil && manifest.Scripts[name] != "" {
		p.follow(manifest.Scripts[name]+" "+strings.Join(mapped(args, singleQuoted), " "), false)
	}
}

// smallFile returns the text of a regular file that is no longer than a script may be, or "".
func smallFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxScriptBytes {
		return ""
	}
	text, _ := os.ReadFile(path) // the program could not read it either
	return string(text)
}

// roleOf returns Test if a script cannot succeed unless tests have.
func roleOf(call *Call) Role {
	if slices.ContainsFunc(call.Steps, func(s Step) bool { return s.Role == Test && s.Proven && !s.DryRun }) {
		return Test
	}
	return ""
}
