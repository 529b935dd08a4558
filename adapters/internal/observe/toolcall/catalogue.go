package toolcall

// The reader of catalogue.txt, whose first lines say how it is written.

import (
	_ "embed"
	"path"
	"slices"
	"strings"

	"continuum/lang/english"
)

//go:embed catalogue.txt
var catalogue string

// A tool is one entry of the catalogue.
type tool struct {
	area   string
	valued string // the flags that take a value
	dry    []string
	rules  []rule
	traits string // "verbs", "tasks" and "remote"
}

// A rule says what a tool does when its arguments fit a pattern.
type rule struct {
	outcome string // an action, or "tests", "checks", "runs" or "nothing"
	area    string
	pattern []string
}

// toolNamed returns a program's entry, or nil. Only that entry is parsed.
func toolNamed(name string) *tool {
	if name == "" {
		return nil
	}
	for rest := catalogue; ; {
		_, entry, found := strings.Cut(rest, "\n[")
		if !found {
			return nil
		}
		names, body, _ := strings.Cut(entry, "]")
		if english.Among(name, names) {
			body, _, _ = strings.Cut(body, "\n[")
			return parseTool(body)
		}
		rest = body
	}
}

func parseTool(body string) *tool {
	header, body, _ := strings.Cut(body, "\n")
	area, traits, _ := strings.Cut(strings.TrimSpace(header), " ")
	t := &tool{area: area, traits: traits}
	for line := range strings.Lines(body) {
		keyword, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case keyword == "" || keyword[0] == '#':
		case keyword == "valued":
			t.valued += " " + rest
		case keyword == "dry":
			t.dry = append(t.dry, strings.Split(rest, ";")...)
		default:
			outcome, area, _ := strings.Cut(keyword, ":")
			for pattern := range strings.SplitSeq(rest, ";") {
				t.rules = append(t.rules, rule{outcome, area, strings.Fields(pattern)})
			}
		}
	}
	return t
}

func (t *tool) has(trait string) bool { return english.Among(trait, t.traits) }

// fitsAny reports whether a word fits one of the alternatives in "a|b*", in any letter case.
func fitsAny(word, alternatives string) bool {
	word = strings.ToLower(word)
	for pattern := range strings.SplitSeq(strings.ToLower(alternatives), "|") {
		if pattern == word {
			return true
		}
		if strings.ContainsAny(pattern, "*?") {
			if matches, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(word, "/", "\x00")); matches { // the patterns are sound
				return true
			}
		}
	}
	return false
}

// hasFlag reports whether one of the flags in "-f|--force" or "--replicas=0|none" is given, and not as "--force=false".
func (o options) hasFlag(pattern string) bool {
	names, values, needsValue := strings.Cut(pattern, "=")
	named := func(flag string) bool {
		for name := range strings.SplitSeq(names, "|") {
			// Programs written in Go take a long flag with one dash or two.
			if flag == name || len(name) > 2 && len(flag) > 2 && strings.TrimLeft(flag, "-") == strings.TrimLeft(name, "-") {
				return true
			}
		}
		return false
	}
	for _, f := range o.flags {
		if named(f.name) && (needsValue && fitsAny(f.value, values) || !needsValue && !english.Among(f.value, "false none 0")) {
			return true
		}
	}
	for i, flag := range o.follows {
		if needsValue && named(flag) && fitsAny(o.operands[i], values) {
			return true
		}
	}
	return false
}

// fit returns the positions of the operands that a pattern's words stand for. If it is
// lenient, it may pass over an operand that could be the value of an unknown flag.
func (o options) fit(pattern []string, lenient bool) (positions []int, fits bool) {
	var words []string
	for _, token := range pattern {
		condition, negated := strings.CutPrefix(token, "!")
		switch {
		case strings.HasPrefix(condition, "-"):
			if o.hasFlag(condition) == negated {
				return nil, false
			}
		case negated:
			if slices.ContainsFunc(o.operands, func(word string) bool { return fitsAny(word, condition) }) {
				return nil, false
			}
		default:
			words = append(words, token)
		}
	}
	return o.fitWords(words, 0, lenient)
}

