package formats

import (
	"maps"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/command"
	"github.com/moby/buildkit/frontend/dockerfile/shell"
)

// Limits that keep variables which repeat each other from filling the memory. Past
// them a variable is left as it is written, like one whose value is not known.
const (
	maxVariableBytes = 1 << 10
	maxVariables     = 1000
)

// A variable is an ARG or an ENV.
type variable struct {
	value string
	isEnv bool
}

type variables map[string]variable

// An expander follows ARG and ENV through a Dockerfile, as a build with no --build-arg would.
type expander struct {
	lexer   *shell.Lex
	global  variables            // the ARGs before the first FROM
	current variables            // those of this stage
	stages  map[string]variables // by name
}

// expandVariables sets Expanded in each instruction that names a variable.
func expandVariables(all []instruction, escape rune) {
	e := expander{lexer: shell.NewLex(escape), global: variables{}, stages: map[string]variables{}}
	e.current = e.global
	for i := range all {
		switch step := &all[i]; step.Cmd {
		case command.Arg:
			e.declareArgs(step.Value)
		case command.Env:
			e.declareEnv(step.Value)
		case command.From:
			step.Expanded = e.words(step.Value, e.global)
			e.startStage(step)
		case command.Add, command.Copy, command.Expose, command.StopSignal, command.User, command.Volume, command.Workdir:
			step.Expanded = e.words(step.Value, e.current)
		}
	}
}

func (e *expander) startStage(from *instruction) {
	words := from.Expanded
	if words == nil {
		words = from.Value
	}
	e.current = variables{}
	if len(words) > 0 {
		maps.Copy(e.current, e.stages[strings.ToLower(words[0])])
	}
	if len(words) > 2 && len(e.stages) < maxVariables {
		e.stages[strings.ToLower(words[2])] = e.current
	}
}

func (e *expander) declareArgs(words []string) {
	for _, word := range words {
		name, written, hasDefault := strings.Cut(word, "=")
		switch inherited, isGlobal := e.global[name]; {
		case e.current[name].isEnv:
		case hasDefault:
			e.current.set(name, variable{value: e.word(written, e.current)})
		case isGlobal:
			e.current.set(name, inherited)
		}
	}
}

// declareEnv takes a name, a value and a separator for each variable. None sees another of the same instruction.
func (e *expander) declareEnv(words []string) {
	declared := variables{}
	for i := 0; i+1 < len(words); i += 3 {
		declared[words[i]] = variable{value: e.word(words[i+1], e.current), isEnv: true}
	}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		e.current.set(name, declared[name])
	}
}

func (v variables) set(name string, to variable) {
	delete(v, name)
	if len(to.value) <= maxVariableBytes && len(v) < maxVariables {
		v[name] = to
	}
}

// words returns nil if no word names a variable.
func (e *expander) words(written []string, scope variables) (expanded []string) {
	if !slices.ContainsFunc(written, func(word string) bool { return strings.Contains(word, "$") }) {
		return nil
	}
	for _, word := range written {
		expanded = append(expanded, e.word(word, scope))
	}
	return expanded
}

func (e *expander) word(written string, scope variables) string {
	if len(written) > maxVariableBytes {
		return written
	}
	expanded, _, err := e.lexer.ProcessWord(written, lookup{scope, written})
	if err != nil || len(expanded) > maxVariableBytes {
		return written
	}
	return expanded
}

// A lookup gives the lexer the variables of one word.
type lookup struct {
	scope variables
	word  string
}

// Get leaves ${NAME} for a variable with no value, since the builder or the base image
// may give it one, unless the word says what to do without it.
func (l lookup) Get(name string) (string, bool) {
	if known, ok := l.scope[name]; ok {
		return known.value, true
	}
	for _, operator := range []string{":-", "-", ":+", "+"} {
		if strings.Contains(l.word, "${"+name+operator) {
			return "", false
		}
	}
	return "${" + name + "}", true
}

func (l lookup) Keys() []string { return slices.Collect(maps.Keys(l.scope)) }
