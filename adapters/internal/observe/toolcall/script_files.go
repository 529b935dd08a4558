package toolcall

// Shell scripts that the agent has put in a file. To run one is the same as to type it.

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"continuum/lang/english"
)

// rememberOutput keeps what a statement writes to a file, in case a later one runs it.
func (r *reader) rememberOutput(statement *syntax.Stmt, s state, output stream) {
	if calls(statement, "curl wget") {
		output = linesOf(anything)
	}
	r.rememberText(s, output, r.outputFiles(statement, s, syntax.RdrOut, syntax.RdrClob)...)
	for _, file := range r.outputFiles(statement, s, syntax.AppOut) {
		if earlier := r.texts[r.made.resolve(firstOf(s.paths(file)))]; earlier != nil && output != nil {
			r.rememberText(s, linesOf(slices.Concat(earlier(), output())...), file)
		}
	}
}

func (r *reader) rememberText(s state, text stream, files ...string) {
	for _, file := range files {
		for _, path := range s.paths(file) {
			r.texts[r.made.resolve(path)] = text
		}
	}
}

// followScriptFile follows a script that this call or its session wrote. The repository's own
// scripts are not read: they were written for people to run, and most have a branch that destroys something.
func (p *program) followScriptFile() {
	file, parameters := p.command, p.args
	byShell := english.Among(p.name, "sh bash zsh dash ksh ash source .")
	if byShell {
		o := parseLeading(p.args, "-o -O --rcfile --init-file")
		if o.has("-n") {
			return
		}
		file, parameters = firstOf(o.operands), after(1, o.operands)
	}
	paths := p.state.paths(file)
	if !p.unknown || len(paths) != 1 || hasGap(paths[0]) || !byShell && !strings.Contains(file, "/") {
		return
	}
	var script string
	if resolved := p.made.resolve(paths[0]); p.texts[resolved] != nil {
		script = strings.Join(p.texts[resolved](), "\n")
	} else if p.isOwn(resolved) {
		script = smallFile(resolved)
	}
	firstLine, _, _ := strings.Cut(script, "\n")
	isShell := byShell || path.Ext(file) == ".sh" || strings.HasPrefix(firstLine, "#!") && fitsAny(firstLine, "*sh|*sh -*")
	if script == "" || !isShell {
		return
	}
	if script == anything {
		p.unclear("it runs " + quoted(file) + ", which cannot be read until it has been written")
		return
	}
	// What cannot be told of the script is no worse than a script that is not read, and its success is its own step's.
	opaque, unclear, steps := p.Opaque, len(p.Unclear), len(p.Steps)
	p.process(p.state, func() result { return p.script(script, p.state.child(parameters).set("0", file), nil) })
	if p.spend(0, 0) { // past a limit, the rest of the call is not read either
		p.Opaque, p.Unclear = opaque, p.Unclear[:unclear]
	}
	for i := steps; i < len(p.Steps); i++ {
		if p.Steps[i].Role == Test {
			p.Steps[i].Role = Check
		}
	}
}
