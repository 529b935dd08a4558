package toolcall

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"continuum/lang/english"
	"continuum/lang/plain"
)

// What cannot be known of a word is a gap in it: a character for private use,
// so that it survives being joined, split, and read again by "sh -c".
const (
	anything = "\uf8f0" // any text
	anyName  = "\uf8f1" // part of a name that the command makes up, such as $$ or $(date +%s)
	anyFile  = "\uf8f2" // some path in the directory before it
)

const blanks = " \t\n"

func hasGap(word string) bool { return strings.ContainsAny(word, anything+anyName+anyFile) }

// visible writes the gaps of a word as wildcards.
func visible(word string) string {
	if !hasGap(word) {
		return word
	}
	return strings.NewReplacer(anything, "**", anyName, "*", anyFile, "**").Replace(word)
}

func quoted(word string) string { return plain.Quoted(visible(word)) }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// paths returns the absolute paths that a word may mean.
func (s state) paths(word string) (paths []string) {
	if isRooted(word) || strings.HasPrefix(word, anything) {
		return []string{word}
	}
	for _, folder := range s.folders {
		paths = append(paths, join(folder, word))
	}
	return paths
}

func (s state) hasFolder(word string) bool { return slices.ContainsFunc(s.paths(word), isFolder) }
func (s state) has(word string) bool       { return word != "" && slices.ContainsFunc(s.paths(word), exists) }

// affect records an access to the files that words name.
func (r *reader) affect(what access, s state, words ...string) {
	for _, word := range words {
		if word == "" || !r.spend(1, 0) {
			continue
		}
		for _, path := range s.paths(word) {
			// Several lines are the candidates for a word, as from "$(ls * | head -1)".
			if strings.Contains(path, "\n") {
				path = anything
			}
			unknown := strings.Contains(path, anything)
			switch {
			case unknown && what == reading:
				r.Reads = append(r.Reads, visible(filepath.ToSlash(path[strings.LastIndex(path, anything):])))
				continue
			case !unknown:
				r.note(what, visible(path))
			}
			// Some file of the repository may be one that a rule is about.
			folder, _, some := strings.Cut(path, anyFile)
			if what != reading && (unknown || some && r.made.resolve(folder) == r.root) {
				r.changes++
				r.unclear("it changes files that cannot be named: " + quoted(word))
			}
		}
	}
}

// A field is a word that is being expanded.
type field struct {
	text, pattern strings.Builder
	started, wild bool
}

