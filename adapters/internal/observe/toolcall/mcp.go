package toolcall

import (
	"slices"
	"strings"
	"unicode"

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

// wordsOf cuts read_file, readFile and read-file alike.
func wordsOf(name string) []string {
	var spaced strings.Builder
	last := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// guess describes a tool that is known only by its names.
func (o *observer) guess(tool string, given arguments) {
	verbs := wordsOf(tool)
	says := func(list string) bool {
		return slices.ContainsFunc(verbs, func(verb string) bool { return english.Among(verb, list) })
	}
	what, moves := reading, says("move rename")
	switch {
	case says("delete remove rm unlink trash"):
		what = deleting
	case moves || says("write edit create update replace append insert patch save put mkdir touch copy download modify"):
		what = writing
	}
	if script, found := given.script(); found && says("run exec execute shell bash terminal command process monitor") {
		o.runs(script, given)
		return
	}
	o.Network = o.Network || says("fetch http web browse browser navigate download upload")
	for key := range given {
		words := wordsOf(key)
		if len(words) == 0 {
			continue
		}
		switch last := words[len(words)-1]; {
		case english.Among(last, "url urls uri endpoint"):
			for _, address := range given.texts(key) {
				if strings.HasPrefix(address, "file://") {
					o.noteGiven(what, address)
				} else {
					o.Network = true
				}
			}
		case english.Among(last, "path paths file files filename filepath directory dir"),
			english.Among(last, "source destination src dst dest target from to") && (moves || says("copy")):
			effect := what
			if says("copy") && english.Among(words[0], "source src from") {
				effect = reading
			}
			for _, path := range given.texts(key) {
				o.noteGiven(effect, path)
			}
		}
	}
}
