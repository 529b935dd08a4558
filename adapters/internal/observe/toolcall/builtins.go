package toolcall

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (r *reader) simple(c *syntax.CallExpr, s state, input stream) result {
	argv, inner := r.fields(s, c.Args...), s
	for _, assignment := range c.Assigns {
		inner = r.assign(assignment, inner)
		if len(argv) > 0 {
			inner = inner.export(assignment.Name.Value)
		}
	}
	if len(argv) == 0 {
		return result{inner, inner, linesOf()}
	}
	var end result
	if f := r.functions[argv[0]]; f != nil {
		end = r.callFunction(f, argv[1:], inner, input)
	} else {
		end = r.run(argv, inner, input)
	}
	for _, assignment := range c.Assigns {
		name := assignment.Name.Value
		end.ok, end.failed = end.ok.set(name, r.variable(s, name)...), end.failed.set(name, r.variable(s, name)...)
	}
	return end
}

func (r *reader) assign(a *syntax.Assign, s state) state {
	name, value := a.Name.Value, []string{r.literal(a.Value, s)}
	if a.Array != nil {
		value = nil
		for _, element := range a.Array.Elems {
			if element.Value != nil {
				value = append(value, r.fields(s, element.Value)...)
			}
		}
	}
	switch old := r.variable(s, name); {
	case a.Index != nil:
		r.substitutions(a.Index, s)
		value = []string{anything}
	case a.Append && a.Array != nil:
		value = slices.Concat(old, value)
	case a.Append:
		value = slices.Concat([]string{firstOf(old) + value[0]}, after(1, old))
	}
	r.spend(len(value), len(firstOf(value)))
	if name == "CDPATH" || name == "GLOBIGNORE" {
		r.unclear("it sets " + name + ", which changes what paths mean")
	}
	return s.set(name, value...)
}

func (r *reader) declare(c *syntax.DeclClause, s state) state {
	for _, a := range c.Args {
		if a.Name == nil {
			for _, word := range r.fields(s, a.Value) {
				if name, value, found := strings.Cut(word, "="); found {
					s = s.set(name, value)
				} else if c.Variant.Value != "export" && strings.HasPrefix(word, "-") && strings.Contains(word, "n") {
					r.unclear("it makes one variable stand for another")
				}
			}
			continue
		}
		if !a.Naked {
			s = r.assign(a, s)
		}
		if c.Variant.Value == "export" {
			s = s.export(a.Name.Value)
		}
	}
	return s
}

func (r *reader) callFunction(f *function, args []string, s state, input stream) result {
	f.called = true
	r.depth++
	exits := len(r.exits)
	end := r.statement(f.body, s.set("@", args...), input)
	r.depth--
	for _, exit := range r.exits[exits:] { // any of them may be a return
		end = end.or(unchanged(exit.either()))
	}
	// A variable that it changed may have been local.
	for _, side := range []*state{&end.ok, &end.failed} {
		folders, proof, gone := side.folders, side.proof, side.gone
		*side = side.set("@", r.variable(s, "@")...).or(s)
		side.folders, side.proof, side.gone = folders, proof, gone
	}
	return end
}