func (f *field) add(text string, wild bool) {
	f.started = true
	f.text.WriteString(text)
	f.wild = f.wild || wild && strings.ContainsAny(text, "*?[")
	if !strings.ContainsAny(text, `*?[]{}\`) {
		f.pattern.WriteString(text)
		return
	}
	for _, c := range []byte(text) {
		if strings.IndexByte(`{}\`, c) >= 0 || !wild && strings.IndexByte("*?[]", c) >= 0 {
			f.pattern.WriteByte('\\')
		}
		f.pattern.WriteByte(c)
	}
}

// An expansion turns one word into fields.
type expansion struct {
	*reader
	state state
	whole bool // nothing is split or matched, as in an assignment
	field field
	done  []string
}

func (e *expansion) end() {
	if text := e.field.text.String(); e.field.wild && !e.whole {
		e.done = append(e.done, e.match(e.state, e.field.pattern.String(), text)...)
	} else if e.field.started {
		e.done = append(e.done, text)
	}
	e.field = field{}
}

// fields expands words as a shell does the arguments of a command.
func (r *reader) fields(s state, words ...*syntax.Word) []string {
	e := &expansion{reader: r, state: s}
	for _, word := range words {
		alternatives := *word
		syntax.SplitBraces(&alternatives)
		for word, err := range expand.BracesSeq(nil, &alternatives) {
			if err != nil || !r.spend(1, 0) {
				r.spend(maxWork, 0)
				return append(e.done, anything)
			}
			e.parts(word.Parts, false)
			e.end()
		}
	}
	return e.done
}

// literal expands a word as a shell does the value of an assignment.
func (r *reader) literal(word *syntax.Word, s state) string {
	if word == nil {
		return ""
	}
	e := &expansion{reader: r, state: s, whole: true}
	e.parts(word.Parts, false)
	return e.field.text.String()
}

func (r *reader) document(redirect *syntax.Redirect, s state) string {
	if redirect.Hdoc == nil {
		return ""
	}
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return strings.TrimSuffix(redirect.Hdoc.Lit(), "\n")
	}
	e := &expansion{reader: r, state: s, whole: true}
	e.parts(redirect.Hdoc.Parts, true)
	return strings.TrimSuffix(e.field.text.String(), "\n")
}

func (e *expansion) parts(parts []syntax.WordPart, inQuotes bool) {
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if !inQuotes && hasWindowsPath(text) {
				e.unclear("shells differ on the backslash in " + quoted(text) + "; write a path with /, or quote it")
			}
			if i == 0 && !inQuotes {
				text = e.tilde(text)
			}
			e.escaped(text, inQuotes)
		case *syntax.SglQuoted:
			text, _ := expand.Literal(nil, &syntax.Word{Parts: parts[i : i+1]}) // nothing in it can fail
			e.field.add(text, false)
		case *syntax.DblQuoted:
			e.field.started = e.field.started || len(part.Parts) == 0
			e.parts(part.Parts, true)
		case *syntax.ParamExp:
			for i, value := range e.parameter(part) {
				if i > 0 && e.whole {
					e.field.add(" ", false)
				} else if i > 0 {
					e.end()
				}
				e.value(value, inQuotes)
			}
		case *syntax.CmdSubst:
			e.value(strings.Join(e.substitute(part.Stmts, e.state).lines(), "\n"), inQuotes)
		case *syntax.ProcSubst:
			e.substitute(part.Stmts, e.state)
			e.field.add("/dev/fd/63", false)
		case *syntax.ArithmExp:
			e.substitutions(part, e.state)
			e.field.add(anyName, false)
		default:
			e.substitutions(part, e.state)
			e.field.add(anything, false)
		}
	}
}

// tilde expands a leading ~, also that of NAME=~/path, and returns the rest.
func (e *expansion) tilde(text string) string {
	if name, rest, _ := strings.Cut(text, "="); syntax.ValidName(name) && strings.HasPrefix(rest, "~/") {
		e.field.add(name+"=", false)
		text = rest
	}
	if !strings.HasPrefix(text, "~") {
		return text
	}
	user, _, _ := strings.Cut(text, "/")
	if user == "~" {
		e.field.add(strings.Join(e.variable(e.state, "HOME"), ""), false)
	} else {
		e.field.add(anything, false)
	}
	return text[len(user):]
}

func (e *expansion) escaped(text string, inQuotes bool) {
	for text != "" {
		before, after, _ := strings.Cut(text, `\`)
		e.field.add(before, !inQuotes)
		if after == "" {
			return
		}
		if inQuotes && !strings.Contains("$`\"\\\n", after[:1]) {
			e.field.add(`\`, false)
		}
		if after[0] != '\n' {
			e.field.add(after[:1], false)
		}
		text = after[1:]
	}
}

// value adds the value of a variable or a command.
func (e *expansion) value(text string, inQuotes bool) {
	if !e.spend(0, len(text)) {
		text = anything
	}
	if inQuotes || e.whole {
		e.field.add(text, false)
		return
	}
	separators := strings.Join(e.variable(e.state, "IFS"), "")
	if hasGap(separators) {
		text = anything
	}
	for text != "" {
		at := strings.IndexAny(text, separators)
		if at < 0 || text == anything {
			e.field.add(text, true)
			return
		}
		if at > 0 {
			e.field.add(text[:at], true)
		}
		e.end()
		text = text[at+1:]
	}
}

func (r *reader) variable(s state, name string) []string {
	if value, known := s.variables[name]; known {
		return value
	}
	switch n, err := strconv.Atoi(name); {
	case name == "*":
		return r.variable(s, "@")
	case name == "PWD" && len(s.folders) == 1:
		return s.folders
	case english.Among(name, "$ ! ? # RANDOM SECONDS EPOCHSECONDS BASHPID PPID UID"):
		return []string{anyName}
	case err == nil && n > 0:
		if all := r.variable(s, "@"); !slices.Contains(all[:min(n, len(all))], anything) {
			return []string{append(slices.Clip(all[min(n-1, len(all)):]), "")[0]}
		}
	}
	return []string{anything}
}

func (e *expansion) parameter(p *syntax.ParamExp) []string {
	unknown := []string{anything}
	if e.substitutions(p, e.state) || p.Param == nil || p.Excl {
		return unknown
	} else if p.Length {
		return []string{anyName}
	}
	value, modified := e.variable(e.state, p.Param.Value), p.Exp != nil || p.Repl != nil || p.Slice != nil
	if index, _ := p.Index.(*syntax.Word); english.Among(p.Param.Value, "@ *") || index != nil && english.Among(index.Lit(), "@ *") {
		if modified {
			return unknown
		}
		return value
	} else if p.Index != nil {
		return unknown
	} else if !modified {
		return value[:min(1, len(value))]
	}
	known, size := true, 1
	text, err := expand.Literal(&expand.Config{Env: expand.FuncEnviron(func(name string) string {
		value := append(slices.Clip(e.variable(e.state, name)), "")[0]
		// A replacement may multiply the lengths of what it reads.
		size *= len(value) + 1
		if strings.Contains(value, anything) || size > maxText {
			known, size = false, 1
			return ""
		}
		return value
	})}, &syntax.Word{Parts: []syntax.WordPart{p}})
	if err != nil || !known || len(value) > 0 && hasGap(value[0]) && !hasGap(text) {
		return unknown
	}
	return []string{text}
}

// maxEntries is how many entries of directories one call may look at, for its wildcards and its "find".
const maxEntries = 50_000

// list returns the entries of a directory, and false once too many have been looked at.
func (r *reader) list(folder string) ([]os.DirEntry, bool) {
	if r.entries > maxEntries {
		return nil, false
	}
	entries, _ := os.ReadDir(folder) // the command could not read it either
	r.entries += len(entries) + 1
	return entries, true
}

// match returns the files that a pattern matches now, or else its text, as a shell does.
// As in zsh, ** goes through any number of directories.
func (r *reader) match(s state, pattern, text string) (found []string) {
	if hasGap(text) {
		return []string{text}
	}
	complete := true
	var descend func(folder, prefix string, names []string)
	descend = func(folder, prefix string, names []string) {
		name, rest := names[0], names[1:]
		next := func(entry string) {
			if len(rest) > 0 {
				descend(folder, prefix+entry+"/", rest)
			} else if exists(join(folder, prefix+entry)) {
				found = append(found, prefix+entry)
			}
		}
		if !strings.ContainsAny(name, `*?[\`) {
			next(name)
			return
		}
		deep := name == "**" && len(rest) > 0
		if deep {
			descend(folder, prefix, rest)
		}
		entries, listed := r.list(join(folder, prefix))
		complete = complete && listed
		for _, entry := range entries {
			if hidden := entry.Name()[0] == '.'; hidden && name[0] != '.' {
				continue
			}
			if deep && entry.IsDir() {
				descend(folder, prefix+entry.Name()+"/", names)
			} else if matches, _ := doublestar.Match(name, entry.Name()); matches && !deep { // a bad pattern is plain text
				next(entry.Name())
			}
		}
	}
	for _, folder := range s.folders {
		descend(folder, "", strings.Split(pattern, "/"))
	}
	if !complete {
		return []string{anything}
	} else if len(found) == 0 {
		return []string{text}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// singleQuoted writes a word so that a shell reads it back, gaps and all.
func singleQuoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
