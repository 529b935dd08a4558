package formats

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/command"
	"github.com/moby/buildkit/frontend/dockerfile/parser"

	"continuum/adapters/internal/input"
	"continuum/lang/diag"
)

// An instruction has Conftest's keys. Heredocs and Expanded are ours: without them a
// rule would not see what RUN runs, or which image a variable names.
type instruction struct {
	Cmd      string
	SubCmd   string // what ONBUILD puts off
	JSON     bool
	Flags    []string
	Value    []string
	Stage    int
	Heredocs []string `json:",omitempty"`
	Expanded []string `json:",omitempty"` // Value, with its variables filled in

	line, lastLine int
}

// readDockerfile reads a Dockerfile as one list of its instructions and comments.
func readDockerfile(text []byte) (*input.Converted, error) {
	parsed, err := parser.Parse(bytes.NewReader(text))
	if err != nil {
		var at diag.Position
		if placed, ok := errors.AsType[*parser.LocationError](err); ok && len(placed.Locations) > 0 && len(placed.Locations[0]) > 0 {
			at.Line = placed.Locations[0][0].Start.Line
		}
		return nil, errorAt(at, "bad Dockerfile: %v", err)
	}
	var all []instruction
	stages := 0
	for _, node := range parsed.AST.Children {
		next, err := instructionOf(node)
		if err != nil {
			return nil, err
		}
		if next.Cmd == command.From {
			stages++
		}
		next.Stage = max(stages-1, 0)
		for i, comment := range node.PrevComment {
			line := max(node.StartLine-len(node.PrevComment)+i, 1)
			all = append(all, instruction{Cmd: "comment", Value: []string{comment}, Stage: next.Stage, line: line, lastLine: line})
		}
		all = append(all, next)
	}
	expandVariables(all, parsed.EscapeToken)
	return newDocument(all, func() places { return dockerfilePlaces(text, all) })
}

func instructionOf(node *parser.Node) (instruction, error) {
	next := instruction{Cmd: strings.ToLower(node.Value), Flags: node.Flags, line: node.StartLine, lastLine: node.EndLine}
	at := diag.Position{Line: node.StartLine}
	if _, known := command.Commands[next.Cmd]; !known {
		return next, errorAt(at, "bad Dockerfile: this is no instruction; if the line before goes on here, end it with a backslash")
	}
	for _, heredoc := range node.Heredocs {
		next.Heredocs = append(next.Heredocs, heredoc.Content)
	}
	if node.Next != nil && len(node.Next.Children) > 0 {
		node = node.Next.Children[0]
		next.SubCmd = node.Value
	}
	next.JSON = node.Attributes["json"]
	for word := node.Next; word != nil; word = word.Next {
		next.Value = append(next.Value, word.Value)
	}
	if next.Value == nil && !next.JSON && next.Cmd != command.Run && next.Cmd != command.Cmd && next.Cmd != command.Entrypoint {
		return next, errorAt(at, "bad Dockerfile: %s needs an argument", strings.ToUpper(next.Cmd))
	}
	return next, nil
}

// dockerfilePlaces looks for the words of each instruction in its lines, since
// the parser gives no columns.
func dockerfilePlaces(text []byte, all []instruction) places {
	found, cursor := places{}, newCursor(text)
	starts := append(slices.Clone(cursor.lineStarts), len(text))
	for i, step := range all {
		path := pathKey{strconv.Itoa(i)}
		offset, end := starts[min(step.line, len(starts))-1], starts[min(step.lastLine, len(starts)-1)]
		offset = end - len(bytes.TrimLeft(text[offset:end], " \t"))
		found.set(path, cursor.position(offset))
		if step.Cmd != "comment" {
			offset = min(offset+len(step.Cmd), end)
		}
		place := func(key string, words []string) {
			for j, word := range words {
				// A value that runs over several lines is found by its first word.
				first, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(word, "\n", " ")), " ")
				at := bytes.Index(text[offset:end], []byte(first))
				if at < 0 {
					return
				}
				position := cursor.position(offset + at)
				found.setFirst(path.with(key), position)
				found.set(path.with(key).with(strconv.Itoa(j)), position)
				if key == "Value" && step.Expanded != nil {
					found.setFirst(path.with("Expanded"), position)
					found.set(path.with("Expanded").with(strconv.Itoa(j)), position)
				}
				offset += at + len(first)
			}
		}
		place("Flags", step.Flags)
		place("Value", step.Value)
		place("Heredocs", step.Heredocs)
	}
	return found
}
