package toolcall

// A script is followed as a shell would run it, down every branch, with what
// cannot be known left as a gap in the word (words.go). So "cd", variables, loops
// and functions lead to the paths that they really mean, and a gap where it
// matters makes the call opaque.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"continuum/lang/plain"
)

// Past a limit the rest of the script is not read, and the call is opaque.
const (
	maxScriptBytes = 4 << 20
	maxSteps       = 5_000
	maxWork        = 200_000  // statements and words
	maxText        = 32 << 20 // bytes of expanded words
	maxDepth       = 32       // of functions, and of scripts in scripts
)

// A reader follows one shell call.
type reader struct {
	*observer
	before    []*proof // for each step, what has succeeded when it starts
	functions map[string]*function
	created   map[string]bool   // directories
	texts     map[string]stream // what the script puts in files, by absolute path
	exits     []result          // the ways out of the current shell, before its end
	jumps     []state           // at each break and continue of the current loop
	inputFile string            // what the current command has after "<"
	catFiles  []string          // what the last "cat" printed, if it is on the left of a pipe
	piped     bool              // the current command is on the right of a pipe
	late      bool              // something that changes files may outlast the last step
	trapped   bool              // a trap may replace the exit code

	work, text, depth, entries int
}

type function struct {
	body   *syntax.Stmt
	called bool
}

// shell describes a script. A detached one is still running when its call returns.
func (o *observer) shell(script string, detached bool) {
	// A call may hold several scripts, and no step of an earlier one is a guard here.
	r := &reader{observer: o, before: make([]*proof, len(o.Steps)), functions: map[string]*function{}, created: map[string]bool{}, texts: map[string]stream{}}
	start := state{folders: []string{o.folder}, variables: map[string][]string{"IFS": {blanks}, "@": nil}}
	// The rest of the environment may hold secrets, and may not be the shell's.
	for _, name := range []string{"HOME", "TMPDIR", "USER", "CLAUDE_PROJECT_DIR"} {
		if value := os.Getenv(name); value != "" || name == "TMPDIR" {
			start = start.set(name, value).export(name)
		}
	}
	end := r.process(start, func() result { return r.script(script, start, nil) })
	r.uncalled(start)
	if r.late {
		r.step("&", start).Changes = true
	}
	for p := end.ok.proof; p != nil && !detached && !r.trapped && !end.ok.gone; p = p.rest {
		o.Steps[p.step].Proven = true
	}
	for i, p := range r.before {
		for ; p != nil; p = p.rest {
			if guard := &o.Steps[p.step]; p.step+guard.Guards+1 == i {
				guard.Guards++
			}
		}
	}
}

// uncalled reads the functions that the script leaves for a later call to use.
func (r *reader) uncalled(s state) {
	for again := true; again; {
		again = false
		for _, name := range sortedKeys(r.functions) {
			if f := r.functions[name]; !f.called {
				f.called, again = true, true
				r.statement(f.body, s.set("@", anything), nil)
			}
		}
	}
}

// spend counts work, and reports whether it is within the limits.
func (r *reader) spend(work, text int) bool {
	r.work, r.text = r.work+work, r.text+text
	if r.work <= maxWork && r.text <= maxText && len(r.Steps) <= maxSteps && r.depth <= maxDepth {
		return true
	}
	if r.work < 2*maxWork {
		r.unclear("it is too long or too deeply nested to follow")
	}
	r.work = 2 * maxWork
	return false
}

func (r *reader) step(line string, s state) *Step {
	r.Steps, r.before = append(r.Steps, Step{Line: visible(line), Folder: r.folderOf(s), Known: true}), append(r.before, s.proof)
	return &r.Steps[len(r.Steps)-1]
}

func (r *reader) folderOf(s state) string {
	if len(s.folders) != 1 || hasGap(s.folders[0]) {
		return ""
	} else if s.folders[0] == r.root {
		return "."
	}
	dir := r.made.resolve(s.folders[0])
	if relative, inside := within(r.root, dir); inside {
		dir = relative
	}
	return filepath.ToSlash(dir)
}

// dirOf returns the absolute directory that the shell is in, or "" if that cannot be told.
func (r *reader) dirOf(s state) string {
	if len(s.folders) != 1 || hasGap(s.folders[0]) {
		return ""
	}
	return r.made.resolve(s.folders[0])
}