func (o options) fitWords(words []string, at int, lenient bool) (positions []int, fits bool) {
	if len(words) == 0 {
		return nil, true
	}
	anywhere := words[0] == ".."
	if anywhere {
		words = words[1:]
	}
	for ; at < len(o.operands); at++ {
		word := o.operands[at]
		if words[0] == "?" && strings.Contains(word, anything) || words[0] != "?" && fitsAny(word, words[0]) {
			if rest, fits := o.fitWords(words[1:], at+1, lenient); fits {
				return append([]int{at}, rest...), true
			}
		}
		if !anywhere && (!lenient || o.follows[at] == "") {
			return nil, false
		}
	}
	return nil, words[0] == "$"
}

// actionOfVerb returns what a verb in the name of a command means. Known is false for a word that is no verb.
func actionOfVerb(word string) (action Action, known bool) {
	switch {
	case english.Among(word, `delete del destroy terminate purge remove rm drop wipe erase truncate prune flush nuke teardown deprovision
		decommission unpublish yank unset obliterate expunge deregister uninstall undeploy forget shred`):
		return Destroys, true
	case english.Among(word, "reset overwrite rollback restore rebuild reimage reinstall rotate regenerate"):
		return Rewrites, true
	case english.Among(word, "stop reboot shutdown poweroff halt disable deactivate deallocate suspend revoke detach disassociate drain evict failover kill"):
		return Disrupts, true
	case english.Among(word, "deploy publish promote redeploy"):
		return Publishes, true
	case english.Among(word, "create add put set update modify edit apply patch start restart scale resize attach enable import upload run invoke cancel copy cp mv sync"):
		return Changes, true
	}
	return "", english.Among(word, `list ls get describe show view status info inspect logs log tail read cat query search head wait watch
		help check validate test diff plan preview export download pull print open login logout whoami version init dev build config configure`)
}

// verbIn finds the first verb among a command's words, as in "compute instances delete", "delete-bucket" or "apps:destroy".
// If it is lenient, that may be a word that could be the value of an unknown flag.
func (o options) verbIn(depth int, lenient bool) (position int, verb string) {
	for i, operand := range o.operands[:min(depth, len(o.operands))] {
		if o.follows[i] != "" && i > 0 && !lenient || strings.ContainsAny(operand, " /.=") {
			continue
		}
		words := english.NameWords(operand)
		if at := strings.LastIndexByte(operand, ':'); at >= 0 {
			words = english.NameWords(operand[at+1:])
		}
		// "gcloud run", "az config" and "aws logs" are groups of commands, so those verbs give way to a later one.
		isGroup := i+1 < len(o.operands) && english.Among(operand, "run logs log config deploy sync dev build test import export query search restore plan set")
		for j, word := range words {
			_, known := actionOfVerb(word)
			if known && !isGroup && (j == 0 || j == 1 && english.Among(words[0], "batch force admin bulk hard")) {
				return i, word
			}
		}
		// Some tools put the noun first, as in "records-delete".
		if english.Among(lastOf(words), "delete destroy purge") {
			return i, lastOf(words)
		}
	}
	for i, operand := range o.operands[:min(depth, len(o.operands))] {
		if _, known := actionOfVerb(operand); known && (o.follows[i] == "" || i == 0) {
			return i, operand
		}
	}
	return -1, ""
}

// effectOfTask tells by its name what a script or a task does, as "db:drop" and "deploy.sh" do.
func effectOfTask(name string) (area string, action Action) {
	words := english.NameWords(strings.TrimSuffix(path.Base(name), path.Ext(name)))
	switch {
	case anyAmong(words, `test tests spec check lint dry plan preview diff status list show validate verify help local dev notes
		prepare build generate gen cache logs docs`):
		return "", ""
	case anyAmong(words, "db database databases schema migrate migration migrations tables") && anyAmong(words, "drop reset wipe fresh refresh purge truncate rollback nuke destroy flush replant"):
		return "database", Destroys
	case anyAmong(words, "destroy teardown undeploy unpublish"):
		return "infrastructure", Destroys
	case anyAmong(words, "deploy publish"):
		return "publishing", Publishes
	}
	return "", ""
}
