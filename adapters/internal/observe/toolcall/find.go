package toolcall

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"continuum/lang/english"

	"github.com/bmatcuk/doublestar/v4"
)

// maxFound is how many files a search names. More are "some files in the directory".
const maxFound = 1_000

// A candidate is a file that a search has come to.
type candidate struct {
	path     string // as the search prints it
	kind     fs.FileMode
	depth    int
	selected bool
	pruned   bool
}

// walk visits what is under the roots, and returns the paths that were selected.
// Files may yet be made, so a search that finds nothing returns a made-up name.
func (p *program) walk(roots []string, visit func(*candidate)) (found []string) {
	for _, root := range roots {
		start, complete := len(found), !hasGap(root+strings.Join(p.state.folders, ""))
		var descend func(at string, c candidate)
		descend = func(at string, c candidate) {
			visit(&c)
			if c.selected {
				found = append(found, c.path)
			}
			if !c.kind.IsDir() || c.pruned || c.depth > 0 && path.Base(c.path) == ".git" {
				return
			}
			entries, listed := p.list(at)
			complete = complete && listed
			for _, entry := range entries {
				complete = complete && len(found)-start <= maxFound
				if complete {
					descend(at+"/"+entry.Name(), candidate{path: strings.TrimSuffix(c.path, "/") + "/" + entry.Name(), kind: entry.Type(), depth: c.depth + 1})
				}
			}
		}
		for _, at := range p.state.paths(root) {
			if info, err := os.Stat(at); err == nil && complete {
				descend(at, candidate{path: root, kind: info.Mode().Type()})
			}
		}
		if !complete {
			found = append(found[:start], root+"/"+anyFile)
		} else if len(found) == start {
			found = append(found, root+"/"+anyName)
		}
	}
	return found
}

// filesIn returns the files among or under paths that may have one of the names. With no names, any may.
func (p *program) filesIn(paths, names []string) (files []string) {
	narrow := len(names) > 0 && !strings.ContainsAny(strings.Join(names, ""), "!/")
	for _, root := range paths {
		switch {
		case !p.isFolder(root):
			files = append(files, root)
		case narrow:
			files = append(files, p.walk([]string{root}, func(c *candidate) {
				c.selected = !c.kind.IsDir() && slices.ContainsFunc(names, func(name string) bool { return fits(name, path.Base(c.path)) })
			})...)
		default:
			files = append(files, root+"/"+anyFile)
		}
	}
	return files
}

// fits matches as find does, where * goes through slashes.
func fits(pattern, text string) bool {
	matches, err := doublestar.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
	return matches || err != nil || hasGap(pattern)
}

// A truth is the value of a test of find's, some of which are not worked out.
type truth int