func (r *reader) script(text string, s state, input stream) result {
	r.depth++
	defer func() { r.depth-- }()
	if len(text) > maxScriptBytes {
		r.work = max(r.work, maxWork)
	}
	if !r.spend(1, len(text)) {
		return unchanged(s)
	}
	// A shell runs the lines before a syntax error.
	var statements []*syntax.Stmt
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			r.unclear(fmt.Sprintf("it is not Bash: %s", plain.Abridged(visible(err.Error()))))
			return unchanged(r.sequence(statements, s, input).either())
		}
		statements = append(statements, statement)
	}
	return r.sequence(statements, s, input)
}

// process runs something in a shell of its own.
func (r *reader) process(s state, run func() result) result {
	outer := r.exits
	r.exits = nil
	end := run()
	for _, exit := range r.exits {
		end = end.or(exit)
	}
	r.exits = outer
	return end.seenFrom(s)
}

// sequence ignores "set -e", which a client may switch off by how it runs the script.
func (r *reader) sequence(statements []*syntax.Stmt, s state, input stream) result {
	end := result{ok: s, failed: s.never()}
	for i, statement := range statements {
		end = r.statement(statement, end.either(), input)
		if i > 0 {
			end.output = nil
		}
	}
	return end
}

func (r *reader) statement(statement *syntax.Stmt, s state, input stream) result {
	if !r.spend(1, 0) {
		return unchanged(s)
	}
	run := func() result {
		r.inputFile = ""
		input := r.redirect(statement.Redirs, s, input)
		end := r.command(statement.Cmd, s, input)
		r.emptying(statement, s)
		r.rememberOutput(statement, s, end.output)
		return end
	}
	if statement.Background {
		return r.background(s, run)
	}
	end := run()
	if statement.Negated {
		end.ok, end.failed = end.failed, end.ok
	}
	// A redirection that fails does so before the command.
	if len(statement.Redirs) > 0 {
		end.failed = end.failed.or(s)
	}
	return end
}

func (r *reader) background(s state, run func() result) result {
	changes := r.changes
	r.process(s, run)
	r.late = r.late || r.changes > changes
	return unchanged(s)
}

func (r *reader) redirect(redirects []*syntax.Redirect, s state, input stream) stream {
	for _, redirect := range redirects {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = linesOf(strings.Split(r.document(redirect, s), "\n")...)
			continue
		case syntax.WordHdoc:
			input = linesOf(strings.Split(r.literal(redirect.Word, s), "\n")...)
			continue
		}
		for _, target := range r.fields(s, redirect.Word) {
			switch changes := r.changes; {
			case redirect.Op == syntax.DplIn, redirect.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == "":
			case redirect.Op == syntax.RdrIn:
				input, r.inputFile = nil, target
				r.affect(reading, s, target)
			default:
				if redirect.Op == syntax.RdrInOut {
					r.affect(reading, s, target)
				}
				r.affect(writing, s, target)
				if r.changes > changes {
					r.step("> "+target, s).Changes = true
				}
			}
		}
	}
	return input
}

func (r *reader) command(command syntax.Command, s state, input stream) result {
	switch c := command.(type) {
	case nil:
	case *syntax.CallExpr:
		return r.simple(c, s, input)
	case *syntax.BinaryCmd:
		return r.binary(c, s, input)
	case *syntax.Block:
		return r.sequence(c.Stmts, s, input)
	case *syntax.Subshell:
		return r.process(s, func() result { return r.sequence(c.Stmts, s, input) })
	case *syntax.IfClause:
		return r.conditional(c, s, input)
	case *syntax.CaseClause:
		r.substitutions(c.Word, s)
		end := unchanged(s)
		for _, item := range c.Items {
			for _, pattern := range item.Patterns {
				r.substitutions(pattern, s)
			}
			end = end.or(r.sequence(item.Stmts, end.either(), input)) // one may fall into the next
		}
		return end
	case *syntax.ForClause:
		return r.forLoop(c, s, input)
	case *syntax.WhileClause:
		return r.whileLoop(c, s, input)
	case *syntax.FuncDecl:
		if c.Name != nil {
			r.functions[c.Name.Value] = &function{body: c.Body}
		}
	case *syntax.DeclClause:
		return unchanged(r.declare(c, s))
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return r.statement(c.Stmt, s, input)
		}
	case *syntax.CoprocClause:
		return r.background(s, func() result { return r.statement(c.Stmt, s, nil) })
	default:
		r.substitutions(c, s)
	}
	return unchanged(s)
}

