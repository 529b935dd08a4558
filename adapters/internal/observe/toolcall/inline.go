package toolcall

// Programs that are written into the command: for sed, awk and interpreters.

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"continuum/lang/english"
)

func (p *program) sed() {
	o := parse(p.args, "-e --expression -f --file -l -i? -I?")
	scripts, files := o.values("-e --expression"), slices.DeleteFunc(o.operands, func(word string) bool { return word == "" })
	p.unknown = o.has("-f --file")
	if !p.unknown && len(scripts) == 0 {
		// BSD's sed takes the ending for a backup as an argument of its own.
		if o.has("-i") && len(files) > 2 && strings.HasPrefix(files[0], ".") {
			files = files[1:]
		}
		scripts, files = []string{firstOf(files)}, after(1, files)
	}
	p.reads(files...)
	if o.has("-i -I --in-place") {
		p.writes(files...)
	}
	p.sedScript(strings.Join(scripts, "\n"))
}

// sedScript finds the commands that read a file, write one, or run a program.
func (p *program) sedScript(script string) {
	skipPast := func(delimiter byte) {
		for script != "" {
			c := script[0]
			script = script[1:]
			if c == delimiter {
				return
			} else if c == '\\' && script != "" {
				script = script[1:]
			}
		}
	}
	for script != "" {
		command := script[0]
		script = script[1:]
		line, _, _ := strings.Cut(script[:min(len(script), maxPath)], "\n")
		switch {
		case command == '/':
			skipPast('/')
		case script != "" && (command == 's' || command == 'y' || command == '\\'):
			delimiter := script[0]
			script = script[1:]
			skipPast(delimiter)
			if command != '\\' {
				skipPast(delimiter)
				script = strings.TrimLeft(script, "gpiImM0123456789") // the flags e and w act as the commands do
			}
		case command == 'e':
			p.unclear("its sed script runs a program")
			return
		case strings.IndexByte("aic#wWrR", command) >= 0:
			switch command {
			case 'w', 'W':
				p.writes(strings.TrimSpace(line))
			case 'r', 'R':
				p.reads(strings.TrimSpace(line))
			}
			skipPast('\n')
		case strings.IndexByte(":btT", command) >= 0:
			script = script[strings.IndexAny(script+";", ";\n"):]
		}
	}
}

var (
	awkText     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })
	awkRedirect = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\bprintf?\b(?:[^;}\n()>|]|\([^;}\n]*\))*(>>?|\|)\s*("_*"\s*(?:[;}\n]|$))?`)
	})
)

func (p *program) awk() {
	o := parseLeading(p.args, "-F -v -f -i")
	script, files := "", o.operands
	p.unknown = o.has("-f")
	if !p.unknown {
		script, files = firstOf(files), after(1, files)
	}
	files = slices.DeleteFunc(slices.Clone(files), func(word string) bool { return strings.Contains(word, "=") })
	p.reads(files...)
	if o.value("-i") == "inplace" {
		p.writes(files...)
	}
	if !strings.ContainsAny(script, ">|") && !strings.Contains(script, "system") && !strings.Contains(script, "getline") {
		return
	}
	code := awkText().ReplaceAllStringFunc(script, func(text string) string { return `"` + strings.Repeat("_", len(text)-2) + `"` })
	if tight := strings.ReplaceAll(code, " ", ""); strings.Contains(tight, "system(") || strings.Contains(tight, "|getline") {
		p.unclear("its awk script runs a program")
	} else if strings.Contains(tight, "getline") {
		p.mentions(literals(script))
	}
	for _, at := range awkRedirect().FindAllStringSubmatchIndex(code, -1) {
		target := anything
		if at[4] >= 0 {
			target = firstOf(literals(script[at[4]:at[5]]))
		}
		if code[at[2]] == '|' {
			p.runs(target)
		} else {
			p.writes(target)
		}
	}
}

// literals returns the texts that are quoted on one line, in most languages.
func literals(code string) (texts []string) {
	for {
		start := strings.IndexAny(code, "\"'`")
		if start < 0 {
			return texts
		}
		quote := code[start : start+1]
		code = code[start+1:]
		if end := strings.IndexAny(code, quote+"\n"); end >= 0 && code[end] != '\n' {
			texts, code = append(texts, code[:end]), code[end+1:]
		}
	}
}

// interpreter describes a program in another language. Code that is given in the command
// is not parsed: it is searched for the usual ways to write, delete, connect and run.
func (p *program) interpreter() {
	flags := map[string]string{"python": "-c", "php": "-r", "perl": "-e -E", "ruby": "-e"}[p.name]
	if flags == "" {
		flags = "-e --eval -p --print"
	}
	o := parseLeading(p.args, flags+" -i? -M? -I? -W -X")
	code := strings.Join(o.values(flags), "\n")
	switch first := firstOf(o.operands); {
	case code != "":
	case p.name == "deno" && first == "eval":
		code = lastOf(o.operands)
	case first == "-" || first == "" && (p.input != nil || len(o.flags) == 0):
		code = strings.Join(p.input.lines(), "\n")
	default:
		p.other()
		return
	}
	p.unknown = true
	p.mentions(o.operands)
	if o.has("-i") && english.Among(p.name, "perl ruby") {
		p.writes(o.operands...)
		return
	}
	uses := func(marks string) bool {
		return slices.ContainsFunc(strings.Fields(marks), func(mark string) bool { return strings.Contains(code, mark) })
	}
	if code == anything || uses("subprocess os.system os.popen os.exec child_process Deno.Command Bun.spawn shell_exec") || p.name != "python" && uses("system(") {
		p.unclear("its " + p.name + " code may run any command")
	}
	p.Network = p.Network || uses("urllib.request urlopen requests. httpx http.client socket fetch( http.get https. http.request axios Net::HTTP LWP smtplib")
	texts := slices.DeleteFunc(append(literals(code), o.operands...), func(text string) bool {
		return text == "" || len(text) > maxPath || strings.Trim(text, "./") == "" || isURL(text)
	})
	for i, text := range texts {
		if strings.HasPrefix(text, "~/") {
			texts[i] = p.home + text[1:]
		}
	}
	p.mentions(texts)
	p.embeddedSQL(code)
	files := slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		folder := path.Dir(text)
		mayBeMade := looksHidden(folder) || uses("makedirs mkdir") && strings.HasPrefix(text, "../")
		return !p.state.has(text) && (folder == "." || folder == "/" || strings.ContainsAny(text, " "+anything) || !p.state.hasFolder(folder) && !mayBeMade)
	})
	if uses("os.remove unlink rmtree rmdir rmSync fs.rm( FileUtils.rm File.delete") {
		// A path of dots and slashes counts only where it is what goes: elsewhere it is joined to others.
		for _, whole := range []string{".", "./", "..", "../", "/"} {
			for _, call := range []string{"rmtree(", "rmSync(", "rmdirSync(", "fs.rm(", "rm_rf(", "rm_r("} {
				if uses(call + `"` + whole + `" ` + call + `'` + whole + `'`) {
					files = append(files, whole)
				}
			}
		}
		p.deletes(orElse(files, anyName)...)
		if len(files) == 0 && len(texts) == 0 || uses("glob walk listdir readdir iterdir scandir") {
			p.cause("files", Destroys, "the files that its "+p.name+" code finds")
		}
	} else if uses("write_text write_bytes writeFile appendFile File.write file_put_contents shutil.copy shutil.move os.rename os.replace renameSync copyFile") ||
		uses("open") && anyAmong(texts, "w wb w+ a ab r+ x > >>") {
		p.writes(orElse(files, ".")...)
	}
}
