package toolcall

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"continuum/lang/english"
)

// changesFiles describes the programs whose job is to write, move or delete.
func (p *program) changesFiles() bool {
	switch name := p.name; {
	case english.Among(name, "rm rmdir unlink shred trash trash-put rimraf"):
		p.deletes(parse(p.args, "-n -s").operands...)
	case english.Among(name, "cp mv ln install rsync scp"):
		p.transfer()
	case name == "tee":
		p.writes(parse(p.args, "").operands...)
		p.output = p.input
	case english.Among(name, "touch truncate mkfifo"):
		o := parse(p.args, "-d -t -r -s -m --size --date --reference")
		p.writes(o.operands...)
		if name == "truncate" && !strings.HasPrefix(o.value("-s --size"), "+") {
			p.empties(p.state, o.operands...)
		}
	case name == "ssh-keygen":
		// With none of these flags, it makes a new key in place of the file.
		o := parse(p.args, "-t -b -f -N -P -C -m -a -E -O -I -n -V -z")
		if !o.has("-f") || o.has("-A -B -c -e -F -H -i -k -L -l -p -Q -R -r -s -Y -y") {
			return false
		}
		p.writes(o.value("-f"))
		p.empties(p.state, o.value("-f"))
	case name == "mkdir":
		p.makeFolders(parse(p.args, "-m --mode").operands)
	case english.Among(name, "chmod chown chgrp chattr"):
		// A mode may look like a flag.
		words := slices.DeleteFunc(slices.Clone(p.args), func(word string) bool {
			return strings.HasPrefix(word, "--") || len(word) > 1 && word[0] == '-' && strings.Trim(word, "-RfvchHLP") == ""
		})
		if !parse(p.args, "").has("--reference") {
			words = after(1, words)
		}
		p.writes(words...)
	case name == "dd":
		for _, arg := range p.args {
			if key, file, _ := strings.Cut(arg, "="); key == "if" {
				p.reads(file)
			} else if key == "of" {
				p.writes(file)
				p.empties(p.state, file)
			}
		}
	case english.Among(name, "tar gtar bsdtar zip unzip gzip gunzip bzip2 bunzip2 xz unxz zstd"):
		p.archive()
	case name == "patch":
		o := parse(p.args, "-p -i -d -o -r -F --input --directory --output --strip")
		p.state = p.state.in(o.values("-d --directory")...)
		if o.has("--dry-run") {
			break
		}
		if targets := append(o.values("-o --output"), o.operands[:min(1, len(o.operands))]...); len(targets) > 0 {
			p.writes(targets...)
		} else {
			p.applyPatches(o.values("-i --input"))
		}
	case english.Among(name, "apply_patch applypatch"):
		if len(p.args) > 0 {
			p.input = linesOf(strings.Split(p.args[0], "\n")...)
		}
		p.applyPatches(nil)
	default:
		return false
	}
	return true
}

func (p *program) makeFolders(names []string) {
	for _, name := range names {
		if !p.state.hasFolder(name) || len(p.state.folders) > 1 {
			p.writes(name)
		}
		for _, folder := range p.state.paths(name) {
			p.created[filepath.Clean(folder)] = true
		}
	}
}

func (p *program) isFolder(word string) bool {
	return strings.HasSuffix(word, "/") || slices.ContainsFunc(p.state.paths(word), func(path string) bool {
		return p.created[filepath.Clean(path)] || isFolder(p.made.resolve(path))
	})
}