// builtin follows a command that acts on the shell itself.
func (r *reader) builtin(name string, args []string, s state, input stream) (end result, found bool) {
	switch name {
	case "cd", "pushd", "popd":
		return r.changeFolder(name, parse(args, ""), s), true
	case "exit", "return":
		exit := unchanged(s)
		if status := firstOf(args); strings.Trim(status, "0") != "" && len(status) < 3 && !hasGap(status) {
			exit.ok.gone = true
		}
		r.exits = append(r.exits, exit)
		if name == "exit" {
			s = s.never()
		}
	case "break", "continue":
		r.jumps = append(r.jumps, s)
	case "exec":
		argv := parseLeading(args, "-a").operands
		if len(argv) > 0 {
			r.exits = append(r.exits, r.run(argv, s, input))
			s = s.never()
		}
	case "command", "builtin", "noglob":
		o := parseLeading(args, "")
		if o.has("-v -V") {
			return result{s, s, linesOf("/bin/" + firstOf(o.operands))}, true
		}
		return r.run(o.operands, s, input), true
	case "eval":
		return r.script(strings.Join(args, " "), s, input), true
	case "trap":
		if action := firstOf(parseLeading(args, "").operands); action != "-" {
			exits := 0
			r.background(s, func() result {
				defer func() { exits = len(r.exits) }()
				return r.script(action, s, nil)
			})
			r.trapped = r.trapped || exits > 0
		}
	case "alias", "hash", "enable", "shopt", "setopt":
		if name == "alias" && strings.Contains(strings.Join(args, ""), "=") || anyAmong(args, "-p -f dotglob nocaseglob cdable_vars lastpipe globdots") {
			r.unclear(name + " changes what later words mean")
		}
	case "set":
		if at := slices.Index(args, "pipefail"); at > 0 {
			s.pipefail = strings.HasPrefix(args[at-1], "-")
		}
		if at := slices.Index(args, "--"); at >= 0 {
			s = s.set("@", args[at+1:]...)
		} else if len(args) > 0 && strings.IndexAny(args[0], "-+") != 0 {
			s = s.set("@", args...)
		}
		// After -n nothing runs, and all succeeds.
		r.trapped = r.trapped || parse(args, "").has("-n") || slices.Contains(args, "noexec")
	case "shift":
		if all := r.variable(s, "@"); len(args) == 0 && firstOf(all) != anything {
			s = s.set("@", after(1, all)...)
		} else {
			s = s.set("@", anything)
		}
	case "read", "mapfile", "readarray", "getopts", "unset":
		o := parse(args, "-a -d -n -N -p -t -u")
		lines, value := input.lines(), anything
		if name == "read" && len(o.operands) == 1 && len(lines) == 1 && !o.has("-n -N -u") {
			value = strings.Trim(lines[0], blanks)
		}
		for _, variable := range append(o.operands, o.values("-a")...) {
			s = s.set(variable, value)
			if name == "unset" && variable == "IFS" {
				s = s.set(variable, blanks)
			} else if name == "unset" && !o.has("-v") {
				delete(r.functions, variable)
			}
		}
	case "printf":
		if firstOf(args) != "-v" {
			return end, false
		}
		s = s.set(firstOf(args[1:]), anything)
	default:
		return end, false
	}
	return unchanged(s), true
}

func (r *reader) changeFolder(name string, o options, s state) result {
	moved, certain, operands := s, true, o.operands
	moved.earlier = append(slices.Clip(s.earlier[max(0, len(s.earlier)-maxFolders):]), s.folders)
	switch to := firstOf(operands); {
	case name == "popd" || to == "-" || name == "pushd" && to == "":
		// Only one step back is told apart from the stack of pushd.
		moved.folders = []string{anything}
		if len(s.earlier) == 1 {
			moved.folders = s.earlier[0]
		}
		if name == "popd" {
			moved.earlier = nil
		}
	default:
		if len(operands) == 0 {
			to = firstOf(r.variable(s, "HOME"))
		}
		moved.folders = nil
		for _, path := range s.paths(to) {
			if strings.ContainsAny(path, anything+anyFile) {
				path = anything
			} else if o.has("-P") {
				path = r.made.resolve(path)
			}
			path = filepath.Clean(path) // cd takes ".." from the name, and not from where a link led
			certain = certain && (r.created[path] || isFolder(path) || hasGap(path)) && len(r.Deletes) == 0
			moved.folders = append(moved.folders, path)
		}
	}
	if certain {
		s = s.never()
	}
	return result{moved, s, linesOf()}
}

// in returns the state of a program that was told to work in a directory.
func (s state) in(folders ...string) state {
	for _, folder := range folders {
		s.folders = s.paths(folder)
	}
	return s
}