func (r *reader) binary(c *syntax.BinaryCmd, s state, input stream) result {
	switch c.Op {
	case syntax.AndStmt:
		left := r.statement(c.X, s, input)
		right := r.statement(c.Y, left.ok, input)
		end := result{ok: right.ok, failed: left.failed.or(right.failed)}
		if left.output != nil && len(left.output()) == 0 {
			end.output = right.output // as in $(cd .. && pwd)
		}
		return end
	case syntax.OrStmt:
		left := r.statement(c.X, s, input)
		right := r.statement(c.Y, left.failed, input)
		return result{ok: left.ok.or(right.ok), failed: right.failed}
	}
	r.catFiles = nil
	left := r.process(s, func() result { return r.statement(c.X, s, input) })
	middle, wasPiped := len(r.Steps), r.piped
	if !calls(c.X, "cat") {
		r.catFiles = nil
	}
	r.piped = true
	defer func() { r.piped = wasPiped }()
	end := r.process(s, func() result { return r.statement(c.Y, s, left.output) })
	if s.pipefail {
		// The left side comes first in the text, and so in the proof.
		var right []int
		for p := end.ok.proof; p != nil && p.step >= middle; p = p.rest {
			right = append(right, p.step)
		}
		end.ok.proof = left.ok.proof
		for _, step := range slices.Backward(right) {
			end.ok.proof = end.ok.proof.and(step)
		}
	}
	return end
}

func (r *reader) conditional(c *syntax.IfClause, s state, input stream) result {
	test := r.sequence(c.Cond, s, input) // an "else" has none, which holds
	then := r.sequence(c.Then, test.ok, input)
	if c.Else == nil {
		return then.or(result{ok: test.failed, failed: s.never()})
	}
	return then.or(r.conditional(c.Else, test.failed, input))
}

// repeat follows a loop for some rounds, or with none until a round teaches nothing new.
func (r *reader) repeat(s state, rounds int, round func(s state, i int) state) result {
	outer, start, end := r.jumps, s.proof, s
	for i := 0; (i < rounds || rounds == 0) && r.spend(1, 0); i++ {
		r.jumps = nil
		next := round(s, i)
		for _, jump := range r.jumps {
			next = next.or(jump)
		}
		next.proof = start
		end = end.or(next)
		if rounds > 0 {
			s = next
		} else if slices.Equal(end.folders, s.folders) && end.sameVariables(s) {
			break
		} else {
			s = end
		}
	}
	r.jumps = outer
	return unchanged(end)
}

func (r *reader) forLoop(c *syntax.ForClause, s state, input stream) result {
	body := func(s state, _ int) state { return r.sequence(c.Do, s, input).either() }
	over, isList := c.Loop.(*syntax.WordIter)
	if !isList {
		syntax.Walk(c.Loop, func(node syntax.Node) bool {
			if word, ok := node.(*syntax.Word); ok && syntax.ValidName(word.Lit()) {
				s = s.set(word.Lit(), anyName) // a counter
			}
			return true
		})
		r.substitutions(c.Loop, s)
		return r.repeat(s, 0, body)
	}
	items := r.variable(s, "@")
	if over.InPos.IsValid() {
		items = r.fields(s, over.Items...)
	}
	if len(items) == 0 || slices.ContainsFunc(items, hasGap) && len(items) == 1 {
		item := append(items, anyName)[0]
		return r.repeat(s, 0, func(s state, i int) state { return body(s.set(over.Name.Value, item), i) })
	}
	return r.repeat(s, len(items), func(s state, i int) state { return body(s.set(over.Name.Value, items[i]), i) })
}

func (r *reader) whileLoop(c *syntax.WhileClause, s state, input stream) result {
	var lines []string
	if len(c.Cond) > 0 && input != nil {
		if call, ok := c.Cond[0].Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "read" {
			lines = input()
		}
	}
	return r.repeat(s, len(lines), func(s state, i int) state {
		var line stream
		if len(lines) > 0 {
			line = linesOf(lines[i])
		}
		test := r.sequence(c.Cond, s, line).either()
		return r.sequence(c.Do, test, nil).either()
	})
}

// substitutions follows the commands inside something whose value is not needed.
func (r *reader) substitutions(node syntax.Node, s state) (found bool) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			r.substitute(node.Stmts, s)
		case *syntax.ProcSubst:
			r.substitute(node.Stmts, s)
		default:
			return true
		}
		found = true
		return false
	})
	return found
}

func (r *reader) substitute(statements []*syntax.Stmt, s state) stream {
	return r.process(s, func() result { return r.sequence(statements, s, nil) }).output
}