// transfer describes what copies, moves or links files to a place.
func (p *program) transfer() {
	remote := p.name == "rsync" || p.name == "scp"
	valued := "-t --target-directory -S --suffix"
	if remote {
		valued = "-e --rsh --exclude --include --filter --exclude-from -F -o -J"
	}
	o := parse(p.args, valued+map[string]string{"install": " -m -o -g", "scp": " -P -i"}[p.name])
	sources, target := o.operands, o.value("-t --target-directory")
	switch {
	case p.name == "install" && o.has("-d"):
		p.makeFolders(sources)
		return
	case target != "":
		target += "/"
	case p.name == "ln" && len(sources) == 1:
		target = "./"
	case len(sources) == 1 && strings.Contains(sources[0], anything):
		target = anything
	case len(sources) < 2:
		return
	default:
		sources, target = sources[:len(sources)-1], lastOf(sources)
	}
	isRemote := func(word string) bool {
		host, _, found := strings.Cut(word, ":")
		elsewhere := remote && found && !strings.Contains(host, "/")
		p.Network = p.Network || elsewhere
		return elsewhere
	}
	keepsLink := p.name == "ln" && o.has("-n -h") && !strings.HasSuffix(target, "/")
	into := len(sources) > 1 || p.isFolder(target) && !o.has("-T --no-target-directory") && !keepsLink
	if away := isRemote(target); away || p.name == "rsync" && o.has("-n --dry-run") {
		p.readsAll(sweep{except: o.values("--exclude")}, slices.DeleteFunc(sources, isRemote)...)
		return
	}
	if p.name == "rsync" && strings.Contains(strings.Join(p.args, " "), " --del") {
		p.deletes(target)
	}
	for _, source := range sources {
		destinations := []string{target}
		if name := path.Base(source); name == "." || p.name == "rsync" && strings.HasSuffix(source, "/") || o.has("-T") && p.isFolder(source) {
			destinations = p.contents(source, target)
		} else if strings.ContainsAny(name, anything+anyFile) && into {
			destinations[0] += "/" + anyFile
		} else if into {
			destinations[0] += "/" + name[strings.LastIndexByte(name, ':')+1:]
		}
		if isRemote(source) {
			p.writes(destinations...)
		} else {
			p.place(source, destinations, o)
		}
	}
}

// contents returns where the entries of one directory would be in another.
func (p *program) contents(folder, target string) (paths []string) {
	for _, from := range p.state.paths(folder) {
		entries, _ := p.list(from)
		for _, entry := range entries {
			paths = append(paths, target+"/"+entry.Name())
		}
	}
	return orElse(paths, target+"/"+anyFile)
}

func (p *program) place(source string, destinations []string, o options) {
	symbolic := english.Among(p.name, "ln cp") && o.has("-s --symbolic --symbolic-link")
	keepsOld := o.has("-n --no-clobber -i --interactive -b --backup --ignore-existing") || p.name == "ln" && !o.has("-f --force")
	if !keepsOld && source != "/dev/null" {
		p.overwrites(destinations...)
	}
	switch {
	case symbolic:
		p.affect(replacing, p.state, destinations...)
		for _, link := range p.state.paths(destinations[0]) {
			p.made[p.made.entry(link)] = source
		}
		if hasGap(source) {
			p.unclear("it makes a link to what cannot be named")
		}
	case p.name == "mv" || o.has("--remove-source-files"):
		// To move something out of the repository is to delete it from there.
		away := slices.ContainsFunc(p.state.paths(destinations[0]), func(path string) bool { return isRooted(p.shown(p.made.entry(path))) })
		p.reads(source)
		if away {
			p.deletes(source)
		} else {
			p.affect(replacing, p.state, source)
			p.moves(source, destinations[0])
		}
		p.affect(replacing, p.state, destinations...)
	case p.name == "ln" || p.name == "cp" && o.has("-l --link"):
		p.reads(source)
		p.writes(append(destinations, source)...) // a hard link is another way to write it
	default:
		if source == "/dev/null" {
			p.empties(p.state, destinations...)
		}
		p.readsAll(sweep{except: o.values("--exclude")}, source)
		p.writes(destinations...)
	}
}

