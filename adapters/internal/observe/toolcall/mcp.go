package toolcall

import (
	"slices"
	"strings"

	"continuum/lang/english"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MCP describes a call to a tool of an MCP server, whose name may be "". What
// it does to files is told from the words in the names of the tool and its arguments.
func (p Place) MCP(session, server, tool string, input jsontext.Value) *Call {
	o := p.observe(session, tool, input)
	o.Kind, o.Server = MCP, server
	o.guess(tool, argumentsOf(input))
	return o.done()
}

// arguments are those of a tool.
type arguments map[string]jsontext.Value

func argumentsOf(input jsontext.Value) (a arguments) {
	_ = json.Unmarshal(input, &a, jsontext.AllowInvalidUTF8(true)) // what is no object has none
	return a
}

// texts returns the text, or the list of texts, under each of the keys.
func (a arguments) texts(keys ...string) (all []string) {
	for _, key := range keys {
		values := []jsontext.Value{a[key]}
		if a[key].Kind() == '[' {
			_ = json.Unmarshal(a[key], &values, jsontext.AllowInvalidUTF8(true)) // it has been read once
		}
		for _, value := range values {
			if value.Kind() != '"' {
				continue
			}
			if text, _ := jsontext.AppendUnquote(nil, value); len(text) > 0 { // bad UTF-8 is replaced
				all = append(all, string(text))
			}
		}
	}
	return all
}

// isOn reports whether an argument is true.
func (a arguments) isOn(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return a[key].Kind() == 't' })
}

// Arguments that nest deeper, or hold more objects, make a call opaque.
const (
	maxArgumentDepth = 16
	maxObjects       = 20_000
)

// A guesser describes a tool that is known only by the words in its name, and in those of its arguments.
type guesser struct {
	*observer
	objects int
}

func (o *observer) guess(tool string, given arguments) {
	verbs := english.NameWords(tool)
	o.Network = o.Network || anyAmong(verbs, "fetch http web webpage browse browser navigate download upload")
	(&guesser{observer: o}).object(verbs, given, 0)
	if len(o.Steps)+len(o.Effects)+len(o.Deletes)+len(o.Writes) > 0 || anyAmong(verbs, "get list describe search preview plan") {
		return
	}
	// "drag_and_drop" destroys nothing, so a weak verb counts only beside what it is done to.
	things := anyAmong(verbs, `database db table collection index bucket cluster namespace repository repo branch project instance stack
		volume deployment resource resources secret service release`)
	if anyAmong(verbs, "destroy terminate purge wipe truncate unpublish") || things && anyAmong(verbs, "delete drop reset") ||
		anyAmong(verbs, "kubectl helm") && anyAmong(verbs, "delete uninstall") {
		o.Effects[o.cause("other", Destroys, tool)].DryRun = given.isOn("dry_run", "dryRun")
	}
}

// object describes one object of a tool's arguments, and those inside it.
func (g *guesser) object(verbs []string, given arguments, depth int) {
	g.objects++
	if depth > maxArgumentDepth || g.objects > maxObjects {
		g.unclear("its arguments are too many or too deeply nested to follow")
		return
	}
	// One tool may do several things, as {"action": "delete", "path": …} does.
	for _, named := range given.texts("action", "operation", "op", "method", "type", "tool", "tool_name", "toolName", "command") {
		if !strings.Contains(named, " ") {
			verbs = slices.Concat(verbs, english.NameWords(named))
		}
	}
	ranScript := g.code(verbs, given)
	for _, key := range sortedKeys(given) {
		words := english.NameWords(key)
		if !ranScript && len(words) > 0 {
			g.argument(verbs, words, given.texts(key))
		}
		values := []jsontext.Value{given[key]}
		if given[key].Kind() == '[' {
			_ = json.Unmarshal(given[key], &values, jsontext.AllowInvalidUTF8(true)) // it has been read once
		}
		for _, value := range values {
			if value.Kind() != '{' || english.Among(key, "env headers") {
				continue
			}
			inner := argumentsOf(value)
			if key == "files" && !anyAmong(sortedKeys(inner), "path file_path filePath") { // as in {"files": {"a.txt": "text"}}
				g.argument(verbs, words, slices.DeleteFunc(sortedKeys(inner), func(name string) bool { return !strings.ContainsAny(name, "./") }))
			}
			g.object(slices.Concat(verbs, words), inner, depth+1)
		}
	}
}

// argument describes the texts under a key that is made of some words.
func (g *guesser) argument(verbs, words, texts []string) {
	what, moves, copies := reading, anyAmong(verbs, "move rename"), anyAmong(verbs, "copy")
	switch {
	case anyAmong(verbs, "delete remove rm unlink trash"):
		what = deleting
	case moves || copies || anyAmong(verbs, "write edit edits create update replace append insert patch save put mkdir touch download modify"):
		what = writing
	}
	switch last := lastOf(words); {
	case english.Among(last, "url urls uri endpoint"):
		for _, address := range texts {
			if strings.HasPrefix(address, "file://") {
				g.noteGiven(what, address)
			} else {
				g.Network = true
			}
		}
	case english.Among(last, "path paths file files filename filepath directory dir"),
		english.Among(last, "source destination src dst dest target from to") && (moves || copies):
		if copies && english.Among(words[0], "source src from") || words[0] == "local" && g.Network {
			what = reading
		}
		for _, path := range texts {
			g.noteGiven(what, path)
		}
	case english.Among(last, "sql statement statements"), last == "query" && anyAmong(verbs, "sql query execute exec run migration") && !anyAmong(verbs, "search"):
		for _, text := range texts {
			g.statements(text, false)
		}
	}
}

// code follows the script in an object, and reports whether it has one.
func (g *guesser) code(verbs []string, given arguments) bool {
	executes := anyAmong(verbs, "run exec execute eval shell bash sh terminal command commands cmd process monitor spawn task script sandbox repl")
	script, found := given.script()
	if first, _, several := strings.Cut(script, " "); found && (executes || several && acts(first)) {
		g.runs(script, given)
		return true
	}
	code := strings.Join(given.texts("code", "script", "commands", "source_code", "shell_command", "command_line", "commandLine", "keys"), "\n")
	if code == "" || !executes {
		return false
	}
	language := slices.Concat(english.NameWords(firstOf(given.texts("language", "lang", "runtime", "interpreter", "shell"))), verbs)
	switch first := firstOf(strings.Fields(code)); {
	case anyAmong(language[:1], "shell bash sh zsh shellscript"):
	case anyAmong(language, "python ipython py"):
		code = "python -c " + singleQuoted(code)
	case anyAmong(language, "javascript js node nodejs typescript ts browser"):
		code = "node -e " + singleQuoted(code)
	case anyAmong(language, "sql"):
		g.statements(code, false)
		return true
	case !anyAmong(language, "shell bash sh terminal commands") && !acts(first) && !english.Among(first, "cd set #!/bin/sh #!/bin/bash #!/usr/bin/env") && given["commands"] == nil:
		code = "python -c " + singleQuoted(code) // the search of its code fits most languages
	}
	g.runs(code, given)
	return true
}
