package toolcall

// Continuum's own commands, of which some are for a person alone.

import (
	"path/filepath"
	"slices"
	"strings"

	"continuum/lang/english"
)

// gateArguments returns the arguments that a command gives to Continuum, however that is started.
func (p *program) gateArguments() (args []string, found bool) {
	isOurs := func(word string) bool {
		name, _, _ := strings.Cut(programName(word), "@")
		return name == "continuum"
	}
	switch {
	case isOurs(p.name):
		return p.args, true
	case !p.unknown, p.name == "go" && firstOf(p.args) != "run", p.name != "go" && toolNamed(p.name) != nil:
		return nil, false
	}
	if at := slices.IndexFunc(p.args, isOurs); at >= 0 {
		return p.args[at+1:], true
	}
	// A copy may have any name, as "go run ." has none. What a person does is always signed with --by.
	at := slices.IndexFunc(p.args, func(word string) bool { return english.Among(word, "review audit gate") })
	if at >= 0 && (parse(p.args, "").has("--by") || strings.HasPrefix(p.name, "continuum")) {
		return p.args[at:], true
	}
	return nil, false
}

// steersGate describes a command of Continuum's own that only a person may run. It reports whether this is Continuum.
func (p *program) steersGate() bool {
	args, found := p.gateArguments()
	if !found {
		return false
	}
	o := parse(args, "--format --state --system --config --by --reason --set --key")
	first, second := firstOf(o.operands), firstOf(after(1, o.operands))
	p.subcommand, p.parsed = first, o.shifted(1)
	// Next to another flag, "--help" or "list" may be that flag's value, and the real subcommand may come later.
	p.dryRun = first == "help" || len(o.flags) == 1 && english.Among(lastOf(args), "--help -h") && o.has("--help -h")
	mayHide := o.follows[0] != "" || o.follows[1] != ""
	switch {
	case p.dryRun:
	case mayHide && anyAmong(o.operands, "review audit hook gate"):
		p.changesGate(first, second)
	case english.Among(first, "status test lint") && !o.has("--fix"),
		english.Among(first+"-"+second, "review-list audit-show audit-verify audit-replay hook-doctor hook-explain hook-replay"):
		p.role = Check
	case english.Among(first, "decision repo evidence"):
	case english.Among(first, "review serve hook proxy mcp audit migrate run watch") || o.has("--state") || hasGap(first),
		first == "gate" && anyAmong(o.operands[1:], "approve authorise authorize send answer reconcile discharge release observe kill"):
		p.changesGate(first, second)
	}
	return true
}

func (p *program) changesGate(first, second string) {
	p.cause("gate", Rewrites, strings.TrimSpace("continuum "+first+" "+second))
	if first == "audit" {
		p.note(writing, filepath.Join(p.root, ".continuum")) // so that any policy which protects the state refuses it
	}
}