const (
	no truth = iota
	maybe
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// A test is part of find's expression. reached says whether find gets as far as it.
type test func(c *candidate, reached truth) truth

// A finder reads find's expression.
type finder struct {
	args               []string
	actions            [][]string // "-print", "-delete", or "-exec" and its command
	wanted             int        // the action whose files are being selected
	minDepth, maxDepth int
	files              []string // that it writes
	nesting            int
}

func (f *finder) next() (arg string) {
	arg, f.args = firstOf(f.args), after(1, f.args)
	return arg
}

func (f *finder) alternatives() test {
	var branches [][]test
	for branch := []test(nil); ; {
		switch word := firstOf(f.args); {
		case english.Among(word, "-a -and"):
			f.next()
		case english.Among(word, "-o -or ,"):
			branches, branch = append(branches, branch), nil
			if f.next() == "," {
				branches[len(branches)-1] = append(branches[len(branches)-1], func(*candidate, truth) truth { return no })
			}
		case len(f.args) > 0 && word != ")":
			branch = append(branch, f.primary())
		default:
			f.next()
			branches = append(branches, branch)
			return func(c *candidate, reached truth) (value truth) {
				for _, branch := range branches {
					all := yes
					for _, t := range branch {
						all = min(all, t(c, min(reached, yes-value, all)))
					}
					value = max(value, all)
				}
				return value
			}
		}
	}
}

func (f *finder) primary() test {
	always := func(value truth) test { return func(*candidate, truth) truth { return value } }
	f.nesting++
	defer func() { f.nesting-- }()
	switch word := f.next(); {
	case f.nesting > maxDepth:
		return always(maybe)
	case word == "(":
		return f.alternatives()
	case word == "!" || word == "-not":
		inner := f.primary()
		return func(c *candidate, reached truth) truth { return yes - inner(c, reached) }
	case english.Among(word, "-name -iname -path -ipath -wholename"):
		pattern := f.next()
		return func(c *candidate, _ truth) truth {
			text, pattern := c.path, pattern
			if english.Among(word, "-name -iname") {
				text = path.Base(text)
			}
			if word[1] == 'i' {
				text, pattern = strings.ToLower(text), strings.ToLower(pattern)
			}
			if hasGap(pattern) {
				return maybe
			}
			return truthOf(fits(pattern, text))
		}
	case word == "-type":
		if kind := f.next(); kind == "f" || kind == "d" {
			return func(c *candidate, _ truth) truth {
				return truthOf(kind == "d" && c.kind.IsDir() || kind == "f" && c.kind.IsRegular())
			}
		}
	case word == "-mindepth":
		f.minDepth, _ = strconv.Atoi(f.next()) // what is no number sets no bound
		return always(yes)
	case word == "-maxdepth":
		if depth, err := strconv.Atoi(f.next()); err == nil {
			f.maxDepth = depth
		}
		return always(yes)
	case word == "-prune":
		return func(c *candidate, reached truth) truth {
			c.pruned = c.pruned || reached == yes
			return yes
		}
	case english.Among(word, "-fprint -fprint0 -fprintf -fls"):
		f.files = append(f.files, f.next())
	case english.Among(word, "-print -print0 -printf -ls -delete -exec -execdir -ok -okdir"):
		action, index := []string{word}, len(f.actions)
		for runs := english.Among(word, "-exec -execdir -ok -okdir"); runs && len(f.args) > 0; {
			action = append(action, f.next())
			runs = lastOf(action) != ";" && (lastOf(action) != "+" || action[len(action)-2] != "{}")
		}
		f.actions = append(f.actions, action)
		return func(c *candidate, reached truth) truth {
			c.selected = c.selected || reached != no && f.wanted == index
			return maybe
		}
	}
	return always(maybe) // a test that is not worked out, or its argument
}

func (p *program) find() {
	args := p.args
	for english.Among(firstOf(args), "-L -H -P -E") {
		args = args[1:]
	}
	if slices.Contains(p.args, "-L") && anyAmong(args, "-delete -exec -execdir") || slices.Contains(args, "-follow") {
		p.unclear("its find goes through links")
	}
	count := slices.IndexFunc(append(slices.Clip(args), "-"), func(arg string) bool { return strings.IndexAny(arg, "-(!") == 0 })
	roots, f := orElse(args[:count], "."), &finder{args: args[count:], maxDepth: maxPath}
	expression := f.alternatives()
	p.writes(f.files...)
	selected := func(action int) []string {
		f.wanted = action
		return p.walk(roots, func(c *candidate) {
			if c.depth >= f.minDepth && expression(c, yes) != no && len(f.actions) == 0 {
				c.selected = true
			}
			c.pruned = c.pruned || c.depth >= f.maxDepth
		})
	}
	if len(f.actions) == 0 || len(f.actions) == 1 && english.Among(f.actions[0][0], "-print -print0") {
		p.output = func() []string { return selected(0) }
	}
	for i, action := range f.actions {
		switch {
		case action[0] == "-delete":
			p.deletes(selected(i)...)
		case len(action) > 2:
			argv, s := action[1:len(action)-1], p.state
			files := selected(i)
			if strings.HasSuffix(action[0], "dir") {
				s.folders, files = []string{anything}, slices.Concat(mapped(files, p.state.paths)...)
			}
			p.each(argv, "{}", files, lastOf(action) == "+" || p.takesMany(argv), s)
		}
	}
}

// takesMany reports whether running a command for each file comes to the same as running it once for all.
func (p *program) takesMany(argv []string) bool {
	return english.Among(argv[0], "grep wc cat head tail ls stat file du rm sed chmod touch") && !strings.Contains(strings.Join(argv[:len(argv)-1], " "), "{}")
}

func mapped[From, To any](items []From, f func(From) To) []To {
	all := make([]To, len(items))
	for i, item := range items {
		all[i] = f(item)
	}
	return all
}

func (p *program) fd() {
	at := slices.IndexFunc(append(slices.Clip(p.args), "-x"), func(arg string) bool { return english.Among(arg, "-x --exec -X --exec-batch") })
	o := parse(p.args[:at], "-e --extension -t --type -E --exclude -d --max-depth")
	p.output = func() []string {
		return p.filesIn(orElse(after(1, o.operands), "."), mapped(o.values("-e --extension"), func(ending string) string { return "*." + ending }))
	}
	if argv := after(at+1, p.args); len(argv) > 0 {
		if !strings.Contains(strings.Join(argv, " "), "{") {
			argv = append(slices.Clip(argv), "{}")
		}
		files := p.output()
		p.output = nil
		p.each(mapped(argv, strings.NewReplacer("{.}", anything, "{/}", anything, "{//}", anything, "{/.}", anything).Replace), "{}", files, true, p.state)
	}
}
