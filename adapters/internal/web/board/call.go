package board

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/internal/rawjson"
	"continuum/lang/plain"
)

// longestShortValue is the most bytes of JSON that an argument has, if it leaves room in a line for others.
const longestShortValue = 24

// A toolCall is the part of a gate's document that the agent wrote.
type toolCall struct {
	Tool  string         `json:"tool"`
	Input jsontext.Value `json:"input"`
}

// callIn returns the call that a gate described in a document, if one did.
func callIn(document jsontext.Value) (call toolCall, found bool) {
	found = rawjson.Member(document, "gate_files") != nil && json.Unmarshal(document, &call) == nil && call.Input != nil
	return call, found
}

// callText gives a call as the API does, with its arguments as JSON. It is empty for a document that names no tool.
func callText(document jsontext.Value) string {
	var call toolCall
	if json.Unmarshal(document, &call) != nil || call.Tool == "" {
		return ""
	}
	_ = call.Input.Compact() // it has just been parsed, or is missing
	return plain.Abridged(call.Tool + " " + string(call.Input))
}

// ShownPart returns what a reviewer must read of a document: the tool and the arguments of a call, or else all of it.
func ShownPart(document jsontext.Value) jsontext.Value {
	call, found := callIn(document)
	if !found {
		return document
	}
	shown, _ := json.Marshal(call) // it has just been parsed
	return shown
}

// OneLine gives a call, or any other document, in a line. A page may show only the start
// of it, so the arguments that the findings name come first, and the long ones last.
func OneLine(document jsontext.Value, findings []govern.Finding) string {
	var start []string
	if call, found := callIn(document); found {
		start, document = []string{call.Tool}, call.Input
	}
	document = document.Clone()
	_ = document.Compact() // it comes from the log
	if document.Kind() != '{' {
		return plain.Escaped(plain.Abridged(strings.Join(append(start, string(document)), " ")))
	}

	var named, short, long []string
	words := wordsOf(findings)
	decoder := jsontext.NewDecoder(bytes.NewReader(document))
	_, _ = decoder.ReadToken() // the opening brace
	for decoder.PeekKind() == '"' {
		token, _ := decoder.ReadToken()
		name := token.String()
		value, _ := decoder.ReadValue()
		argument := name + "=" + string(value)
		switch {
		case words[name]:
			named = append(named, argument)
		case len(value) <= longestShortValue:
			short = append(short, argument)
		default:
			long = append(long, argument)
		}
	}
	return plain.Escaped(plain.Abridged(strings.Join(slices.Concat(start, named, short, long), " ")))
}

// wordsOf returns the words of what some rules saw, among which are the names of the fields that they read.
func wordsOf(findings []govern.Finding) map[string]bool {
	isBoundary := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := map[string]bool{}
	for _, finding := range findings {
		for word := range strings.FieldsFuncSeq(finding.Evaluation, isBoundary) {
			words[word] = true
		}
	}
	return words
}