// archive describes packing and unpacking. What an archive holds is not looked at.
func (p *program) archive() {
	switch args := p.args; {
	case strings.HasSuffix(p.name, "tar"):
		if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
			letters := strings.ReplaceAll(args[0], "f", "")
			if letters != args[0] {
				letters += "f"
			}
			args = slices.Concat([]string{"-" + letters}, args[1:])
		}
		o := parse(args, "-f --file -C --directory --exclude -T -X --strip-components")
		if o.has("-c --create -r --append -u --update") {
			p.writes(o.value("-f --file"))
			p.state = p.state.in(o.values("-C --directory")...)
			p.readsAll(sweep{except: o.values("--exclude")}, o.operands...)
			if o.has("--remove-files") {
				p.deletes(o.operands...)
			}
		} else {
			p.reads(o.value("-f --file"))
			if o.has("-x --extract") && !o.has("-O --to-stdout") {
				p.state = p.state.in(o.values("-C --directory")...)
				p.writes(orElse(o.operands, ".")...)
			}
		}
	case p.name == "zip":
		var s sweep
		if at := slices.Index(args, "-x"); at >= 0 {
			args, s.except = args[:at], args[at+1:]
		}
		o := parse(args, "")
		p.writes(firstOf(o.operands))
		p.readsAll(s, after(1, o.operands)...)
		if o.has("-m") {
			p.deletes(after(1, o.operands)...)
		}
	case p.name == "unzip":
		o := parse(args, "-d -P")
		p.reads(firstOf(o.operands))
		if !o.has("-l -t -p -c -v -Z") {
			p.state = p.state.in(o.values("-d")...)
			p.writes(orElse(after(1, o.operands), ".")...)
		}
	default:
		o := parse(args, "-S -o")
		p.reads(o.operands...)
		if !o.has("-c --stdout -l --list -t --test") {
			for _, file := range append(o.operands, o.values("-o")...) {
				p.writes(file, strings.TrimSuffix(file, map[bool]string{true: path.Ext(file)}[o.has("-d") || strings.Contains(p.name, "un")]))
			}
		}
	}
}

// applyPatches describes applying the patches in files, or with none the one on standard input.
func (p *program) applyPatches(files []string) {
	texts := []string{strings.Join(p.input.lines(), "\n")}
	files = withoutDash(files)
	if len(files) == 0 && p.input == nil && p.inputFile != "" {
		files = []string{p.inputFile}
	}
	if len(files) > 0 {
		texts = nil
	}
	for _, file := range files {
		for _, path := range p.state.paths(file) {
			text := ""
			if len(p.Writes) == 0 {
				text = smallFile(path) // with no text, no files are found
			}
			texts = append(texts, text)
		}
	}
	for _, text := range texts {
		if !patched(text, func(what access, path string) { p.affect(what, p.state, path) }) {
			p.changes++
			p.unclear("it applies a patch that cannot be read")
		}
	}
}

// patched reports the files that a patch changes, and whether there are any.
// It reads unified diffs, and the format that starts with "*** Begin Patch".
func patched(patch string, report func(access, string)) (found bool) {
	var old string
	named := func(what access, path string) {
		found = true
		report(what, strings.TrimSpace(path))
	}
	unified := func(header string) string {
		path, _, _ := strings.Cut(header[len("+++ "):], "\t")
		path = strings.Trim(path, "\"\r\n")
		if strings.HasPrefix(path, "a/") || strings.HasPrefix(path, "b/") {
			return path[2:]
		}
		return path
	}
	for line := range strings.Lines(patch) {
		action, path, _ := strings.Cut(strings.TrimLeft(line, " \t"), ":")
		switch {
		case action == "*** Add File" || action == "*** Update File" || action == "*** Move to":
			named(writing, path)
		case action == "*** Delete File":
			named(deleting, path)
		case strings.HasPrefix(line, "rename from ") || strings.HasPrefix(line, "rename to ") || strings.HasPrefix(line, "copy to "):
			named(writing, strings.SplitN(line, " ", 3)[2])
		case strings.HasPrefix(line, "+++ /dev/null") && old != "":
			named(deleting, unified(old))
		case strings.HasPrefix(line, "+++ ") && old != "":
			named(writing, unified(line))
		}
		old = ""
		if strings.HasPrefix(line, "--- ") {
			old = line
		}
	}
	return found
}
